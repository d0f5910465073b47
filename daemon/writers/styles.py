"""How the default methods compare writing with the enrolled writers, and know a stranger.

A style is a direction. Little writing shows it only roughly, so the cosine between two styles is set against
the cosine that the writer's own hand would give with so much writing. One threshold then serves a word and
a page, and a script that the model never saw.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from penstream.daemon.writers.evidence import PIECE_LETTERS, Evidence, Floats, Verdict

MODELS = Path(__file__).parents[1] / "models"
USUAL_ROWS = 6  # the model's own figure for a hand's scatter counts for so many enrolled pieces
LEAST_STYLE = 0.3  # the share of a profile's length squared that is never put down to chance
DRIFT = 1.4  # neighbouring pieces are alike, so other writing scatters more than a profile shows
# Among many writers, a stranger resembles someone by chance, and then the runner-up nearly as much.
RIVAL_FROM, RIVAL_WEIGHT = 0.55, 0.6
# Where a close match is expected, the writer's own hand seldom falls far short of it.
STRICT_FROM, STRICT_WEIGHT = 0.7, 0.4


@cache
def shipped(key: str) -> dict[str, Floats]:
    with np.load(MODELS / f"writers-{key}.npz", allow_pickle=False) as file:
        return {key: file[key].astype(np.float32) for key in file}


class Styles:
    """The models scale their features so that a piece of writing scatters by 1 in each."""

    def __init__(self, profiles: Mapping[str, Evidence], threshold: float) -> None:
        self.writers, self.threshold = list(profiles), threshold
        means = np.array([each.mean for each in profiles.values()])
        self._squares = (means * means).sum(1)
        self._directions = means / np.sqrt(self._squares)[:, None]
        self._scatters = np.array([_scatter(each) for each in profiles.values()])
        chance = self._scatters / [each.total for each in profiles.values()]
        self._styles = np.maximum(self._squares - chance, LEAST_STYLE * self._squares)

    def compare(self, evidence: Evidence) -> tuple[Floats, Floats]:
        """Each row's cosine with each writer, and the cosine to expect if that writer wrote it."""
        # Not `@`: the threads of BLAS would spin on in the daemon, long after so small a product.
        products = np.einsum("ij,kj", evidence.rows, self._directions)
        squares = self._styles + self._scatters / evidence.letters[:, None]
        lengths = np.linalg.norm(evidence.rows, axis=1, keepdims=True)
        return products / lengths, self._styles / np.sqrt(self._squares * squares)

    def identify(self, probes: Sequence[Evidence]) -> list[Verdict]:
        return [self._verdict(probe) for probe in probes]

    def _verdict(self, probe: Evidence) -> Verdict:
        (cosines,), (expected,) = self.compare(Evidence.spread(probe.mean[None], probe.total))
        # What is expected of each writer is too rough to rank them by.
        due = expected[cosines.argmax()]
        scores = cosines / due
        rival = np.sort(scores)[:-1].max(initial=RIVAL_FROM)
        doubt = RIVAL_WEIGHT * (rival - RIVAL_FROM) + STRICT_WEIGHT * max(due - STRICT_FROM, 0)
        return Verdict.of(self.writers, scores - doubt, self.threshold)


def _scatter(profile: Evidence) -> float:
    """The squared distance from the writer's style at which one letter's worth of their writing lies."""
    seen = float((profile.letters * ((profile.rows - profile.mean) ** 2).sum(1)).sum())
    usual = PIECE_LETTERS * len(profile.mean)
    return DRIFT * (seen + USUAL_ROWS * usual) / (len(profile.rows) - 1 + USUAL_ROWS)

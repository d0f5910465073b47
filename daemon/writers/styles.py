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
MODEL_ROWS = 300  # the model's own idea of how hands vary counts for so many enrolled pieces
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
        # What varies within the enrolled hands counts for less, which fits the model to their script.
        strays = [_strays(each) for each in profiles.values()]
        pooled = np.concatenate(strays).astype(np.float64)
        rows = len(pooled) + MODEL_ROWS
        within = (pooled.T @ pooled + MODEL_ROWS * np.eye(len(pooled[0]))) / rows
        self._whitening = np.linalg.inv(np.linalg.cholesky(within)).T.astype(np.float32, order="C")
        means = np.array([each.mean for each in profiles.values()]) @ self._whitening
        self._squares = (means * means).sum(1)
        self._directions = means / np.sqrt(self._squares)[:, None]
        self._scatters = np.array([_scatter(each @ self._whitening, rows) for each in strays])
        chance = self._scatters / [each.total for each in profiles.values()]
        self._styles = np.maximum(self._squares - chance, LEAST_STYLE * self._squares)

    def compare(self, evidence: Evidence) -> tuple[Floats, Floats]:
        """Each row's cosine with each writer, and the cosine to expect if that writer wrote it."""
        # Not `@`: the threads of BLAS would spin on in the daemon, long after so small a product.
        rows = np.einsum("ij,jk", evidence.rows, self._whitening)
        products = np.einsum("ij,kj", rows, self._directions)
        squares = self._styles + self._scatters / evidence.letters[:, None]
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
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


def _strays(profile: Evidence) -> Floats:
    """Each row's way from the writer's mean, as if it were a whole piece."""
    strays: Floats = (profile.rows - profile.mean) * np.sqrt(profile.letters / PIECE_LETTERS)[:, None]
    return strays


def _scatter(strays: Floats, all_rows: float) -> float:
    """The squared distance from the writer's style at which one letter's worth of their writing lies."""
    squares = (strays * strays).sum(1)
    unseen = squares / (1 - squares / all_rows)  # as if each row had had no part in the whitening
    pieces = (float(unseen.sum()) + USUAL_ROWS * len(strays[0])) / (len(strays) - 1 + USUAL_ROWS)
    return DRIFT * PIECE_LETTERS * pieces

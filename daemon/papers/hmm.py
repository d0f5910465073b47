"""Writers by a discrete, ergodic hidden Markov model each.

After Patil, Sonnad and Lalita, "User Identification Using HTK". It gives no codebook; ours is k-means over
the enrolled columns. The two passes work on many stretches of writing at once, as matrix products: with
100 states, hmmlearn takes tens of times as long for the same numbers.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from penstream.daemon.papers import papers_extra
from penstream.daemon.papers.hmm_lines import column_features, lines_of
from penstream.daemon.writers.evidence import NOTHING, Evidence, Floats, Verdict
from penstream.daemon.writers.scan import letters_in, writing
from penstream.protocols.formats.image import Grey

Symbols = NDArray[np.int64]  # [column, stretch]

STATES, SYMBOLS, ROUNDS = 100, 64, 12
STRETCH_COLUMNS = 100
PAST_THE_END = SYMBOLS  # fills the last stretch, and is certain in every state
PSEUDOCOUNT = 0.01  # the paper, too, keeps zeros out
CODEBOOK_COLUMNS = 20_000
NO_MATCH = math.log(0.001)  # the paper's threshold, taken as the likelihood of one column


class Hmm(NamedTuple):
    start: Floats
    transitions: Floats  # [from, to]
    emissions: Floats  # [symbol, state]


def describe(grey: Grey) -> Evidence:
    dark = writing(grey)
    if not (letters := letters_in(dark)):
        return NOTHING
    return Evidence.spread(np.concatenate([column_features(line) for line in lines_of(dark)]), letters)


class Models:
    """The same profiles always give the same models, so a profile need hold only its columns."""

    def __init__(self, profiles: Mapping[str, Evidence]) -> None:
        with papers_extra():
            from sklearn.cluster import KMeans
            from sklearn.pipeline import make_pipeline
            from sklearn.preprocessing import StandardScaler

        columns = Evidence.joined(profiles.values()).rows
        columns = columns[:: len(columns) // CODEBOOK_COLUMNS + 1]
        size = min(SYMBOLS, len(np.unique(columns, axis=0)))
        self._codebook = make_pipeline(StandardScaler(), KMeans(size, random_state=0)).fit(columns)
        self._writers = list(profiles)
        self._models = [train(self._symbols(each)) for each in profiles.values()]

    def identify(self, probes: Sequence[Evidence]) -> list[Verdict]:
        parts = [self._symbols(probe) for probe in probes]
        symbols, starts = np.hstack(parts), np.cumsum([0, *(part.shape[1] for part in parts[:-1])])
        totals = np.array(
            [np.add.reduceat(log_likelihoods(model, symbols), starts) for model in self._models]
        )
        return [
            Verdict.of(self._writers, total / len(probe.rows), NO_MATCH)
            for total, probe in zip(totals.T, probes, strict=True)
        ]

    def _symbols(self, evidence: Evidence) -> Symbols:
        symbols = self._codebook.predict(evidence.rows).astype(np.int64)
        padded = np.pad(symbols, (0, -len(symbols) % STRETCH_COLUMNS), constant_values=PAST_THE_END)
        return padded.reshape(-1, STRETCH_COLUMNS).T


def log_likelihoods(model: Hmm, symbols: Symbols) -> Floats:
    """Of each stretch."""
    logs: Floats = np.log(_forward(model, symbols)).sum(0)
    return logs


def train(symbols: Symbols) -> Hmm:
    """Baum-Welch, from a random model."""
    rng = np.random.default_rng(0)
    model = _normalised(np.ones(STATES), rng.random((STATES, STATES)), rng.random((SYMBOLS, STATES)) ** 8)
    for _ in range(ROUNDS):
        model = reestimated(model, symbols)
    return model


def reestimated(model: Hmm, symbols: Symbols) -> Hmm:
    forward = np.empty((*symbols.shape, STATES), np.float32)
    scales = _forward(model, symbols, forward)
    backward, ahead = np.ones_like(forward), model.emissions[symbols] / scales[..., None]
    for column in range(len(symbols) - 1, 0, -1):
        ahead[column] *= backward[column]
        backward[column - 1] = ahead[column] @ model.transitions.T
    ahead[symbols == PAST_THE_END] = 0
    moves = model.transitions * (forward[:-1].reshape(-1, STATES).T @ ahead[1:].reshape(-1, STATES))
    visits = forward * backward
    shown = (np.arange(SYMBOLS)[:, None] == symbols.ravel()).astype(np.float32) @ visits.reshape(-1, STATES)
    return _normalised(visits[0].sum(0), moves, shown)


def _forward(model: Hmm, symbols: Symbols, beliefs: Floats | None = None) -> Floats:
    """The likelihood of each symbol, given those before it. `beliefs` gets the odds of each state."""
    scales, ones = np.empty(symbols.shape, np.float32), np.ones(STATES, np.float32)
    expected = model.start
    for column, shown in enumerate(symbols):
        belief = model.emissions[shown] * expected
        scales[column] = belief @ ones
        belief /= scales[column, :, None]
        if beliefs is not None:
            beliefs[column] = belief
        expected = belief @ model.transitions
    return scales


def _normalised(*counts: NDArray[np.floating]) -> Hmm:
    start, moves, shown = (each.astype(np.float32) + np.float32(PSEUDOCOUNT) for each in counts)
    emissions = np.vstack([shown / shown.sum(0), np.ones(STATES, np.float32)])
    return Hmm(start / start.sum(), moves / moves.sum(1, keepdims=True), emissions)

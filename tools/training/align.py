"""Where a model sees each symbol of a known label."""

import itertools
import re

import numpy as np
from numpy.typing import NDArray

from penstream.daemon.recognition.compiled import compiled
from penstream.daemon.recognition.features import Features
from penstream.daemon.recognition.frames import MAX_STROKES
from penstream.daemon.recognition.model import Model
from penstream.daemon.recognition.quantize import quantize
from penstream.daemon.recognition.spelling import to_symbols
from penstream.daemon.recognition.tdnn import Tdnn
from penstream.protocols.ink import XY, Ink
from penstream.tools.training.examples import Example

MAX_LOSS = 12.0  # nats
MAX_MEAN_LOSS = 3.0  # nats a symbol; lenient, since hard words teach the most


class Aligner:
    def __init__(self, model: Model) -> None:
        self.alphabet = model.alphabet
        self.features = Features()
        self._tdnn = Tdnn(quantize(model))

    def lattice(self, example: Example) -> NDArray[np.float32]:
        """Each frame's log probabilities, less its best. `features` then describes the frames."""
        features = self.features
        features.update(example.samples, example.bounds)
        self._tdnn.update(features.rows, features.changed, features.count)
        logits = self._tdnn.logits[: features.count, : len(self.alphabet) + 1]
        return logits - logits.max(1, keepdims=True)  # type: ignore[no-any-return]

    def align(
        self, lattice: NDArray[np.float32], symbols: str
    ) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """Each symbol's frame, and what the path loses against the best one from there to the next symbol."""
        return _viterbi(lattice, np.array([self.alphabet.find(symbol) + 1 for symbol in symbols]))

    def split_page(self, page: Ink) -> list[list[Example]]:
        """The words of a page with `line_starts`, in rows. A word that fits its ink badly ends a row."""
        strokes = [stroke[:, XY] for stroke in page.strokes]
        line_break = np.full((1, len(self.alphabet) + 1), -MAX_LOSS, np.float32)
        line_break[0, [0, self.alphabet.index(" ") + 1]] = -MAX_LOSS / 2, 0
        lattices: list[NDArray[np.float32]] = []
        stroke_at: list[int] = []
        for start, stop in itertools.pairwise([*page.extra["line_starts"], len(strokes)]):
            if stop - start > MAX_STROKES:
                return []
            lattices += [self.lattice(Example.of("", strokes[start:stop])), line_break]
            stroke_at += [*(start + self.features.frames.stroke[: self.features.count]), stop]
        symbols = to_symbols(page.text or "")
        frames, losses = self.align(np.concatenate(lattices), symbols + " ")

        rows: list[list[Example]] = [[]]
        first = 0
        for word in re.finditer(r"\S+", symbols):
            last = stroke_at[frames[word.end()]]
            crosses = any(first < start < last for start in page.extra["line_starts"])
            fits = (
                first < last and not crosses and losses[word.start() : word.end() + 1].mean() < MAX_MEAN_LOSS
            )
            if not fits or first in page.extra["line_starts"]:
                rows.append([])
            if fits:
                rows[-1].append(Example.of(word[0], strokes[first:last], page.writer))
            first = last
        return [row for row in rows if row]


@compiled
def _viterbi(
    lattice: NDArray[np.float32], classes: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    states = np.zeros(2 * len(classes) + 1, np.int64)
    states[1::2] = classes
    scores = np.full((len(lattice) + 1, len(states)), -np.inf)
    moves = np.zeros(scores.shape, np.int8)
    scores[0, 0] = 0
    for frame in range(len(lattice)):
        for state in range(len(states)):
            skips = state >= 2 and states[state] != states[state - 2]
            move = 0
            for other in range(1, min(state, 2 if skips else 1) + 1):
                if scores[frame, state - other] > scores[frame, state - move]:
                    move = other
            scores[frame + 1, state] = scores[frame, state - move] + lattice[frame, states[state]]
            moves[frame + 1, state] = move

    frames, losses = np.zeros(len(classes), np.int64), np.zeros(len(classes))
    state = len(states) - (1 if scores[-1, -1] > scores[-1, -2] else 2)
    if scores[-1, state] == -np.inf:
        return frames, losses + np.inf
    for frame in range(len(lattice) - 1, -1, -1):
        if state % 2:
            frames[state // 2] = frame
        losses[max(state - 1, 0) // 2] -= lattice[frame, states[state]]
        state -= moves[frame + 1, state]
    return frames, losses

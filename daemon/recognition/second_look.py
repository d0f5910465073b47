"""Settles doubt: the network sees the ink again, wider, narrower and slanted, and weighs the same texts."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from penstream.daemon.recognition.answer import Found
from penstream.daemon.recognition.compiled import compiled
from penstream.daemon.recognition.decoder import fill_lattice
from penstream.daemon.recognition.features import Features
from penstream.daemon.recognition.frames import MAX_FRAMES
from penstream.daemon.recognition.lexicon import Lexicon
from penstream.daemon.recognition.preprocess import Points
from penstream.daemon.recognition.quantize import Weights
from penstream.daemon.recognition.tdnn import Tdnn

# Each view multiplies rows of x, y. Zooming moves the ink between the coarse steps of the scale.
VIEWS = np.array([[[1.7, 0], [0, 1.12]], [[0.8, 0], [0.15, 1.05]], [[1.3, 0], [-0.2, 1]]])
CLEAR_LEAD = 3.0  # nats: no view overturns more
MAX_REGRET = 30.0  # nats: a text that does not fit a view's frames at all is not ruled out by that


def is_in_doubt(found: Sequence[Found], lexicon: Lexicon | None) -> bool:
    """`found` holds the free search, and then the lexicon's."""
    free = found[0].hypotheses
    is_close = len(free) > 1 and free[0].score - free[1].score < CLEAR_LEAD
    return is_close or bool(lexicon and free and lexicon.key_of(free[0].text) not in lexicon.entries)


def other_views(
    samples: Points, bounds: NDArray[np.int64], weights: Weights, frames: int, strokes: int
) -> Iterator[NDArray[np.float32]]:
    """In each view, the logits of the first `strokes`. The ink as it is takes about that many `frames`."""
    room = min(2 * frames + 8, MAX_FRAMES)
    features, tdnn = Features(room), Tdnn(weights, room)
    for view in VIEWS:
        features.update(samples @ view, bounds)
        tdnn.update(features.rows, features.changed, features.count)
        yield tdnn.logits[: features.frames.stroke[: features.count].searchsorted(strokes)].copy()


def rescored(found: Found, views: Sequence[NDArray[np.float32]]) -> Found:
    """The same texts, ranked by the mean of what all the views make of each."""
    hypotheses, search = found.hypotheses, found.decoder.search
    if not hypotheses:
        return found
    spelt = np.array([search.letters.index(letter) + 1 for each in hypotheses for letter in each.text], int)
    ends, first = np.cumsum([len(each.text) for each in hypotheses]), [each.ink for each in hypotheses]
    inks = [
        _likelihoods(logits, search.letter_of_class, len(search.letters), spelt, ends) for logits in views
    ]
    gains = np.maximum(np.subtract(inks, first), -MAX_REGRET).sum(0) / (len(views) + 1)
    weighed = [
        each._replace(score=each.score + gain, ink=each.ink + gain)
        for each, gain in zip(hypotheses, gains.tolist(), strict=True)
    ]
    return found._replace(hypotheses=sorted(weighed, key=lambda each: -each.score))


@compiled
def _likelihoods(
    logits: NDArray[np.float32],
    letter_of_class: NDArray[np.int64],
    letters: int,
    spelt: NDArray[np.int64],
    ends: NDArray[np.int64],
) -> NDArray[np.float64]:
    """CTC's forward pass for each text. Text i is `spelt[ends[i - 1]:ends[i]]`."""
    lattice, row, used = (
        np.empty((len(logits), letters + 1)),
        np.empty(letters + 1, np.float32),
        np.unique(spelt),
    )
    for frame in range(len(logits)):
        fill_lattice(logits[frame], letter_of_class, row)
        lattice[frame, 0] = math.exp(row[0])
        for letter in used:
            lattice[frame, letter] = math.exp(row[letter])
    return np.array([_forward(lattice, spelt[ends[i - 1] if i else 0 : ends[i]]) for i in range(len(ends))])


@compiled
def _forward(lattice: NDArray[np.float64], text: NDArray[np.int64]) -> float:
    # The probability of having written so many letters, and of being past the last or still in it.
    past, within = np.zeros(len(text) + 1), np.zeros(len(text) + 1)
    past[0] = 1.0
    for row in lattice:
        for i in range(len(text), 0, -1):
            entering = past[i - 1] + (within[i - 1] if i > 1 and text[i - 2] != text[i - 1] else 0.0)
            past[i], within[i] = (past[i] + within[i]) * row[0], (within[i] + entering) * row[text[i - 1]]
        past[0] *= row[0]
    return math.log(past[-1] + within[-1] + 1e-300)

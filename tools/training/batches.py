"""Examples laid end to end as one long row of frames, so that no work goes into padding."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from penstream.daemon.recognition.features import FEATURES, HEIGHT, PEN_DOWN, WIDTH, ZERO, Features
from penstream.daemon.recognition.frames import MAX_STROKES
from penstream.daemon.recognition.spelling import ZWNJ
from penstream.tools.training.augment import distort
from penstream.tools.training.examples import Example, Source

BATCH_FRAMES = 4096
GAP = 4  # empty frames between examples: no layer reaches further
DOT_SIZE = 24  # as a feature: about two thirds of a scale
MISPLACED_NATS = 8


class Batch(NamedTuple):
    rows: NDArray[np.uint8]
    mask: NDArray[np.bool_]
    spans: list[tuple[int, int]]  # each example's first frame and length
    labels: list[str]


def pack(examples: Iterable[Example], features: Features) -> Iterator[Batch]:
    batch, used = _empty(), 0
    for example in examples:
        features.update(example.samples, example.bounds)
        if used + features.count > BATCH_FRAMES:
            yield batch
            batch, used = _empty(), 0
        batch.rows[used : used + features.count] = features.rows[: features.count]
        batch.mask[used : used + features.count] = True
        batch.spans.append((used, features.count))
        batch.labels.append(example.symbols)
        used += features.count + GAP
    if batch.spans:
        yield batch


def distorted(source: Source, rng: Generator) -> Iterator[Example]:
    while True:
        example = source(rng)
        if len(example.bounds) <= MAX_STROKES + 1:
            yield Example(example.symbols, *distort(example.samples, example.bounds, rng))


def misplacement(batch: Batch, alphabet: str) -> NDArray[np.float32]:
    """A penalty for each frame and class, which teaches where to give a symbol; CTC alone allows anywhere.

    Spaces belong in the air, so that words can be cut apart there, and letters on their own ink.
    """
    in_air = batch.rows[:, PEN_DOWN] < ZERO
    on_dot = np.maximum(batch.rows[:, WIDTH], batch.rows[:, HEIGHT]) < DOT_SIZE
    gaps = np.array([symbol in (" ", ZWNJ) for symbol in alphabet])
    letters = np.array([symbol.isalpha() for symbol in alphabet])
    by_place = np.pad(np.array([gaps, gaps | letters, ~gaps], np.float32), ((0, 0), (1, 0)))
    return by_place[np.where(in_air, 2, on_dot)] * np.float32(MISPLACED_NATS)


def _empty() -> Batch:
    return Batch(np.zeros((BATCH_FRAMES, FEATURES), np.uint8), np.zeros(BATCH_FRAMES, np.bool_), [], [])

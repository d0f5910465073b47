"""Labelled ink in the form that training works on, and weighted mixtures of it."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from penstream.daemon.recognition.frames import MAX_STROKES
from penstream.daemon.recognition.preprocess import Points
from penstream.daemon.recognition.spelling import to_symbols
from penstream.protocols.ink import XY, Ink


class Example(NamedTuple):
    symbols: str
    samples: Points
    bounds: NDArray[np.int64]  # stroke i is samples[bounds[i]:bounds[i + 1]]
    writer: str | None = None

    @classmethod
    def of(cls, symbols: str, strokes: Sequence[Points], writer: str | None = None) -> "Example":
        return cls(symbols, np.concatenate(strokes), np.cumsum([0, *map(len, strokes)]), writer)

    @property
    def strokes(self) -> list[Points]:
        return [self.samples[start:stop] for start, stop in zip(self.bounds, self.bounds[1:], strict=False)]


Source = Callable[[Generator], Example]


def to_examples(inks: Iterable[Ink]) -> list[Example]:
    """The labelled samples that fit one segment."""
    return [
        Example.of(to_symbols(ink.text), [stroke[:, XY] for stroke in ink.strokes], ink.writer)
        for ink in inks
        if ink.text and 0 < len(ink.strokes) <= MAX_STROKES
    ]


def chooser(weights: ArrayLike) -> Callable[[Generator], int]:
    limits = np.cumsum(weights)
    return lambda rng: int(limits.searchsorted(rng.random() * limits[-1]))


def by_writer(examples: Sequence[Example]) -> Source:
    """A writer counts by the square root of their samples: new hands matter more than more ink."""
    _, writer, counts = np.unique(
        [str(each.writer) for each in examples], return_inverse=True, return_counts=True
    )
    choose = chooser(counts[writer] ** -0.5)
    return lambda rng: examples[choose(rng)]


def mixture(*parts: tuple[float, Source]) -> Source:
    choose = chooser([share for share, _ in parts])
    return lambda rng: parts[choose(rng)][1](rng)

"""Longer texts made by setting real samples side by side."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from penstream.tools.training.augment import scale_of_ink
from penstream.tools.training.examples import Example, Source, by_writer


def side_by_side(parts: Sequence[Example], separator: str, leftwards: bool, rng: Generator) -> Example:
    """Each part is brought to about one size, and they are set on one line."""
    strokes, edge = [], 0.0
    gap = rng.uniform(1.2, 3.5) if separator else rng.uniform(0.3, 1.2)
    for part in parts:
        ink = (part.samples - part.samples.mean(0)) / scale_of_ink(part.samples, part.bounds)
        left, right = ink[:, 0].min(), ink[:, 0].max()
        ink += [edge - (right if leftwards else left), rng.normal(0, 0.25)]
        edge += (-1 if leftwards else 1) * (right - left + gap * np.exp(rng.normal(0, 0.25)))
        strokes += part._replace(samples=ink).strokes
    return Example.of(separator.join(part.symbols for part in parts), strokes)


def one_hand(examples: Sequence[Example], separator: str, most: int) -> Source:
    """Two or more samples by one writer, from left to right."""
    hands = defaultdict(list)
    for example in examples:
        hands[example.writer].append(example)
    first = by_writer(examples)

    def draw(rng: Generator) -> Example:
        hand = hands[first(rng).writer]
        parts = [hand[i] for i in rng.integers(len(hand), size=rng.integers(2, most + 1))]
        return side_by_side(parts, separator, False, rng)

    return draw

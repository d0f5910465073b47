"""What the writer models learn from: passages by known hands, as any pen might have recorded them."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from penstream.daemon.recognition.compiled import compiled
from penstream.daemon.recognition.preprocess import Points
from penstream.daemon.writers.evidence import Floats
from penstream.daemon.writers.trajectory import Bounds, frames_of, writing_scale
from penstream.protocols.errors import PenstreamError
from penstream.protocols.formats import read_ink
from penstream.protocols.ink import XY
from penstream.tools.training.examples import Example

SCRIPTS = (("poh_lines", "poh_pages"), ("unipen_words", "unipen_text"))
MIN_LETTERS = 100  # of a writer who is learnt from
PASSAGE_STROKES = (6, 24)


class Hand(NamedTuple):
    script: int
    examples: Sequence[Example]
    letters: Floats  # a running total over the examples
    slant: float = 0.0
    width: float = 1.0

    def cousin(self, rng: Generator) -> "Hand":
        """One more writer to tell apart, who has the same letters at another slant and width."""
        angle = rng.uniform(0, 2 * math.pi)
        return self._replace(slant=0.3 * math.cos(angle), width=math.exp(0.3 * math.sin(angle)))

    def example(self, rng: Generator) -> Example:
        return self.examples[int(self.letters.searchsorted(rng.random() * self.letters[-1]))]


def read_hands(folder: Path) -> list[Hand]:
    by_writer: defaultdict[tuple[int, str], list[Example]] = defaultdict(list)
    for script, names in enumerate(SCRIPTS):
        for ink in (ink for name in names for ink in read_ink(folder / f"{name}.train.jsonl.xz")):
            if ink.writer and ink.text and ink.strokes:
                example = Example.of(ink.text, [stroke[:, XY] for stroke in ink.strokes])
                if writing_scale(example.samples, example.bounds):
                    by_writer[script, ink.writer].append(example)
    hands = [
        Hand(script, examples, np.cumsum([len(each.symbols) for each in examples], dtype=np.float32))
        for (script, _), examples in by_writer.items()
    ]
    if len(hands := [hand for hand in hands if hand.letters[-1] >= MIN_LETTERS]) < 2:
        raise PenstreamError(f"the sets in {folder} name too few writers to learn from")
    return hands


def some_strokes(hand: Hand, rng: Generator) -> tuple[Points, Bounds]:
    """A word or a few, written at a slightly different angle."""
    _, samples, bounds, _ = hand.example(rng)
    strokes = int(rng.integers(*PASSAGE_STROKES))
    first = rng.integers(max(len(bounds) - strokes, 1))
    bounds = bounds[first : first + strokes + 1]
    turn, slant, width = rng.normal(0, [0.05, 0.03, 0.03])
    bend = np.array([[hand.width + width, turn], [hand.slant + slant - turn, 1]])
    return samples[bounds[0] : bounds[-1]] @ bend, bounds - bounds[0]


def passage(hand: Hand, frames: int, rng: Generator) -> Floats:
    """Words from here and there, through one made-up pen."""
    pen, parts, total = int(rng.integers(2**31)), [], 0
    while total < frames:
        samples, bounds = _through_pen(*some_strokes(hand, rng), pen + total + 1, pen)
        parts.append(frames_of(samples, bounds, math.exp(rng.normal(0, 0.1))))
        total += len(parts[-1])
    start = rng.integers(total - frames + 1)
    return np.concatenate(parts)[start : start + frames]


@compiled
def _through_pen(samples: Points, bounds: Bounds, seed: int, pen: int) -> tuple[Points, Bounds]:
    """`pen` chooses a rate, a resolution, noise and hooks, and `seed` their chance effects."""
    np.random.seed(pen)
    scale = writing_scale(samples, bounds)
    stride = 2 ** np.random.uniform(-1.5, 1.6) if np.random.random() < 0.7 else 1.0
    grid = scale * 2 ** np.random.uniform(-4.5, -1) if np.random.random() < 0.35 else 0.0
    jitter = scale * np.random.uniform(0, 0.08) if np.random.random() < 0.3 else 0.0
    hooks = np.random.uniform(0, 1) if np.random.random() < 0.15 else 0.0
    np.random.seed(seed)
    ink, new_bounds = np.empty((3 * len(samples) + 5 * len(bounds), 2)), np.zeros_like(bounds)
    count = 0
    for stroke in range(len(bounds) - 1):
        first, last, begins = bounds[stroke], bounds[stroke + 1] - 1, count
        count += 1
        for i in range(math.ceil((last - first) / stride) + 1):
            place = min(first + i * stride, last)
            before, along = int(place), place % 1
            for axis in range(2):
                value = (1 - along) * samples[before, axis] + along * samples[min(before + 1, last), axis]
                value += np.random.normal(0, jitter) if jitter else 0.0
                ink[count, axis] = np.rint(value / grid) * grid if grid else value
            count += 1
        for end, inner in ((begins, begins + 1), (count, count - 1)):
            reach = 0.3 * scale if np.random.random() < hooks else 0.0
            for axis in range(2):
                ink[end, axis] = ink[inner, axis] + (np.random.normal(0, reach) if reach else 0.0)
        count += 1
        new_bounds[stroke + 1] = count
    return ink[:count], new_bounds

"""The strokes of a segment, and where a new one lies in relation to them.

Distances are in units of the writing's size, which is about a fifth of its height.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from penstream.daemon.recognition.compiled import compiled
from penstream.daemon.recognition.language import Language
from penstream.daemon.recognition.preprocess import (
    LENGTH,
    MOMENTS,
    SY,
    SYY,
    WIDTH,
    Points,
    drop_spikes,
    measure,
    scale_of,
)

MIN_SIZE_MM = 0.6  # a lone dot says nothing of the writing's size
DOTS, BAR = 2.5, 6.0  # the largest mark below a line, and the largest on or above it
MARK_REACH_X, MARK_REACH_Y = 0.7, 5.0
FIRST_MARK_REACH = 17.0
# How far the centre of a stroke may lie from its line. The further back the pen has gone, the smaller
# the drop that begins a new line.
LINE_REACH, RETURN_REACH, REACH_LOST_GOING_BACK = 11.0, 2.5, 0.8
LINE_SLOPE = 0.3
MAX_GAP = 16.0
WORD_GAP = 6.0  # ink further off is surely a new word
TUCK = 4.0  # how far a letter may begin over the tail of the last


class Shape(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float
    x: float  # the centre of the ink
    y: float
    length: float

    @property
    def extent(self) -> float:
        return max(self.right - self.left, self.bottom - self.top)


@dataclass(eq=False)
class PenStroke:
    """A stroke, with the settings at its pen-down. Only the one in progress still grows."""

    number: int
    first_point: int  # above 0 where a stroke that never ends was cut
    points: Points
    first_ms: float
    last_ms: float
    language: Language
    tag: Any
    shape: Shape = Shape(0, 0, 0, 0, 0, 0, 0)  # noqa: RUF009
    moments: Points | None = None

    def measure(self, origin: Points, count: int | None = None) -> None:
        self.moments = np.empty(MOMENTS)
        self.shape = Shape(*_measure(self.points[:count], origin, self.moments))


@compiled
def _measure(
    points: Points, origin: Points, moments: Points
) -> tuple[float, float, float, float, float, float, float]:
    clean = np.empty_like(points)
    drop_spikes(points, clean)
    measure(clean, origin, moments)
    left, top, right, bottom = clean[:, 0].min(), clean[:, 1].min(), clean[:, 0].max(), clean[:, 1].max()
    length = moments[0]
    if length < 1e-9:
        return left, top, right, bottom, left, top, 0.0
    return left, top, right, bottom, origin[0] + moments[1] / length, origin[1] + moments[2] / length, length


@compiled
def _size(moments: Points) -> float:
    """The scale, but no more than the strokes' own heights warrant: one stray stroke must not inflate it."""
    lengths = moments[:, LENGTH] + 1e-9
    within = np.sqrt(max((moments[:, SYY] - moments[:, SY] ** 2 / lengths).sum(), 0.0) / lengths.sum())
    flat = min(moments[:, WIDTH].max() / 8, 2.5 * within)
    return float(max(min(scale_of(moments), 1.6 * within), flat, MIN_SIZE_MM))


class Patch:
    """The place that some strokes take up on the page."""

    def __init__(self, strokes: Sequence[PenStroke], least_size: float = 0.0) -> None:
        self._shapes = [stroke.shape for stroke in strokes]
        self._onward = -1 if strokes[0].language.leftwards else 1
        self.left = min(shape.left for shape in self._shapes)
        self.right = max(shape.right for shape in self._shapes)
        self.top = min(shape.top for shape in self._shapes)
        self.bottom = max(shape.bottom for shape in self._shapes)
        self.size = max(_size(np.array([stroke.moments for stroke in strokes])), least_size)

    def gap_to(self, shape: Shape) -> float:
        """Sideways, in millimetres; negative where they overlap."""
        return max(self.left - shape.right, shape.left - self.right)

    def drop_to(self, shape: Shape) -> float:
        """How far below the line the shape lies, judged by the ink nearest to it, since a line may slope."""
        total = moment = 0.0
        for each in self._shapes:
            weight = (each.length + 1e-6) / (1 + ((each.x - shape.x) / (5 * self.size)) ** 2)
            total, moment = total + weight, moment + weight * each.y
        return shape.y - moment / total

    def distance_to(self, shape: Shape) -> float:
        return abs(self.drop_to(shape)) + max(self.gap_to(shape), 0)

    def lies_under(self, shape: Shape) -> bool:
        reach_x, reach_y = MARK_REACH_X * self.size, MARK_REACH_Y * self.size
        return (
            self.top - reach_y < shape.y < self.bottom + reach_y
            and self.left - reach_x <= shape.x <= self.right + reach_x
            and abs(self.drop_to(shape)) < reach_y
        )

    def takes_as_mark(self, shape: Shape) -> bool:
        if not self.lies_under(shape) or shape.extent > BAR * self.size:
            return False
        small = shape.extent < DOTS * self.size and shape.bottom - shape.top < 0.7 * DOTS * self.size
        return small or self.drop_to(shape) < self.size

    def is_level_with(self, shape: Shape) -> bool:
        size, drop = self._size_beside(shape), self.drop_to(shape)
        back = (self.right - shape.left) if self._onward > 0 else (shape.right - self.left)
        reach = LINE_REACH * size + LINE_SLOPE * min(max(self.gap_to(shape), 0), MAX_GAP * size)
        wholly_below = shape.top > shape.y - drop + 0.3 * self.size
        if back > 0 and wholly_below and shape.extent > self.size:
            return drop < max(LINE_REACH * size - REACH_LOST_GOING_BACK * back, RETURN_REACH * size)
        return abs(drop) < reach

    def is_before(self, shape: Shape) -> bool:
        return (shape.x > self.right if self._onward > 0 else shape.x < self.left) and self.is_level_with(
            shape
        )

    def is_continued_by(self, other: "Patch", either_way: bool) -> bool:
        """Whether the other ink begins about where this ends. Digits run rightwards in any script."""
        first = other._shapes[0]
        follows = self._leads_to(other) or (either_way and other.left > self.right)
        return follows and self.gap_to(first) < WORD_GAP * self.size and self.is_level_with(first)

    def is_written_over_by(self, other: "Patch") -> bool:
        shared = min(self.bottom, other.bottom) - max(self.top, other.top)
        height = min(self.bottom - self.top, other.bottom - other.top)
        return shared >= height / 2 and not self._leads_to(other)

    def _leads_to(self, other: "Patch") -> bool:
        """The other ink reaches further than this, and at most tucks in over its tail."""
        ahead, behind = (
            (other.right - self.right, self.right - other.left)
            if self._onward > 0
            else (self.left - other.left, other.right - self.left)
        )
        return ahead > self.size / 4 and behind < min(TUCK * self.size, (self.right - self.left) / 2)

    def goes_on_with(self, shape: Shape) -> bool:
        if self.takes_as_mark(shape) or self._is_first_letter_of(shape):
            return True
        return self.gap_to(shape) < MAX_GAP * self._size_beside(shape) and self.is_level_with(shape)

    def _is_first_letter_of(self, mark: Shape) -> bool:
        """A word's first low letters make the writing seem small, and so their dots seem a line away."""
        is_begun = len(self._shapes) <= 3 and self.right - self.left < MAX_GAP * self.size
        is_low = mark.bottom - mark.top < DOTS * self.size
        return is_begun and is_low and self.distance_to(mark) < FIRST_MARK_REACH * self.size

    def _size_beside(self, shape: Shape) -> float:
        return max(self.size, (shape.bottom - shape.top) / 5)

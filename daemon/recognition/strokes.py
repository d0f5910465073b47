"""The strokes of a segment, and where a new one lies in relation to them.

Distances are in units of the writing's size, which is about a fifth of its height.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from penstream.daemon.recognition.compiled import compiled
from penstream.daemon.recognition.language import Language
from penstream.daemon.recognition.preprocess import MOMENTS, Points, drop_spikes, measure, scale_of

MIN_SIZE_MM = 0.6  # a lone dot says nothing of the writing's size
MARK = 5.0  # no dot, accent or cross-bar is larger
MARK_REACH_X, MARK_REACH_Y = 0.7, 5.0
LINE_ABOVE, LINE_BELOW = 8.0, 4.5
LINE_SLOPE = 0.3
MAX_GAP = 16.0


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


class Patch:
    """The place that some strokes take up on the page."""

    def __init__(self, strokes: Sequence[PenStroke], least_size: float = 0.0) -> None:
        self._shapes = [stroke.shape for stroke in strokes]
        self.left = min(shape.left for shape in self._shapes)
        self.right = max(shape.right for shape in self._shapes)
        spread = scale_of(np.array([stroke.moments for stroke in strokes]))
        widest = max(shape.extent for shape in self._shapes)
        self.size = max(spread, min(widest / 8, 2 * spread), least_size, MIN_SIZE_MM)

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

    def lies_under(self, shape: Shape) -> bool:
        reach = MARK_REACH_X * self.size
        return (
            self.left - reach <= shape.x <= self.right + reach
            and abs(self.drop_to(shape)) < MARK_REACH_Y * self.size
        )

    def takes_as_mark(self, shape: Shape) -> bool:
        return shape.extent < MARK * self.size and self.lies_under(shape)

    def is_level_with(self, shape: Shape) -> bool:
        size, slack = (
            self._size_beside(shape),
            LINE_SLOPE * min(max(self.gap_to(shape), 0), MAX_GAP * self.size),
        )
        return -LINE_ABOVE * size - slack < self.drop_to(shape) < LINE_BELOW * size + slack

    def goes_on_with(self, shape: Shape) -> bool:
        return self.gap_to(shape) < MAX_GAP * self._size_beside(shape) and self.is_level_with(shape)

    def _size_beside(self, shape: Shape) -> float:
        return max(self.size, (shape.bottom - shape.top) / 5)

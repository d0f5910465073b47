"""Scribbling out: a stroke that goes to and fro over earlier ink."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from penstream.daemon.recognition.compiled import compiled
from penstream.daemon.recognition.preprocess import Points
from penstream.daemon.recognition.strokes import Patch, PenStroke

# A swing covers most of the stroke's extent in its direction. Joined writing swings up and down too, so
# it takes more of those than of the lengthwise ones.
LENGTHWISE_SWING, LENGTHWISE_SWINGS = 0.6, 5
ANY_SWING, ANY_SWINGS = 0.7, 8
MIN_LENGTH = 2.0  # in extents
MIN_EXTENT = 2.5  # in sizes of the writing: people fill in a dot the same way
DIRECTIONS = 8


@compiled
def _swings(along: NDArray[np.float64], share: float) -> int:
    enough = share * np.ptp(along)
    low = high = along[0]
    swings = heading = 0
    for value in along:
        low, high = min(low, value), max(high, value)
        if heading <= 0 and value - low > enough:
            swings, heading, high = swings + 1, 1, value
        elif heading >= 0 and high - value > enough:
            swings, heading, low = swings + 1, -1, value
    return swings


@compiled
def _goes_to_and_fro(points: Points) -> bool:
    lengthwise = points[:, 0].copy()
    for direction in range(DIRECTIONS):
        angle = np.pi * direction / DIRECTIONS
        along = points[:, 0] * np.cos(angle) + points[:, 1] * np.sin(angle)
        if _swings(along, ANY_SWING) >= ANY_SWINGS:
            return True
        if np.ptp(along) > np.ptp(lengthwise):
            lengthwise = along
    return _swings(lengthwise, LENGTHWISE_SWING) >= LENGTHWISE_SWINGS


def is_zigzag(stroke: PenStroke) -> bool:
    return stroke.shape.length > MIN_LENGTH * stroke.shape.extent and _goes_to_and_fro(stroke.points)


def survivors(strokes: Sequence[PenStroke], zigzag: PenStroke) -> list[PenStroke]:
    """What the zigzag leaves of a segment. Dots go with the letters under them."""
    patch, box = Patch(strokes), zigzag.shape
    margin = patch.size / 2
    if box.extent < MIN_EXTENT * patch.size or patch.gap_to(box) > 0:
        return list(strokes)

    def share_across(stroke: PenStroke) -> float:
        return float(
            np.mean((box.left - margin < stroke.points[:, 0]) & (stroke.points[:, 0] < box.right + margin))
        )

    across = [stroke for stroke in strokes if share_across(stroke) > 0.6]
    struck = [each.shape for each in across if box.top - margin < each.shape.y < box.bottom + margin]
    if not any(shape.extent > 1.5 * patch.size and box.left < shape.x < box.right for shape in struck):
        return list(strokes)
    return [stroke for stroke in strokes if stroke not in across]

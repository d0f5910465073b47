"""A coarse picture of the ink around each frame, whenever that ink was written.

This is how a dot added last reaches a letter written first. Cells hold integers, so that ink can be
taken out again exactly, and the result does not depend on the order of the updates.
"""

import numpy as np
from numpy.typing import NDArray

from penstream.daemon.recognition.compiled import uncounted
from penstream.daemon.recognition.frames import POINTS, Frames, in_air, smallness

COLUMNS, ROWS = 5, 7
# The frame's own stroke; other large strokes; and marks: their ink across, their ink down, their number.
OWN, BODY, MARK_ACROSS, MARK_DOWN, MARK_COUNT = range(5)
CHANNELS = 5
CELLS = COLUMNS * ROWS * CHANNELS
UNIT = 1024  # what one scale of ink, or one mark, adds

# Cells widen away from the frame. Ink fades out at these distances, in scales.
REACH_X, REACH_Y = 6.0, 10.0
_BEND_X, _BEND_Y = 4.0, 5.0


@uncounted
def _cell(offset: float, reach: float, bend: float, cells: int) -> float:
    """Runs from 0 to cells + 1 over the reach; the first and last whole numbers lie outside the map."""
    half = (cells + 1) / 2
    return half + half * (reach + bend) / reach * offset / (abs(offset) + bend)


@uncounted
def _paint(frames: Frames, source: int, target: int, sign: int, cells: NDArray[np.int32]) -> None:
    x, y = frames.points[target, 1, 0], frames.points[target, 1, 1]
    own = frames.stroke[source] == frames.stroke[target]
    begins = source == 0 or in_air(frames, source - 1)
    small = smallness(frames, source)
    last_x, last_y = frames.points[max(source - 1, 0), 0 if source == 0 else -1]
    for i in range(POINTS):
        point_x, point_y = frames.points[source, i, 0], frames.points[source, i, 1]
        across, down = abs(point_x - last_x), abs(point_y - last_y)
        last_x, last_y = point_x, point_y
        if abs(point_x - x) >= REACH_X or abs(point_y - y) >= REACH_Y:
            continue
        length = np.sqrt(across * across + down * down)
        column, row = (
            _cell(point_x - x, REACH_X, _BEND_X, COLUMNS),
            _cell(point_y - y, REACH_Y, _BEND_Y, ROWS),
        )
        for c in range(max(int(column), 1), min(int(column) + 1, COLUMNS) + 1):
            for r in range(max(int(row), 1), min(int(row) + 1, ROWS) + 1):
                share = sign * UNIT * (1 - abs(column - c)) * (1 - abs(row - r))
                cell = ((c - 1) * ROWS + r - 1) * CHANNELS
                if own or small == 0:
                    cells[target, cell + (OWN if own else BODY)] += int(share * length)
                    continue
                cells[target, cell + BODY] += int(share * length * (1 - small))
                cells[target, cell + MARK_ACROSS] += int(share * across * small)
                cells[target, cell + MARK_DOWN] += int(share * down * small)
                if begins and i == 0:
                    cells[target, cell + MARK_COUNT] += int(share * small)


@uncounted
def paint(
    frames: Frames,
    sources: tuple[int, int],
    targets: tuple[int, int],
    sign: int,
    cells: NDArray[np.int32],
    touched: NDArray[np.bool_],
) -> None:
    """Add (sign 1) or remove (sign -1) the ink of one range of frames in the maps of another."""
    for source in range(sources[0], sources[1]):
        if in_air(frames, source):
            continue
        for target in range(targets[0], targets[1]):
            if abs(frames.points[source, 1, 0] - frames.points[target, 1, 0]) < REACH_X + 1:
                _paint(frames, source, target, sign, cells)
                touched[target] = True

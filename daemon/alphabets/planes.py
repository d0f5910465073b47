"""Draws a symbol's lines at a standard place and size, on one plane for each of four orientations."""

import numpy as np
from numpy.typing import NDArray

from penstream.daemon.alphabets.lines import Lines
from penstream.daemon.recognition.compiled import compiled

Floats = NDArray[np.float32]

SIDE, ORIENTATIONS = 32, 4
PEN_RADIUS = 1.5  # pixels
DOT_SQUARE = 0.05  # of its length in pixels: a shorter line has little direction
SQUEEZE, ZOOM = 0.42, 1.15  # two standard deviations then reach three quarters of the way to the edge
ASPECT_KEPT = 0.3


@compiled
def _framed(lines: Lines) -> Lines:
    """In pixels. Moments set the middle and the size, and outlying ink is drawn in so that none is lost."""
    total, sums, squares = 0.0, np.zeros(2), np.zeros(2)
    for i in range(len(lines)):
        weight = np.hypot(lines[i, 1, 0] - lines[i, 0, 0], lines[i, 1, 1] - lines[i, 0, 1]) + 1e-3
        total += weight
        for axis in range(2):
            middle = (lines[i, 0, axis] + lines[i, 1, axis]) / 2
            sums[axis] += weight * middle
            squares[axis] += weight * middle**2
    centre = sums / total
    spread = np.sqrt(np.maximum(squares / total - centre**2, 1e-4))
    # A narrow symbol is widened, but not so far that a bar's wobble fills the frame.
    spread = np.maximum(spread ** (1 - ASPECT_KEPT) * spread.max() ** ASPECT_KEPT, 0.3 * spread.max())
    placed = np.empty_like(lines)
    for i in range(len(lines)):
        for end in range(2):
            for axis in range(2):
                away = SQUEEZE * (lines[i, end, axis] - centre[axis]) / spread[axis]
                inside = min(max(ZOOM * away / np.sqrt(1 + away**2), -1.0), 1.0)
                placed[i, end, axis] = (SIDE - 1) / 2 * (1 + inside)
    return placed


@compiled
def draw(lines: Lines) -> Floats:
    """[row, column, orientation]. Going over a line again adds nothing, as on paper."""
    placed = _framed(lines)
    planes = np.zeros((SIDE, SIDE, ORIENTATIONS), np.float32)
    shares = np.empty(ORIENTATIONS)
    for i in range(len(placed)):
        x, y = placed[i, 0, 0], placed[i, 0, 1]
        dx, dy = placed[i, 1, 0] - x, placed[i, 1, 1] - y
        square = dx * dx + dy * dy + 1e-9
        cos, sin = (dx * dx - dy * dy) / square, 2 * dx * dy / square  # of twice the angle
        dot = 0.5 * max(1 - square / DOT_SQUARE, 0.0)
        shares[0], shares[1], shares[2], shares[3] = (
            max(cos, dot),
            max(sin, dot),
            max(-cos, dot),
            max(-sin, dot),
        )
        for row in _reach(y, dy):
            for column in _reach(x, dx):
                along = min(max(((column - x) * dx + (row - y) * dy) / square, 0.0), 1.0)
                away = ((column - x - along * dx) ** 2 + (row - y - along * dy) ** 2) / PEN_RADIUS**2
                if away < 1:
                    for k in range(ORIENTATIONS):
                        planes[row, column, k] = max(planes[row, column, k], shares[k] * (1 - away) ** 2)
    return planes


@compiled
def _reach(start: float, step: float) -> range:
    low, high = min(start, start + step) - PEN_RADIUS, max(start, start + step) + PEN_RADIUS
    return range(max(int(np.ceil(low)), 0), min(int(high) + 1, SIDE))

"""From raw samples to evenly spaced points, whatever the pen's rate and the writing's size.

Time plays no part. Lengths are measured in `scale`: the spread of the ink about its reference line.
"""

import math

import numpy as np
from numpy.typing import NDArray

from penstream.daemon.recognition.compiled import compiled, uncounted

Points = NDArray[np.float64]  # rows of x, y

SPIKE_RATIO = 5.0  # a spike lies this many neighbouring steps away
SMOOTHING_REACH = 6  # samples on each side
SCALE_STEPS_PER_OCTAVE = 3  # coarse, because each change of scale recomputes the whole segment
MAX_SLOPE = 0.3
MAX_LENGTH = 450  # in scales: longer ink is read more coarsely, which bounds the number of frames
MAX_STROKE_WIDTH = 32  # in scales: gives a dash, which has no height, a scale

# A stroke's moments: sums along its path, weighted by length. WIDTH is its extent.
LENGTH, SX, SY, SXX, SXY, SYY, WIDTH = range(7)
MOMENTS = 7


@uncounted
def _distance(points: Points, i: int, j: int) -> float:
    dx, dy = points[i, 0] - points[j, 0], points[i, 1] - points[j, 1]
    return math.sqrt(dx * dx + dy * dy)


@uncounted
def _steady_step(raw: Points, i: int) -> float:
    """The step from the i-th sample, unless the path is much shorter without one of its ends."""
    step = _distance(raw, i, i + 1)
    if i > 0:
        step = min(step, 2 * _distance(raw, i - 1, i + 1))
    return min(step, 2 * _distance(raw, i, i + 2)) if i + 2 < len(raw) else step


@uncounted
def drop_spikes(raw: Points, clean: Points) -> None:
    """Copy a stroke, moving each lone far-off sample back between its neighbours."""
    count = len(raw)
    for i in range(count):
        clean[i, 0], clean[i, 1] = raw[i, 0], raw[i, 1]
        if count < 3:
            continue
        before, after = (i - 1 if i else 1), (i + 1 if i < count - 1 else i - 1)
        jump = min(_distance(raw, i, before), _distance(raw, i, after))
        usual = _distance(raw, before, after) / 2
        if jump <= SPIKE_RATIO * usual:
            continue
        for j in range(max(i - 4, 0), min(i + 4, count - 1)):
            if j != i and j + 1 != i:
                usual = max(usual, _steady_step(raw, j) if before != after else _distance(raw, j, j + 1))
        if jump > SPIKE_RATIO * usual:
            clean[i, 0] = (raw[before, 0] + raw[after, 0]) / 2
            clean[i, 1] = (raw[before, 1] + raw[after, 1]) / 2


@compiled
def measure(stroke: Points, origin: Points, moments: NDArray[np.float64]) -> None:
    """The stroke's moments about `origin`, which keeps far-off page coordinates precise."""
    moments[:] = 0.0
    left = right = stroke[0, 0]
    for i in range(1, len(stroke)):
        length = _distance(stroke, i, i - 1)
        dx, dy = stroke[i, 0] - stroke[i - 1, 0], stroke[i, 1] - stroke[i - 1, 1]
        x, y = stroke[i, 0] - dx / 2 - origin[0], stroke[i, 1] - dy / 2 - origin[1]
        moments[LENGTH] += length
        moments[SX] += length * x
        moments[SY] += length * y
        moments[SXX] += length * (x * x + dx * dx / 12)
        moments[SXY] += length * (x * y + dx * dy / 12)
        moments[SYY] += length * (y * y + dy * dy / 12)
        left, right = min(left, stroke[i, 0]), max(right, stroke[i, 0])
    moments[WIDTH] = right - left


@compiled
def scale_of(moments: NDArray[np.float64]) -> float:
    """The size of the writing, from each stroke's moments. The line may slope."""
    length = moments[:, LENGTH].sum()
    if length < 1e-9:
        return 1.0
    x, y = moments[:, SX].sum() / length, moments[:, SY].sum() / length
    xx = moments[:, SXX].sum() / length - x * x
    xy = moments[:, SXY].sum() / length - x * y
    yy = moments[:, SYY].sum() / length - y * y
    # The yy in the divisor keeps the slant of one letter from passing for the slope of a line.
    slope = min(max(xy / (xx + 2 * yy + 1e-18), -MAX_SLOPE), MAX_SLOPE)
    spread = math.sqrt(max(yy - 2 * slope * xy + slope * slope * xx, 0.0))
    scale = max(spread, length / MAX_LENGTH, moments[:, WIDTH].max() / MAX_STROKE_WIDTH)
    return float(2.0 ** (round(math.log2(scale) * SCALE_STEPS_PER_OCTAVE) / SCALE_STEPS_PER_OCTAVE))


@uncounted
def _smoothed(stroke: Points, i: int, radius: float) -> tuple[float, float]:
    """The mean of the samples around the i-th. Slow, dense ink is smoothed and fast, sparse ink is not."""
    x, y, total = stroke[i, 0], stroke[i, 1], 1.0
    for direction in (-1, 1):
        for offset in range(1, SMOOTHING_REACH + 1):
            j = i + direction * offset
            if j < 0 or j >= len(stroke):
                break
            weight = 1 - _distance(stroke, i, j) / radius
            if weight <= 0:
                break
            x, y, total = x + weight * stroke[j, 0], y + weight * stroke[j, 1], total + weight
    return x / total, y / total


@uncounted
def resample(stroke: Points, step: float, points: Points, sources: NDArray[np.int32]) -> int:
    """Smooth, and put a point wherever the pen gets `step` away from the last, and one where it ends.

    Straight-line distance, unlike distance along the path, is not inflated by jitter.
    `sources` gets the sample that each point came from. Returns the number of points.
    """
    x, y = _smoothed(stroke, 0, step)
    points[0, 0], points[0, 1], sources[0] = x, y, 0
    count = 1
    for i in range(1, len(stroke)):
        to_x, to_y = _smoothed(stroke, i, step)
        while count < len(points) - 1:
            last_x, last_y = points[count - 1, 0], points[count - 1, 1]
            if (to_x - last_x) ** 2 + (to_y - last_y) ** 2 <= step * step:
                break
            dx, dy, from_x, from_y = to_x - x, to_y - y, x - last_x, y - last_y
            a, b = dx * dx + dy * dy, dx * from_x + dy * from_y
            along = (math.sqrt(max(b * b + a * (step * step - from_x**2 - from_y**2), 0.0)) - b) / a
            x, y = x + along * dx, y + along * dy
            points[count, 0], points[count, 1], sources[count] = x, y, i
            count += 1
        x, y = to_x, to_y
    points[count, 0], points[count, 1], sources[count] = x, y, len(stroke) - 1
    return count + 1

"""A symbol as a heap of short lines, in no order and with no direction.

Ink and images both become this, which is why an alphabet taught from either reads the other.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from penstream.daemon.recognition.compiled import compiled

Points = NDArray[np.float64]
# [line, end, x or y]. The symbol's longer side is about 1, and a dot is a line of no length.
Lines = NDArray[np.float64]

STEP = 1 / 28
MAX_LINES = 2000
DOT_MM = 0.8  # smaller ink is not enlarged, or a dot's tremor would become a shape
BLOT = 0.3  # ink whose middle is smaller than this, beside its outline, is a dot
SMOOTHING_PASSES = 4
DOT_EXTENT, RING_RADIUS = 0.05, 0.03


def lines_of_ink(strokes: Sequence[Points]) -> Lines:
    points = np.concatenate(strokes)
    corner, extent = points.min(axis=0), np.ptp(points, axis=0).max()
    if extent < DOT_MM:
        return np.zeros((1, 2, 2))
    ends = np.cumsum([len(each) for each in strokes])
    return _resample((points - corner) / extent, ends)


@compiled
def _resample(points: Points, ends: NDArray[np.int64]) -> Lines:
    travelled = np.zeros(len(points))
    for i in range(1, len(points)):
        travelled[i] = travelled[i - 1] + np.hypot(
            points[i, 0] - points[i - 1, 0], points[i, 1] - points[i - 1, 1]
        )
    step = max(STEP, travelled[-1] / MAX_LINES)
    lines = np.empty((MAX_LINES + 2 * len(ends), 2, 2))
    count = start = 0
    for end in ends:
        first, length = travelled[start], travelled[end - 1] - travelled[start]
        pieces, i = int(length / step) + 1, start
        lines[count, 0] = points[start]
        for piece in range(1, pieces + 1):
            place = first + length * piece / pieces
            while i < end - 1 and travelled[i] < place:
                i += 1
            before = max(i - 1, start)
            back = (travelled[i] - place) / max(travelled[i] - travelled[before], 1e-12) if i > start else 0.0
            for axis in range(2):
                at = points[i, axis] + back * (points[before, axis] - points[i, axis])
                lines[count, 1, axis] = lines[count + 1, 0, axis] = at
            count += 1
        start = end
    return lines[:count].copy()


def lines_of_mask(ink: NDArray[np.bool_]) -> Lines:
    """The middles of the strokes, so that the width of the pen plays no part."""
    skeleton = np.pad(ink, 1).astype(np.uint8)
    _thin(skeleton)
    lines = _join(skeleton) / max(ink.shape)
    return np.zeros((1, 2, 2)) if np.ptp(lines, axis=(0, 1)).max() < BLOT else np.asarray(lines)


@compiled
def _thin(ink: NDArray[np.uint8]) -> None:
    """Guo and Hall's thinning, in place. The rim must be blank."""
    rows, columns = np.nonzero(ink)
    doomed = np.zeros(len(rows), np.bool_)
    idle = turn = 0
    while idle < 2:
        for i in range(len(rows)):
            y, x = rows[i], columns[i]
            if not ink[y, x]:
                continue
            n, e, s, w = ink[y - 1, x] > 0, ink[y, x + 1] > 0, ink[y + 1, x] > 0, ink[y, x - 1] > 0
            ne, se = ink[y - 1, x + 1] > 0, ink[y + 1, x + 1] > 0
            sw, nw = ink[y + 1, x - 1] > 0, ink[y - 1, x - 1] > 0
            parts = (~n & (ne | e)) + (~e & (se | s)) + (~s & (sw | w)) + (~w & (nw | n))
            around = min((nw | n) + (ne | e) + (se | s) + (sw | w), (n | ne) + (e | se) + (s | sw) + (w | nw))
            sheltered = (n | ne | ~se) & e if turn else (s | sw | ~nw) & w
            doomed[i] = parts == 1 and 2 <= around <= 3 and not sheltered
        idle, turn = idle + 1, 1 - turn
        for gone in np.nonzero(doomed)[0]:
            ink[rows[gone], columns[gone]], doomed[gone], idle = 0, False, 0


@compiled
def _join(skeleton: NDArray[np.uint8]) -> Lines:
    """A line between each two pixels that touch, with the stairs smoothed out."""
    rows, columns = np.nonzero(skeleton)
    number = np.zeros(skeleton.shape, np.int64)
    places = np.empty((len(rows), 2))
    for i in range(len(rows)):
        number[rows[i], columns[i]], places[i, 0], places[i, 1] = i, columns[i], rows[i]
    pairs, degree = [(0, 0)][:0], np.zeros(len(rows))
    for i in range(len(rows)):
        y, x = rows[i], columns[i]
        for dy, dx in ((0, 1), (1, 0), (1, 1), (1, -1)):
            cuts_corner = dx and dy and (skeleton[y + dy, x] or skeleton[y, x + dx])
            if skeleton[y + dy, x + dx] and not cuts_corner:
                pairs.append((i, number[y + dy, x + dx]))
                degree[i] += 1
                degree[number[y + dy, x + dx]] += 1
        if not degree[i]:
            pairs.append((i, i))
    for _ in range(SMOOTHING_PASSES):
        pull = np.zeros_like(places)
        for i, j in pairs:
            for axis in range(2):
                pull[i, axis] += places[j, axis] - places[i, axis]
                pull[j, axis] += places[i, axis] - places[j, axis]
        for inner in np.nonzero(degree > 1)[0]:
            for axis in range(2):
                places[inner, axis] += 0.6 * pull[inner, axis] / degree[inner]
    lines = np.empty((len(pairs), 2, 2))
    for k, (i, j) in enumerate(pairs):
        lines[k, 0], lines[k, 1] = places[i], places[j]
    return lines


def with_ringed_dots(lines: Lines) -> Lines:
    """A dot has next to no ink, yet may be all that tells two symbols apart. Many write a ring anyway."""
    is_dot = _find_dots(lines)
    if not is_dot.any() or len(lines) == 1:  # a ring by itself would be enlarged into an o
        return lines
    centres: list[Points] = []
    for place in lines[is_dot, 0]:
        if not centres or np.linalg.norm(place - np.array(centres), axis=1).min() > DOT_EXTENT:
            centres.append(place)
    angles = (np.arange(6)[:, None] + (0, 1)) * np.pi / 3
    ring = RING_RADIUS * np.stack((np.cos(angles), np.sin(angles)), axis=-1)
    return np.concatenate((lines[~is_dot], *(centre + ring for centre in centres)))


@compiled
def _find_dots(lines: Lines) -> NDArray[np.bool_]:
    """The short lines from which no ink leads away."""
    is_dot = np.ones(len(lines), np.bool_)
    for i in range(len(lines)):
        for j in range(len(lines)):
            other = (i + j) % len(lines)  # from itself onward, since its neighbours mostly follow it
            away = np.hypot(lines[i, 0, 0] - lines[other, 1, 0], lines[i, 0, 1] - lines[other, 1, 1])
            if away > DOT_EXTENT and (other == i or away < 2 * DOT_EXTENT):
                is_dot[i] = False
                break
    return is_dot

"""The pen's path as the writer network sees it.

Time, pressure, units and the density of samples play no part: they would tell pens apart, not people.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from penstream.daemon.recognition.compiled import compiled
from penstream.daemon.recognition.preprocess import (
    LENGTH,
    MOMENTS,
    SX,
    SXX,
    SY,
    SYY,
    Points,
    drop_spikes,
    measure,
    resample,
)
from penstream.daemon.writers.evidence import Floats

Bounds = NDArray[np.int64]  # stroke i is samples[bounds[i]:bounds[i + 1]]

STEP = 0.33  # between points, in scales
POINT_FEATURES = 8
FRAME_POINTS = 4  # a Latin letter takes about five frames
FRAME_FEATURES = FRAME_POINTS * POINT_FEATURES
MAX_STROKE_POINTS = 2048
WIDTH_SHARE = 0.01  # of a stroke's variance in x counts towards its size, which gives a dash one
FOLLOWING = 0.03  # how much of the way to each point the reference point moves


def joined(strokes: Sequence[Points]) -> tuple[Points, Bounds]:
    return np.ascontiguousarray(np.concatenate(strokes)), np.cumsum([0, *map(len, strokes)])


@compiled
def _without_spikes(samples: Points, bounds: Bounds) -> Points:
    clean = np.empty_like(samples)
    for i in range(len(bounds) - 1):
        drop_spikes(samples[bounds[i] : bounds[i + 1]], clean[bounds[i] : bounds[i + 1]])
    return clean


@compiled
def writing_scale(samples: Points, bounds: Bounds) -> float:
    """A typical stroke's spread in y, on however many lines. It is 0 for nothing but dots."""
    moments = np.empty(MOMENTS)
    logs = total = 0.0
    for i in range(len(bounds) - 1):
        measure(samples[bounds[i] : bounds[i + 1]], samples[bounds[i]], moments)
        length = moments[LENGTH]
        xx = moments[SXX] / length - (moments[SX] / length) ** 2
        yy = moments[SYY] / length - (moments[SY] / length) ** 2
        if yy + WIDTH_SHARE * xx > 0:
            logs += length * math.log(yy + WIDTH_SHARE * xx) / 2
            total += length
    return math.exp(logs / total) if total else 0.0


@compiled
def _spaced(samples: Points, bounds: Bounds, step: float) -> tuple[Points, NDArray[np.bool_]]:
    """Points `step` apart, and which of them begin a stroke."""
    points, sources = np.empty((MAX_STROKE_POINTS, 2)), np.empty(MAX_STROKE_POINTS, np.int32)
    strokes, total = [], 0
    for i in range(len(bounds) - 1):
        count = resample(samples[bounds[i] : bounds[i + 1]], step, points, sources)
        strokes.append(points[:count].copy())
        total += count
    path, lands = np.empty((total, 2)), np.zeros(total, np.bool_)
    total = 0
    for stroke in strokes:
        lands[total] = True
        for i in range(len(stroke)):
            path[total + i, 0], path[total + i, 1] = stroke[i, 0], stroke[i, 1]
        total += len(stroke)
    return path, lands


@compiled
def frames_of(samples: Points, bounds: Bounds, zoom: float) -> Floats:
    """`zoom` is 1, but for training, where it stands for a scale that other words would have given."""
    samples = _without_spikes(samples, bounds)
    scale = writing_scale(samples, bounds) / zoom
    if not 0 < scale < math.inf:
        return np.zeros((0, FRAME_FEATURES), np.float32)
    path, lands = _spaced(samples, bounds, STEP * scale)
    rows = np.zeros((len(path) // FRAME_POINTS * FRAME_POINTS, POINT_FEATURES), np.float32)
    last_dx = last_dy = height = 0.0
    for i in range(len(rows)):
        dx = (path[i, 0] - path[max(i - 1, 0), 0]) / scale
        dy = (path[i, 1] - path[max(i - 1, 0), 1]) / scale
        # A long jump, as to the next line, says nothing of the height in this one.
        height = 0.0 if abs(dy) > 8 or abs(dx) > 25 else (1 - FOLLOWING) * (height + dy)
        rows[i, 0] = math.asinh(height)
        if lands[i]:
            rows[i, 1], rows[i, 2], rows[i, 3] = 2.0, math.asinh(dx), math.asinh(dy)
            dx = dy = 0.0
        else:
            dx, dy = dx / STEP, dy / STEP
            rows[i, 4], rows[i, 5] = dx, dy
            if last_dx or last_dy:
                rows[i, 6] = 2 * (last_dx * dy - last_dy * dx)
                rows[i, 7] = (dx - last_dx) ** 2 + (dy - last_dy) ** 2
        last_dx, last_dy = dx, dy
    return rows.reshape(-1, FRAME_FEATURES)

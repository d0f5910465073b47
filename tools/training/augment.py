"""The same writing as another hand and another pen would have made it."""

import math

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from penstream.daemon.recognition.compiled import compiled
from penstream.daemon.recognition.frames import MAX_STROKES
from penstream.daemon.recognition.preprocess import MOMENTS, Points, measure, scale_of

Bounds = NDArray[np.int64]


@compiled
def scale_of_ink(samples: Points, bounds: Bounds) -> float:
    moments = np.empty((len(bounds) - 1, MOMENTS))
    for stroke in range(len(moments)):
        measure(samples[bounds[stroke] : bounds[stroke + 1]], samples[0], moments[stroke])
    return scale_of(moments)


@compiled
def _another_hand(ink: Points, bounds: Bounds) -> None:
    for wavelength, strength in ((14.0, 0.2), (5.0, 0.14)):
        for axis in range(2):
            angle, phase = np.random.random() * 2 * math.pi, np.random.random() * 2 * math.pi
            rate = 2 * math.pi / (wavelength * math.exp(np.random.normal(0, 0.3)))
            height = np.random.normal(0, strength) / rate
            rate_x, rate_y = rate * math.cos(angle), rate * math.sin(angle)
            for i in range(len(ink)):
                ink[i, axis] += height * math.sin(rate_x * ink[i, 0] + rate_y * ink[i, 1] + phase)

    for stroke in range(len(bounds) - 1):
        points = ink[bounds[stroke] : bounds[stroke + 1]]
        small = max(np.ptp(points[:, 0]), np.ptp(points[:, 1])) < 1.5
        growth = math.exp(np.random.normal(0, 0.2 if small else 0.06))
        for axis in range(2):
            middle, shift = points[:, axis].mean(), np.random.normal(0, 0.16 if small else 0.1)
            points[:, axis] = middle + (points[:, axis] - middle) * growth + shift
        if small and np.random.random() < 0.1:
            points[:] = points[::-1].copy()

    turn = np.random.uniform(-0.32, 0.32) if np.random.random() < 0.2 else np.random.normal(0, 0.05)
    slant, width = np.random.normal(0, 0.18), math.exp(np.random.normal(0, 0.18))
    size = 2 ** np.random.random()
    for i in range(len(ink)):
        x, y = size * (width * ink[i, 0] + slant * ink[i, 1]), size * ink[i, 1]
        ink[i, 0], ink[i, 1] = (
            x * math.cos(turn) - y * math.sin(turn),
            x * math.sin(turn) + y * math.cos(turn),
        )


@compiled
def _other_lifts(ink: Points, bounds: Bounds) -> Bounds:
    """The pen may stay down between strokes that nearly meet, and may skip within one."""
    kept = [0]
    for stroke in range(len(bounds) - 1):
        start, stop = bounds[stroke], bounds[stroke + 1]
        if stop - start > 12 and np.random.random() < 0.03:
            kept.append(np.random.randint(start + 4, stop - 4))
        meets = stop < len(ink) and np.abs(ink[stop] - ink[stop - 1]).max() < 0.7 and stop - start > 8
        if not meets or np.random.random() < 0.8:
            kept.append(stop)
    return np.array(kept) if len(kept) <= MAX_STROKES + 1 else bounds


@compiled
def _another_pen(ink: Points, bounds: Bounds) -> tuple[Points, Bounds]:
    stride = np.random.uniform(1, 2) if np.random.random() < 0.2 else 1.0
    jitter = np.random.uniform(0, 0.12) if np.random.random() < 0.25 else 0.0
    hooks = np.random.uniform(0.3, 1.5) if np.random.random() < 0.2 else 0.0
    samples, new_bounds = np.empty((len(ink) + 3 * len(bounds), 2)), np.zeros_like(bounds)
    count = 0
    for stroke in range(len(bounds) - 1):
        first, last = bounds[stroke], bounds[stroke + 1] - 1
        step = stride if last - first > 8 else 1.0
        if np.random.random() < hooks:
            samples[count] = ink[first] + np.random.normal(0, 0.35, 2)
            count += 1
        for i in range(math.ceil((last - first) / step) + 1):
            for axis in range(2):
                samples[count, axis] = ink[min(first + int(i * step), last), axis]
                if jitter:
                    samples[count, axis] += np.random.normal(0, jitter)
            count += 1
        if np.random.random() < hooks:
            samples[count] = ink[last] + np.random.normal(0, 0.35, 2)
            count += 1
        new_bounds[stroke + 1] = count
    return samples[:count], new_bounds


@compiled
def _distort(samples: Points, bounds: Bounds, seed: int) -> tuple[Points, Bounds]:
    np.random.seed(seed)
    ink = (samples - samples[0]) / scale_of_ink(samples, bounds)
    bounds = _other_lifts(ink, bounds)
    _another_hand(ink, bounds)
    return _another_pen(ink, bounds)


def distort(samples: Points, bounds: Bounds, rng: Generator) -> tuple[Points, Bounds]:
    return _distort(samples, bounds, int(rng.integers(2**31)))

"""Real ink as a worse or stranger pen would have given it, for measuring what that costs."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator

from penstream.protocols.ink import T_MS, XY, Y_MM, Stroke, rotated

STEP_MM = 0.025  # a pen's resolution
USUAL_HEIGHT_MM = 10.0
JITTER_MM, HOOK_MM, SPIKE_MM = 0.1, 0.7, 30.0
SPIKE_SHARE = 0.01


def _sized(strokes: Sequence[Stroke], height_mm: float = USUAL_HEIGHT_MM) -> list[Stroke]:
    zoom = height_mm / (np.ptp(np.concatenate(strokes)[:, Y_MM]) or height_mm)
    sized = [stroke * [1, zoom, zoom, 1] for stroke in strokes]
    for stroke in sized:
        stroke[:, XY] = np.round(stroke[:, XY] / STEP_MM) * STEP_MM
    return sized


def at_rate(stroke: Stroke, hz: float) -> Stroke:
    times = np.append(np.arange(stroke[0, T_MS], stroke[-1, T_MS], 1000 / hz)[:20_000], stroke[-1, T_MS])
    return np.stack([np.interp(times, stroke[:, T_MS], column) for column in stroke.T], axis=1)


def _nudged(stroke: Stroke, distance_mm: float | np.ndarray, rng: Generator) -> Stroke:
    angle = rng.uniform(0, 2 * np.pi, len(stroke))
    nudged = stroke.copy()
    nudged[:, XY] += (distance_mm * np.array([np.cos(angle), np.sin(angle)])).T
    return nudged


def jittered(stroke: Stroke, rng: Generator) -> Stroke:
    return _nudged(stroke, rng.rayleigh(JITTER_MM, len(stroke)), rng)


def hooked(stroke: Stroke, rng: Generator) -> Stroke:
    return np.concatenate([_nudged(stroke[:1], HOOK_MM, rng), stroke, _nudged(stroke[-1:], HOOK_MM, rng)])


def spiked(stroke: Stroke, rng: Generator) -> Stroke:
    """A lone spike has sound samples on both sides of it."""
    places = np.arange(len(stroke))
    spikes = (places % 3 == 1) & (places < len(stroke) - 1) & (rng.random(len(stroke)) < 3 * SPIKE_SHARE)
    return _nudged(stroke, SPIKE_MM * spikes, rng)


DISTURBANCES: dict[str, Callable[[Sequence[Stroke], Generator], list[Stroke]]] = {
    "3mm": lambda strokes, _: _sized(strokes, 3),
    "50mm": lambda strokes, _: _sized(strokes, 50),
    "40hz": lambda strokes, _: [at_rate(each, 40) for each in _sized(strokes)],
    "500hz": lambda strokes, _: [at_rate(each, 500) for each in _sized(strokes)],
    "uphill": lambda strokes, _: rotated(strokes, 15),
    "downhill": lambda strokes, _: rotated(strokes, -15),
    "jitter": lambda strokes, rng: [jittered(each, rng) for each in _sized(strokes)],
    "hooks": lambda strokes, rng: [hooked(each, rng) for each in _sized(strokes)],
    "spikes": lambda strokes, rng: [spiked(each, rng) for each in _sized(strokes)],
}

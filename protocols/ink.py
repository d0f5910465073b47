"""Stored ink: what every file reader gives, and every emulator plays."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# One row a sample. y grows downwards, and pressure runs from 0 to 1.
Stroke = NDArray[np.float64]
T_MS, X_MM, Y_MM, PRESSURE = range(4)
XY = slice(X_MM, Y_MM + 1)

MM_PER_INCH = 25.4
NOMINAL_HZ = 100.0
NOMINAL_LIFT_MS = 150.0
NOMINAL_STROKE_MM = 8.0
NOMINAL_PRESSURE = 0.5


@dataclass(frozen=True, eq=False)
class Ink:
    """A character, a word or a page. No stroke is empty, and time never runs backwards."""

    id: str
    strokes: list[Stroke]
    text: str | None = None
    writer: str | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)


class Trace(NamedTuple):
    """A stroke as a file holds it: in the file's units, and perhaps without times or pressure."""

    x: NDArray[np.float64]
    y: NDArray[np.float64]
    t_ms: NDArray[np.float64] | None = None
    pressure: NDArray[np.float64] | None = None


def to_strokes(traces: Iterable[Trace], per_mm: float | None = None, hz: float | None = None) -> list[Stroke]:
    """Fill in what a file leaves out. Without units, the taller strokes become 8 mm high."""
    traces = [trace for trace in traces if len(trace.x)]
    if not traces:
        return []
    per_mm = per_mm or _nominal_per_mm(traces)
    strokes: list[Stroke] = []
    for trace in traces:
        stroke = np.empty((len(trace.x), 4))
        previous_ms = strokes[-1][-1, T_MS] if strokes else -np.inf
        t_ms = np.arange(len(stroke)) * 1000 / (hz or NOMINAL_HZ) if trace.t_ms is None else trace.t_ms
        if strokes and (trace.t_ms is None or t_ms[0] < previous_ms):
            t_ms = t_ms - t_ms[0] + previous_ms + NOMINAL_LIFT_MS
        stroke[:, T_MS] = np.maximum.accumulate(t_ms)
        stroke[:, X_MM] = trace.x / per_mm
        stroke[:, Y_MM] = trace.y / per_mm
        stroke[:, PRESSURE] = NOMINAL_PRESSURE if trace.pressure is None else trace.pressure
        strokes.append(stroke)
    return strokes


def rotated(strokes: Iterable[Stroke], degrees: float) -> list[Stroke]:
    """Turned clockwise about the origin."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    turn = np.eye(4)
    turn[XY, XY] = [[cos, sin], [-sin, cos]]
    return [stroke @ turn for stroke in strokes]


def _nominal_per_mm(traces: list[Trace]) -> float:
    heights = sorted(max(np.ptp(trace.y), np.ptp(trace.x) / 8) for trace in traces)
    return float(heights[len(heights) * 9 // 10] or heights[-1] or NOMINAL_STROKE_MM) / NOMINAL_STROKE_MM

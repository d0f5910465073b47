"""From a file's columns of numbers to strokes, within limits."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from penstream.protocols.ink import NOMINAL_PRESSURE, PRESSURE, XY, Stroke, Trace, to_strokes

MAX_STROKE_POINTS = 100_000
MAX_SAMPLE_POINTS = 250_000  # so many fit in a line of our .jsonl
MAX_SAMPLE_STROKES = 20_000
MAX_MM = 1e9

Column = NDArray[np.float64]


def check_stroke(points: int) -> None:
    if points > MAX_STROKE_POINTS:
        raise ValueError(f"a stroke is over the limit of {MAX_STROKE_POINTS:,} points")


def check_sample(points: int, strokes: int = 0) -> None:
    if points > MAX_SAMPLE_POINTS or strokes > MAX_SAMPLE_STROKES:
        limits = f"{MAX_SAMPLE_POINTS:,} points or {MAX_SAMPLE_STROKES:,} strokes"
        raise ValueError(f"a sample is over the limit of {limits}")


def strokes_of(traces: Iterable[Trace], per_mm: float | None = None, hz: float | None = None) -> list[Stroke]:
    """Pressure on a scale that the file does not state becomes a share of the sample's highest."""
    kept, points = [], 0
    for trace in traces:
        kept.append(trace)
        points += len(trace.x)
        check_stroke(len(trace.x))
        check_sample(points, len(kept))
    with np.errstate(all="ignore"):
        strokes = to_strokes(kept, per_mm, hz)
    if not strokes:
        return []
    rows = np.concatenate(strokes)
    if not (np.isfinite(rows).all() and np.abs(rows[:, XY]).max() < MAX_MM):
        raise ValueError("a point is not a finite number, or lies over 1,000 km away")
    if (highest := rows[:, PRESSURE].max()) > 1 or rows[:, PRESSURE].min() < 0:
        for stroke in strokes:
            stroke[:, PRESSURE] = np.maximum(stroke[:, PRESSURE], 0) / max(highest, 1)
    elif not highest:
        for stroke in strokes:
            stroke[:, PRESSURE] = NOMINAL_PRESSURE
    return strokes


def part(trace: Trace, points: slice) -> Trace:
    columns: list[Any] = [None if column is None else column[points] for column in trace]
    return Trace(*columns)


def split(trace: Trace, is_down: NDArray[np.bool_], breaks: Sequence[int] = ()) -> Iterator[Trace]:
    """The runs of points that touch the paper. A new one also begins at each of `breaks`."""
    edges = sorted({0, *np.flatnonzero(np.diff(is_down)) + 1, *breaks})
    for start, stop in zip(edges, [*edges[1:], len(is_down)], strict=True):
        if start < stop and is_down[start]:
            yield part(trace, slice(start, stop))


def in_milliseconds(times: Column) -> Column | None:
    """Times in an unstated unit, which a pen's rate gives away. None if no unit makes sense of them."""
    steps = np.diff(times)
    if (steps > 0).any():
        step = np.median(steps[steps > 0])
        for ms_per_unit in (1, 1e3, 1e-3, 1e-6):
            if 0.4 < step * ms_per_unit <= 400 and np.abs(times).max() * ms_per_unit < 1e13:
                return times * ms_per_unit
    return None


def rounded(stroke: Stroke) -> Stroke:
    """To a tenth of a micrometre, for writing."""
    return stroke.round(4)

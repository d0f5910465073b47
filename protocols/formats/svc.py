"""SVC: the number of points, then a line of x, y, time, pen, azimuth, altitude and pressure for each."""

from collections.abc import Iterator

import numpy as np

from penstream.protocols.formats.source import Source, numbers
from penstream.protocols.formats.traces import check_sample, in_milliseconds, split, strokes_of
from penstream.protocols.ink import Ink, Trace


def read(source: Source) -> Iterator[Ink]:
    lines = (numbers(line.replace(",", ".").split()) for line in source.lines() if line.strip())
    count, *rest = next(lines, [0])
    if rest:
        raise ValueError("the first line must be the number of points")
    check_sample(int(count))
    rows: list[list[float]] = []
    for row in lines:
        if len(row) < 4 or (rows and len(row) != len(rows[0])):
            raise ValueError(f"the line has only {len(row)} numbers, or more than the others")
        if len(rows) == count:
            raise ValueError(f"there are more points than the {count:.0f} that the first line promises")
        rows.append(row[:8])
    if len(rows) < count:
        raise ValueError(f"it is cut short: {len(rows)} points of {count:.0f}")
    if rows:
        x, y, times, pen, *others = np.array(rows).T
        # A tablet's y grows upwards.
        trace = Trace(x, -y, in_milliseconds(times), others[2] if len(others) > 2 else None)
        if strokes := strokes_of(split(trace, pen > 0)):
            yield Ink(source.name, strokes)

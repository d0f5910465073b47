"""The HMM paper's view of a page: upright, level lines of one height, and five features a column."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from penstream.daemon.papers import papers_extra
from penstream.daemon.writers.evidence import Floats
from penstream.daemon.writers.scan import SCALE_PX

Mask = NDArray[np.bool_]
Places = NDArray[np.float64]

SLANTS = np.tan(np.radians(np.arange(-45, 46, 5)))
SKEWS = np.tan(np.radians(np.arange(-10, 10.1, 0.5)))
ZONE_PX = 12  # the height of each of the three: ascenders, the body and descenders
LEAST_LINE = 0.15  # of the ink in the fullest line


def lines_of(dark: Floats) -> Iterator[Mask]:
    """`dark` is a page as `scan.writing` gives it. The paper's lines were cut out by hand."""
    with papers_extra():
        from scipy.ndimage import gaussian_filter1d
        from scipy.signal import find_peaks
        from skimage.filters import threshold_otsu

    ink = dark > threshold_otsu(dark)
    y, x = (each.astype(np.float64) for each in np.nonzero(ink))
    y = _sharpest(y, x, SKEWS)
    rows = gaussian_filter1d(np.bincount(y.astype(int)).astype(float), SCALE_PX, mode="constant")
    peaks = find_peaks(np.pad(rows, 1), prominence=LEAST_LINE * rows.max())[0] - 1
    cuts = [above + rows[above:below].argmin() for above, below in pairwise(peaks)]
    line = np.searchsorted(cuts, y, side="right")
    for number in np.unique(line):
        yield _normalised(x[line == number], y[line == number])


def _sharpest(along: Places, across: Places, shears: Places) -> Places:
    """`along`, under the shear that heaps the ink up most. Over so few degrees a shear is a rotation."""
    sheared = (along - shear * across for shear in sorted(shears, key=abs))
    sharpest: Places = max((each - each.min() for each in sheared), key=_heaping)
    return sharpest


def _heaping(places: Places) -> float:
    # Shared between two bins, or a shear that keeps pixels on whole numbers would seem the sharpest.
    bins, past = np.divmod(places, 1)
    counts = np.bincount(np.concatenate([bins, bins + 1]).astype(int), np.concatenate([1 - past, past]))
    return float((np.convolve(counts, [1, 2, 1]) ** 2).sum())


def _normalised(x: Places, y: Places) -> Mask:
    y = _sharpest(y, x, SKEWS)
    x = _sharpest(x, y, SLANTS)
    line = np.zeros((round(y.max()) + 1, round(x.max()) + 1), np.bool_)
    line[np.rint(y).astype(int), np.rint(x).astype(int)] = True
    rows = line.sum(1)
    upper, lower = np.flatnonzero(rows >= rows.max() / 2)[[0, -1]]
    sources = np.interp(np.arange(3 * ZONE_PX), np.arange(4) * ZONE_PX, [0, upper, lower, len(line) - 1])
    normalised: Mask = line[np.rint(sources).astype(int)]
    return normalised


def column_features(line: Mask) -> Floats:
    """Black pixels, their mean and second moment, black-to-white transitions, and how full their span is."""
    heights = np.arange(len(line))[:, None] / len(line)
    black = line.sum(0)
    some = np.maximum(black, 1)
    transitions = (np.diff(line.astype(np.int8), axis=0, append=0) < 0).sum(0)
    span = len(line) - line.argmax(0) - line[::-1].argmax(0)
    moments = ((heights**power * line).sum(0) / some for power in (1, 2))
    return np.column_stack([black, *moments, transitions, black / span]).astype(np.float32)

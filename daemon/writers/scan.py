"""From a scan or a photograph to the writing alone, with ink of one strength and letters of one size."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter

from penstream.daemon.recognition.compiled import compiled
from penstream.daemon.recognition.preprocess import Points
from penstream.daemon.writers.evidence import Floats
from penstream.daemon.writers.trajectory import WIDTH_SHARE, joined, writing_scale
from penstream.protocols.formats.image import MIN_CONTRAST, Grey

MAX_SIDE_PX = 4000  # more shows nothing new of a hand
PAPER_CELL_PX = 8
INK, SOLID = 0.25, 0.4  # darkness, where the page's strongest ink is about 1
LETTER_EDGES = 150  # between ink and paper, along the rows and columns of pixels
RULE_CELL_PX, RULE_CELLS = 8, 30  # no stroke of a pen runs level for so many cells, and a third of the page
SCALE_PX = 7.0  # what the writing is brought to: that of ordinary writing at 150 dpi
MIN_SCALE_PX = 1.5  # finer marks are dirt, or grain
OUTLIER_RATIO = 4.0  # a frame or a drawing is this much larger than the usual letter
MAX_PIXELS = 8_000_000  # after enlarging
FINENESS = 3  # ink is drawn this much larger, and reduced


def writing(grey: Grey) -> Floats:
    """The page's darkness, resized so that the resolution of the scan plays no part."""
    dark = _unruled(darkness(grey))
    area, xx, yy = _blots(dark > INK).T
    sizes = np.sqrt(yy + WIDTH_SHARE * xx)
    area, sizes = area[sizes >= MIN_SCALE_PX], sizes[sizes >= MIN_SCALE_PX]
    if not len(sizes):
        return np.zeros((1, 1), np.float32)
    letters = sizes < OUTLIER_RATIO * np.quantile(sizes, 0.75, method="higher")
    scale_px = math.exp(np.average(np.log(sizes[letters]), weights=area[letters]))
    zoom = min(SCALE_PX / scale_px, math.sqrt(MAX_PIXELS / dark.size))
    size = math.ceil(dark.shape[1] * zoom), math.ceil(dark.shape[0] * zoom)
    return np.asarray(Image.fromarray(dark).resize(size, Image.Resampling.BICUBIC)).clip(0)


def letters_in(dark: Floats) -> float:
    """Roughly, in what `writing` gives."""
    ink = dark > SOLID
    return sum(int(np.count_nonzero(np.diff(ink, axis=axis))) for axis in (0, 1)) / LETTER_EDGES


def draw_ink(strokes: Sequence[Points], scale_px: float = SCALE_PX, pen_px: float = 2.0) -> Grey:
    samples, bounds = joined(strokes)
    corner, extent = samples.min(0), np.ptp(samples, axis=0)
    zoom = min(scale_px / (writing_scale(samples, bounds) or 1), MAX_SIDE_PX / (extent.max() or 1))
    width, height = ((extent * zoom + 2 * scale_px) * FINENESS).astype(int).tolist()
    page = Image.new("L", (width, height), 255)
    pen = ImageDraw.Draw(page)
    for stroke in strokes:
        line = ((stroke - corner) * zoom + scale_px) * FINENESS
        pen.line(line.ravel().tolist(), 0, round(pen_px * FINENESS))
        for end in line[[0, -1]].tolist():
            pen.circle(end, pen_px * FINENESS / 2, 0)
    return np.array(page.reduce(FINENESS))


def is_blank(grey: Grey) -> bool:
    return not darkness(grey).any()


def darkness(grey: Grey) -> Floats:
    """0 for paper, however it is lit, and about 1 for ink. A blank page is all 0."""
    page = Image.fromarray(grey).reduce(math.ceil(math.sqrt(grey.size) / MAX_SIDE_PX))
    # The lightest cell nearby is paper. Taking the darkest of those puts the edge of a desk or a shadow back.
    cells = page.reduce(max(PAPER_CELL_PX, min(page.size) // 100))
    paper = cells.filter(ImageFilter.MaxFilter(7)).filter(ImageFilter.MinFilter(7))
    depth = np.asarray(paper.resize(page.size, Image.Resampling.BILINEAR), np.float32) - np.asarray(page)
    marks = depth[depth >= MIN_CONTRAST]
    dark: Floats = (depth / np.quantile(marks, 0.8)).clip(0) if marks.size else np.zeros_like(depth)
    return dark


def _unruled(dark: Floats) -> Floats:
    """Without the lines of ruled or squared paper, which would join all the letters into one."""
    for page in (dark, dark.T):
        cells = page.shape[1] // RULE_CELL_PX
        if cells < RULE_CELLS:
            continue
        blocks = page[:, : cells * RULE_CELL_PX].reshape(len(page), cells, RULE_CELL_PX)
        floor = _thickened(blocks).min(2)
        level = floor > INK / 2
        on_rule = _runs(level) + _runs(level[:, ::-1].copy())[:, ::-1] > max(RULE_CELLS, cells // 3)
        if on_rule.any():
            # Where ink crosses a rule and is darker, it stays.
            near = _thickened(on_rule).repeat(RULE_CELL_PX, 1)
            near = np.pad(near, ((0, 0), (0, page.shape[1] - near.shape[1])), "edge")
            page[near & (page < np.quantile(floor[on_rule], 0.9) + INK)] = 0
    return dark


def _thickened(rows: NDArray[Any]) -> NDArray[Any]:
    thick = rows.copy()
    np.maximum(thick[1:], rows[:-1], out=thick[1:])
    np.maximum(thick[:-1], rows[1:], out=thick[:-1])
    return thick


def _runs(level: NDArray[np.bool_]) -> NDArray[np.int32]:
    """The length of the longest path that ends in each cell, and that climbs or falls a row a cell."""
    runs = level.astype(np.int32)
    for cell in range(1, level.shape[1]):
        runs[:, cell] *= 1 + _thickened(runs[:, cell - 1])
    return runs


@compiled
def _blots(ink: NDArray[np.bool_]) -> NDArray[np.float64]:
    """The area, and the variances in x and y, of each connected piece of ink."""
    ink, (height, width) = ink.copy(), ink.shape
    found = [(0.0, 0.0, 0.0)]  # numba makes no array of an empty list
    for top in range(height):
        for left in range(width):
            if not ink[top, left]:
                continue
            ink[top, left], todo = False, [(top, left)]
            area = sx = sy = sxx = syy = 0.0
            while todo:
                y, x = todo.pop()
                area, sx, sy, sxx, syy = area + 1, sx + x, sy + y, sxx + x * x, syy + y * y
                for near_y in range(max(y - 1, 0), min(y + 2, height)):
                    for near_x in range(max(x - 1, 0), min(x + 2, width)):
                        if ink[near_y, near_x]:
                            ink[near_y, near_x] = False
                            todo.append((near_y, near_x))
            found.append((area, sxx / area - (sx / area) ** 2, syy / area - (sy / area) ** 2))
    return np.array(found)[1:]

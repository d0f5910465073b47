"""An image of one symbol, cleaned, cut out and brought to one size; and the same for ink."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from penstream.daemon.alphabets.lines import Lines, lines_of_mask
from penstream.daemon.recognition.compiled import compiled
from penstream.protocols.errors import PenstreamError
from penstream.protocols.formats.image import MIN_CONTRAST, Grey

# 0 is paper and 255 is ink. The ink touches every edge, and the longer side is about SIDE.
Picture = NDArray[np.uint8]

SIDE = 72
WORKING_SIDE = 1024  # a larger image is reduced first
INKED = 0.38  # of the ink's full darkness
SPECK = 0.4  # of a square as wide as the pen


def picture_of_image(image: Grey, name: str) -> Picture:
    reduced = Image.fromarray(image).reduce(-(-max(image.shape) // WORKING_SIDE))
    grey = np.asarray(reduced, np.float32)
    darkness = np.maximum(_paper(grey) - grey, 0)
    full = _full(darkness)
    ink, specks = _find_specks(np.pad(darkness > INKED * full, 1))
    # Dust leaves next to no ink, and a scanner's noise leaves nothing but specks.
    if full < MIN_CONTRAST or ink.sum() < max(1e-4 * ink.size, specks.sum()):
        raise PenstreamError(f"{name}: the image is blank")
    darkness[specks[1:-1, 1:-1]] = 0
    cut = Image.fromarray(darkness).crop(Image.fromarray(ink[1:-1, 1:-1]).getbbox())
    width, height = (max(round(side * SIDE / max(cut.size)), 1) for side in cut.size)
    sized = np.asarray(cut.resize((width, height), Image.Resampling.BICUBIC))
    return np.array(255 * np.clip(sized / _full(sized), 0, 1), np.uint8)


def picture_of_lines(lines: Lines, pen_px: int = 5) -> Picture:
    ends = (lines - lines.min(axis=(0, 1))) * (SIDE - 1 - pen_px) + pen_px / 2
    image = Image.new("L", (SIDE, SIDE))
    canvas = ImageDraw.Draw(image)
    for start, end in ends.tolist():
        canvas.line((*start, *end), 255, pen_px)
        canvas.circle(end, (pen_px - 1) / 2, 255)
    return np.array(image.crop(image.getbbox()))


def lines_of_picture(picture: Picture) -> Lines:
    return lines_of_mask(picture > 255 * INKED)


def _paper(grey: NDArray[np.float32]) -> NDArray[np.float32]:
    """The paper's brightness, which in a photograph slopes and falls off: a bowl through the light pixels."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, side, dtype=np.float32) for side in grey.shape), indexing="ij")
    terms = np.stack((np.ones_like(x), x, y, x * x, y * y, x * y), axis=-1)
    few = tuple(slice(None, None, side // 32 + 1) for side in grey.shape)
    known, values = terms[few].reshape(-1, 6), grey[few].ravel()
    light = values >= np.median(values)
    for _ in range(3):
        bowl = np.linalg.lstsq(known[light], values[light])[0]
        light = values >= known @ bowl - MIN_CONTRAST / 2
    return np.asarray(terms @ bowl, np.float32)


def _full(darkness: NDArray[np.float32]) -> float:
    """The darkness in the middle of a stroke. A blot may be darker."""
    return float(np.percentile(darkness[darkness >= 0.3 * darkness.max()], 80))


@compiled
def _find_specks(inked: NDArray[np.bool_]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """The strokes, and the patches that are too small to be even a dot. The rim must be blank."""
    outline = (inked[1:] != inked[:-1]).sum() + (inked[:, 1:] != inked[:, :-1]).sum()
    least = max(SPECK * (2 * inked.sum() / max(outline, 1)) ** 2, (max(inked.shape) / 600) ** 2)
    unseen, specks = inked.copy(), np.zeros_like(inked)
    for start in np.argwhere(inked):
        if not unseen[start[0], start[1]]:
            continue
        unseen[start[0], start[1]] = False
        patch, done = [(start[0], start[1])], 0
        while done < len(patch):
            row, column = patch[done]
            done += 1
            for y in range(row - 1, row + 2):
                for x in range(column - 1, column + 2):
                    if unseen[y, x]:
                        unseen[y, x] = False
                        patch.append((y, x))
        for y, x in patch:
            specks[y, x] = len(patch) < least
    return inked & ~specks, specks

"""Ink as a picture, with a colour, a box and a caption for each letter that was read."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from penstream.protocols.errors import PenstreamError
from penstream.protocols.formats.output import replacing
from penstream.protocols.ink import XY, Ink, Stroke
from penstream.protocols.reading import Reading

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00")
GREY, BLACK = "#999999", "#000000"
WIDTH, LINE_HEIGHT, MAX_HEIGHT, MARGIN, CAPTION = 900, 150, 1200, 12, 24
PIXELS_PER_MM = 4  # at least, where there is room
FONT_SIZE, INK_WIDTH, BOX_WIDTH = 16, 2.5, 0.5
MAX_CAPTION_LINES, MAX_CAPTION_LENGTH = 40, 300
FONT = "DejaVuSans.ttf"  # most systems have it, and it has both Arabic and Latin
MAX_SMOOTHED_HEIGHT = 10_000


class Panel(NamedTuple):
    strokes: Sequence[Stroke]
    reading: Reading
    captions: Sequence[str]


class _Line(NamedTuple):
    points: NDArray[np.float64]
    colour: str
    width: float


class _Text(NamedTuple):
    """A caption begins at `x`, and a letter is centred on it."""

    text: str
    x: float
    baseline: float
    colour: str = BLACK
    is_letter: bool = False


def panel_of(ink: Ink, reading: Reading) -> Panel:
    title = f"{ink.id}" + f", label: {ink.text}" * bool(ink.text)
    return Panel(ink.strokes, reading, [title, *(reading.text or "(nothing was read)").splitlines()])


def save_picture(path: Path, panels: Sequence[Panel]) -> None:
    if path.suffix.lower() not in (".png", ".svg"):
        raise PenstreamError(f"{path}: a picture's name must end in .png or .svg")
    with replacing(path) as file:
        file.write(to_png(panels) if path.suffix.lower() == ".png" else to_svg(panels).encode())


def to_svg(panels: Sequence[Panel]) -> str:
    shapes, height = _lay_out(panels)
    size = {"width": str(WIDTH), "height": str(height), "font-size": str(FONT_SIZE)}
    svg = ElementTree.Element(
        "svg", {"xmlns": "http://www.w3.org/2000/svg", "font-family": "sans-serif"} | size
    )
    ElementTree.SubElement(svg, "rect", width="100%", height="100%", fill="white")
    lines = ElementTree.SubElement(svg, "g", style="fill:none;stroke-linecap:round;stroke-linejoin:round")
    letters = ElementTree.SubElement(svg, "g", style="text-anchor:middle")
    for shape in shapes:
        if isinstance(shape, _Line):
            outline = "M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in shape.points) + "h0"
            ElementTree.SubElement(
                lines, "path", {"stroke-width": str(shape.width)}, d=outline, stroke=shape.colour
            )
        else:
            place = {"x": f"{shape.x:.0f}", "y": f"{shape.baseline:.0f}", "fill": shape.colour}
            ElementTree.SubElement(letters if shape.is_letter else svg, "text", place).text = shape.text
    return ElementTree.tostring(svg, encoding="unicode")


def to_png(panels: Sequence[Panel]) -> bytes:
    shapes, height = _lay_out(panels)
    # Pillow's lines have no smoothing of their own.
    scale = 2 if height <= MAX_SMOOTHED_HEIGHT else 1
    image = Image.new("RGB", (WIDTH * scale, height * scale), "white")
    draw, font = ImageDraw.Draw(image), _font(FONT_SIZE * scale)
    for shape in shapes:
        if isinstance(shape, _Line):
            points, width = shape.points * scale, round(shape.width * scale)
            draw.line(points.ravel().tolist(), shape.colour, width, "curve")
            for x, y in points[[0, -1]].tolist():
                draw.circle((x, y), width // 2, shape.colour)
        else:
            place = shape.x * scale, shape.baseline * scale
            draw.text(place, shape.text, shape.colour, font, "ms" if shape.is_letter else "ls")
    image.reduce(scale).save(png := io.BytesIO(), "PNG")
    return png.getvalue()


def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    try:
        return ImageFont.truetype(FONT, size)
    except OSError:
        return ImageFont.load_default(size)


def _lay_out(panels: Sequence[Panel]) -> tuple[list[_Line | _Text], int]:
    shapes: list[_Line | _Text] = []
    top = 0.0
    for strokes, reading, captions in panels:
        for caption in captions[:MAX_CAPTION_LINES]:
            top += CAPTION
            shapes.append(_Text(_printable(caption[:MAX_CAPTION_LENGTH]), MARGIN, top))
        if strokes:
            ink = np.concatenate(strokes)[:, XY]
            size = np.ptp(ink, axis=0) + 1e-6
            lines = reading.text.count("\n") + 1
            height = min(max(LINE_HEIGHT * lines, PIXELS_PER_MM * size[1]), MAX_HEIGHT)
            zoom = min((WIDTH - 2 * MARGIN) / size[0], height / size[1])
            shift = [MARGIN, top + MARGIN] - ink.min(axis=0) * zoom
            shapes += _ink_shapes(strokes, reading, zoom, shift)
            top += size[1] * zoom + MARGIN + CAPTION
    return shapes, round(top + MARGIN)


def _ink_shapes(
    strokes: Sequence[Stroke], reading: Reading, zoom: float, shift: NDArray[np.float64]
) -> Iterator[_Line | _Text]:
    """All the ink in grey, then each letter over it."""
    paths = [stroke[:, XY] * zoom + shift for stroke in strokes]
    yield from (_Line(path, GREY, INK_WIDTH) for path in paths)
    for number, letter in enumerate(each for each in reading.graphemes if each.ranges):
        colour = COLOURS[number % len(COLOURS)]
        for stroke, first, last in letter.ranges:
            yield _Line(paths[stroke][max(first - 1, 0) : last + 1], colour, INK_WIDTH)
        (left, top), (right, bottom) = np.reshape(letter.box, (2, 2)) * zoom + shift
        corners = [[left, top], [right, top], [right, bottom], [left, bottom], [left, top]]
        yield _Line(np.array(corners), colour, BOX_WIDTH)
        yield _Text(
            _printable(letter.text), (left + right) / 2, bottom + FONT_SIZE + 2, colour, is_letter=True
        )


def _printable(text: str) -> str:
    return "".join(each if each.isprintable() or each == "\u200c" else " " for each in text)

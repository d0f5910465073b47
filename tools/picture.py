"""Ink as an SVG picture, with a colour for each letter that was read."""

from collections.abc import Sequence
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from penstream.protocols.ink import XY, Stroke
from penstream.protocols.reading import Reading

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00")
WIDTH, HEIGHT, MARGIN, CAPTION = 900, 150, 12, 24


class Panel(NamedTuple):
    strokes: Sequence[Stroke]
    reading: Reading
    captions: Sequence[str]


def coloured_paths(strokes: Sequence[Stroke], reading: Reading) -> list[tuple[Stroke, str]]:
    """All the ink in grey, then each letter's ink over it."""
    inked = [each for each in reading.graphemes if each.ranges]
    return [(stroke, "#999999") for stroke in strokes] + [
        (strokes[stroke][max(first - 1, 0) : last + 1], COLOURS[i % len(COLOURS)])
        for i, grapheme in enumerate(inked)
        for stroke, first, last in grapheme.ranges
    ]


def to_svg(panels: Sequence[Panel]) -> str:
    svg = ElementTree.Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "font-family": "sans-serif"})
    ElementTree.SubElement(svg, "rect", width="100%", height="100%", fill="white")
    top = 0.0
    for strokes, reading, captions in panels:
        for caption in captions:
            top += CAPTION
            printable = "".join(each if each.isprintable() else " " for each in caption)
            ElementTree.SubElement(svg, "text", x=str(MARGIN), y=f"{top:.0f}").text = printable
        if not strokes:
            continue
        ink = np.concatenate(strokes)[:, XY]
        size = np.ptp(ink, axis=0) + 1e-6
        zoom = min((WIDTH - 2 * MARGIN) / size[0], HEIGHT * (reading.text.count("\n") + 1) / size[1])
        for path, colour in coloured_paths(strokes, reading):
            points = (path[:, XY] - ink.min(0)) * zoom + [MARGIN, top + MARGIN]
            outline = "M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in points) + "h0"
            style = "fill:none;stroke-width:2.5;stroke-linecap:round;stroke-linejoin:round"
            ElementTree.SubElement(svg, "path", d=outline, stroke=colour, style=style)
        top += size[1] * zoom + 2 * MARGIN
    svg.attrib |= {"width": str(WIDTH), "height": f"{top + MARGIN:.0f}"}
    return ElementTree.tostring(svg, encoding="unicode")

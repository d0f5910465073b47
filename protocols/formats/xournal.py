"""Xournal++ and Xournal notebooks. Each page is a sample."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

import numpy as np

from penstream.protocols.formats.source import Source, numbers
from penstream.protocols.formats.traces import MAX_STROKE_POINTS, check_stroke, strokes_of
from penstream.protocols.ink import MM_PER_INCH, Ink, Trace

POINTS_PER_MM = 72 / MM_PER_INCH


def read(source: Source) -> Iterator[Ink]:
    for number, page in enumerate(source.xml().findall("page"), 1):
        source.place = f"page {number}"
        written = (each for each in page.iter("stroke") if each.get("tool", "pen") == "pen")
        if strokes := strokes_of(map(_trace, written), POINTS_PER_MM):
            yield Ink(f"{source.name}:{number}", strokes)


def _trace(stroke: Element) -> Trace:
    words = (stroke.text or "").split(maxsplit=2 * MAX_STROKE_POINTS + 2)
    check_stroke(len(words) // 2)
    if len(words) % 2:
        raise ValueError("a stroke ends with an x that has no y")
    # Releases have written decimal commas under some locales.
    values = np.array(numbers(word.replace(",", ".") for word in words))
    return Trace(values[::2], values[1::2])

"""One written symbol: ink from a pen, or a picture from an image."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from penstream.daemon.alphabets.lines import Lines, Points, lines_of_ink
from penstream.daemon.alphabets.pictures import Picture, lines_of_picture, picture_of_lines
from penstream.daemon.recognition.preprocess import drop_spikes
from penstream.protocols.errors import PenstreamError
from penstream.protocols.ink import XY, Stroke

Drawing = list[Points] | Picture  # ink is x and y in millimetres, for each stroke

MAX_TEXT = 200


class Example(NamedTuple):
    text: str
    drawing: Drawing


def symbol_text(label: str) -> str:
    text = unicodedata.normalize("NFC", " ".join(label.split()))
    if not 0 < len(text) <= MAX_TEXT or any(unicodedata.category(each) in ("Cc", "Cs") for each in text):
        raise PenstreamError(f"a symbol is 1 to {MAX_TEXT} characters of text, and {label[:40]!r} is not")
    return text


def drawing_of(strokes: Sequence[Stroke]) -> list[Points]:
    return [each[:, XY].copy() for each in strokes]


def lines_of(drawing: Drawing) -> Lines:
    if not isinstance(drawing, list):
        return lines_of_picture(drawing)
    clean = [np.empty_like(each) for each in drawing]
    for raw, points in zip(drawing, clean, strict=True):
        drop_spikes(raw, points)
    return lines_of_ink(clean)


def picture_of(drawing: Drawing) -> Picture:
    return picture_of_lines(lines_of(drawing)) if isinstance(drawing, list) else drawing

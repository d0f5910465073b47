"""Dots, hamzas and vowel signs, set over and under letter bodies."""

import numpy as np
from numpy.random import Generator

from penstream.daemon.recognition.preprocess import Points
from penstream.tools.drawing.glyphs import INITIAL, MEDIAL, draw_part
from penstream.tools.drawing.letters import Letter

ABOVE, BELOW = -1, 1
_SIZES = {"hamza": 0.8, "shadda": 1.1}


def draw_mark(name: str, joined_dots: bool, mess: float, rng: Generator) -> list[Points]:
    """The strokes of a mark, about the origin. Quick hands make a dash of two dots, and a caret of three."""
    if name in ("1", "2", "3") and not (joined_dots and name != "1"):
        spacing = 0.75 * np.exp(2 * mess * rng.standard_normal())
        places = spacing * np.array([[0, 0], [-1, 0], [-0.5, -0.8]][: int(name)])
        places = places + mess * rng.standard_normal(places.shape)
        if mess and rng.random() < 0.3:
            places[:, 0] *= -1
        strokes = [draw_part("dot", mess, rng).body + place for place in places]
    elif name == "3" and rng.random() < 0.3:
        strokes = [draw_part("dash", mess, rng).body, draw_part("dot", mess, rng).body - [0.5, 0.7]]
    else:
        strokes = [
            draw_part({"2": "dash", "3": "caret"}.get(name, name), mess, rng).body * _SIZES.get(name, 1)
        ]
    ink = np.concatenate(strokes)
    centre = (ink.min(0) + ink.max(0)) / 2
    return [stroke - centre for stroke in strokes]


def place_mark(
    mark: list[Points], side: int, letter: Letter, body: Points, taken: Points, gap: float, shift: float
) -> list[Points]:
    """Set a mark `gap` clear of whatever ink is `taken` on that side of the letter's body."""
    joins_on = letter.form in (INITIAL, MEDIAL)
    middle = (body[:, 0].min() + body[:, 0].max()) / 2
    head = body if joins_on or letter.body in "اهد" else body[: len(body) // 2 + 1]
    peak = head[head[:, 1].argmin(), 0]
    wide = letter.body in "سح" or (letter.body in "بنىك" and not joins_on)
    x = (head[:, 0].mean() if letter.body == "س" else middle if wide else peak) + shift
    if letter.body == "لا":
        x = body[:, 0].min() + shift

    if not joins_on and (letter.body, side) == ("ح", BELOW):
        belly = body[len(body) * 2 // 3 :]
        return [stroke + np.array([middle, (belly[:, 1].min() + belly[:, 1].max()) / 2]) for stroke in mark]
    near = taken[np.abs(taken[:, 0] - x) < 0.5, 1]
    edge = (side * (near if len(near) else body[:, 1])).max()
    if letter.body in "بن" and side == ABOVE:
        edge = max(edge, (side * body[:, 1]).max() - gap / 2)
    half = max(np.abs(stroke[:, 1]).max() for stroke in mark)
    return [stroke + np.array([x, side * (edge + gap + half)]) for stroke in mark]

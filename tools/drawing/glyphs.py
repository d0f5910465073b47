"""Letter bodies and marks, drawn from their paths by a hand that strays."""

from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from penstream.daemon.recognition.preprocess import Points
from penstream.tools.drawing.paths import FORMS, PARTS

ISOLATED, INITIAL, MEDIAL, FINAL = range(4)
POINTS_PER_SPAN = 5

SIGNS = "".join(name for name in PARTS if len(name) == 1)


class Piece(NamedTuple):
    """A letter without its dots, in page directions. `body` runs from one join to the next."""

    body: Points
    extras: tuple[Points, ...] = ()


@cache
def _spline_weights(count: int) -> Points:
    """Catmull-Rom: multiplies `count` control points into a smooth path through them."""
    t = np.arange(POINTS_PER_SPAN) / POINTS_PER_SPAN
    basis = (
        np.array([-(t**3) + 2 * t**2 - t, 3 * t**3 - 5 * t**2 + 2, -3 * t**3 + 4 * t**2 + t, t**3 - t**2]) / 2
    )
    weights = np.zeros(((count - 1) * POINTS_PER_SPAN + 1, count))
    for span in range(count - 1):
        for i, column in enumerate(basis):
            weights[span * POINTS_PER_SPAN :][:POINTS_PER_SPAN, min(max(span + i - 1, 0), count - 1)] += (
                column
            )
    weights[-1, -1] = 1
    return weights


@cache
def _parse(path: str) -> tuple[Points, Points]:
    """A stroke's control points, and the matrix that turns them into its path."""
    words = path.split()
    controls = -np.array([word.rstrip("!").split(",") for word in words], np.float64)
    turns = [0, *(i for i, word in enumerate(words) if word.endswith("!")), len(words) - 1]
    runs = [np.pad(_spline_weights(b - a + 1), ((0, 0), (a, len(words) - b - 1))) for a, b in pairwise(turns)]
    return controls, np.concatenate(runs)


def draw_part(name: str, mess: float, rng: Generator) -> Piece:
    """`mess` is how far the hand strays; at 0 it keeps to the first, plainest variant."""
    variants = PARTS[name]
    noise = rng.standard_normal(3) * mess
    shape = np.array([[np.exp(1.6 * noise[0]), 0], [noise[1], np.exp(1.3 * noise[2])]])
    strokes = []
    for path in variants[rng.integers(len(variants)) if mess else 0].split("|"):
        controls, weights = _parse(path)
        strayed = controls if name == "dot" else controls + rng.standard_normal(controls.shape) * (0.8 * mess)
        strokes.append(weights @ strayed @ shape)
    return Piece(strokes[0], tuple(strokes[1:]))


def moved(piece: Piece, shift: Points) -> Piece:
    return Piece(piece.body + shift, tuple(each + shift for each in piece.extras))


def draw_body(body: str, form: int, mess: float, rng: Generator) -> Piece:
    parts: list[Piece] = []
    for name in (FORMS[body][form] if body in FORMS else body).split():
        part = draw_part(name, mess, rng)
        parts.append(moved(part, parts[-1].body[-1] - part.body[0]) if parts else part)
    return Piece(
        np.concatenate([part.body for part in parts]), tuple(each for part in parts for each in part.extras)
    )

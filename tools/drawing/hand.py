"""Writes a line: joins letter bodies, adds their marks, and sets the runs along a baseline."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from penstream.daemon.recognition.preprocess import Points
from penstream.daemon.recognition.spelling import ARABIC_DIGITS, ARABIC_LETTERS
from penstream.protocols.errors import PenstreamError
from penstream.tools.drawing.glyphs import FINAL, INITIAL, ISOLATED, MEDIAL, SIGNS, Piece, draw_body, moved
from penstream.tools.drawing.letters import Letter, letters_of, runs_of
from penstream.tools.drawing.marks import ABOVE, BELOW, draw_mark, place_mark

# Gives each letter of a run its body, or None to have it drawn.
Bodies = Callable[[list[Letter], Generator], list[Piece | None]]

_DRAWABLE = set(ARABIC_LETTERS + SIGNS + "پچژ ")
_LOOPS = {"ح": 1, "ص": 1, "ط": 1, "ه": 0.7, "م": 0.5, "ك": 0.4}  # how much each tempts the pen to lift
_HARAKAT = ("fatha", "fatha", "kasra", "damma", "sukun")


class Hand(NamedTuple):
    """One writer's habits. Lengths are in quarters of an alef; the rest are shares."""

    mess: float = 0.0
    link: float = 0.3  # the line between joined letters
    run_gap: float = 0.7
    word_gap: float = 3.0
    mark_gap: float = 0.9
    joined_dots: float = 0.0
    late_marks: float = 0.0  # of runs whose marks wait for the end of the word
    lifts: float = 0.0  # of joins at which the pen lifts
    lifts_before_loops: float = 0.0
    tuck: float = 0.3  # of a hanging tail, over which the next letter begins
    digits_leftwards: bool = False  # the text then holds them in the order of writing
    width: float = 1.0
    small_letters: float = 1.0  # shrinks a lone dal, heh or hamza
    ascent: float = 1.0  # stretches what stands above the teeth
    descent: float = 1.0
    haste: float = 0.0  # the length over which turns are rounded off, so that small loops close up
    lam_alef: float = 1.0  # of lam-alefs that are one shape
    shaddas: float = 0.0
    harakat: float = 0.0
    bodies: Bodies | None = None


def write(symbols: str, hand: Hand, rng: Generator) -> list[Points]:
    if not symbols or not _DRAWABLE.issuperset(symbols):
        raise PenstreamError(
            f"cannot draw {symbols!r}: only Arabic letters, digits and punctuation can be drawn"
        )
    strokes: list[Points] = []
    edge = 0.0
    for word in symbols.split():
        waiting: list[Points] = []
        for run in (each for part in re.split(f"([{ARABIC_DIGITS}]+)", word) for each in _runs(part, hand)):
            bodies, marks = _number(run, hand, rng) if run[0] in ARABIC_DIGITS else _run(run, hand, rng)
            ink = np.concatenate(bodies)
            shift = np.array([edge - ink[:, 0].max(), 2 * hand.mess * rng.standard_normal()])
            strokes += [stroke + shift for stroke in bodies]
            (waiting if rng.random() < hand.late_marks else strokes).extend(
                stroke + shift for stroke in marks
            )
            # What follows may begin over a tail that hangs below the line.
            tuck = hand.tuck * np.ptp(bodies[-1][-12:, 0]) if run[-1] in "رزوؤ" else 0.0
            edge -= np.ptp(ink[:, 0]) - tuck + hand.run_gap * (1 + 3 * hand.mess * rng.standard_normal())
        strokes += waiting
        edge -= (hand.word_gap - hand.run_gap) * np.exp(2 * hand.mess * rng.standard_normal())
    return strokes


def _runs(part: str, hand: Hand) -> list[str]:
    return [part] if part.isdecimal() and not hand.digits_leftwards else runs_of(part)


def _number(digits: str, hand: Hand, rng: Generator) -> tuple[list[Points], list[Points]]:
    strokes, edge = [], 0.0
    for digit in digits:
        body = draw_body(digit, ISOLATED, hand.mess, rng).body
        strokes.append(body + np.array([edge - body[:, 0].min(), 0]))
        edge += np.ptp(body[:, 0]) + 0.4 + hand.run_gap
    return strokes, []


def _run(run: str, hand: Hand, rng: Generator) -> tuple[list[Points], list[Points]]:
    """The bodies and the marks of some joined letters."""
    letters = letters_of(run)
    pieces = hand.bodies(letters, rng) if hand.bodies else [None] * len(letters)
    if [letter.body for letter in letters[-2:]] == ["ل", "ا"] and rng.random() < hand.lam_alef:
        letters[-2:] = [letters[-1]._replace(body="لا", form=FINAL if len(letters) > 2 else ISOLATED)]
        pieces[-2:] = [None]

    placed: list[Piece] = []
    paths: list[list[Points]] = [[]]
    for letter, given in zip(letters, pieces, strict=True):
        # After a lift, the letters that begin on their left are begun afresh.
        lifted = bool(placed) and rng.random() < (
            hand.lifts_before_loops * _LOOPS.get(letter.body, 0) + hand.lifts
        )
        afresh = lifted and letter.body in _LOOPS and (letter.form == MEDIAL or letter.body != "ه")
        form = {MEDIAL: INITIAL, FINAL: ISOLATED}[letter.form] if afresh else letter.form
        piece = (None if afresh else given) or draw_body(letter.body, form, hand.mess, rng)
        size = np.exp(1.2 * hand.mess * rng.standard_normal()) * np.array([hand.width, 1])
        if letter.form == ISOLATED and letter.body in "دهء":
            size *= hand.small_letters
        piece = Piece(piece.body * size, tuple(extra * size for extra in piece.extras))
        if placed:
            link = hand.link * (rng.exponential() if hand.mess else 1)
            join = placed[-1].body[-1] + [-link, link * hand.mess * rng.standard_normal()]
            entry = np.array([piece.body[:, 0].max(), 0]) if afresh else piece.body[0]
            piece = moved(piece, join - entry + (3 * hand.mess * rng.standard_normal(2) if lifted else 0))
            if lifted:
                paths[-1].append(join[None])
                paths.append([])
        placed.append(piece)
        paths[-1].append(piece.body)

    bodies = [np.concatenate(path) for path in paths]
    marks = [extra for piece in placed for extra in piece.extras]
    for letter, piece in zip(letters, placed, strict=True):
        for name, side in _marks_of(letter, piece, hand, rng):
            mark = draw_mark(name, rng.random() < hand.joined_dots, hand.mess, rng)
            gap, shift = (
                hand.mark_gap * np.exp(2 * hand.mess * rng.standard_normal()),
                2.5 * hand.mess * rng.normal(),
            )
            marks += place_mark(mark, side, letter, piece.body, np.concatenate(bodies + marks), gap, shift)
    baseline = np.array([0, placed[-1].body[0, 1] if len(placed) > 1 else 0])
    bodies = [_hurried(stroke, hand.haste) for stroke in bodies]
    return [_stretched(each - baseline, hand) for each in bodies], [
        _stretched(each - baseline, hand) for each in marks
    ]


def _hurried(stroke: Points, haste: float) -> Points:
    along = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(stroke, axis=0), axis=1))])
    if not haste or along[-1] < 6 * haste:
        return stroke
    even = np.linspace(0, along[-1], int(2 * along[-1] / haste))
    window = np.array([1, 4, 8, 10, 8, 4, 1]) / 36
    places = np.concatenate([[0] * 3, even, [along[-1]] * 3])
    return np.stack([np.convolve(np.interp(places, along, axis), window, "valid") for axis in stroke.T], 1)


def _stretched(stroke: Points, hand: Hand) -> Points:
    top, bottom = -1.5 - 2.5 * hand.ascent, 2 * hand.descent
    heights = np.interp(
        stroke[:, 1], [-24, -4, -1.5, 0, 2, 22], [top - 20, top, -1.5, 0, bottom, bottom + 20]
    )
    return np.stack([stroke[:, 0], heights], 1)


def _marks_of(letter: Letter, piece: Piece, hand: Hand, rng: Generator) -> list[tuple[str, int]]:
    marks = [(name, side) for name, side in ((letter.above, ABOVE), (letter.below, BELOW)) if name]
    if letter.body == "ك" and letter.form not in (INITIAL, MEDIAL) and not piece.extras:
        marks.append(("hamza", ABOVE))
    if letter.body[0] in ARABIC_LETTERS and letter.body not in ("لا", "ا", "ء"):
        if rng.random() < hand.shaddas:
            marks.append(("shadda", ABOVE))
        if rng.random() < hand.harakat:
            vowel = _HARAKAT[rng.integers(len(_HARAKAT))]
            marks.append(("fatha", BELOW) if vowel == "kasra" else (vowel, ABOVE))
    return marks

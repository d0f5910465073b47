"""Reads ink as one symbol of a taught alphabet, and says which strokes make one symbol.

Taught signs may look like anything, so nothing here is taken for a scribble or a stray mark.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from penstream.daemon.alphabets.drawings import Drawing, drawing_of
from penstream.daemon.alphabets.lines import DOT_MM, Points
from penstream.daemon.alphabets.store import Learnt, load_matcher
from penstream.daemon.recognition.answer import ALTERNATIVES
from penstream.daemon.recognition.finals import REVISABLE_MS
from penstream.daemon.recognition.language import Language, prepare
from penstream.daemon.recognition.segment import NOTHING, Segment
from penstream.daemon.recognition.strokes import PenStroke
from penstream.protocols.errors import PenstreamError
from penstream.protocols.ink import Stroke
from penstream.protocols.reading import Alternative, Grapheme, Hints, Reading

GLANCE_MS = 150  # of a stroke in progress, between two partials
BOOST_ODDS = 4.0
# Gaps are in sizes of the ink. Within NEAR a stroke is part of the symbol, and beyond FAR it is
# not. In between, it is unless it takes SPOILS from the likeness and leaves less than CONVINCING.
NEAR, FAR, SPOILS, CONVINCING = 0.4, 4.0, 0.04, 0.85
UPRIGHT_SHARE = 0.5  # dots and bars stand further above a symbol than beside it
SMALL_MM = 8.0  # a symbol that begins with dots may yet be this large
# Ink after a pause is the rest of the last symbol if it adds to that one's likeness, unless it has this much
# by itself and the earlier ink only takes from it.
ALONE = 0.75


def taught_language(hints: Hints, learnt: Learnt | None = None) -> Language:
    """Of the stored alphabet that the hints name, unless another is given."""
    symbols = SymbolReader(hints, learnt or load_matcher(hints.lang))
    # A pen's word reader needs some model even while it is idle, and this is the quickest to prepare.
    return replace(prepare(Hints("en", single=True)), hints=hints, symbols=symbols)


class View(NamedTuple):
    """What a partial reads. It is read again only when this changes."""

    strokes: int
    glances: float | None  # at the last of them, if that is in progress


class SymbolReader:
    """It keeps no ink, so all pens share one."""

    def __init__(self, hints: Hints, learnt: Learnt) -> None:
        self.version, self._symbols, self._match = learnt
        self._odds = np.where(self._among(hints.boost), BOOST_ODDS, 1.0)
        if hints.charset is not None:
            self._odds *= [set(each) <= set(hints.charset) for each in self._symbols]
        self._listed = None if hints.lexicon is None else self._among(hints.lexicon) & (self._odds > 0)
        if not (self._odds if self._listed is None else self._listed).any():
            raise PenstreamError(f"the lexicon or the charset allows no symbol of {hints.lang!r}")
        self.read_drawing([np.eye(2)])  # so that no code is loaded in mid-stroke

    def read_drawing(self, drawing: Drawing) -> Reading:
        """A reading without graphemes."""
        plain = self._match(drawing).shares
        shares = (plain + 1e-100) * self._odds
        shares *= plain.sum() / shares.sum()
        order = np.argsort(-shares, kind="stable")
        allowed = order[(self._odds > 0 if self._listed is None else self._listed)[order]]
        alternatives = tuple(Alternative(self._symbols[i], float(shares[i])) for i in allowed[:ALTERNATIVES])
        matched = None if self._listed is None else bool(allowed[0] == order[0])
        return Reading(self._symbols[order[0]], float(shares[order[0]]), alternatives, (), matched)

    def read(self, strokes: Sequence[PenStroke]) -> Reading:
        """Live ink. A mere tap says nothing, unless a symbol is a dot."""
        ranges = [
            (each.number, each.first_point, each.first_point + len(each.points) - 1) for each in strokes
        ]
        reading = self._read_ink([each.points for each in strokes], ranges)
        left, top, right, bottom = reading.graphemes[0].box
        return NOTHING if max(right - left, bottom - top) < DOT_MM and reading.confidence < 0.5 else reading

    def read_stored(self, strokes: Sequence[Stroke]) -> Reading:
        if not strokes:
            return Reading("", 0.0, (), (), None if self._listed is None else False)
        return self._read_ink(drawing_of(strokes), [(n, 0, len(each) - 1) for n, each in enumerate(strokes)])

    def in_view(self, strokes: Sequence[PenStroke], lifted: bool) -> View:
        """A stroke in progress that may be the next symbol's stays out of view."""
        *settled, last = strokes
        if lifted or (settled and _gap(settled, [last]) > NEAR):
            return View(len(settled) + lifted, None)
        return View(len(strokes), (last.last_ms - last.first_ms) // GLANCE_MS)

    def goes_on(self, strokes: list[PenStroke], stroke: PenStroke) -> bool:
        """Whether a stroke belongs to the symbol that is being written."""
        if not strokes or (gap := _gap(strokes, [stroke])) <= NEAR:
            return True
        if gap > FAR:
            return _gap(strokes, [stroke], SMALL_MM) <= FAR
        return self._likeness([*strokes, stroke]) > min(self._likeness(strokes) - SPOILS, CONVINCING)

    def resumed(self, final: Segment | None, later: Segment) -> Reading | None:
        """The reading of both as one, if the writer only paused within a symbol.

        On a tablet symbol after symbol is written on one spot, so the place alone cannot tell.
        """
        if final is None:
            return None
        before, after = final.first, later.first
        is_alike = before.tag == after.tag and before.language.hints == after.language.hints
        in_time = after.first_ms - final.last_ms < REVISABLE_MS
        if not (is_alike and in_time and final.strokes and final.has_room_for(later.strokes)):
            return None
        both = final.strokes + later.strokes
        if _gap(final.strokes, later.strokes) > NEAR:
            return None
        earlier, alone, together = map(self._likeness, (final.strokes, later.strokes, both))
        return self.read(both) if together > earlier and (alone < ALONE or together > alone) else None

    def _among(self, texts: Sequence[str]) -> NDArray[np.bool_]:
        wanted = set(texts)
        return np.array([each in wanted for each in self._symbols])

    def _likeness(self, strokes: Sequence[PenStroke]) -> float:
        return self._match([each.points for each in strokes]).likeness

    def _read_ink(self, drawing: list[Points], ranges: list[tuple[int, int, int]]) -> Reading:
        reading, points = self.read_drawing(drawing), np.concatenate(drawing)
        box = *points.min(axis=0).tolist(), *points.max(axis=0).tolist()
        return reading._replace(graphemes=(Grapheme(reading.text, reading.confidence, box, tuple(ranges)),))


def _gap(ones: Sequence[PenStroke], others: Sequence[PenStroke], least_mm: float = 1e-3) -> float:
    """Between the boxes of two lots of ink, in their height or their widest stroke.

    Their width would not do: two symbols taken for one would then draw in the whole row.
    """
    inks = [np.concatenate([stroke.points for stroke in each]) for each in (ones, others)]
    lows, highs = np.array([each.min(axis=0) for each in inks]), np.array([each.max(axis=0) for each in inks])
    beside, above = lows.max(axis=0) - highs.min(axis=0)
    widest = max(np.ptp(stroke.points[:, 0]) for stroke in (*ones, *others))
    return float(max(beside, UPRIGHT_SHARE * above) / max(*(highs - lows)[:, 1], widest, least_mm))

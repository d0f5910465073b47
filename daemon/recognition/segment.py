"""A stretch of ink that is read as one, and what is said about it."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from penstream.daemon.recognition.frames import MAX_STROKES
from penstream.daemon.recognition.reader import Reader
from penstream.daemon.recognition.strokes import Patch, PenStroke
from penstream.protocols.reading import Alternative, Reading, Separator

MAX_SAMPLES = 16384

Kind = Literal["partial", "final", "cancel", "revision"]
NOTHING = Reading("", 1.0, (Alternative("", 1.0),), ())


class Outcome(NamedTuple):
    kind: Kind
    segment: int
    reading: Reading | None
    separator: Separator
    lang: str
    first_ms: float
    last_ms: float
    page: str | None
    tag: Any


@dataclass(eq=False)
class Segment:
    number: int
    first: PenStroke  # whose settings hold for the whole segment
    page: str | None
    separator: Separator = ""
    after_pause: bool = False
    strokes: list[PenStroke] = field(default_factory=list)
    text: str = ""  # once it is final
    last_ms: float = -math.inf
    patch: Patch | None = None
    searched_mm: float = 0.0  # its width when it was last read for a break

    def hold(self, strokes: list[PenStroke], least_size: float = 0.0) -> None:
        self.strokes = strokes
        self.patch = Patch(strokes, least_size) if strokes else None
        self.last_ms = max((stroke.last_ms for stroke in strokes), default=self.last_ms)

    def read(self, reader: Reader, strokes: list[PenStroke]) -> Reading:
        """What those strokes say, under this segment's settings."""
        if not strokes:
            return NOTHING
        if symbols := self.first.language.symbols:
            return symbols.read(strokes)
        reader.update(strokes, self.first.language)
        return reader.reading()

    def has_room_for(self, strokes: list[PenStroke]) -> bool:
        both = self.strokes + strokes
        return len(both) <= MAX_STROKES and sum(len(each.points) for each in both) <= MAX_SAMPLES

    def outcome(self, kind: Kind, reading: Reading | None, last_ms: float = -math.inf) -> Outcome:
        first = self.first
        times = first.first_ms, max(self.last_ms, first.last_ms, last_ms)
        return Outcome(
            kind,
            self.number,
            reading,
            self.separator,
            first.language.hints.lang,
            *times,
            self.page,
            first.tag,
        )

"""The segments that are final, and whether new ink belongs to one of them after all."""

from collections import deque

from penstream.daemon.recognition.reader import Reader
from penstream.daemon.recognition.segment import Segment
from penstream.daemon.recognition.strokes import Patch, PenStroke
from penstream.protocols.reading import Reading

REVISABLE, REVISABLE_MS = 64, 60_000
DOT = 1.0  # in sizes of the writing
MARK_WINDING = 2.5  # a larger mark's path is at most this many times its extent


class Finals:
    def __init__(self) -> None:
        self._segments: deque[Segment] = deque(maxlen=REVISABLE)

    @property
    def last(self) -> Segment | None:
        return self._segments[-1] if self._segments else None

    def add(self, segment: Segment) -> None:
        self._segments.append(segment)

    def expire(self, now_ms: float) -> None:
        """The last one stays, to tell a space from a new line."""
        while len(self._segments) > 1 and now_ms - self._segments[0].last_ms > REVISABLE_MS:
            self._segments.popleft()

    def open_to(self, stroke: PenStroke) -> list[tuple[Segment, Patch]]:
        return [(each, each.patch) for each in self._segments if each.patch and each.first.tag == stroke.tag]

    def marked_by(self, stroke: PenStroke) -> Segment | None:
        """The segment whose dot or cross-bar this stroke could be."""
        distances = {
            segment: patch.distance_to(stroke.shape)
            for segment, patch in self.open_to(stroke)
            if patch.takes_as_mark(stroke.shape) and segment.has_room_for([stroke])
        }
        return min(distances, key=distances.__getitem__, default=None)

    def late_marks(self, segment: Segment, reader: Reader) -> dict[Segment, list[PenStroke]]:
        """Whose marks the segment's strokes are, if all of them are marks.

        On a tablet people write word after word on one spot, and a small word over a large one lies just as
        marks do. But it reads as letters by itself, and does the large word no good.
        """
        owners: dict[Segment, list[PenStroke]] = {}
        dots = True
        for stroke in segment.strokes:
            owner, shape = self.marked_by(stroke), stroke.shape
            if not (owner and owner.patch and owner.has_room_for(segment.strokes)):
                return {}
            is_dot = shape.extent < DOT * owner.patch.size
            if not is_dot and shape.length > MARK_WINDING * shape.extent:
                return {}
            owners.setdefault(owner, []).append(stroke)
            dots &= is_dot
        if not owners:
            return {}
        alone = segment.read(reader, segment.strokes)
        letters = sum(map(str.isalpha, alone.text))
        if letters >= 2 and alone.confidence > 0.5:
            return {}
        if dots or not letters or sum(_gain(owner, marks, reader) for owner, marks in owners.items()) > 0:
            return owners
        return {}

    def resumed_by(self, segment: Segment, reader: Reader) -> Reading | None:
        """The last word's reading with this ink added, if the writer only paused within it."""
        last = self.last
        if not (last and last.patch and segment.patch) or last.first.tag != segment.first.tag:
            return None
        in_time = segment.first.first_ms - last.last_ms < REVISABLE_MS
        near = last.patch.is_continued_by(segment.patch, either_way=last.text[-1:].isdecimal())
        if not (in_time and near and last.has_room_for(segment.strokes)) or last.first.language.hints.single:
            return None
        reading = last.read(reader, last.strokes + segment.strokes)
        is_one = (
            not reader.has_space_before(len(last.strokes)) if reading.matched is None else reading.matched
        )
        return reading if is_one and reading.text != last.text else None

    def write_over(self, patch: Patch) -> bool:
        """If writing has begun again on a line already written, all earlier ink is past revising."""
        covered = any(each.patch and each.patch.is_written_over_by(patch) for each in self._segments)
        if covered:
            for each in self._segments:
                each.hold([])
        return covered


def _gain(segment: Segment, marks: list[PenStroke], reader: Reader) -> float:
    reader.update(segment.strokes, segment.first.language)
    before = reader.score()
    reader.update(segment.strokes + marks, segment.first.language)
    return reader.score() - before

"""Divides one pen's ink into segments, and says when each is done.

A word becomes final once the pen has moved well into the next, has left the line, or pauses. Ink that
belongs to a final word revises it. Every decision rests on the samples alone, never on how they were
cut into calls or on whether anyone asked for a partial.
"""

import math
from collections import deque
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from penstream.daemon.recognition.frames import MAX_STROKES
from penstream.daemon.recognition.language import Language
from penstream.daemon.recognition.reader import Reader
from penstream.daemon.recognition.scribble import is_zigzag, survivors
from penstream.daemon.recognition.strokes import Patch, PenStroke, Shape
from penstream.protocols.ink import T_MS, XY, Stroke
from penstream.protocols.reading import Alternative, Reading, Separator

MAX_STROKE_SAMPLES = 4096  # a longer stroke is cut there
MAX_SEGMENT_SAMPLES = 16384
CHECK_EVERY = 16  # samples; a stroke that has left the open segment need not end before that is final
NEXT_WORD_FRAMES = 24  # a word is final once this much of the next is written: about four Arabic letters
REVISABLE, REVISABLE_MS = 64, 60_000

Kind = Literal["partial", "final", "cancel", "revision"]
_NOTHING = Reading("", 1.0, (Alternative("", 1.0),), ())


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
class _Segment:
    number: int
    first: PenStroke  # whose settings hold for the whole segment
    page: str | None
    separator: Separator = ""
    after_pause: bool = False
    strokes: list[PenStroke] = field(default_factory=list)
    reading: Reading = _NOTHING
    last_ms: float = -math.inf
    patch: Patch | None = None

    def hold(self, strokes: list[PenStroke], least_size: float = 0.0) -> None:
        self.strokes = strokes
        self.patch = Patch(strokes, least_size) if strokes else None
        self.last_ms = max((stroke.last_ms for stroke in strokes), default=self.last_ms)

    def has_room_for(self, strokes: list[PenStroke]) -> bool:
        both = self.strokes + strokes
        return len(both) <= MAX_STROKES and sum(len(each.points) for each in both) <= MAX_SEGMENT_SAMPLES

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


def _is_nearer(segment: _Segment, other: _Segment, shape: Shape) -> bool:
    """Whether a possible mark of `other` had better stay with `segment`."""
    if not (segment.patch and other.patch and segment.patch.goes_on_with(shape)):
        return False
    if other.patch.is_level_with(segment.strokes[0].shape) and not segment.patch.lies_under(shape):
        return False
    return segment.patch.distance_to(shape) < other.patch.distance_to(shape) + 2 * segment.patch.size


class Segmenter:
    def __init__(
        self, language: Language, tag: Any = None, pause_ms: float = 1000, reader: Reader | None = None
    ) -> None:
        self._language, self._tag, self._pause_ms = language, tag, pause_ms
        self._reader = reader or Reader(language)
        self._stroke: PenStroke | None = None  # in progress
        self._open: _Segment | None = None
        self._finals: deque[_Segment] = deque(maxlen=REVISABLE)
        self._outcomes: list[Outcome] = []
        self._segments = 0
        self._page: str | None = None
        self._origin = np.zeros(2)
        self._last_ms = -math.inf
        self._on_blank_page: Separator = ""
        self._shown: object = None
        self._shown_text = ""

    @property
    def is_open(self) -> bool:
        return self._open is not None

    @property
    def tag(self) -> Any:
        return self._open.first.tag if self._open else self._tag

    def configure(self, language: Language, tag: Any = None) -> None:
        """Applies to segments that begin from now on. Ink never revises a segment with another tag."""
        self._language, self._tag = language, tag

    def draw(self, number: int, samples: Stroke) -> list[Outcome]:
        """More samples of the stroke with that number."""
        if self._stroke and self._stroke.number != number:
            self._lift()
        while len(samples):
            first_point = 0
            if self._stroke and len(self._stroke.points) == MAX_STROKE_SAMPLES:
                first_point = self._stroke.first_point + MAX_STROKE_SAMPLES
                self._lift()
            stroke = self._stroke or self._pen_down(number, first_point, samples[0])
            had = len(stroke.points)
            taken, samples = samples[: MAX_STROKE_SAMPLES - had], samples[MAX_STROKE_SAMPLES - had :]
            stroke.points = np.concatenate((stroke.points, taken[:, XY]))
            stroke.last_ms = self._last_ms = float(taken[-1, T_MS])
            self._watch(stroke, had)
        return self._take()

    def lift(self) -> list[Outcome]:
        self._lift()
        return self._take()

    def flush(self) -> list[Outcome]:
        self._lift()
        self._finish()
        return self._take()

    def cancel(self) -> list[Outcome]:
        self._stroke = None
        self._cancel()
        return self._take()

    def clear(self) -> list[Outcome]:
        """Cancel, and forget all ink and text."""
        self._finals.clear()
        self._reader, self._on_blank_page, self._shown_text = Reader(self._language), "", ""
        return self.cancel()

    def turn_page(self, page: str) -> list[Outcome]:
        if page == self._page:
            return []
        outcomes = self.flush()
        self._on_blank_page = "\n" if self._finals else self._on_blank_page
        self._finals.clear()
        self._page = page
        return outcomes

    def partial(self) -> Outcome | None:
        """The open segment's reading, if it has changed."""
        segment, stroke = self._open, self._stroke
        if segment is None:
            return None
        joining = [stroke] if stroke and segment.has_room_for([stroke]) else []
        shown = segment, self._reader.update(segment.strokes + joining, segment.first.language, not joining)
        if shown == self._shown:
            return None
        was = self._shown_text if isinstance(self._shown, tuple) and self._shown[0] is segment else ""
        reading = self._reader.reading()
        self._shown, self._shown_text = shown, reading.text
        return None if reading.text == was else segment.outcome("partial", reading, self._last_ms)

    def _take(self) -> list[Outcome]:
        outcomes, self._outcomes = self._outcomes, []
        return outcomes

    def _pen_down(self, number: int, first_point: int, sample: Stroke) -> PenStroke:
        t_ms = float(sample[T_MS])
        if abs(t_ms - self._last_ms) >= self._pause_ms:
            self._finish()
        while (
            len(self._finals) > 1
            and t_ms - self._finals[0].last_ms > REVISABLE_MS
            and self._pause_ms < math.inf
        ):
            self._finals.popleft()
        if not self._finals and not self._open:
            self._origin = sample[XY].copy()
        self._stroke = PenStroke(number, first_point, np.empty((0, 2)), t_ms, t_ms, self._language, self._tag)
        if not self._open:
            self._begin(self._stroke).after_pause = True
        return self._stroke

    def _begin(self, stroke: PenStroke) -> _Segment:
        self._open = _Segment(
            self._segments, stroke, self._page, " " if self._finals else self._on_blank_page
        )
        self._segments += 1
        return self._open

    def _watch(self, stroke: PenStroke, had: int) -> None:
        """Look at the stroke when it has 16, 32, 64... samples."""
        count = max(CHECK_EVERY, 1 << had.bit_length())
        while count <= len(stroke.points) and self._open and (patch := self._open.patch):
            stroke.measure(self._origin, count)
            if stroke.shape.extent > 5 * patch.size and not patch.goes_on_with(stroke.shape):
                self._finish()
                self._begin(stroke)
            count *= 2

    def _lift(self) -> None:
        stroke, self._stroke = self._stroke, None
        if stroke is None or self._open is None:
            return
        stroke.measure(self._origin)
        if is_zigzag(stroke) and self._scribble_out(stroke):
            return
        segment, shape = self._open, stroke.shape
        if segment.after_pause and not self._marked_by(stroke) and not self._overwrites(segment, stroke):
            segment = self._hand_over_marks(segment, stroke)
        earlier = None if segment.after_pause else self._marked_by(stroke)
        if earlier and not _is_nearer(segment, earlier, shape):
            self._revise(earlier, [*earlier.strokes, stroke])
            if not segment.strokes:
                self._cancel()
            return
        if segment.patch and not (segment.patch.goes_on_with(shape) and segment.has_room_for([stroke])):
            self._finish()
            segment = self._begin(stroke)
        self._extend(segment, [stroke])
        if segment.first.language.in_words:
            self._finish_words(segment)

    def _extend(self, segment: _Segment, strokes: list[PenStroke]) -> None:
        previous = self._finals[-1].patch if self._finals else None
        segment.hold(
            segment.strokes + strokes, 0.8 * previous.size if previous and not segment.after_pause else 0.0
        )
        if previous and segment.patch:
            shape = max((stroke.shape for stroke in segment.strokes[:3]), key=lambda each: each.length)
            segment.separator = " " if previous.is_level_with(shape) else "\n"

    def _revisable(self, stroke: PenStroke) -> list[tuple[_Segment, Patch]]:
        return [(each, each.patch) for each in self._finals if each.patch and each.first.tag == stroke.tag]

    def _marked_by(self, stroke: PenStroke) -> _Segment | None:
        """The final segment whose dot or cross-bar this stroke could be."""
        shape = stroke.shape
        distances = {
            segment: patch.distance_to(shape)
            for segment, patch in self._revisable(stroke)
            if patch.takes_as_mark(shape) and segment.has_room_for([stroke])
        }
        return min(distances, key=distances.__getitem__, default=None)

    def _overwrites(self, segment: _Segment, stroke: PenStroke) -> bool:
        """On a tablet people write word after word on one spot. What lay there is then past revising."""
        covered = [each for each in self._finals if each.patch and each.patch.lies_under(stroke.shape, 2.5)]
        if covered:
            for each in self._finals:
                each.hold([])
            segment.after_pause, segment.separator = False, " "
        return bool(covered)

    def _hand_over_marks(self, segment: _Segment, next_stroke: PenStroke) -> _Segment:
        """After a pause, possible late marks wait in the open segment until other ink settles the matter."""
        if not self._holds_late_marks(segment):
            return segment
        self._finish()
        segment = self._begin(next_stroke)
        segment.after_pause = True
        return segment

    def _holds_late_marks(self, segment: _Segment) -> bool:
        if not (segment.after_pause and segment.strokes and all(map(self._marked_by, segment.strokes))):
            return False
        # A small word written over a large one looks like marks too. Marks alone seldom read as letters.
        self._reader.update(segment.strokes, segment.first.language)
        alone = self._reader.reading()
        letters = sum(map(str.isalpha, alone.text))
        earlier = self._marked_by(segment.strokes[0])
        assert earlier and earlier.patch
        if letters != 1 or max(each.shape.extent for each in segment.strokes) < 1.5 * earlier.patch.size:
            return letters < 2 or alone.confidence < 0.5
        return not earlier.has_room_for(segment.strokes) or self._gain(earlier, segment.strokes) > 0

    def _gain(self, segment: _Segment, strokes: list[PenStroke]) -> float:
        self._reader.update(segment.strokes, segment.first.language)
        before = self._reader.score()
        self._reader.update(segment.strokes + strokes, segment.first.language)
        return self._reader.score() - before

    def _finish_words(self, segment: _Segment) -> None:
        assert segment.patch
        if segment.patch.right - segment.patch.left < 10 * segment.patch.size:
            return
        self._reader.update(segment.strokes, segment.first.language)
        if not (found := self._reader.word_break(NEXT_WORD_FRAMES)):
            return
        frame, cut = found
        done, rest = Patch(segment.strokes[:cut]), segment.strokes[cut:]
        late = [
            each
            for each in rest[1:]
            if done.takes_as_mark(each.shape) and done.left < each.shape.x < done.right
        ]
        reading = self._reader.reading(frame)
        segment.hold(segment.strokes[:cut] + late)
        self._finish(reading)
        self._extend(self._begin(rest[0]), [each for each in rest if each not in late])

    def _finish(self, reading: Reading | None = None) -> None:
        segment = self._open
        if segment is None:
            return
        if self._holds_late_marks(segment):
            owners = {stroke: self._marked_by(stroke) for stroke in segment.strokes}
            for earlier in list(self._finals):
                marks = [stroke for stroke, owner in owners.items() if owner is earlier]
                if marks and earlier.has_room_for(marks):
                    self._revise(earlier, earlier.strokes + marks)
        elif not self._resumes_word(segment):
            segment.reading = reading or self._read(segment.strokes, segment)
            if segment.reading.text:
                self._outcomes.append(segment.outcome("final", segment.reading))
                self._finals.append(segment)
                self._open = None
        self._cancel()

    def _cancel(self) -> None:
        if self._open:
            self._outcomes.append(self._open.outcome("cancel", None))
        self._open = None

    def _read(self, strokes: list[PenStroke], segment: _Segment) -> Reading:
        if not strokes:
            return _NOTHING
        self._reader.update(strokes, segment.first.language)
        return self._reader.reading()

    def _revise(self, segment: _Segment, strokes: list[PenStroke], reading: Reading | None = None) -> None:
        before, segment.reading = segment.reading, reading or self._read(strokes, segment)
        segment.hold(strokes)
        if segment.reading.text != before.text:
            self._outcomes.append(segment.outcome("revision", segment.reading))

    def _resumes_word(self, segment: _Segment) -> bool:
        """If the writer only paused within a word, revise that word to hold this ink as well."""
        if not (segment.after_pause and segment.patch and self._finals):
            return False
        earlier = self._finals[-1]
        patch, language = earlier.patch, earlier.first.language
        if not (patch and earlier.first.tag == segment.first.tag and earlier.has_room_for(segment.strokes)):
            return False
        near = patch.is_continued_by(segment.patch, either_way=earlier.reading.text[-1:].isdecimal())
        if language.hints.single or not near or segment.first.first_ms - earlier.last_ms > REVISABLE_MS:
            return False
        both = earlier.strokes + segment.strokes
        reading = self._read(both, earlier)
        spaced = self._reader.has_space_before(len(earlier.strokes))
        if (
            reading.matched is False
            or (reading.matched is None and spaced)
            or reading.text == earlier.reading.text
        ):
            return False
        self._revise(earlier, both, reading)
        return True

    def _scribble_out(self, zigzag: PenStroke) -> bool:
        assert self._open
        hit = False
        for segment in [*(each for each, _ in self._revisable(zigzag)), self._open]:
            left = survivors(segment.strokes, zigzag) if segment.strokes else []
            if len(left) < len(segment.strokes):
                hit = True
                if segment is self._open:
                    segment.hold(left)
                else:
                    self._revise(segment, left)
        if hit and not self._open.strokes:
            self._cancel()
        return hit

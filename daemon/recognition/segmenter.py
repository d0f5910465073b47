"""Divides one pen's ink into segments, and says when each is done.

A word becomes final once the pen has moved well into the next, has left the line, or pauses. Ink that
belongs to a final word revises it. Every decision rests on the samples alone, never on how they were
cut into calls or on whether anyone asked for a partial.
"""

import math
from typing import Any

import numpy as np

from penstream.daemon.recognition.finals import Finals
from penstream.daemon.recognition.language import Language
from penstream.daemon.recognition.reader import Reader
from penstream.daemon.recognition.scribble import is_zigzag, survivors
from penstream.daemon.recognition.segment import Outcome, Segment
from penstream.daemon.recognition.strokes import BAR, Patch, PenStroke, Shape
from penstream.protocols.ink import T_MS, XY, Stroke
from penstream.protocols.reading import Reading, Separator

__all__ = ["Outcome", "Segmenter"]

MAX_STROKE_SAMPLES = 4096  # a longer stroke is cut there
CHECK_EVERY = 16  # samples; a stroke that has left the open segment need not end before that is final
# In sizes of the writing: ink is read for a break once it is so wide, and whenever it has grown so much more.
TWO_WORDS, NEXT_LETTERS = 14, 4


def _is_nearer(segment: Segment, other: Segment, shape: Shape) -> bool:
    """Whether a possible mark of `other` had better stay with `segment`."""
    if not (segment.patch and other.patch and segment.patch.goes_on_with(shape)):
        return False
    if other.patch.is_level_with(segment.strokes[0].shape) and not segment.patch.lies_under(shape):
        return False
    return segment.patch.distance_to(shape) < other.patch.distance_to(shape) + 2 * segment.patch.size


class Segmenter:
    def __init__(
        self,
        language: Language,
        tag: Any = None,
        pause_ms: float = 1000,
        reader: Reader | None = None,
        first_segment: int = 0,
    ) -> None:
        self._language, self._tag, self._pause_ms = language, tag, pause_ms
        self._reader = reader or Reader(language)
        self._stroke: PenStroke | None = None  # in progress
        self._open: Segment | None = None
        self._finals = Finals()
        self._outcomes: list[Outcome] = []
        self._segments = first_segment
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

    @property
    def stride_mm(self) -> float:
        """A stroke in progress seldom changes the partial before it has grown by this much."""
        return self._reader.stride_mm if self._stroke else 0.0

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
        self._finals = Finals()
        self._reader, self._on_blank_page, self._shown_text = Reader(self._language), "", ""
        return self.cancel()

    def turn_page(self, page: str) -> list[Outcome]:
        if page == self._page:
            return []
        outcomes = self.flush()
        self._on_blank_page = "\n" if self._finals.last else self._on_blank_page
        self._finals = Finals()
        self._page = page
        return outcomes

    def partial(self) -> Outcome | None:
        """The open segment's reading, if it has changed."""
        segment, stroke = self._open, self._stroke
        if segment is None:
            return None
        joining = [stroke] if stroke and segment.has_room_for([stroke]) else []
        strokes, language = segment.strokes + joining, segment.first.language
        read = language.symbols.in_view(strokes, not joining) if language.symbols else None
        shown = segment, read or self._reader.update(strokes, language, not joining)
        if shown == self._shown:
            return None
        was = self._shown_text if isinstance(self._shown, tuple) and self._shown[0] is segment else ""
        reading = segment.read(self._reader, strokes[: read.strokes]) if read else self._reader.draft()
        self._shown, self._shown_text = shown, reading.text
        return None if reading.text == was else segment.outcome("partial", reading, self._last_ms)

    def _take(self) -> list[Outcome]:
        outcomes, self._outcomes = self._outcomes, []
        return outcomes

    def _pen_down(self, number: int, first_point: int, sample: Stroke) -> PenStroke:
        t_ms = float(sample[T_MS])
        if abs(t_ms - self._last_ms) >= self._pause_ms:
            self._finish()
        if self._pause_ms < math.inf:
            self._finals.expire(t_ms)
        if not self._finals.last and not self._open:
            self._origin = sample[XY].copy()
        self._stroke = PenStroke(number, first_point, np.empty((0, 2)), t_ms, t_ms, self._language, self._tag)
        if not self._open:
            self._begin(self._stroke, after_pause=True)
        return self._stroke

    def _begin(self, stroke: PenStroke, after_pause: bool = False) -> Segment:
        separator = " " if self._finals.last else self._on_blank_page
        if (last := self._finals.last) and bool(last.first.language.symbols) != bool(stroke.language.symbols):
            self._finals, self._on_blank_page = Finals(), " "  # words and symbols never revise each other
        self._open = Segment(self._segments, stroke, self._page, separator, after_pause)
        self._segments += 1
        return self._open

    def _watch(self, stroke: PenStroke, had: int) -> None:
        """Look at the stroke when it has 16, 32, 64... samples."""
        count = max(CHECK_EVERY, 1 << had.bit_length())
        if self._open and self._open.first.language.symbols:
            return
        while count <= len(stroke.points) and self._open and (patch := self._open.patch):
            stroke.measure(self._origin, count)
            if stroke.shape.extent > BAR * patch.size and not patch.goes_on_with(stroke.shape):
                self._move_on(stroke)
            count *= 2

    def _lift(self) -> None:
        stroke, self._stroke = self._stroke, None
        if stroke is None or self._open is None:
            return
        stroke.measure(self._origin)
        if symbols := self._open.first.language.symbols:
            stays = self._open.has_room_for([stroke]) and symbols.goes_on(self._open.strokes, stroke)
            self._extend(self._open if stays else self._move_on(stroke), [stroke])
            return
        if (is_zigzag(stroke) and self._scribble_out(stroke)) or self._add_late_mark(self._open, stroke):
            if not self._open.strokes:
                self._cancel()
            return
        segment = self._open
        if (
            segment.patch
            and not (segment.patch.goes_on_with(stroke.shape) and segment.has_room_for([stroke]))
        ) or (
            segment.after_pause
            and self._is_back_at_work(stroke)
            and self._finals.late_marks(segment, self._reader)
        ):
            segment = self._move_on(stroke)
        self._extend(segment, [stroke])
        if segment.first.language.in_words:
            self._finish_words(segment)

    def _move_on(self, stroke: PenStroke) -> Segment:
        """End the open segment, and begin the next. Late marks leave the pause before them standing."""
        assert self._open
        after_pause, last = self._open.after_pause, self._finals.last
        self._finish()
        return self._begin(stroke, after_pause and self._finals.last is last)

    def _is_back_at_work(self, stroke: PenStroke) -> bool:
        """Whether the stroke takes up the line where it was left."""
        last = self._finals.last
        return bool(last and last.patch and last.patch.is_before(stroke.shape))

    def _add_late_mark(self, segment: Segment, stroke: PenStroke) -> bool:
        """After a pause, what looks like a mark waits in the open segment until the ink after it is known."""
        earlier = None if segment.after_pause else self._finals.marked_by(stroke)
        if not earlier or _is_nearer(segment, earlier, stroke.shape):
            return False
        self._revise(earlier, [*earlier.strokes, stroke])
        return True

    def _scribble_out(self, zigzag: PenStroke) -> bool:
        assert self._open
        hit = False
        across = [each for each, patch in self._finals.open_to(zigzag) if patch.gap_to(zigzag.shape) <= 0]
        for segment in [*across, self._open]:
            left = survivors(segment.strokes, zigzag) if segment.strokes else []
            if len(left) < len(segment.strokes):
                hit = True
                if segment is self._open:
                    segment.hold(left)
                else:
                    self._revise(segment, left)
        return hit

    def _extend(self, segment: Segment, strokes: list[PenStroke]) -> None:
        previous = self._finals.last.patch if self._finals.last else None
        # A word's first strokes say little of its size, but the word before does.
        least_size = 0.8 * previous.size if previous and not segment.after_pause else 0.0
        segment.hold(segment.strokes + strokes, least_size)
        if previous:
            shape = max((stroke.shape for stroke in segment.strokes[:3]), key=lambda each: each.length)
            segment.separator = " " if previous.is_level_with(shape) else "\n"

    def _finish_words(self, segment: Segment) -> None:
        assert segment.patch
        width_mm, size = segment.patch.right - segment.patch.left, segment.patch.size
        if width_mm < max(TWO_WORDS * size, segment.searched_mm + NEXT_LETTERS * size):
            return
        segment.searched_mm = width_mm
        self._reader.update(segment.strokes, segment.first.language)
        if not (found := self._reader.word_break()):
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
        if segment and segment.patch and not (segment.after_pause and self._give_to_finals(segment)):
            reading = reading or segment.read(self._reader, segment.strokes)
            if reading.text:
                segment.text = reading.text
                if segment.after_pause and self._finals.write_over(segment.patch):
                    segment.separator = " "
                self._outcomes.append(segment.outcome("final", reading))
                self._finals.add(segment)
                self._open = None
        self._cancel()

    def _give_to_finals(self, segment: Segment) -> bool:
        """Ink after a pause may be the marks, or the rest, of a word that the pause made final."""
        symbols = segment.first.language.symbols
        if not symbols and (owners := self._finals.late_marks(segment, self._reader)):
            for owner, marks in owners.items():
                self._revise(owner, owner.strokes + marks)
            return True
        last = self._finals.last
        reading = (
            symbols.resumed(last, segment) if symbols else self._finals.resumed_by(segment, self._reader)
        )
        if last and reading:
            self._revise(last, last.strokes + segment.strokes, reading)
        return reading is not None

    def _revise(self, segment: Segment, strokes: list[PenStroke], reading: Reading | None = None) -> None:
        reading = reading or segment.read(self._reader, strokes)
        segment.hold(strokes)
        if reading.text != segment.text:
            segment.text = reading.text
            self._outcomes.append(segment.outcome("revision", reading))

    def _cancel(self) -> None:
        if self._open:
            self._outcomes.append(self._open.outcome("cancel", None))
        self._open = None

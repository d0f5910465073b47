"""One pen's way from its ring to the sockets.

The driver puts samples in the ring and calls `wake`. `drain` takes them out, `_draw` shows them to the
segmenter, and what it reads goes to the publisher. Time-outs, requests and settings are marks in the same
ring, so the text depends on nothing but what the ring held.
"""

import asyncio
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum, auto

import numpy as np

from penstream.daemon.publisher import NOBODY, Holder, Publisher
from penstream.daemon.recognition.language import Language
from penstream.daemon.recognition.segmenter import Outcome, Segmenter
from penstream.daemon.writers.live import Watch, Writers
from penstream.drivers.ring import Ring
from penstream.protocols.ink import Stroke
from penstream.protocols.pens.events import Erase, Lift, Page

SLICE_SAMPLES = 256  # then the other pens have their turn
LAZY_SAMPLES = 16  # may wait in the ring while they can change nothing that anyone sees
STUCK_S = 10.0  # a client that was feeding a stroke has vanished


class Order(StrEnum):
    TIMEOUT = auto()
    FLUSH = auto()
    CANCEL = auto()
    CLEAR = auto()


@dataclass(frozen=True)
class Settings:
    language: Language
    context: str | None = None
    holder: Holder | None = None  # the only client to see the ink and text, if they are private


@dataclass
class _Sheet:
    """Private ink is written on a sheet of its own, so that not even the public numbering shows it."""

    segmenter: Segmenter
    holder: Holder | None
    watch: Watch  # of who is writing
    page: str | None = None
    stroke: int = 0
    points: int = 0  # so far in the stroke; 0 while the pen is up


class Pipeline:
    def __init__(
        self, name: str, ring: Ring, publisher: Publisher, settings: Settings, pause_ms: int, writers: Writers
    ) -> None:
        self.name = name
        self.settings = settings
        self.observers: list[Callable[[Order | Settings], object]] = []  # see each mark as it enters the ring
        self._ring = ring
        self._publisher = publisher
        self._pause_ms = pause_ms
        self._writers = writers
        self._loop = asyncio.get_running_loop()
        self._page: str | None = None
        self._sheet = self._public_sheet = self._new_sheet(None)
        self._is_awake = False
        self._woken_s = 0.0
        self._timer: asyncio.TimerHandle | None = None
        self._take_up_settings()

    @property
    def is_private(self) -> bool:
        return self._sheet.holder is not None

    def wake(self) -> None:
        """The ring has grown."""
        self._woken_s = self._loop.time()
        if not self._timer:
            self._timer = self._loop.call_later(self._pause_ms / 1000, self._check_pause)
        ring, sheet = self._ring, self._sheet
        if ring.news_mm == math.inf or len(ring) > LAZY_SAMPLES or self._publisher.wants_ink(sheet.holder):
            self._schedule()
        elif ring.news_mm >= sheet.segmenter.stride_mm:
            self._offer_partial()

    def apply(self, mark: Order | Settings) -> None:
        """Returns once the mark, and all the ink before it, has taken effect."""
        self._mark(mark)
        self._take(len(self._ring))

    def _schedule(self) -> None:
        if not self._is_awake:
            self._is_awake = True
            self._loop.call_soon(self.drain)

    def drain(self) -> None:
        """Take one slice of the ring, now."""
        self._is_awake = False
        self._take(SLICE_SAMPLES)
        if len(self._ring):
            self._schedule()  # a pen that is behind sheds its partials
        else:
            self._offer_partial()

    def _offer_partial(self) -> None:
        """In mid-stroke it can be left out, as the next sample brings another chance."""
        if not (self._ring.is_down and self._publisher.is_busy):
            self._publisher.when_free(self._send_partial)

    def _send_partial(self) -> None:
        self._take(LAZY_SAMPLES)
        if len(self._ring):
            self._schedule()
        elif partial := self._sheet.segmenter.partial():
            self._publish([partial])

    def _take(self, limit: int) -> None:
        for item in self._ring.take(limit):
            match item:
                case np.ndarray():
                    self._draw(item)
                case Lift():
                    self._lift()
                case Order.TIMEOUT | Order.FLUSH:
                    self._lift()
                    self._sheet.watch.pause()
                    self._end_segment(Segmenter.flush)
                case Order.CANCEL | Erase():
                    self._end_segment(Segmenter.cancel)
                case Order.CLEAR:
                    self._lift()
                    self._sheet.watch.clear()
                    self._public_sheet.watch.clear()
                    self._end_segment(Segmenter.clear)
                    self._public_sheet.segmenter.clear()
                case Page():
                    self._page = item.id
                case Settings():
                    self._change(item)

    def _draw(self, points: Stroke) -> None:
        sheet = self._sheet
        if self._page is not None and self._page != sheet.page:
            sheet.page = self._page
            self._publish(sheet.segmenter.turn_page(self._page))
        self._publisher.send_ink(self.name, sheet.stroke, sheet.points, points, sheet.holder)
        sheet.points += len(points)
        sheet.watch.draw(points)
        self._publish(sheet.segmenter.draw(sheet.stroke, points))

    def _lift(self) -> None:
        sheet = self._sheet
        if sheet.points:
            self._publisher.send_ink(self.name, sheet.stroke, sheet.points, None, sheet.holder)
            sheet.stroke, sheet.points = sheet.stroke + 1, 0
            self._publish(sheet.segmenter.lift())
            sheet.watch.lift()

    def _publish(self, outcomes: Iterable[Outcome]) -> None:
        for outcome in outcomes:
            self._publisher.send_outcome(self.name, outcome, self._sheet.holder)

    def _end_segment(self, how: Callable[[Segmenter], list[Outcome]]) -> None:
        self._lift()
        self._publish(how(self._sheet.segmenter))
        self._take_up_settings()

    def _change(self, settings: Settings) -> None:
        self.settings = settings
        if settings.holder in (None, self._sheet.holder):
            self._take_up_settings()
        else:  # privacy cannot wait for the segment's end
            self._end_segment(Segmenter.cancel if settings.holder == NOBODY else Segmenter.flush)

    def _take_up_settings(self) -> None:
        holder = self.settings.holder
        if holder != self._sheet.holder:
            if self._sheet.segmenter.is_open:
                return  # what was begun in private stays private, until the writer pauses
            self._sheet = self._public_sheet if holder is None else self._new_sheet(holder)
        self._sheet.segmenter.configure(self.settings.language, self.settings.context)

    def _new_sheet(self, holder: Holder | None) -> _Sheet:
        watch = Watch(self._writers, lambda finding: self._publisher.send_writer(self.name, finding, holder))
        return _Sheet(Segmenter(self.settings.language, self.settings.context, self._pause_ms), holder, watch)

    def _check_pause(self) -> None:
        # Moving the timer at each sample would cost more than letting it fire and look.
        quiet_s = self._loop.time() - self._woken_s
        pause_s = self._pause_ms / 1000
        if quiet_s < pause_s or (self._ring.is_down and quiet_s < STUCK_S):
            self._timer = self._loop.call_later(pause_s - quiet_s % pause_s, self._check_pause)
        else:
            self._timer = None
            self._mark(Order.TIMEOUT)
            self._schedule()

    def _mark(self, mark: Order | Settings) -> None:
        for observer in self.observers.copy():
            observer(mark)
        self._ring.mark(mark)

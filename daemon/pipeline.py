"""One pen's way from its ring to the sockets.

The driver puts samples in the ring and calls `wake`. `drain` takes them out, `_draw` shows them to the
segmenter, and what it reads goes to the publisher. Time-outs, requests and settings are marks in the same
ring, so the text depends on nothing but what the ring held.
"""

import asyncio
import logging
import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import NamedTuple

import numpy as np

from penstream.daemon.publisher import NOBODY, Holder, Publisher
from penstream.daemon.recognition.language import Language
from penstream.daemon.recognition.segmenter import Outcome, Segmenter
from penstream.daemon.turns import Share, Turns
from penstream.daemon.writers.live import Watch, Writers
from penstream.drivers.ring import Ring
from penstream.protocols.ink import Stroke
from penstream.protocols.pens.events import Erase, Lift, Page

SLICE_SAMPLES, SLICE_S = 256, 0.002  # after either, the other pens have their turn
LAZY_SAMPLES = 16  # may wait in the ring while they can change nothing that anyone sees
STUCK_S = 10.0  # a client that was feeding a stroke has vanished
RETRY_S = 0.1  # for a partial that was left out
SECOND_LOOK_S = 0.002
log = logging.getLogger(__name__)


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


class Shared(NamedTuple):
    """What all the pens have in common."""

    publisher: Publisher
    turns: Turns
    writers: Writers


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
    def __init__(self, name: str, ring: Ring, shared: Shared, settings: Settings, pause_ms: int) -> None:
        self.name = name
        self.settings = settings  # the latest to enter the ring
        self.observers: list[Callable[[Order | Settings], object]] = []  # see each mark as it enters the ring
        self._ring = ring
        self._publisher, self._turns, self._writers = shared
        self._share = Share(shared.turns)
        self._pause_ms = pause_ms
        self._loop = asyncio.get_running_loop()
        self._reached = settings  # the latest to leave the ring
        self._private_marks = 0  # still in the ring
        self._page: str | None = None
        self._sheet = self._public_sheet = self._new_sheet(None)
        self._is_awake = False
        self._woken_s = 0.0
        self._timer: asyncio.TimerHandle | None = None
        self._retry: asyncio.TimerHandle | None = None
        self._take_up_settings()

    @property
    def is_private(self) -> bool:
        return self._sheet.holder is not None or self._private_marks > 0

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
        """It holds for all ink from now on. It takes effect at once, unless the pen is behind."""
        is_behind = len(self._ring) > LAZY_SAMPLES
        self._mark(mark)
        if is_behind:
            self._schedule()
        while not is_behind and len(self._ring):
            self._take(SLICE_SAMPLES)

    def then(self, action: Callable[[], object]) -> None:
        """Act once all that the ring holds has taken effect."""
        if len(self._ring):
            self._ring.mark(action)
            self._schedule()
        else:
            action()

    async def settle(self) -> None:
        """Returns once all that the ring holds has taken effect."""
        settled = asyncio.Event()
        self.then(settled.set)
        await settled.wait()

    def _schedule(self) -> None:
        if not self._is_awake:
            self._is_awake = True
            self._loop.call_soon(self.drain)

    def drain(self) -> None:
        """Take one slice of the ring. A pen that has spent its share lets the others' partials go first."""
        self._is_awake = False
        if self._turns.is_idle or not self._share.is_spent:
            self._take(SLICE_SAMPLES)
        if len(self._ring):
            self._schedule()  # a pen that is behind sheds its partials
        else:
            self._offer_partial()

    def _offer_partial(self) -> None:
        if not (self._share.is_spent or (self._ring.is_down and self._turns.is_busy)):
            self._turns.join(self._send_partial)
        elif not self._retry:  # the next sample brings another chance, but the pen may have stopped
            self._retry = self._loop.call_later(RETRY_S, self._offer_again)

    def _offer_again(self) -> None:
        self._retry = None
        self._offer_partial()

    def _send_partial(self) -> None:
        self._take(LAZY_SAMPLES, then_partial=True)
        if len(self._ring):
            self._schedule()

    def _take(self, limit: int, then_partial: bool = False) -> None:
        start_s = time.thread_time()
        try:
            for item in self._ring.take(limit):
                self._follow(item)
                if len(self._ring) and time.thread_time() - start_s > SLICE_S:
                    break
            if then_partial and not len(self._ring) and (partial := self._sheet.segmenter.partial()):
                self._publish([partial])
        except Exception:  # one segment must not cost the pen all its later ones
            log.exception("%s: recognition has failed, and the open segment is dropped", self.name)
            self._publish(self._sheet.segmenter.clear())
            self._take_up_settings()  # or the failure of a flush could keep private ink on the public sheet
        self._share.charge(time.thread_time() - start_s)

    def _follow(self, item: object) -> None:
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
            case _ if callable(item):
                item()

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
        self._reached = settings
        self._private_marks -= settings.holder is not None
        if settings.holder in (None, self._sheet.holder):
            self._take_up_settings()
        else:  # privacy cannot wait for the segment's end
            self._end_segment(Segmenter.cancel if settings.holder == NOBODY else Segmenter.flush)

    def _take_up_settings(self) -> None:
        holder = self._reached.holder
        if holder != self._sheet.holder:
            if self._sheet.segmenter.is_open:
                return  # what was begun in private stays private, until the writer pauses
            self._sheet = self._public_sheet if holder is None else self._new_sheet(holder)
        self._sheet.segmenter.configure(self._reached.language, self._reached.context)

    def _new_sheet(self, holder: Holder | None) -> _Sheet:
        first = self._publisher.histories[self.name].segments if holder is None else 0
        segmenter = Segmenter(self._reached.language, pause_ms=self._pause_ms, first_segment=first)
        watch = Watch(self._writers, lambda finding: self._publisher.send_writer(self.name, finding, holder))
        return _Sheet(segmenter, holder, watch)

    def _check_pause(self, is_sure: bool = False) -> None:
        # Moving the timer at each sample would cost more than letting it fire and look.
        quiet_s = self._loop.time() - self._woken_s
        pause_s = self._pause_ms / 1000
        if quiet_s < pause_s or (self._ring.is_down and quiet_s < STUCK_S):
            self._timer = self._loop.call_later(pause_s - quiet_s % pause_s, self._check_pause)
        elif not is_sure:  # it may be we who paused, while the pen's next bytes wait at the port
            self._timer = self._loop.call_later(SECOND_LOOK_S, self._check_pause, True)
        else:
            self._timer = None
            self._mark(Order.TIMEOUT)
            self._schedule()

    def _mark(self, mark: Order | Settings) -> None:
        for observer in self.observers.copy():
            observer(mark)
        if isinstance(mark, Settings):
            self.settings = mark
            self._private_marks += mark.holder is not None
        self._ring.mark(mark)

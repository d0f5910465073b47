"""Writers in the daemon. The loop only gathers strokes: one thread reads the profiles and weighs the ink."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np

from penstream.daemon.writers import ink
from penstream.daemon.writers.store import Store, under
from penstream.daemon.writers.styles import Styles
from penstream.daemon.writers.tracker import Finding, Tracker
from penstream.protocols.ink import Stroke

BATCH_STROKES = 6
MAX_STROKE_SAMPLES = 4096  # a pen that is never lifted is not writing
MAX_WAITING_BATCHES = 64  # of one pen; only a flood outruns the thread so far
CLOCK_TICK_S = 0.02  # changes within one tick give a folder the same time
log = logging.getLogger(__name__)


def warm_up() -> None:
    """Slow: it loads the model and the compiled code."""
    ink.describe([np.sin(np.arange(400.0)).reshape(-1, 4)])


class Writers:
    """What all pens share. The store is looked at only when there is ink, so nothing polls at rest."""

    def __init__(self, store: Store | None) -> None:
        self.store = store  # None while the feature is off
        self._thread = ThreadPoolExecutor(1, "writers")
        self._loop = asyncio.get_running_loop()
        self._styles: Styles | None = None
        self._stamp: tuple[Path, int | None] | None = None

    def weigh(
        self, tracker: Tracker, strokes: list[Stroke], paused: bool, tell: Callable[[Finding], None]
    ) -> Future[None] | None:
        def work(store: Store) -> None:
            try:
                if finding := tracker.add(strokes, self._current(store), paused):
                    self._loop.call_soon_threadsafe(tell, finding)
            except Exception:
                log.exception("identifying a writer has failed")

        return self._thread.submit(work, self.store) if self.store else None

    async def settle(self) -> None:
        """Returns when all the ink so far has been weighed, and its findings told."""
        if self.store:
            await self._loop.run_in_executor(self._thread, lambda: None)

    def _current(self, store: Store) -> Styles | None:
        try:
            changed_ns: int | None = store.folder.stat().st_ctime_ns
        except OSError:
            changed_ns = None
        if (store.folder, changed_ns) != self._stamp:
            self._stamp, self._styles = (store.folder, changed_ns), None
            time.sleep(CLOCK_TICK_S)
            try:
                known = under(ink.KEY, store.profiles(lambda error: log.warning("%s", error)))
            except OSError as error:
                log.warning("cannot read the writers in %s: %s", store.folder, error.strerror)
            else:
                log.info("writers enrolled for ink in %s: %d", store.folder, len(known))
                self._styles = ink.gallery(known) if known else None
        return self._styles


class Watch:
    """Follows one sheet of one pen."""

    def __init__(self, writers: Writers, tell: Callable[[Finding], None]) -> None:
        self._writers, self._tell = writers, tell
        self._batches: deque[Future[None]] = deque()
        self.clear()

    def clear(self) -> None:
        self._reads: list[Stroke] = []
        self._room = MAX_STROKE_SAMPLES
        self._strokes: list[Stroke] = []
        self._tracker = Tracker()

    def draw(self, points: Stroke) -> None:
        if self._writers.store and self._room:
            self._reads.append(points[: self._room].copy())
            self._room -= len(self._reads[-1])

    def lift(self) -> None:
        if self._reads:
            self._strokes.append(np.concatenate(self._reads))
            self._reads, self._room = [], MAX_STROKE_SAMPLES
            if len(self._strokes) >= BATCH_STROKES:
                self._hand_over(paused=False)

    def pause(self) -> None:
        self._hand_over(paused=True)

    def _hand_over(self, paused: bool) -> None:
        tracker, strokes, self._strokes = self._tracker, self._strokes, []

        def tell(finding: Finding) -> None:
            if tracker is self._tracker and self._writers.store:  # neither cleared nor switched off meanwhile
                self._tell(finding)

        while self._batches and self._batches[0].done():
            self._batches.popleft()
        has_room = len(self._batches) < MAX_WAITING_BATCHES
        if has_room and (batch := self._writers.weigh(tracker, strokes, paused, tell)):
            self._batches.append(batch)

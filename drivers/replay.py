"""A recording in the place of a pen. Only its own times decide anything, so any speed gives the same ink."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import replace
from itertools import islice

from penstream.drivers.feed import Feed, Status
from penstream.drivers.ring import Ring
from penstream.protocols.formats.recording import Entry, Mark, Recording
from penstream.protocols.pens.config import PenConfig
from penstream.protocols.pens.traffic import Traffic

BATCH = 256  # entries read at a time, off the loop


class Replay:
    """`due_s` is when, by the loop's clock, the latest entry should have been played."""

    def __init__(
        self,
        config: PenConfig,
        recording: Recording,
        ring: Ring,
        pause_ms: float,
        on_status: Callable[[Status], object],
    ) -> None:
        self.due_s = 0.0
        self._speed = config.speed
        self._recording = recording
        self._pause_ms = pause_ms
        self._inked_ms = math.inf  # of the latest ink that no time-out has followed
        options = {key: value for key, value in config.decoding.items() if key != "codec"}
        self._feed = Feed(replace(recording.pen, **options), ring, lambda: None, on_status)

    async def play(self) -> AsyncIterator[Mark | None]:
        """Puts traffic in the ring and gives None, or gives a mark. Empty the ring before taking the next."""
        loop, first_ms, start_s = asyncio.get_running_loop(), None, 0.0
        while batch := await asyncio.to_thread(list, islice(self._recording.entries, BATCH)):
            read_s = loop.time()
            for entry in (each for recorded in batch for each in self._with_time_outs(recorded)):
                if first_ms is None:
                    first_ms, start_s = entry.t_ms, read_s
                planned_s = start_s + (entry.t_ms - first_ms) / 1000 / self._speed
                # Only at the pen's own pace does falling behind count as delay.
                self.due_s = max(planned_s, read_s if self._speed <= 1 else loop.time())
                await asyncio.sleep(self.due_s - loop.time())
                yield self._handle(entry)
                if entry.kind == "settings":  # the live pen did not wait for a word list to be built
                    read_s = loop.time()
                    start_s += read_s - self.due_s
        if self._feed.deadline_ms < math.inf:  # a stroke is still open
            self._feed.handle(Traffic("tick", self._feed.deadline_ms))

    def _with_time_outs(self, entry: Entry) -> Iterator[Entry]:
        """Where no daemon took part, those that one would have had before this entry."""
        if self._recording.pause_ms is None:
            if self._feed.deadline_ms < entry.t_ms:
                yield Traffic("tick", self._feed.deadline_ms)
            if (due_ms := self._inked_ms + self._pause_ms) <= entry.t_ms and not self._feed.ring.is_down:
                self._inked_ms = math.inf
                yield Mark("timeout", due_ms)
        yield entry

    def _handle(self, entry: Entry) -> Mark | None:
        if isinstance(entry, Mark):
            self._feed.report(lost=self._feed.status.lost + (entry.kind == "gap"))
            return entry
        self._feed.handle(entry)
        if len(self._feed.ring):
            self._inked_ms = entry.t_ms
        return None

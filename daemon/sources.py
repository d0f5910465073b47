"""Where a pipeline's ink comes from: a device, or a client that feeds it."""

import asyncio
import logging
import math
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from penstream.daemon.config import Config
from penstream.daemon.pipeline import Order, Pipeline, Settings, Shared
from penstream.daemon.publisher import NOBODY
from penstream.drivers.feed import Status
from penstream.drivers.pen import Pen
from penstream.drivers.ring import Ring
from penstream.protocols.errors import PenstreamError
from penstream.protocols.pens.config import PenConfig
from penstream.protocols.pens.events import Sample

COUNTERS_EVERY_S = 1.0
log = logging.getLogger(__name__)


class Source:
    """A pen as clients see it: a name, a pipeline and a status."""

    url: str | None = None

    def __init__(self, name: str, ring: Ring, shared: Shared, settings: Settings, config: Config) -> None:
        self.name = name
        self.pipeline = Pipeline(name, ring, shared, settings, config.pause_ms)
        self._ring = ring
        self._publisher = shared.publisher
        self._status = Status()
        self._counters_timer: asyncio.TimerHandle | None = None

    @property
    def is_muted(self) -> bool:
        return self.pipeline.settings.holder == NOBODY

    def status(self) -> dict[str, Any]:
        after = self._publisher.histories[self.name].seq
        fields = asdict(self._status)
        return self._publisher.message(
            "status", self.name, url=self.url, **fields, muted=self.is_muted, after=after
        )

    def follow(self, settings: Settings) -> None:
        was_muted = self.is_muted
        if settings != self.pipeline.settings:
            self.pipeline.apply(settings)
        if self.is_muted != was_muted:
            log.warning(
                "%s: %s", self.name, "muted, as a private lease has lapsed" if self.is_muted else "unmuted"
            )
            self._publish_status()

    def clear(self) -> None:
        self.pipeline.apply(Order.CLEAR)
        self.pipeline.then(self._ring.wipe)
        self.pipeline.then(self._publisher.histories[self.name].clear)

    async def stop(self) -> None:
        self.pipeline.apply(Order.FLUSH)
        await self.pipeline.settle()
        if self._counters_timer:
            self._publish_status()

    def _report(self, status: Status) -> None:
        before, self._status = self._status, status
        if (status.state, status.cause) != (before.state, before.cause):
            level = logging.WARNING if status.cause not in (None, "stopped") else logging.INFO
            log.log(level, "%s: %s", self.name, status.cause or status.state)
        if status != replace(before, lost=status.lost, dropped=status.dropped, unreadable=status.unreadable):
            self._publish_status()
        elif not self._counters_timer:  # counters can change with every sample
            self._counters_timer = asyncio.get_running_loop().call_later(
                COUNTERS_EVERY_S, self._publish_status
            )

    def _publish_status(self) -> None:
        if self._counters_timer:
            self._counters_timer.cancel()
            self._counters_timer = None
        self._publisher.send_text(self.status())


class Device(Source):
    def __init__(self, pen: PenConfig, shared: Shared, settings: Settings, config: Config) -> None:
        self.url, self.config = pen.url, pen
        self.driver = Pen(pen, lambda: self.pipeline.wake(), self._report, config.state_dir)
        super().__init__(pen.name, self.driver.ring, shared, settings, config)
        self._task = asyncio.create_task(self._run())

    async def stop(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])
        await super().stop()

    async def _run(self) -> None:
        try:
            await self.driver.run()
        except Exception as error:  # one driver's fault must not pass unseen, nor stop the other pens
            log.exception("%s: the driver has failed", self.name)
            self._report(replace(self._status, state="failed", cause=f"the driver has failed: {error!r}"))


class FedPen(Source):
    def __init__(self, name: str, shared: Shared, settings: Settings, config: Config) -> None:
        super().__init__(name, Ring(), shared, settings, config)
        self._latest_ms = -math.inf
        self._shift_ms = 0.0
        self._report(Status("connected"))

    def feed(self, points: Sequence[tuple[float, float, float, float]], lift: bool) -> None:
        if len(points) > self._ring.room:
            raise PenstreamError(f"{self.name} has no room for more ink: feed it more slowly")
        for t_ms, x_mm, y_mm, pressure in points:
            # A client's clock may start again, and time in the ring never runs backwards.
            self._shift_ms = max(self._shift_ms, self._latest_ms - t_ms)
            self._latest_ms = max(self._latest_ms, t_ms + self._shift_ms)
            self._ring.put(Sample(self._latest_ms, x_mm, y_mm, pressure))
        if lift:
            self._ring.lift()
        self.pipeline.wake()

"""A pen whose ink, time-outs and settings come from a file."""

import asyncio
import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from penstream.daemon.pipeline import Order, Pipeline, Settings
from penstream.daemon.sources import Source
from penstream.daemon.validation import validate
from penstream.drivers.feed import Status
from penstream.drivers.replay import Replay
from penstream.drivers.ring import Ring
from penstream.protocols.errors import PenstreamError
from penstream.protocols.formats.playback import open_recording
from penstream.protocols.formats.recording import Mark
from penstream.protocols.pens.config import PenConfig
from penstream.protocols.reading import Hints

if TYPE_CHECKING:
    from penstream.daemon.hub import Hub

SETTLE_S = 0.5  # for the first subscriber to finish subscribing
_ORDERS = {order.value: order for order in Order} | {"private": Order.FLUSH}
log = logging.getLogger(__name__)


class _Recorded(BaseModel):
    hints: Hints
    context: str | None = None


class ReplayedPen(Source):
    """Recorded settings stand in for the configured ones, so a client's lease still wins."""

    def __init__(self, pen: PenConfig, hub: "Hub", settings: Settings) -> None:
        super().__init__(pen.name, Ring(), hub.shared, settings, hub.config)
        self.url, self.config = pen.url, pen
        self._hub = hub
        self._asked = settings
        self._recorded: Settings | None = None
        self._delay_s = 0.0
        self._task = asyncio.create_task(self._run())

    def status(self) -> dict[str, Any]:
        return super().status() | {"delay_ms": round(self._delay_s * 1000, 1)}

    def follow(self, settings: Settings) -> None:
        self._asked = settings
        is_leased = settings != Settings(self._hub.language)
        super().follow(settings if is_leased else self._recorded or settings)

    async def stop(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])
        await super().stop()

    async def _run(self) -> None:
        cause = None
        try:
            await self._play()
        except PenstreamError as error:
            cause = str(error)
        except Exception as error:  # whoever waits for the end must hear of it
            log.exception("%s: the replay has failed", self.name)
            cause = f"the replay has failed: {error!r}"
        self.pipeline.apply(Order.FLUSH)
        await self.pipeline.settle()
        await self._hub.shared.writers.settle()
        self._report(replace(self._status, state="failed" if cause else "ended", cause=cause))

    async def _play(self) -> None:
        recording = await asyncio.to_thread(open_recording, Path(self.config.target))
        if not self._publisher.has_subscriber.is_set():
            self._report(Status(cause="the replay waits for a subscriber, such as `penstream listen`"))
            await self._publisher.has_subscriber.wait()
            await asyncio.sleep(SETTLE_S)
        pause_ms = recording.pause_ms or self._hub.config.pause_ms
        self.pipeline = Pipeline(self.name, self._ring, self._hub.shared, self._asked, pause_ms)
        replay = Replay(self.config, recording, self._ring, pause_ms, self._report)
        async for mark in replay.play():
            if mark and mark.kind == "settings":
                await self._take_up(mark)
                continue
            if mark and mark.kind in _ORDERS:
                self.pipeline.apply(_ORDERS[mark.kind])
            # Never `wake`, which would start a time-out by the wall clock.
            if len(self._ring):
                self.pipeline.drain()
                await self.pipeline.settle()
            self._delay_s = max(self._delay_s, asyncio.get_running_loop().time() - replay.due_s)

    async def _take_up(self, mark: Mark) -> None:
        fields = mark.fields.get("settings")
        context = fields.get("context") if isinstance(fields, dict) else None
        recorded = validate(_Recorded, {"hints": fields, "context": context}, f"{self.config.target}: ")
        self._recorded = Settings(await self._hub.prepare(recorded.hints), recorded.context)
        self.follow(self._asked)

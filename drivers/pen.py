"""Keeps one pen connected."""

import asyncio
import importlib
import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from penstream.drivers import passwords
from penstream.drivers.feed import Feed, Status
from penstream.drivers.link import Link, LinkError, Listener, WrongPen
from penstream.drivers.memory import Memories
from penstream.drivers.ring import Ring
from penstream.protocols.pens import events as ev
from penstream.protocols.pens import neo, smartpad
from penstream.protocols.pens.config import PenConfig
from penstream.protocols.pens.start_up import without_ink
from penstream.protocols.pens.traffic import MAIN, Traffic

FIRST_RETRY_S = 0.1
LAST_RETRY_S = 4.0
FAREWELL_S = 1.0
READING_S = 0.001
MAX_OPENING = 256

Tap = Callable[[Traffic], object]
_log = logging.getLogger(__name__)
_BOOT_MS = (time.time() - time.clock_gettime(time.CLOCK_BOOTTIME)) * 1000


def now_ms() -> float:
    """Time since 1970 that counts through a suspend and ignores changes of the wall clock."""
    return _BOOT_MS + time.clock_gettime(time.CLOCK_BOOTTIME) * 1000


class Pen:
    """`on_ink` is called when `ring` has grown, and `on_status` with each new `status`."""

    def __init__(
        self,
        config: PenConfig,
        on_ink: Callable[[], object] = lambda: None,
        on_status: Callable[[Status], object] = lambda status: None,
        state_dir: Path | None = None,
    ) -> None:
        self.config = config
        self.ring = Ring()
        self._feed = Feed(config, self.ring, on_ink, on_status)
        self._memories = Memories(state_dir)
        self._commands: asyncio.Queue[ev.Command] = asyncio.Queue()
        self._taps: list[Tap] = []
        self._opening: list[Traffic] = []
        self._timer: asyncio.TimerHandle | None = None
        self._timer_ms = math.inf
        self._wants_writing = config.writing
        self._has_spoken = False

    @property
    def status(self) -> Status:
        return self._feed.status

    async def run(self) -> None:
        """Connect, and reconnect for ever. Returns only in the state `failed`; cancel it to disconnect."""
        retry_s = FIRST_RETRY_S
        while True:
            self._has_spoken = False
            error = await self._try()
            # A port that opens proves nothing: one bound to RFCOMM does so without a pen.
            if self._has_spoken and self.status.state == "connected":
                retry_s = FIRST_RETRY_S
            self._close(str(error))
            if error.final:
                return self._feed.report(state="failed")
            await asyncio.sleep(retry_s)
            retry_s = min(2 * retry_s, LAST_RETRY_S)

    def set_writing(self, on: bool) -> None:
        """Enter or leave writing mode, as soon as nothing on the pen is pressed."""
        self._wants_writing = on
        if self._opening:
            self._handle(Traffic("writing", now_ms(), b"1" * on))

    def tap(self, tap: Tap) -> Callable[[], None]:
        """Show `tap` this connection's start-up and then all traffic, until the result is called."""
        self.show_start_up(tap)
        self._taps.append(tap)
        return lambda: self._taps.remove(tap)

    def show_start_up(self, tap: Tap) -> None:
        """All that a decoder needs to take up this connection from here."""
        for traffic in without_ink(self._feed.decoder.config, self._opening):
            tap(traffic)
        if self._opening and self.status.writing is not None:
            tap(Traffic("writing", now_ms(), b"1" * self.status.writing))
        if self.status.state == "connected" and self._feed.decoder.codec.refresh:
            self._commands.put_nowait(ev.Send(self._feed.decoder.codec.refresh))

    async def _try(self) -> LinkError:
        """One connection, from the search for the pen to the cause of its end."""
        commands: asyncio.Queue[ev.Command] = asyncio.Queue()
        self._commands = commands
        listener = Listener(
            received=self._receive,
            lost=lambda cause: commands.put_nowait(ev.Fault(cause)),
            waiting=lambda cause: self._feed.report(cause=cause),
        )
        try:
            self._recall()
            # bleak is slow to import, and most pens do without it.
            name = f"penstream.drivers.{self.config.transport}"
            transport = await asyncio.to_thread(importlib.import_module, name)
            async with transport.connect(self.config, listener) as link:
                self._open()
                try:
                    while True:
                        await self._obey(await commands.get(), link)
                finally:
                    await self._say_farewell(link)
        except LinkError as error:
            return error
        except OSError as error:
            return LinkError(f"{self.config.target} is disconnected: {error.strerror or repr(error)}")
        except asyncio.CancelledError:
            self._close("stopped")
            raise
        except Exception as error:
            # Whatever a library raises when Bluetooth goes wrong, an unattended pen must come back.
            _log.exception("%s: unexpected error", self.config.name)
            return LinkError(f"unexpected error: {error!r}")

    def _recall(self) -> None:
        if self.config.codec == "smartpad":
            if not (host_id := self._memories.load(self.config.target).host_id):
                raise LinkError(smartpad.not_registered(self.config.url))
            self._feed.decoder.config = replace(self.config, host_id=bytes.fromhex(host_id))

    async def _obey(self, command: ev.Command, link: Link) -> None:
        match command:
            case ev.Send(data):
                self._handle(Traffic("out", now_ms(), data))
                await link.write(data)
            case ev.Baud(rate):
                link.set_baud(rate)
            case ev.Writing(on):
                link.grab(on)
                self._wants_writing = on
            case ev.Identified(identity):
                is_named = self.config.transport == "ble" and link.address != self.config.target
                wanted = self.config.identity or (self.config.target if is_named else identity)
                if identity != wanted:
                    raise WrongPen(f"the pen that answered is {identity}, not {wanted}")
            case ev.Locked():
                password = await asyncio.to_thread(passwords.release, self.config, command, self._memories)
                self._handle(Traffic("out", now_ms(), neo.password_request("")))
                await link.write(neo.password_request(password))
            case ev.Verdict():
                await asyncio.to_thread(passwords.settle, self.config, command, self._memories)
            case ev.Ready(model, keeps_ink=keeps_ink) if self.status.identity:
                await asyncio.to_thread(self._memories.note, self.status.identity, model, keeps_ink)
            case ev.Fault(cause, final):
                raise LinkError(cause, final)

    async def _say_farewell(self, link: Link) -> None:
        if farewell := self._feed.decoder.codec.farewell:
            with suppress(LinkError, OSError):
                async with asyncio.timeout(FAREWELL_S):
                    await self._obey(ev.Send(farewell), link)

    def _open(self) -> None:
        if not self._opening:
            self._handle(Traffic("open", now_ms()))
            if self._wants_writing != self.config.writing:
                self.set_writing(self._wants_writing)

    def _receive(self, data: bytes, channel: int) -> None:
        # A pen may speak as soon as it is subscribed to, before its link is handed over.
        self._open()
        self._has_spoken |= channel == MAIN
        self._handle(Traffic("in", now_ms(), data, channel))

    def _handle(self, traffic: Traffic) -> None:
        if self.status.state != "connected" and len(self._opening) < MAX_OPENING:
            self._opening.append(traffic)
        for tap in self._taps:
            tap(traffic)
        for command in self._feed.handle(traffic):
            self._commands.put_nowait(command)
        self._set_timer()

    def _set_timer(self) -> None:
        # Each sample moves the deadline later. The timer stays where it is, and looks again when it fires.
        if (deadline_ms := self._feed.deadline_ms) < self._timer_ms:
            self._stop_timer()
            wait_s = (deadline_ms - now_ms()) / 1000
            self._timer = asyncio.get_running_loop().call_later(wait_s, self._look_soon)
            self._timer_ms = deadline_ms

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer, self._timer_ms = None, math.inf

    def _look_soon(self) -> None:
        """The silence may be our own stall, so first let the loop read what is waiting."""
        self._timer = asyncio.get_running_loop().call_later(READING_S, self._tick)

    def _tick(self) -> None:
        self._stop_timer()
        if (t_ms := now_ms()) >= self._feed.deadline_ms:
            self._handle(Traffic("tick", t_ms))
        self._set_timer()

    def _close(self, cause: str) -> None:
        self._handle(Traffic("close", now_ms(), cause.encode(errors="replace")))
        self._opening = []
        self._stop_timer()

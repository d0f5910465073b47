"""From a pen's traffic to its ring and status. It has no clock or I/O, so a replay can drive it too."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

from penstream.drivers.ring import Ring
from penstream.protocols.pens import events as ev
from penstream.protocols.pens.config import PenConfig
from penstream.protocols.pens.decoder import Decoder
from penstream.protocols.pens.traffic import Traffic


@dataclass(frozen=True)
class Status:
    """`cause` says in words why the pen is not connected, or what troubles it while it is.

    `lost` counts reports lost on the way here, `dropped` samples that found the ring full, and `unreadable`
    images that the pen could not read. `writing` is None for a pen that has no writing mode. Only a replay
    is ever `ended`.
    """

    state: Literal["waiting", "connected", "failed", "ended"] = "waiting"
    cause: str | None = None
    model: str | None = None
    identity: str | None = None
    battery: int | None = None
    charging: bool = False
    keeps_ink: bool = False
    writing: bool | None = None
    lost: int = 0
    dropped: int = 0
    unreadable: int = 0


class Feed:
    def __init__(
        self,
        config: PenConfig,
        ring: Ring,
        on_ink: Callable[[], object],
        on_status: Callable[[Status], object],
    ) -> None:
        self.decoder = Decoder(config)
        self.ring = ring
        self.status = Status()
        self._on_ink = on_ink
        self._on_status = on_status
        self._page: ev.Page | None = None

    @property
    def deadline_ms(self) -> float:
        """When the next `tick` is due."""
        return self.decoder.deadline_ms

    def handle(self, traffic: Traffic) -> list[ev.Command]:
        """Take in one piece of traffic, and return what the holder of the link should do."""
        commands: list[ev.Command] = []
        waiting = len(self.ring)
        for event in self.decoder.decode(traffic):
            if isinstance(event, ev.InkEvent):
                self._store(event)
            else:
                self._note(event)
                commands += [event] if isinstance(event, ev.Command) else []
        if len(self.ring) != waiting:
            self._on_ink()
        if self.ring.dropped != self.status.dropped:
            self.report(dropped=self.ring.dropped)
        if traffic.kind == "close":
            self.report(state="waiting", cause=traffic.data.decode(errors="replace") or None)
        return commands

    def report(self, **changes: Any) -> None:
        status = replace(self.status, **changes)
        if status != self.status:
            self.status = status
            self._on_status(status)

    def _store(self, event: ev.InkEvent) -> None:
        if isinstance(event, ev.Sample):
            self.ring.put(event)
        elif isinstance(event, ev.Lift):
            self.ring.lift()
            if self.status.cause:
                self.report(cause=None)
        elif self.ring.room and event != self._page:
            self.ring.mark(event)
            self._page = event if isinstance(event, ev.Page) else self._page

    def _note(self, event: ev.Event) -> None:
        match event:
            case ev.Ready():
                self.report(state="connected", cause=None, model=event.model, keeps_ink=event.keeps_ink)
            case ev.Identified(identity):
                self.report(identity=identity)
            case ev.Battery(percent, charging):
                self.report(battery=percent, charging=charging)
            case ev.Writing(on):
                self.report(writing=on, cause=None)
            case ev.Loss(count):
                self.report(lost=self.status.lost + count)
            case ev.Unreadable():
                self.report(unreadable=self.status.unreadable + 1)
            case ev.Notice(text):
                self.report(cause=text)

"""From a pen's traffic to its ring and status. It has no clock or I/O, so a replay can drive it too."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

from penstream.drivers.ring import Ring
from penstream.protocols.pens import events as ev
from penstream.protocols.pens.codecs import CODECS
from penstream.protocols.pens.config import PenConfig
from penstream.protocols.pens.strokes import StrokeMender
from penstream.protocols.pens.traffic import MAIN, Traffic


@dataclass(frozen=True)
class Status:
    """`cause` says in words why the pen is not connected, or what troubles it while it is.

    `lost` counts reports lost on the way here, `dropped` samples that found the ring full, and `unreadable`
    images that the pen could not read. `writing` is None for a pen that has no writing mode.
    """

    state: Literal["waiting", "connected", "failed"] = "waiting"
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
        self.config = config
        self.ring = ring
        self.status = Status()
        self.codec = CODECS[config.codec](config)
        self._on_ink = on_ink
        self._on_status = on_status
        self._mender = StrokeMender(self.codec.silence_ms)
        self._sensor: ev.Ready | None = None
        self._page: ev.Page | None = None

    @property
    def deadline_ms(self) -> float:
        """When the next `tick` is due."""
        return min(self.codec.deadline_ms, self._mender.deadline_ms)

    def handle(self, traffic: Traffic) -> list[ev.Command]:
        """Take in one piece of traffic, and return what the holder of the link should do."""
        commands: list[ev.Command] = []
        waiting = len(self.ring)
        for event in self._decode(traffic):
            if not isinstance(event, ev.InkEvent):
                self._note(event)
                commands += [event] if isinstance(event, ev.Command) else []
            elif self._sensor:
                for mended in self._mender.push(event, traffic.t_ms):
                    self._store(mended, self._sensor)
        if len(self.ring) != waiting:
            self._on_ink()
        if self.ring.dropped != self.status.dropped:
            self.report(dropped=self.ring.dropped)
        if traffic.kind == "close":
            self._sensor = None
            self.report(state="waiting", cause=traffic.data.decode(errors="replace") or None)
        return commands

    def report(self, **changes: Any) -> None:
        status = replace(self.status, **changes)
        if status != self.status:
            self.status = status
            self._on_status(status)

    def _decode(self, traffic: Traffic) -> list[ev.Event]:
        kind, now_ms, data, channel = traffic
        match kind:
            case "in":
                return (self.codec.receive if channel == MAIN else self.codec.receive_side)(data, now_ms)
            case "open":
                self.codec = CODECS[self.config.codec](self.config)
                return [ev.Lift(), *self.codec.start(now_ms)]
            case "tick":
                is_over = now_ms >= self._mender.deadline_ms
                return [ev.Lift()] * is_over + self.codec.expire(now_ms)
            case "writing":
                return self.codec.set_writing(bool(data))
            case "close":
                self.codec.deadline_ms = math.inf
                return [ev.Lift()]
        return []

    def _store(self, event: ev.InkEvent, sensor: ev.Ready) -> None:
        if isinstance(event, ev.Sample):
            rotation = sensor.rotation if self.config.rotation is None else self.config.rotation
            self.ring.put(_upright(event, sensor, rotation) if rotation else event)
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
                self._sensor = event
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


def _upright(sample: ev.Sample, sensor: ev.Ready, rotation: int) -> ev.Sample:
    t_ms, x, y, pressure = sample
    from_right, from_bottom = sensor.width_mm - x, sensor.height_mm - y
    x, y = {90: (from_bottom, x), 180: (from_right, from_bottom), 270: (y, from_right)}[rotation]
    return ev.Sample(t_ms, x, y, pressure)

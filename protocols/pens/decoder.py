"""From a pen's traffic to upright, mended ink. It has no clock or I/O, so a recording can drive it too."""

import math

from penstream.protocols.pens import events as ev
from penstream.protocols.pens.codecs import CODECS
from penstream.protocols.pens.config import PenConfig
from penstream.protocols.pens.strokes import StrokeMender
from penstream.protocols.pens.traffic import MAIN, Traffic


class Decoder:
    """`sensor` is None except between a connection's start-up and its end, and only then is there ink."""

    def __init__(self, config: PenConfig) -> None:
        self.config = config
        self.codec = CODECS[config.codec](config)
        self.sensor: ev.Ready | None = None
        self._mender = StrokeMender(self.codec.silence_ms)

    @property
    def deadline_ms(self) -> float:
        """When the next `tick` is due."""
        return min(self.codec.deadline_ms, self._mender.deadline_ms)

    def decode(self, traffic: Traffic) -> list[ev.Event]:
        events: list[ev.Event] = []
        for event in self.raw_events(traffic):
            if not isinstance(event, ev.InkEvent):
                self.sensor = event if isinstance(event, ev.Ready) else self.sensor
                events.append(event)
            elif sensor := self.sensor:
                rotation = sensor.rotation if self.config.rotation is None else self.config.rotation
                mended = self._mender.push(event, traffic.t_ms)
                events += [_upright(each, sensor, rotation) for each in mended] if rotation else mended
        if traffic.kind == "close":
            self.sensor = None
        return events

    def raw_events(self, traffic: Traffic) -> list[ev.Event]:
        """What the codec makes of it, unmended and whether or not the start-up is over."""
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


def _upright(event: ev.InkEvent, sensor: ev.Ready, rotation: int) -> ev.InkEvent:
    if not isinstance(event, ev.Sample):
        return event
    t_ms, x, y, pressure = event
    from_right, from_bottom = sensor.width_mm - x, sensor.height_mm - y
    x, y = {90: (from_bottom, x), 180: (from_right, from_bottom), 270: (y, from_right)}[rotation]
    return ev.Sample(t_ms, x, y, pressure)

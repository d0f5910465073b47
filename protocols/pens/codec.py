"""What all codecs share: a start-up written as a script, deadlines, and times for pens without a clock."""

import math
import re
from collections.abc import Generator, Iterator
from typing import NamedTuple, TypeVar

from penstream.protocols.pens.config import PenConfig
from penstream.protocols.pens.events import Event, Fault, Lift, Notice, Sample, Send

NOISE_LIMIT_BYTES = 128
BATTERY_EVERY_MS = 300_000.0


class Wait(NamedTuple):
    """Pauses a script until a reply that begins with one of `prefixes`, or gives it None after `ms`."""

    ms: float
    prefixes: tuple[bytes, ...] = ()


T = TypeVar("T")
Script = Generator[Event | Wait, bytes | None, T]


class GiveUp(Exception):
    """Ends a script with a `Fault` of the same arguments."""


class Codec:
    """One connection to one pen. Bytes and the time go in and events come out; no input makes it raise.

    `now_ms` counts from 1970 and never runs backwards. Call `expire` once it has reached `deadline_ms`.
    """

    title: str
    # What one message looks like in the stream, and the most bytes that it can take.
    framing: re.Pattern[bytes]
    longest: int
    # What to send before leaving, and what makes the pen report its state again.
    farewell = b""
    refresh = b""
    period_ms = 10.0
    silence_ms = 2000.0
    stops_in_suspend = False

    def __init__(self, config: PenConfig) -> None:
        self.config = config
        self.deadline_ms = math.inf
        self._now_ms = 0.0
        self._sample_ms = -math.inf
        self._is_down = False
        self._unfinished = b""
        self._noise_bytes = 0
        self._refreshed_ms = 0.0
        self._awaited: tuple[bytes, ...] = ()
        self._script = self._start_up()

    def start(self, now_ms: float) -> list[Event]:
        self._now_ms = self._refreshed_ms = now_ms
        return list(self._resume(None))

    def receive(self, data: bytes, now_ms: float) -> list[Event]:
        self._now_ms = now_ms
        return list(self._decode(data))

    def receive_side(self, message: bytes, now_ms: float) -> list[Event]:
        """One whole message of the side channel."""
        self._now_ms = now_ms
        return list(self._decode_side(message))

    def expire(self, now_ms: float) -> list[Event]:
        self._now_ms = now_ms
        return list(self._resume(None)) if now_ms >= self.deadline_ms else []

    def set_writing(self, on: bool) -> list[Event]:
        """Only a pen that also moves the pointer has a writing mode."""
        return []

    def _start_up(self) -> Script[None]:
        raise NotImplementedError

    def _decode(self, data: bytes) -> Iterator[Event]:
        stream, end = self._unfinished + data, 0
        for match in self.framing.finditer(stream):
            if match.start() > end:
                yield from self._noise(match.start() - end)
            end = match.end()
            yield from self._message(match[0])
        kept = max(end, len(stream) - self.longest + 1)
        self._unfinished = stream[kept:]
        if kept > end:
            yield from self._noise(kept - end)

    def _message(self, message: bytes) -> Iterator[Event]:
        raise NotImplementedError

    def _decode_side(self, message: bytes) -> Iterator[Event]:
        yield from ()

    def _resume(self, reply: bytes | None) -> Iterator[Event]:
        self.deadline_ms, self._awaited = math.inf, ()
        try:
            step = self._script.send(reply)
            while not isinstance(step, Wait):
                yield step
                step = next(self._script)
            self.deadline_ms, self._awaited = self._now_ms + step.ms, step.prefixes
        except GiveUp as reason:
            yield Fault(*reason.args)
        except StopIteration:
            pass

    def _reply(self, message: bytes) -> Iterator[Event]:
        if message.startswith(self._awaited):
            yield from self._resume(message)

    def _ask(self, request: bytes, *prefixes: bytes, ms: float = 1500, tries: int = 3) -> Script[bytes]:
        """Only for requests that are harmless to repeat, unless `tries` is 1."""
        for _ in range(tries):
            yield Send(request)
            if reply := (yield Wait(ms, prefixes)):
                return reply
        raise self._no_answer()

    def _no_answer(self) -> GiveUp:
        if self._noise_bytes or self._unfinished:
            return GiveUp(self._garbage())
        return GiveUp(f"no answer, the port is silent: is the {self.title} switched on and in reach?")

    def _watch_battery(self) -> Iterator[Event]:
        """Called between strokes, so that a pen at rest is never woken for it."""
        if self._now_ms > self._refreshed_ms + BATTERY_EVERY_MS:
            self._refreshed_ms = self._now_ms
            yield Send(self.refresh)

    def _garbage(self) -> str:
        return f"garbage arrives, not the {self.title} protocol: wrong port, baud rate or kind of pen?"

    def _noise(self, count: int) -> Iterator[Event]:
        """Count bytes that meant nothing. A codec clears the count at each message that it understands."""
        if self._noise_bytes < NOISE_LIMIT_BYTES <= self._noise_bytes + count:
            yield Notice(self._garbage())
        self._noise_bytes += count

    def _sample(self, x_mm: float, y_mm: float, pressure: float, t_ms: float | None = None) -> Sample:
        """Without a time of the pen's own, samples that arrive together are spread at the nominal rate."""
        self._sample_ms = max(self._now_ms, self._sample_ms + self.period_ms) if t_ms is None else t_ms
        self._is_down = True
        return Sample(self._sample_ms, x_mm, y_mm, min(max(pressure, 0.0), 1.0))

    def _lift(self, doubtful: bool = False) -> Iterator[Event]:
        if self._is_down:
            self._is_down = False
            yield Lift(doubtful)

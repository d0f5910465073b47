"""Our own protocol, for people who build a pen: one line of text a report. docs/pens.md describes it."""

import re
from collections.abc import Iterator

from penstream.protocols.ink import NOMINAL_PRESSURE
from penstream.protocols.pens import events as ev
from penstream.protocols.pens.codec import Codec, Script

_NUMBER = re.compile(r"[-+]?(\d{1,13}\.?\d*|\.\d+)([eE]-\d+)?", re.ASCII)


class LineCodec(Codec):
    title = "line pen"
    framing = re.compile(rb"[^\r\n]{0,127}[\r\n]")
    longest = 128

    def _start_up(self) -> Script[None]:
        yield ev.Ready("line protocol")

    def _message(self, message: bytes) -> Iterator[ev.Event]:
        # A line that fills the limit is the end of a longer one.
        events = self._line(message.decode(errors="replace")) if len(message) < self.longest else None
        if events is None:
            yield from self._noise(len(message))
        elif not message.isspace():
            self._noise_bytes = 0
            yield from events

    def _line(self, line: str) -> list[ev.Event] | None:
        match line.partition("#")[0].replace(",", " ").split():
            case ["p", *numbers] if 2 <= len(numbers) <= 4 and all(map(_NUMBER.fullmatch, numbers)):
                x_mm, y_mm, *rest = map(float, numbers)
                return [self._sample(x_mm, y_mm, *(rest or [NOMINAL_PRESSURE]))]
            case ["up"]:
                return [*self._lift()]
            case ["erase"]:
                return [*self._lift(), ev.Erase()]
            case ["page", name]:
                return [*self._lift(), ev.Page(name)]
            case ["battery", percent] if percent.isdecimal() and int(percent) <= 100:
                return [ev.Battery(int(percent))]
            case []:
                return []
        return None

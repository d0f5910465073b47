"""An emulator wired straight to its codec, with no transport or clock between them."""

from collections.abc import Iterator, Sequence
from typing import Self

from penstream.protocols.errors import PenstreamError
from penstream.protocols.ink import Stroke
from penstream.protocols.pens import events as ev
from penstream.protocols.pens.config import PenConfig
from penstream.protocols.pens.decoder import Decoder
from penstream.protocols.pens.evdev import Description
from penstream.protocols.pens.traffic import MAIN, SIDE, Traffic
from penstream.tools.emulators.emulator import Emulator
from penstream.tools.emulators.evdev import EvdevEmulator
from penstream.tools.emulators.performance import EMULATORS
from penstream.tools.emulators.smartpad import SmartpadEmulator

OPENED_MS = 1.8e12


class Loopback:
    """`opening` is the traffic of a connection, up to the point where the pen is ready."""

    def __init__(self, emulator: Emulator) -> None:
        self.emulator = emulator
        self.config = PenConfig(emulator.codec, "serial", "pen", "pen", writing=True)
        self.opening = list(self._start_up())

    @classmethod
    def of(cls, codec: str) -> Self:
        if codec == "smartpad":
            return cls(SmartpadEmulator(host_id=PenConfig.host_id))
        return cls(EvdevEmulator() if codec == "evdev" else EMULATORS[codec]())

    def decoder(self) -> Decoder:
        """A new one that has seen the opening."""
        decoder = Decoder(self.config)
        for traffic in self.opening:
            decoder.decode(traffic)
        return decoder

    def write(self, strokes: Sequence[Stroke]) -> Iterator[Traffic]:
        """Each report as a read of its own, from the end of the opening."""
        reports = list(self.emulator.write(strokes))
        for t_ms, data in reports:
            yield Traffic("in", self.opening[-1].t_ms + t_ms - reports[0][0], data, self.emulator.ink_channel)

    def _start_up(self) -> Iterator[Traffic]:
        decoder, emulator, now_ms = Decoder(self.config), self.emulator, OPENED_MS
        due = [Traffic("open", now_ms), *(Traffic("in", now_ms, data) for data in emulator.connect())]
        while due or not decoder.sensor:
            yield (traffic := due.pop(0) if due else Traffic("tick", now_ms := decoder.deadline_ms))
            for event in decoder.decode(traffic):
                match event:
                    case ev.Fault(cause):
                        raise PenstreamError(cause)
                    case ev.Baud(rate):
                        emulator.host_baud = rate
                    case ev.Send() if emulator.codec == "evdev":
                        due.append(Traffic("in", now_ms, Description().pack(), SIDE))
                    case ev.Send(data):
                        due += [Traffic("in", now_ms, reply, MAIN) for reply in emulator.hear(data)]

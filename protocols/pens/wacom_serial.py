"""Wacom's two serial protocols: ISDV4, built into Tablet PCs, and protocol IV, of tablets on RS-232."""

import re
from collections.abc import Iterator

from penstream.protocols.ink import MM_PER_INCH
from penstream.protocols.pens import events as ev
from penstream.protocols.pens.codec import Codec, GiveUp, Script, Wait
from penstream.protocols.pens.config import PenConfig


class _WacomCodec(Codec):
    """In both, only the first byte of a packet has bit 7 set, and one bit means eraser or side switch."""

    period_ms = 7.5
    stops_in_suspend = True

    def __init__(self, config: PenConfig) -> None:
        super().__init__(config)
        self._is_eraser: bool | None = None
        self._is_erasing = False

    def _leave(self) -> Iterator[ev.Event]:
        self._is_eraser, self._is_erasing = None, False
        yield from self._lift(doubtful=True)

    def _report(self, tip: int, eraser: int, x_mm: float, y_mm: float, pressure: float) -> Iterator[ev.Event]:
        # The bit means the eraser only if it has been set ever since the pen came into range.
        self._is_eraser = bool(eraser) and self._is_eraser is not False
        if tip and not self._is_eraser:
            yield self._sample(x_mm, y_mm, pressure)
        else:
            yield from self._lift()
        if tip and self._is_eraser and not self._is_erasing:
            yield ev.Erase()
        self._is_erasing = bool(tip and self._is_eraser)


class Isdv4Codec(_WacomCodec):
    title = "Wacom ISDV4 sensor"
    # A pen packet, a reply, or the start of a finger packet.
    framing = re.compile(
        rb"[\x80-\x8f\xa0-\xaf][\0-\x7f]{8}|[\xc0\xc1][\0-\x7f]{10}|[\x90-\x9f\xb0-\xbf][\0-\x7f]{4}"
    )
    longest = 11
    farewell = b"0"
    _max_pressure = 255

    def _start_up(self) -> Script[None]:
        for rate in (19200, 38400) if self.config.baud == 19200 else (38400, 19200):
            yield ev.Baud(rate)
            yield ev.Send(b"0")
            yield Wait(250)
            yield ev.Send(b"*")
            if reply := (yield Wait(1000, (b"\xc0",))):
                width, height, max_pressure = _isdv4_values(reply)
                # At the wrong rate, noise can pass for a reply.
                if width and height and max_pressure:
                    self._max_pressure = max_pressure
                    yield ev.Send(b"1")
                    yield ev.Ready("Wacom ISDV4", width / 100, height / 100)
                    return
                yield from self._noise(len(reply))
        raise self._no_answer()

    def _message(self, message: bytes) -> Iterator[ev.Event]:
        self._noise_bytes, flags = 0, message[0]
        if flags & 0x40:
            yield from self._reply(message)
        elif flags & 0x30 == 0x20:
            x, y, pressure = _isdv4_values(message)
            yield from self._report(flags & 1, flags & 4, x / 100, y / 100, pressure / self._max_pressure)
        elif not flags & 0x10:
            yield from self._leave()


def _isdv4_values(packet: bytes) -> tuple[int, int, int]:
    x = packet[1] << 9 | packet[2] << 2 | packet[6] >> 5 & 3
    y = packet[3] << 9 | packet[4] << 2 | packet[6] >> 3 & 3
    return x, y, (packet[6] & 7) << 7 | packet[5]


_TABLET_SET_UP = b"MU1\rOC1\r~M0\r~M1\rIT0\rIN0\rSR\rZF1\rST\r"
_DISPLAY_SET_UP = b"OC1\rIT0\rSR\rST\r"
# By the beginning of the model's name: units an inch (0 means ask), bits of pressure, and the set-up.
_MODELS = {
    "UD": (0, 8, _TABLET_SET_UP),
    "KT": (0, 8, _TABLET_SET_UP),
    "CT": (1000, 8, b"PH1\rST\r"),
    "ET": (1016, 9, _TABLET_SET_UP),
    "PL-550": (508, 9, _DISPLAY_SET_UP),
    "PL-710": (2540, 9, _DISPLAY_SET_UP),
    "PL-800": (508, 9, _DISPLAY_SET_UP),
    "PL": (508, 8, _DISPLAY_SET_UP),
    "DT": (508, 8, _DISPLAY_SET_UP),
}


class Wacom4Codec(_WacomCodec):
    title = "Wacom serial tablet"
    framing = re.compile(rb"[\x80-\xff][\0-\x7f]{6}|~[#RC][ -~]{4,61}\r")
    longest = 64
    farewell = b"SP\r"
    _per_inch = (1270, 1270)
    _pressure_bits = 8
    _is_graphire = False

    def _start_up(self) -> Script[None]:
        model = yield from self._identify()
        known = next((row for prefix, row in _MODELS.items() if model.startswith(prefix)), None)
        if known is None:
            raise GiveUp(f"the tablet {model} is not supported: it does not speak protocol IV", True)
        per_inch, self._pressure_bits, set_up = known
        self._is_graphire = model.startswith("ET")
        self._per_inch = (
            (per_inch, per_inch) if per_inch else (yield from self._pair(b"~R")) or self._per_inch
        )
        size = (5103, 3711) if self._is_graphire else (yield from self._pair(b"~C")) or (0, 0)
        yield ev.Send(set_up)
        yield ev.Ready(f"Wacom {model}", *self._to_mm(*size))

    def _identify(self) -> Script[str]:
        # The tablet may have been left at any rate, or in the older command set.
        for rate in (38400, 19200, 9600):
            yield ev.Baud(rate)
            for reset, ms in ((b"\r$", 250), (b"\r#", 75)):
                yield ev.Send(reset)
                yield Wait(ms)
        yield ev.Send(b"SP\r")
        yield Wait(30)
        yield ev.Send(b"~#\r")
        # A PenPartner's reply has no end, so it is still unfinished when the time is up.
        reply = yield Wait(1000, (b"~#",))
        if not (model := re.search(rb"~#([A-Z]{2}[-\w]*)", reply or self._unfinished)):
            raise GiveUp(self._garbage()) if reply else self._no_answer()
        self._unfinished = b""
        return model[1].decode()

    def _pair(self, query: bytes) -> Script[tuple[int, int] | None]:
        yield ev.Send(query + b"\r")
        match = re.search(rb"0*([1-9]\d{0,5}),0*([1-9]\d{0,5})\r", (yield Wait(1000, (query,))) or b"")
        return (int(match[1]), int(match[2])) if match else None

    def _to_mm(self, x: int, y: int) -> tuple[float, float]:
        return x * MM_PER_INCH / self._per_inch[0], y * MM_PER_INCH / self._per_inch[1]

    def _message(self, message: bytes) -> Iterator[ev.Event]:
        self._noise_bytes, flags = 0, message[0]
        if not flags & 0x80:
            yield from self._reply(message)
        elif flags & 0x60 == 0x60:
            yield from self._pen(message)
        elif flags & 0x20:
            yield from self._leave()

    def _pen(self, packet: bytes) -> Iterator[ev.Event]:
        x = (packet[0] & 3) << 14 | packet[1] << 7 | packet[2]
        y = (packet[3] & 3) << 14 | packet[4] << 7 | packet[5]
        nine_bits = (packet[6] ^ 0x40) << 2 | packet[3] >> 1 & 2 | packet[0] >> 2 & 1
        pressure = (nine_bits >> 9 - self._pressure_bits) / (2**self._pressure_bits - 1)
        switch = packet[3] >> 3
        yield from self._report(
            switch & 1, switch & (8 if self._is_graphire else 4), *self._to_mm(x, y), pressure
        )

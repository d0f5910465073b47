"""Anoto streaming pens, formats A and B. The pen only talks, and nothing marks where a message begins."""

import math
import re
import struct
from collections.abc import Iterator

from penstream.protocols.pens import events as ev
from penstream.protocols.pens.codec import Codec, Script
from penstream.protocols.pens.config import PenConfig

UNIT_MM = 0.3
SHEET_UNITS = 1000
DAY_MS = 86_400_000
A_SAMPLE, A_LIFT, B_SESSION, B_SAMPLE, B_LIFT = range(5)
HEADER_BYTES = 3
MAX_PAYLOAD_BYTES = 48

_KNOWN = re.compile(rb"\x00\x00\x0b|\x01\x00\x00|\x02\x00[\x12-\x30]|\x03\x00[\x15-\x30]|\x04\x00\x00")
# A lift and then a sample. Three bytes of a header also occur in coordinates, but these six hardly ever do.
_NEW_STROKE = re.compile(rb"\x01\x00\x00\x00\x00\x0b|\x04\x00\x00\x03\x00\x15")


class AnotoCodec(Codec):
    title = "Anoto pen"
    period_ms = 26.7

    def __init__(self, config: PenConfig) -> None:
        super().__init__(config)
        self._is_in_step = True
        # The latest bytes, in which to look for a stroke that began while we were out of step.
        self._passed = b""
        self._page: ev.Page | None = None
        self._clock_offset_ms = math.inf
        self._origin = (0.0, 0.0)
        self._position = (math.inf, math.inf)
        self._far: tuple[float, float, float] | None = None

    def _start_up(self) -> Script[None]:
        yield ev.Ready("Anoto streaming pen", keeps_ink=True)

    def _decode(self, data: bytes) -> Iterator[ev.Event]:
        stream, at = self._unfinished + data, 0
        while len(stream) - at >= HEADER_BYTES:
            length = int.from_bytes(stream[at + 1 : at + HEADER_BYTES], "big")
            end = at + HEADER_BYTES + length
            is_known = bool(_KNOWN.match(stream, at))
            # A type that we do not know is believed only if a known one follows it.
            may_be_new = not is_known and self._is_in_step and length <= MAX_PAYLOAD_BYTES
            if (is_known or may_be_new) and end + HEADER_BYTES * may_be_new > len(stream):
                break
            if not (is_known or (may_be_new and _KNOWN.match(stream, end))):
                self._is_in_step, end = False, at + 1
                yield from self._noise(1)
            passed = self._passed + stream[at:end]
            if not self._is_in_step and (stroke := _NEW_STROKE.search(passed)):
                stream, at = passed + stream[end:], stroke.start()
                self._is_in_step = True
                self._passed = b""
                continue
            if is_known:
                self._noise_bytes = 0
                yield from self._message(stream[at:end])
            is_sure_lift = self._is_in_step and is_known and not length
            self._passed, at = b"" if is_sure_lift else passed[-MAX_PAYLOAD_BYTES:], end
        self._unfinished = stream[at:]

    def _message(self, message: bytes) -> Iterator[ev.Event]:
        if message[0] == A_SAMPLE:
            x, y, x_fraction, y_fraction, force = struct.unpack_from(">3xIIBBB", message)
            yield from self._absolute(x + (x_fraction >> 5) / 8, y + (y_fraction >> 5) / 8, 1 - force / 63)
        elif message[0] == B_SAMPLE:
            clock_ms, page, x, y, force = struct.unpack_from(">3xQQHHB", message)
            yield from self._turn_page(f"{page:016x}")
            if not abs(clock_ms + self._clock_offset_ms - self._now_ms) < DAY_MS:
                self._clock_offset_ms = self._now_ms - clock_ms
            t_ms = clock_ms + self._clock_offset_ms
            yield self._sample(x / 8 * UNIT_MM, y / 8 * UNIT_MM, 1 - force / 255, t_ms)
        elif message[0] == B_SESSION:
            self._clock_offset_ms = self._now_ms - struct.unpack_from(">5xQ", message)[0]
        else:
            if self._far and not self._is_down:
                yield from self._move_to_sheet(*self._far)
            self._far = None
            yield from self._lift(doubtful=True)

    def _absolute(self, x: float, y: float, pressure: float) -> Iterator[ev.Event]:
        """Format A has no pages. A jump longer than a sheet is a new one, unless it is a lone misreading."""
        if self._far and math.dist(self._far[:2], (x, y)) <= SHEET_UNITS < math.dist(self._position, (x, y)):
            yield from self._move_to_sheet(*self._far)
        self._far = None
        if math.dist(self._position, (x, y)) > SHEET_UNITS:
            self._far = x, y, pressure
        else:
            self._position = x, y
            yield self._sample((x - self._origin[0]) * UNIT_MM, (y - self._origin[1]) * UNIT_MM, pressure)

    def _move_to_sheet(self, x: float, y: float, pressure: float) -> Iterator[ev.Event]:
        self._far, self._position, self._origin = None, (x, y), (x - SHEET_UNITS, y - SHEET_UNITS)
        yield from self._turn_page(f"{x:.0f}.{y:.0f}")
        yield from self._absolute(x, y, pressure)

    def _turn_page(self, name: str) -> Iterator[ev.Event]:
        if (page := ev.Page(name)) != self._page:
            self._page = page
            yield from self._lift()
            yield page

"""A Wacom smartpad."""

import itertools
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from penstream.protocols.pens import smartpad as pad
from penstream.protocols.pens.traffic import SIDE
from penstream.tools.emulators.emulator import Emulator, Timed

_SIZES = {"A5": (21600, 14800), "A4": (29700, 21600), "Intuos": (44800, 29600)}
_NAME = b"Bamboo Slate of the front desk\n"


@dataclass
class SmartpadEmulator(Emulator):
    """Its mode survives a disconnect. While it `is_registering`, its user confirms at once.

    It says "wrong state" to the first `unready` attempts to identify.
    """

    model: Literal["A5", "A4", "Intuos"] = "A5"
    host_id: bytes | None = None
    is_registering: bool = False
    is_live: bool = False
    unready: int = 0
    drawings: int = 3

    codec = "smartpad"
    ink_channel = SIDE
    is_streaming = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self._is_intuos = self.model == "Intuos"
        self._size = width, height = _SIZES[self.model]
        self.size_mm = (width / 200, height / 200) if self._is_intuos else (height / 100, width / 100)
        self.connect()

    def connect(self) -> list[bytes]:
        self.is_streaming, self._knows_host = False, False
        return []

    def _answer(self, data: bytes) -> Iterator[bytes]:
        opcode, payload = data[0], data[2:]
        self.drawings -= opcode == 0xCA
        if opcode in (pad.NAME, pad.INTUOS_NAME):
            yield from (pad.message(pad.NAME_IS, part) for part in (_NAME[:18], _NAME[18:]))
        elif opcode == pad.IDENTIFY:
            yield self._identify(payload)
        elif opcode == pad.REGISTER and self.is_registering:
            self.host_id, self.is_registering, self._knows_host = payload, False, True
            yield pad.message(pad.INTUOS_PRESSED if self._is_intuos else pad.SLATE_PRESSED, b"")
        else:
            yield self._obey(opcode, payload)

    def _identify(self, host_id: bytes) -> bytes:
        self.unready -= 1
        self._knows_host = self.unready < 0 and host_id == self.host_id
        if not self._is_intuos:
            return pad.DONE if self._knows_host else pad.UNKNOWN_HOST if self.unready < 0 else pad.WRONG_STATE
        if self._knows_host:
            return pad.message(pad.INTUOS_KNOWS, host_id)
        return pad.message(pad.INTUOS_REFUSES, host_id + (b"\2" if self.unready < 0 else b"\3"))

    def _obey(self, opcode: int, payload: bytes) -> bytes:
        if opcode == pad.SIZE and not self.is_live:
            return pad.message(pad.SIZE_IS, payload + struct.pack("<I", self._size[payload[0] == 4]))
        if opcode in (pad.SIZE, pad.REGISTER) or not self._knows_host:
            return pad.WRONG_STATE
        if opcode == pad.MODE:
            self.is_live = self.is_streaming = payload == pad.LIVE
        elif opcode == pad.BATTERY:
            return pad.message(pad.BATTERY_IS, b"\x42\0")
        elif opcode == pad.FIRMWARE:
            return pad.message(pad.FIRMWARE_IS, payload + b"1.0")
        elif opcode in (pad.CLOCK, pad.INTUOS_CLOCK) and len(payload) == 1:
            return pad.message(pad.CLOCK_IS, bytes(6))
        return pad.DONE

    def _stroke(self, rows: list[list[float]]) -> Timed:
        first, last = rows[0], rows[-1]
        samples = [(first[0], self._point(first[1], first[2], None))]
        samples += [(t_ms, self._point(*values)) for t_ms, *values in rows]
        samples += [(last[0], self._point(last[1], last[2], None)), (last[0], b"\xff" * 6)]
        yield first[0], pad.message(pad.IN_RANGE, bytes(6))
        rest = iter(samples)
        for count in itertools.cycle((1, 3, 2)):
            if not (batch := list(itertools.islice(rest, count))):
                return
            yield batch[-1][0], pad.message(pad.SAMPLES, b"".join(point for _, point in batch))

    def _point(self, x_mm: float, y_mm: float, pressure: float | None) -> bytes:
        """A `pressure` of None is a hover."""
        level = 0 if pressure is None else max(round(pressure * (8191 if self._is_intuos else 2047)), 1)
        if self._is_intuos:
            return struct.pack("<HHH", round(x_mm * 200), round(y_mm * 200), level)
        return struct.pack("<HHH", round(y_mm * 100), self._size[1] - round(x_mm * 100), level)

"""Wacom's serial digitizers. Each understands the host only at its own rate."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from penstream.tools.emulators.emulator import Emulator, Timed


@dataclass
class Isdv4Emulator(Emulator):
    """A finger rests on its screen, and asked at the wrong rate it gives what looks like a reply."""

    baud: int = 38400
    eraser: bool = False

    codec = "isdv4"
    size_mm = (263.12, 165.2)
    is_streaming = False

    def connect(self) -> list[bytes]:
        self.is_streaming = False
        return []

    def _answer(self, data: bytes) -> Iterator[bytes]:
        is_understood = self.host_baud in (0, self.baud)
        for command in data.decode("latin-1"):
            if command == "*":
                values = (26312, 16520, 255) if is_understood else (512, 61440, 0)
                yield _isdv4_packet(0xC0, *values) + b"\0\1"
            elif command in "01" and is_understood:
                self.is_streaming = command == "1"

    def _stroke(self, rows: list[list[float]]) -> Timed:
        hover = 0xA4 if self.eraser else 0xA0
        points = [
            (t_ms, round(x * 100), round(y * 100), round(pressure * 255)) for t_ms, x, y, pressure in rows
        ]
        yield points[0][0], _isdv4_packet(hover, *points[0][1:3], 0)
        for number, (t_ms, *values) in enumerate(points):
            yield t_ms, _isdv4_packet(hover | 1, *values) + b"\x91\x11\x13\x11\x13\0\0" * (number % 16 == 5)
        yield points[-1][0], _isdv4_packet(hover, *points[-1][1:3], 0) + _isdv4_packet(0x80, 0, 0, 0)


def _isdv4_packet(flags: int, x: int, y: int, pressure: int) -> bytes:
    low_bits = x % 4 << 5 | y % 4 << 3 | pressure >> 7
    return bytes([flags, x >> 9, x >> 2 & 127, y >> 9, y >> 2 & 127, pressure & 127, low_bits, 0, 0])


# For each family: its reply to the question of its model, its units an inch, and its largest x and y.
_TABLETS = {
    "UD": (b"~#UD-1212-R00 V1.5-4\r", 1270, 15240, 15240),
    "CT": (b"~#CT-0045R,V1.3-5,", 1000, 5040, 3780),
    "ET": (b"~#ET-0405-R V1.1-1\r", 1016, 5103, 3711),
    "PL": (b"~#PL-400 V1.3-0\r", 508, 5408, 4056),
    "GD": (b"~#GD-0608-R00 V1.2-7\r", 2540, 20320, 16240),
}


@dataclass
class Wacom4Emulator(Emulator):
    """It may have been left at any `baud`, and a puck lies on it."""

    family: str = "UD"
    baud: int = 9600
    eraser: bool = False

    codec = "wacom4"
    is_streaming = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self._model, self._per_inch, *self._size = _TABLETS[self.family]
        self.size_mm = self._size[0] * 25.4 / self._per_inch, self._size[1] * 25.4 / self._per_inch
        self._unfinished = b""

    def connect(self) -> list[bytes]:
        self.is_streaming = False
        return []

    def _answer(self, data: bytes) -> Iterator[bytes]:
        if self.host_baud not in (0, self.baud):
            return
        # Resets and the question of the model need no carriage return.
        *parts, self._unfinished = re.split(rb"(~#|[$#\r])", self._unfinished + data)
        for command in parts:
            if command in (b"$", b"#"):
                self.baud = 9600
            elif command in (b"ST", b"SP"):
                self.is_streaming = command == b"ST"
            elif command == b"~#":
                yield self._model
            elif command == b"~R":
                yield b"~RE203C000,000,02,%d,%d\r" % (self._per_inch, self._per_inch)
            elif command == b"~C":
                yield b"~C%05d,%05d\r" % tuple(self._size)

    def _stroke(self, rows: list[list[float]]) -> Timed:
        tool = self.eraser * (8 if self.family == "ET" else 4)
        yield rows[0][0], self._packet(0xE0, tool, rows[0][1], rows[0][2], 0)
        for number, (t_ms, *values) in enumerate(rows):
            yield (
                t_ms,
                self._packet(0xE8, tool | 1, *values) + self._packet(0xC0, 0, 9, 9, 0) * (number % 16 == 5),
            )
        yield (
            rows[-1][0],
            self._packet(0xE0, tool, rows[-1][1], rows[-1][2], 0) + self._packet(0xA0, 0, 0, 0, 0),
        )

    def _packet(self, flags: int, switch: int, x_mm: float, y_mm: float, pressure: float) -> bytes:
        x, y = (round(mm / 25.4 * self._per_inch) for mm in (x_mm, y_mm))
        level = round(pressure * 511) if self.family == "ET" else round(pressure * 255) << 1
        first = flags | level % 2 << 2 | x >> 14
        fourth = switch << 3 | (level & 2) << 1 | y >> 14
        return bytes([first, x >> 7 & 127, x & 127, fourth, y >> 7 & 127, y & 127, level >> 2 ^ 0x40])

"""A Boogie Board Sync."""

import struct
from collections.abc import Iterator

from penstream.protocols.pens import boogie
from penstream.tools.emulators.emulator import Emulator, Timed


class BoogieEmulator(Emulator):
    codec = "boogie"
    size_mm = boogie.SIZE_MM
    is_streaming = False
    _unfinished = b""

    def connect(self) -> list[bytes]:
        self.is_streaming, self._unfinished = False, b""
        return []

    def _answer(self, data: bytes) -> Iterator[bytes]:
        *requests, self._unfinished = (self._unfinished + data).split(b"\xc0")
        for request in filter(None, requests):
            is_mode = request.startswith(boogie.SET_MODE)
            if is_mode:
                self.is_streaming = request.startswith(boogie.SET_MODE + boogie.STREAM)
            yield boogie.frame(b"\0\0" if is_mode else b"\0\3")

    def _stroke(self, rows: list[list[float]]) -> Timed:
        yield _report(rows[0], boogie.IN_RANGE)
        for row in rows:
            yield _report(row, boogie.IN_RANGE | boogie.TIP)
        yield _report(rows[-1], boogie.IN_RANGE)


def _report(row: list[float], flags: int) -> tuple[float, bytes]:
    t_ms, x_mm, y_mm, pressure = row
    values = round(x_mm * boogie.PER_MM), round(y_mm * boogie.PER_MM), round(pressure * boogie.MAX_PRESSURE)
    return t_ms, boogie.frame(boogie.REPORT + struct.pack("<BHHHB", 3, *values, flags))

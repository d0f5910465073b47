"""A Neo smartpen."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass

from penstream.protocols.pens import neo
from penstream.tools.emulators.emulator import Emulator, Timed

PASSWORD_LIMIT = 10


@dataclass
class NeoEmulator(Emulator):
    """It counts wrong passwords across connections, and at the tenth it is `wiped`."""

    identity: str = "9c7bd2010203"
    new_events: bool = True
    password: str | None = None
    failures: int = 0
    battery: int = 87
    stores_ink: bool = True
    page: int = 1
    eraser: bool = False
    wiped: bool = False

    codec = "neo"
    size_mm = (150_000.0, 150_000.0)

    def __post_init__(self) -> None:
        super().__post_init__()
        # Close to its wrap, and the host must take whatever comes first.
        self._counter = 250
        self.connect()

    def connect(self) -> list[bytes]:
        self.is_streaming, self._is_locked, self._unfinished = False, self.password is not None, b""
        return []

    def _answer(self, data: bytes) -> Iterator[bytes]:
        *pieces, self._unfinished = (self._unfinished + data).split(b"\xc1")
        for piece in pieces:
            if body := neo.unescape(piece.rpartition(b"\xc0")[2]):
                payload = self._obey(body[0], body[3:])
                result = b"\x02" if payload is None else struct.pack("<BH", 0, len(payload)) + payload
                yield neo.frame(bytes([body[0] | neo.REPLY]) + result)

    def _obey(self, command: int, payload: bytes) -> bytes | None:
        """The reply's payload, or None for a refusal."""
        if command == neo.VERSION:
            # A pty does not show that the host has reconnected, but this request does.
            self.is_streaming, self._is_locked = False, self.password is not None
            names = b"NWP-F151", b"3.00", b"2.23", b"Neosmartpen_A1"
            return struct.pack("<16s16s8s16sH6sB5x", *names, 1, bytes.fromhex(self.identity), 4)
        if command == neo.STATUS:
            lock = self._is_locked, PASSWORD_LIMIT, self.failures
            rest = int(self._clock_ms), 20, neo.DEFAULT_MAX_FORCE, self.battery, self.stores_ink
            return struct.pack("<BBBQHH5xBB42x", *lock, *rest)
        if command == neo.PASSWORD:
            return bytes([self._judge(payload.rstrip(b"\0")), self.failures, PASSWORD_LIMIT])
        if self._is_locked:
            return None
        if command == neo.SETTING:
            if payload[:1] == bytes([neo.OFFLINE_STORAGE]):
                self.stores_ink = any(payload[1:])
            self.wiped |= payload[:1] == b"\x11"
            return payload[:1] + b"\0"
        self.is_streaming |= command == neo.PAPER
        self.wiped |= command in (0x23, 0x25, 0x27)
        return b""

    def _judge(self, password: bytes) -> int:
        if password == (self.password or "").encode():
            self._is_locked, self.failures = False, 0
            return 1
        self.failures += 1
        self.wiped |= self.failures >= PASSWORD_LIMIT
        return 2 if self.failures >= PASSWORD_LIMIT else 0

    def _stroke(self, rows: list[list[float]]) -> Timed:
        last_ms = round(rows[0][0])
        down = struct.pack("<QB4x", last_ms, self.eraser)
        yield last_ms, self._event(neo.NEW_DOWN, down, neo.TIP, b"\0" + down)
        page = struct.pack("<III", 3 << 24 | 27, 438, self.page)
        yield last_ms, self._event(neo.NEW_PAGE, page, neo.PAGE, page)
        for t_ms, x_mm, y_mm, pressure in rows:
            (x, x_100), (y, y_100) = (divmod(round(mm / neo.UNIT_MM * 100), 100) for mm in (x_mm, y_mm))
            force = round(pressure * neo.DEFAULT_MAX_FORCE)
            # The tilt and twist are bytes that need escaping.
            dot = struct.pack("<BHHHBBBBH", round(t_ms) - last_ms, force, x, y, x_100, y_100, 90, 125, 193)
            last_ms = round(t_ms)
            yield last_ms, self._event(neo.NEW_DOT, dot, neo.DOT, dot)
        up = struct.pack("<Q5H", last_ms, *[len(rows) % 65536] * 5)
        yield last_ms, self._event(neo.NEW_UP, up, neo.TIP, struct.pack("<BQB4x", 1, last_ms, self.eraser))

    def _event(self, new: int, new_payload: bytes, old: int, old_payload: bytes) -> bytes:
        if not self.new_events:
            return neo.message(old, old_payload)
        self._counter = (self._counter + 1) % 256
        return neo.message(new, bytes([self._counter]) + new_payload)

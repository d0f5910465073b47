"""The Boogie Board Sync 9.7."""

import binascii
import re
import struct
from collections.abc import Iterator

from penstream.protocols.pens import events as ev
from penstream.protocols.pens.codec import Codec, GiveUp, Script
from penstream.protocols.pens.config import PenConfig

PER_MM = 100
SIZE_MM = (202.8, 139.42)
MAX_PRESSURE = 1023
TIP, IN_RANGE, ERASED = 0x01, 0x04, 0x20
SET_MODE, SILENT, STREAM = b"\x00\x53\x05\x05\x00", b"\x01", b"\x04"
REPORT = b"\x01\xa1"

_MIRROR = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def crc(body: bytes) -> bytes:
    """CRC-16/MCRF4XX, which is the standard library's CCITT sum with every byte mirrored."""
    return binascii.crc_hqx(body.translate(_MIRROR), 0xFFFF).to_bytes(2, "big").translate(_MIRROR)


def frame(body: bytes) -> bytes:
    return b"\xc0" + (body + crc(body)).replace(b"\xdb", b"\xdb\xdd").replace(b"\xc0", b"\xdb\xdc") + b"\xc0"


class BoogieCodec(Codec):
    title = "Boogie Board"
    framing = re.compile(b"[^\xc0]{1,63}\xc0")
    longest = 64
    farewell = frame(SET_MODE + SILENT)
    period_ms = 6.924

    def __init__(self, config: PenConfig) -> None:
        super().__init__(config)
        self._was_erased = False

    def _start_up(self) -> Script[None]:
        reply = yield from self._ask(frame(SET_MODE + STREAM), b"\x00")
        if reply[1]:
            raise GiveUp(f"the board refused to stream its pen, with result {reply[1]:x}")
        yield ev.Ready("Boogie Board Sync", *SIZE_MM, keeps_ink=True)

    def _message(self, message: bytes) -> Iterator[ev.Event]:
        body = message[:-1].replace(b"\xdb\xdc", b"\xc0").replace(b"\xdb\xdd", b"\xdb")
        if len(body) < 4 or any(crc(body)):
            yield from self._noise(len(message))
            return
        self._noise_bytes = 0
        if body.startswith(REPORT) and len(body) >= 12:
            yield from self._report(*struct.unpack_from("<3xHHHB", body))
        else:
            yield from self._reply(body)

    def _report(self, x: int, y: int, pressure: int, flags: int) -> Iterator[ev.Event]:
        if flags & ERASED and not self._was_erased:
            yield from self._lift()
            yield ev.Page(f"erased-{self._now_ms:.0f}")
        self._was_erased = bool(flags & ERASED)
        if flags & TIP:
            yield self._sample(x / PER_MM, y / PER_MM, pressure / MAX_PRESSURE)
        else:
            yield from self._lift()

"""Wacom smartpads in live mode: the Bamboo Slate and Folio, and the Intuos Pro Paper."""

import struct
import time
from collections.abc import Iterator

from penstream.protocols.pens import events as ev
from penstream.protocols.pens.codec import Codec, GiveUp, Script, Wait
from penstream.protocols.pens.devices import INTUOS_PAPER, SLATE

# The only commands that are ever sent. Another one, CA, deletes a stored drawing.
MODE, CLOCK, FIRMWARE, BATTERY, NAME = 0xB1, 0xB6, 0xB7, 0xB9, 0xBB
INTUOS_CLOCK, INTUOS_NAME = 0xD6, 0xDB
IDENTIFY, REGISTER, SIZE, ROUTE = 0xE6, 0xE7, 0xEA, 0xEC
LIVE, IDLE = b"\0", b"\2"

RESULT, FIRMWARE_IS, BATTERY_IS, NAME_IS, CLOCK_IS, SIZE_IS = 0xB3, 0xB8, 0xBA, 0xBC, 0xBD, 0xEB
INTUOS_KNOWS, INTUOS_REFUSES, INTUOS_PRESSED, SLATE_PRESSED = 0x50, 0x51, 0x53, 0xE4
DONE, WRONG_STATE, UNKNOWN_HOST = (bytes([RESULT, 1, code]) for code in (0, 2, 7))
SAMPLES, IN_RANGE = 0xA1, 0xA2
OUT_OF_RANGE = (0xFFFF,) * 3

_HOW_TO_REGISTER = "hold its button until the light blinks, and run `penstream pens --register {url}`"


def message(opcode: int, payload: bytes = b"\0") -> bytes:
    return bytes([opcode, len(payload)]) + payload


def not_registered(url: str) -> str:
    return "the pad is not registered to this computer: " + _HOW_TO_REGISTER.format(url=url)


class SmartpadCodec(Codec):
    title = "Wacom smartpad"
    farewell = message(MODE, IDLE)
    refresh = message(BATTERY)
    period_ms = 5.0
    _is_intuos = False

    def _start_up(self) -> Script[None]:
        if self.config.register:
            yield from self._register()
            yield ev.Ready(self._device_name(), keeps_ink=True)
            return
        size = yield from self._size()
        yield from self._identify()
        if not (size := size or (yield from self._size())):
            raise GiveUp("the pad will not tell its size: switch it off and on")
        yield from self._command(BATTERY, b"\0", BATTERY_IS)
        if (yield from self._command(MODE, LIVE)) != DONE:
            raise GiveUp("the pad refused live mode: press its button so that the light turns green")
        rotation = (INTUOS_PAPER if self._is_intuos else SLATE).rotation
        yield ev.Ready(self._device_name(), *self._to_mm(*size), rotation, keeps_ink=True)

    def _device_name(self) -> str:
        return (INTUOS_PAPER if self._is_intuos else SLATE).name

    def _command(self, opcode: int, payload: bytes, *replies: int, ms: float = 5000) -> Script[bytes]:
        prefixes = (bytes([reply]) for reply in (RESULT, *replies))
        # Only questions are safe to repeat.
        tries = 2 if opcode == SIZE else 1
        return (yield from self._ask(message(opcode, payload), *prefixes, ms=ms, tries=tries))

    def _size(self) -> Script[tuple[int, int] | None]:
        size = []
        for axis in (b"\3\0", b"\4\0"):
            reply = yield from self._command(SIZE, axis, SIZE_IS)
            if reply == WRONG_STATE:
                # A host that died has left the pad in live mode.
                yield from self._command(MODE, IDLE)
                reply = yield from self._command(SIZE, axis, SIZE_IS)
            if not reply.startswith(bytes([SIZE_IS, 6]) + axis):
                return None
            size.append(int.from_bytes(reply[4:], "little"))
        return size[0], size[1]

    def _identify(self) -> Script[None]:
        for _ in range(60):
            reply = yield from self._command(IDENTIFY, self.config.host_id, INTUOS_KNOWS, INTUOS_REFUSES)
            self._is_intuos = reply[0] != RESULT
            if reply == DONE or reply[0] == INTUOS_KNOWS:
                return
            if reply == UNKNOWN_HOST or (self._is_intuos and reply[-1] in (1, 2)):
                raise GiveUp(not_registered(self.config.url) + ", then restart the daemon", True)
            yield ev.Notice("press the pad's button, so that its light turns from blue to green")
            yield Wait(1000)
        raise GiveUp("the pad is not ready: press its button, so that its light turns from blue to green")

    def _register(self) -> Script[None]:
        yield ev.Send(message(REGISTER, self.config.host_id))
        yield ev.Notice("press the pad's button to confirm")
        answers = tuple(bytes([opcode]) for opcode in (SLATE_PRESSED, INTUOS_PRESSED, RESULT))
        while (reply := (yield Wait(30_000, answers))) == DONE:
            pass
        if reply is None or reply[0] == RESULT:
            cause = "the pad refused" if reply else "the button was not pressed"
            raise GiveUp(f"{cause}: " + _HOW_TO_REGISTER.format(url=self.config.url), True)
        self._is_intuos = reply[0] == INTUOS_PRESSED
        # Nobody knows which of these a pad needs, so all are sent as the drivers that work send them.
        now_s = int(self._now_ms / 1000)
        calendar = bytes.fromhex(time.strftime("%y%m%d%H%M%S", time.gmtime(now_s)))
        yield from self._command(CLOCK, now_s.to_bytes(6, "little") if self._is_intuos else calendar)
        yield from self._command(INTUOS_CLOCK if self._is_intuos else CLOCK, b"\0", CLOCK_IS)
        yield from self._command(ROUTE, b"\6\0\0\0\0\0")
        yield from self._command(INTUOS_NAME if self._is_intuos else NAME, b"\0", NAME_IS)
        yield from self._size()
        for half in (b"\0", b"\1"):
            yield from self._command(FIRMWARE, half, FIRMWARE_IS)
        yield from self._command(BATTERY, b"\0", BATTERY_IS)

    def _decode(self, data: bytes) -> Iterator[ev.Event]:
        stream, at = self._unfinished + data, 0
        while at + 1 < len(stream) and (end := at + 2 + stream[at + 1]) <= len(stream):
            reply, at = stream[at:end], end
            if reply[0] == BATTERY_IS and len(reply) >= 4:
                yield ev.Battery(min(reply[2], 100), reply[3] == 1)
            yield from self._reply(reply)
        self._unfinished = stream[at:]

    def _decode_side(self, message: bytes) -> Iterator[ev.Event]:
        payload = message[2:]
        if message.startswith(bytes([IN_RANGE])):
            yield from self._lift(doubtful=True)
        elif payload and message[0] == SAMPLES and message[1] == len(payload) and len(payload) % 6 == 0:
            for sample in struct.iter_unpack("<HHH", payload):
                yield from self._point(*sample)

    def _point(self, x: int, y: int, pressure: int) -> Iterator[ev.Event]:
        if (x, y, pressure) == OUT_OF_RANGE:
            yield from self._lift(doubtful=True)
            yield from self._watch_battery()
        elif pressure:
            yield self._sample(*self._to_mm(x, y), pressure / (8191 if self._is_intuos else 2047))
        else:
            yield from self._lift()

    def _to_mm(self, x: int, y: int) -> tuple[float, float]:
        per_mm = 200 if self._is_intuos else 100
        return x / per_mm, y / per_mm

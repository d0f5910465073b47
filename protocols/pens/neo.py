"""Neo smartpens, protocol version 2. Moleskine and LAMY sell the same pens."""

import re
import struct
from collections.abc import Iterator

from penstream.protocols.pens import events as ev
from penstream.protocols.pens.codec import Codec, GiveUp, Script, Wait
from penstream.protocols.pens.config import PenConfig

UNIT_MM = 56 / 600 * 25.4
DEFAULT_MAX_FORCE = 852

# The only requests that are ever made. Others delete the pen's stored ink or change its password.
VERSION, PASSWORD, STATUS, SETTING, PAPER = 0x01, 0x02, 0x04, 0x05, 0x11
CLOCK, OFFLINE_STORAGE = 1, 7
REPLY = 0x80

BATTERY_LOW, POWER_OFF = 0x61, 0x62
TIP, PAGE, DOT, SHORT_DOT, SHORTER_DOT, UNREADABLE = range(0x63, 0x69)
NEW_DOWN, NEW_UP, NEW_PAGE, NEW_DOT, NEW_UNREADABLE = range(0x69, 0x6E)
HOVER = 0x6F

_LAYOUTS = {
    BATTERY_LOW: struct.Struct("<B"),
    POWER_OFF: struct.Struct("<B"),
    TIP: struct.Struct("<BQB"),
    PAGE: struct.Struct("<III"),
    DOT: struct.Struct("<BHHHBB"),
    SHORT_DOT: struct.Struct("<BHHBB"),
    SHORTER_DOT: struct.Struct("<BBBBB"),
    UNREADABLE: struct.Struct("<B"),
    NEW_DOWN: struct.Struct("<QB"),
    NEW_UP: struct.Struct("<Q"),
    HOVER: struct.Struct("<"),
}
# After their counter, these are the old events.
_OLD_FORMS = {NEW_PAGE: PAGE, NEW_DOT: DOT, NEW_UNREADABLE: UNREADABLE}
_OFF_REASONS = (
    "it was idle",
    "its battery is empty",
    "it is being updated",
    "its button was pressed",
    "its cap was put on",
    "it met an error",
    "USB was plugged in",
    "too many wrong passwords",
)
_BLIND = "the pen cannot read this paper: use Ncode paper, keep off printed boxes, and check its sensitivity"


def frame(body: bytes) -> bytes:
    return b"\xc0" + re.sub(b"[\xc0\xc1\x7d]", lambda byte: bytes([0x7D, byte[0][0] ^ 0x20]), body) + b"\xc1"


def unescape(body: bytes) -> bytes:
    return body.replace(b"\x7d\xe0", b"\xc0").replace(b"\x7d\xe1", b"\xc1").replace(b"\x7d\x5d", b"\x7d")


def message(command: int, payload: bytes = b"") -> bytes:
    """A request or an event. Only a reply has another shape."""
    return frame(struct.pack("<BH", command, len(payload)) + payload)


def password_request(password: str) -> bytes:
    return message(PASSWORD, struct.pack("16s", password.encode("ascii")))


class NeoCodec(Codec):
    title = "Neo pen"
    framing = re.compile(b"\xc0[^\xc0\xc1]{0,254}\xc1")
    longest = 256
    refresh = message(STATUS)

    def __init__(self, config: PenConfig) -> None:
        super().__init__(config)
        self._max_force = DEFAULT_MAX_FORCE
        self._hovers_as_dots = False
        self._counter: int | None = None
        self._page: ev.Page | None = None
        self._tip: int | None = None
        self._clock_ms = 0.0
        self._clock_read_ms = 0.0
        self._is_blind = False

    def _start_up(self) -> Script[None]:
        version = yield from self._request(VERSION, struct.pack("<16xH16s8s", 0x1211, b"1.0.0", b"2.18"), 64)
        model, identity = version[:16].split(b"\0")[0].decode("ascii", "replace"), version[58:64].hex()
        yield ev.Identified(identity)
        status = yield from self._request(STATUS, b"", 23)
        is_locked, limit, failures, max_force, hovers, stores = struct.unpack_from("<BBB10xH4xBxB", status)
        self._max_force, self._hovers_as_dots = max_force or DEFAULT_MAX_FORCE, bool(hovers)
        if is_locked:
            yield from self._unlock(ev.Locked(identity, failures, limit))
        yield from self._request(SETTING, struct.pack("<BQ", CLOCK, int(self._now_ms)))
        if self.config.offline_storage not in (None, bool(stores)):
            yield from self._request(SETTING, bytes([OFFLINE_STORAGE, not stores]))
            stores = (yield from self._request(STATUS, b"", 23))[21]
        yield from self._request(PAPER, b"\xff\xff")
        yield ev.Ready(f"Neo {model}", keeps_ink=bool(stores))

    def _request(self, command: int, payload: bytes, reply_bytes: int = 0) -> Script[bytes]:
        reply = yield from self._ask(message(command, payload), bytes([command | REPLY]))
        if reply[1]:
            raise GiveUp(f"the pen refused request {command:02x}" + ": it is locked" * (reply[1] == 2))
        if len(reply) < 4 + reply_bytes:
            raise GiveUp(f"the pen's answer to request {command:02x} is too short for protocol version 2")
        return reply[4:]

    def _unlock(self, locked: ev.Locked) -> Script[None]:
        yield locked
        reply = yield Wait(10_000, (bytes([PASSWORD | REPLY]),))
        if reply is None or reply[1] or len(reply) < 7:
            raise GiveUp("the pen gave no verdict on the password")
        # The frame's result is 0 for a wrong password too.
        verdict, failures, limit = reply[4:7]
        yield ev.Verdict(locked.identity, verdict == 1)
        if verdict != 1:
            left = f"{limit - failures} attempts are left before it wipes itself"
            raise GiveUp(f"the pen refused the password, which will not be sent again; {left}", True)

    def _message(self, message: bytes) -> Iterator[ev.Event]:
        body = unescape(message[1:-1])
        is_reply = len(body) > 1 and body[0] > REPLY
        header = 4 if is_reply else 3
        is_whole = len(body) == header + int.from_bytes(body[header - 2 : header], "little")
        # A refusal may come without a length.
        if is_reply and (is_whole or (body[1] in (1, 2) and len(body) <= header)):
            self._noise_bytes = 0
            if body[0] == STATUS | REPLY and len(body) > header + 20:
                is_charging, percent = divmod(body[header + 20], 128)
                yield ev.Battery(min(percent, 100), bool(is_charging))
            yield from self._reply(body)
        elif is_whole:
            self._noise_bytes = 0
            yield from self._event(body[0], body[3:])
        else:
            yield from self._noise(len(message))

    def _event(self, command: int, payload: bytes) -> Iterator[ev.Event]:
        if NEW_DOWN <= command <= NEW_UNREADABLE and payload:
            if self._counter is not None and (missed := (payload[0] - self._counter - 1) % 256):
                yield ev.Loss(missed)
            self._counter, command, payload = payload[0], _OLD_FORMS.get(command, command), payload[1:]
        layout = _LAYOUTS.get(command)
        if layout is None or len(payload) < layout.size:
            return
        fields = layout.unpack_from(payload)
        if command == DOT:
            yield from self._dot(*fields)
        elif command in (SHORT_DOT, SHORTER_DOT):
            yield from self._dot(fields[0], self._max_force, *fields[1:])
        elif command == NEW_DOWN or (command == TIP and fields[0] == 0):
            yield from self._down(*fields[-2:])
        elif command in (NEW_UP, TIP):
            yield from self._up()
        elif command == PAGE:
            yield from self._turn_page(*fields)
        elif command == UNREADABLE:
            self._clock_ms += fields[0]
            self._is_blind = not self._is_down
            yield ev.Unreadable()
        elif command == BATTERY_LOW:
            yield ev.Battery(min(fields[0], 100))
        elif command == POWER_OFF:
            yield from self._up()
            reason = _OFF_REASONS[fields[0]] if fields[0] < len(_OFF_REASONS) else "no reason given"
            yield ev.Fault(f"the pen switched off: {reason}")

    def _down(self, t_ms: int, tip: int) -> Iterator[ev.Event]:
        yield from self._lift()
        # Outside these years the pen's clock was never set, or the bytes are damaged.
        self._clock_ms = t_ms if 10_000 <= t_ms < 2**43 else self._now_ms
        self._tip, self._clock_read_ms = tip, self._now_ms
        if tip == 1:
            yield ev.Erase()

    def _up(self) -> Iterator[ev.Event]:
        if self._is_blind and not self._is_down:
            yield ev.Notice(_BLIND)
        self._tip, self._is_blind = None, False
        yield from self._lift()
        yield from self._watch_battery()

    def _turn_page(self, owner_and_section: int, notebook: int, number: int) -> Iterator[ev.Event]:
        section, owner = divmod(owner_and_section, 1 << 24)
        page = ev.Page(f"{section}.{owner}.{notebook}.{number}")
        if page != self._page:
            self._page = page
            yield from self._lift()
            yield page

    def _dot(self, dt_ms: int, force: int, x: int, y: int, x_100: int, y_100: int) -> Iterator[ev.Event]:
        if self._tip is None and not self._hovers_as_dots:
            # The down was lost, and the stroke's time with it.
            self._tip, self._clock_ms = 0, self._clock_ms + self._now_ms - self._clock_read_ms
        self._clock_ms, self._clock_read_ms = self._clock_ms + dt_ms, self._now_ms
        if self._tip not in (None, 1):
            x_mm, y_mm = (x + x_100 / 100) * UNIT_MM, (y + y_100 / 100) * UNIT_MM
            yield self._sample(x_mm, y_mm, force / self._max_force, self._clock_ms)

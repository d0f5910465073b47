"""Pens as Linux input devices. The events come on the main channel, and a `Description` on the side one."""

import json
import struct
from collections.abc import Iterator
from typing import NamedTuple, Self

from penstream.protocols.ink import NOMINAL_PRESSURE
from penstream.protocols.pens import events as ev
from penstream.protocols.pens.codec import Codec, Script
from penstream.protocols.pens.config import PenConfig
from penstream.protocols.pens.devices import rotation_of

RECORD = struct.Struct("llHHi")
EV_SYN, EV_KEY, EV_ABS, EV_MAX = 0, 1, 3, 0x1F
SYN_REPORT, SYN_DROPPED = 0, 3
ABS_X, ABS_Y, ABS_PRESSURE = 0x00, 0x01, 0x18
BTN_0, BTN_TOOL_PEN, BTN_TOOL_RUBBER, BTN_TOUCH = 0x100, 0x140, 0x141, 0x14A
PENS = frozenset({BTN_TOOL_PEN, 0x142, 0x143, 0x144})
SIDE_BUTTONS = {1: 0x14B, 2: 0x14C, 3: 0x149}
KEY_COUNT = 0x300

ASSUMED_WIDTH_MM = 200.0
ASSUMED_PER_MM = 100.0
CONTACT_PRESSURE = 0.02


class Axis(NamedTuple):
    value: int = 0
    low: int = 0
    high: int = 0
    per_mm: int = 0


class Description(NamedTuple):
    """A device and its present state. The defaults stand for a stream that says nothing of itself."""

    name: str = "input device"
    id: tuple[int, ...] = ()
    x: Axis = Axis()
    y: Axis = Axis()
    pressure: Axis = Axis()
    keys: frozenset[int] = frozenset({BTN_TOOL_PEN, BTN_TOUCH})
    keys_down: frozenset[int] | None = None

    def pack(self) -> bytes:
        return json.dumps(self, default=sorted).encode()

    @classmethod
    def unpack(cls, message: bytes) -> Self:
        name, ids, *axes, keys, down = json.loads(message)
        x, y, pressure = (Axis(*struct.unpack("4i", struct.pack("4i", *axis))) for axis in axes)
        return cls(str(name), tuple(ids), x, y, pressure, frozenset(keys), down and frozenset(down))


class EvdevCodec(Codec):
    """Such a pen also moves the pointer, so it gives ink only in writing mode."""

    title = "input device"
    refresh = b"describe"
    # A pen that is held still says nothing.
    silence_ms = 5000.0

    def __init__(self, config: PenConfig) -> None:
        super().__init__(config)
        self._device = Description()
        self._is_ready = False
        self._axes = dict.fromkeys((ABS_X, ABS_Y, ABS_PRESSURE), 0)
        self._keys: set[int] = set()
        self._is_dropping = False
        self._is_stale = True
        self._is_erasing = False
        self._clock_offset_ms: float | None = None
        self._wants_writing = config.writing
        self._is_writing = False
        # None while the button is up; then whether it has been held without the tip touching.
        self._is_clean_press: bool | None = None

    def set_writing(self, on: bool) -> list[ev.Event]:
        self._wants_writing = on
        return list(self._switch_mode())

    def _start_up(self) -> Script[None]:
        yield ev.Send(self.refresh)

    def _decode_side(self, message: bytes) -> Iterator[ev.Event]:
        try:
            self._device = device = Description.unpack(message)
        except (ValueError, TypeError, RecursionError, struct.error):
            yield from self._noise(len(message))
            return
        self._is_stale = False
        if device.keys_down is not None:
            self._keys = set(device.keys_down or ())
            self._axes = {ABS_X: device.x.value, ABS_Y: device.y.value, ABS_PRESSURE: device.pressure.value}
        if not self._is_ready:
            self._is_ready = True
            size_mm = self._to_mm(device.x.high, device.y.high)
            yield ev.Ready(device.name, *size_mm, rotation_of((*device.id, device.x.high, device.y.high)))
            yield from list(self._switch_mode()) or self._announce_mode()

    def _decode(self, data: bytes) -> Iterator[ev.Event]:
        stream, at = self._unfinished + data, 0
        while at + RECORD.size <= len(stream):
            seconds, microseconds, kind, code, value = RECORD.unpack_from(stream, at)
            if 0 <= seconds < 2**33 and 0 <= microseconds < 10**6 and kind <= EV_MAX and code < KEY_COUNT:
                at, self._noise_bytes = at + RECORD.size, 0
                if kind == EV_SYN:
                    yield from self._sync(code, seconds * 1000 + microseconds / 1000)
                elif kind == EV_ABS and code in self._axes and not self._is_dropping:
                    self._axes[code] = value
                elif kind == EV_KEY and not self._is_dropping:
                    (self._keys.add if value else self._keys.discard)(code)
            else:
                at += 1
                yield from self._noise(1)
        self._unfinished = stream[at:]

    def _sync(self, code: int, clock_ms: float) -> Iterator[ev.Event]:
        if code == SYN_DROPPED:
            self._is_dropping = self._is_stale = True
            self._is_clean_press = None
            self._keys -= {BTN_TOUCH, *SIDE_BUTTONS.values()}
            yield from self._lift()
            yield ev.Loss(1)
        elif code == SYN_REPORT and self._is_dropping:
            self._is_dropping = False
            yield ev.Send(self.refresh)
        elif code == SYN_REPORT and not self._is_stale:
            if self._clock_offset_ms is None:
                self._clock_offset_ms = self._now_ms - clock_ms
            if self._is_writing:
                yield from self._frame(clock_ms + self._clock_offset_ms)
            self._watch_button()
            yield from self._switch_mode()

    def _frame(self, t_ms: float) -> Iterator[ev.Event]:
        is_eraser = BTN_TOOL_RUBBER in self._keys
        # Some cheap tablets never name their tool.
        is_pen = not is_eraser and bool(PENS & self._keys or not PENS & self._device.keys)
        if is_pen and self._is_touching():
            yield self._sample(*self._to_mm(self._axes[ABS_X], self._axes[ABS_Y]), self._pressure(), t_ms)
        else:
            yield from self._lift(doubtful=not is_pen and not is_eraser)
        is_erasing = is_eraser and (self._is_touching() or BTN_0 in self._keys)
        if is_erasing and not self._is_erasing:
            yield ev.Erase()
        self._is_erasing = is_erasing

    def _is_touching(self) -> bool:
        if BTN_TOUCH in self._device.keys:
            return BTN_TOUCH in self._keys
        return self._device.pressure.high > 0 and self._pressure() > CONTACT_PRESSURE

    def _pressure(self) -> float:
        _, low, high, _ = self._device.pressure
        return (self._axes[ABS_PRESSURE] - low) / (high - low) if high > low else NOMINAL_PRESSURE

    def _to_mm(self, x: int, y: int) -> tuple[float, float]:
        across, down = self._device.x, self._device.y
        guess = max(across.high - across.low, 0) / ASSUMED_WIDTH_MM or ASSUMED_PER_MM
        per_mm = self.config.per_mm
        x_mm = (x - across.low) / (per_mm or across.per_mm or guess)
        y_mm = (y - down.low) / (per_mm or down.per_mm or guess)
        return x_mm, y_mm

    def _watch_button(self) -> None:
        """A press with the tip in the air switches modes. With the tip down, it is a click or a drag."""
        if SIDE_BUTTONS.get(self.config.button) in self._keys:
            self._is_clean_press = self._is_clean_press is not False and not self._is_touching()
        elif self._is_clean_press is not None:
            self._wants_writing ^= self._is_clean_press
            self._is_clean_press = None

    def _switch_mode(self) -> Iterator[ev.Event]:
        # A grab while anything is pressed would leave the desktop holding a button for ever.
        if self._is_ready and self._wants_writing != self._is_writing:
            is_pressed = self._is_touching() or not self._keys.isdisjoint(SIDE_BUTTONS.values())
            if not is_pressed:
                self._is_writing = self._wants_writing
                yield from self._announce_mode()

    def _announce_mode(self) -> Iterator[ev.Event]:
        yield ev.Writing(self._is_writing)
        if not self._is_writing:
            yield ev.Notice(
                "the pen moves the pointer: to write, press its side button, or set `writing = true`"
            )

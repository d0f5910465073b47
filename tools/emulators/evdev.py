"""A tablet as the kernel presents it, and a FIFO that stands in for its device node."""

import errno
import os
import struct
from dataclasses import dataclass
from pathlib import Path

from penstream.protocols.pens import evdev
from penstream.protocols.pens.evdev import ABS_PRESSURE, ABS_X, ABS_Y, BTN_TOUCH, EV_ABS, EV_KEY
from penstream.tools.emulators.emulator import Emulator, Timed
from penstream.tools.emulators.wire import WiredPen

MAX_PRESSURE = 4095


@dataclass
class EvdevEmulator(Emulator):
    """It sends only what has changed, and zeroes the position as the pen leaves, as Wacom's do."""

    input_id: tuple[int, int, int] = (3, 0x056A, 0x0357)
    largest: tuple[int, int] = (31100, 21600)
    eraser: bool = False
    is_grabbed: bool = False

    codec = "evdev"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.size_mm = self.largest[0] / evdev.ASSUMED_PER_MM, self.largest[1] / evdev.ASSUMED_PER_MM
        self._state: dict[tuple[int, int], int] = {}

    def connect(self) -> list[bytes]:
        self._state.clear()
        return []

    def frame(self, t_ms: float, keys: dict[int, int], axes: dict[int, int] | None = None) -> bytes:
        values = {(EV_KEY, key): value for key, value in keys.items()}
        values |= {(EV_ABS, axis): value for axis, value in (axes or {}).items()}
        changes = [(*which, value) for which, value in values.items() if self._state.get(which) != value]
        self._state |= values
        time = divmod(round(t_ms * 1000), 10**6)
        return b"".join(evdev.RECORD.pack(*time, *event) for event in [*changes, (0, 0, 0)])

    def press_button(self) -> bytes:
        button = evdev.SIDE_BUTTONS[1]
        return b"".join(self.frame(self._clock_ms, {evdev.BTN_TOOL_PEN: on, button: on}) for on in (1, 0))

    def ioctl(self, fd: int, request: int, argument: bytes | int) -> bytes:
        """What the kernel would answer. A FIFO cannot, so a test puts this in the place of `fcntl.ioctl`."""
        if request == 0x40044590:
            if argument and self.is_grabbed:
                raise OSError(errno.EBUSY, "Device or resource busy")
            self.is_grabbed = bool(argument)
            return b""
        keys = (evdev.BTN_TOOL_PEN, evdev.BTN_TOOL_RUBBER, BTN_TOUCH, *evdev.SIDE_BUTTONS.values())
        axes = {ABS_X: self.largest[0], ABS_Y: self.largest[1], ABS_PRESSURE: MAX_PRESSURE}
        answers = {
            0x400445A0: b"",
            0x80084502: struct.pack("4H", *self.input_id, 1),
            0x81004506: struct.pack("256s", b"Emulated Pen"),
            0x80604521: sum(1 << key for key in keys).to_bytes(96, "little"),
            0x80604518: sum(self._state.get((EV_KEY, key), 0) << key for key in keys).to_bytes(96, "little"),
            0x80084523: sum(1 << axis for axis in axes).to_bytes(8, "little"),
        }
        for axis, high in axes.items():
            answers[0x80184540 + axis] = struct.pack(
                "6i", self._state.get((EV_ABS, axis), 0), 0, high, 4, 0, 100
            )
        return answers[request]

    def _stroke(self, rows: list[list[float]]) -> Timed:
        tool = evdev.BTN_TOOL_RUBBER if self.eraser else evdev.BTN_TOOL_PEN
        for t_ms, x_mm, y_mm, pressure in rows:
            axes = {
                ABS_X: round(x_mm * 100),
                ABS_Y: round(y_mm * 100),
                ABS_PRESSURE: round(pressure * MAX_PRESSURE),
            }
            yield t_ms, self.frame(t_ms, {BTN_TOUCH: 1, tool: 1}, axes)
        yield t_ms, self.frame(t_ms, {BTN_TOUCH: 0}, {ABS_PRESSURE: 0})
        yield t_ms, self.frame(t_ms, {tool: 0}, {ABS_X: 0, ABS_Y: 0})


class FifoPen(WiredPen):
    """Its `url` starts the pen in writing mode."""

    def __init__(self, emulator: EvdevEmulator, path: Path) -> None:
        super().__init__(emulator)
        self.path = path
        self.url = f"evdev://{path}?writing=on"

    def plug(self) -> None:
        os.mkfifo(self.path, 0o600)
        # Opened for reading too, so that it neither waits for the host nor fails without one.
        self.attach(os.open(self.path, os.O_RDWR), listens=False)

    def unplug(self) -> None:
        self.path.unlink(missing_ok=True)
        super().unplug()

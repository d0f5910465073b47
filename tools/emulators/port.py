"""An emulator on a real serial port, wired to the machine under test."""

import os
import termios

import serial

from penstream.drivers.serial import DEFAULT_BAUD, explain
from penstream.protocols.errors import PenstreamError
from penstream.tools.emulators.emulator import Emulator
from penstream.tools.emulators.wire import WiredPen

_BAUDS = {"isdv4": 38400, "wacom4": 9600}


class PortPen(WiredPen):
    def __init__(self, emulator: Emulator, path: str, baud: int | None = None) -> None:
        super().__init__(emulator)
        self._path, self.baud = path, baud or _BAUDS.get(emulator.codec, DEFAULT_BAUD)
        self.url = f"{emulator.codec}+serial://ITS-PORT" + f"?baud={baud}" * bool(baud)

    def plug(self) -> None:
        try:
            with serial.Serial(self._path, self.baud, exclusive=True) as port:
                self.attach(os.dup(port.fileno()))
        except (OSError, termios.error, ValueError) as error:
            raise PenstreamError(explain(self._path, error)) from error

    def reconnect(self) -> None:
        """The other end of a wire cannot see a disconnect, only the silence."""

"""An emulator on a serial port."""

import os
import tempfile
import termios
import tty
from pathlib import Path

from penstream.tools.emulators.emulator import Emulator
from penstream.tools.emulators.wire import WiredPen

_BAUDS = {termios.B9600: 9600, termios.B19200: 19200, termios.B38400: 38400}


class PtyPen(WiredPen):
    """`path` is a link to the pty that stays the same at each plug-in, like those in /dev/serial/by-id."""

    def __init__(self, emulator: Emulator, path: Path | None = None) -> None:
        super().__init__(emulator)
        self._folder = tempfile.TemporaryDirectory(prefix="penstream-")
        self.path = path or Path(self._folder.name, "pen")
        self.url = f"{emulator.codec}+serial://{self.path}"

    def __exit__(self, *exception: object) -> None:
        self.unplug()
        self._folder.cleanup()

    def plug(self) -> None:
        # The port stays open here too, or the pty would hang up whenever the host closes it.
        master, self._port = os.openpty()
        tty.setraw(self._port)
        self.attach(master)
        self.path.symlink_to(os.ttyname(self._port))

    def unplug(self) -> None:
        if self._fd is not None:
            self.path.unlink()
            super().unplug()
            os.close(self._port)

    def _hear(self, data: bytes) -> list[bytes]:
        self.emulator.host_baud = _BAUDS.get(termios.tcgetattr(self._port)[tty.OSPEED], 0)
        return super()._hear(data)

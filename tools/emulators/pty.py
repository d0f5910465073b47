"""An emulator on a serial port."""

import os
import tempfile
import termios
import time
import tty
from pathlib import Path

from penstream.protocols.errors import PenstreamError
from penstream.tools.emulators.emulator import PATIENCE_S, Emulator
from penstream.tools.emulators.wire import WiredPen

OPENING_S = 0.2  # a host sets the rate, and only then throws away what has come so far
_UNSET = termios.B50
_BAUDS = {termios.B9600: 9600, termios.B19200: 19200, termios.B38400: 38400}


class PtyPen(WiredPen):
    """`path` is a link to the pty that stays the same at each plug-in, like those in /dev/serial/by-id.

    Where a pen takes no requests, nothing shows that the host is there. If it `waits_for_baud`, a host that
    has set the port's rate does.
    """

    def __init__(self, emulator: Emulator, path: Path | None = None, waits_for_baud: bool = False) -> None:
        super().__init__(emulator)
        self._waits_for_baud = waits_for_baud
        self._folder = tempfile.TemporaryDirectory(prefix="penstream-")
        self.path = path or Path(self._folder.name, "pen")
        self.url = f"{emulator.codec}+serial://{self.path}"

    def __exit__(self, *exception: object) -> None:
        self.unplug()
        self._folder.cleanup()

    def plug(self) -> None:
        if os.path.lexists(self.path):
            raise PenstreamError(f"cannot put the link to the pty at {self.path}: remove what is there")
        # The port stays open here too, or the pty would hang up whenever the host closes it.
        master, self._port = os.openpty()
        tty.setraw(self._port)
        self._is_opened = not self._waits_for_baud
        if self._waits_for_baud:
            settings = termios.tcgetattr(self._port)
            settings[tty.ISPEED] = settings[tty.OSPEED] = _UNSET
            termios.tcsetattr(self._port, termios.TCSANOW, settings)
        self.path.symlink_to(os.ttyname(self._port))
        self.attach(master)

    def wait_for_host(self, timeout_s: float = PATIENCE_S) -> None:
        super().wait_for_host(timeout_s)
        deadline_s = time.monotonic() + timeout_s
        while not self._is_opened:
            if time.monotonic() > deadline_s:
                raise PenstreamError(f"nothing has opened {self.path} within {timeout_s:.0f} s")
            self._is_opened = termios.tcgetattr(self._port)[tty.OSPEED] != _UNSET
            time.sleep(OPENING_S)

    def unplug(self) -> None:
        if self._fd is not None:
            self.path.unlink()
            super().unplug()
            os.close(self._port)

    def _hear(self, data: bytes) -> list[bytes]:
        self.emulator.host_baud = _BAUDS.get(termios.tcgetattr(self._port)[tty.OSPEED], 0)
        return super()._hear(data)

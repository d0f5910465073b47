"""An emulator on a real serial port, wired to the machine under test."""

from penstream.drivers.serial import DEFAULT_BAUD, open_port
from penstream.tools.emulators.emulator import Emulator
from penstream.tools.emulators.wire import WiredPen

_BAUDS = {"isdv4": 38400, "wacom4": 9600}


class PortPen(WiredPen):
    def __init__(self, emulator: Emulator, path: str, baud: int | None = None) -> None:
        super().__init__(emulator)
        self._path, self.baud = path, baud or _BAUDS.get(emulator.codec, DEFAULT_BAUD)
        self.url = f"{emulator.codec}+serial://ITS-PORT" + f"?baud={baud}" * bool(baud)

    def plug(self) -> None:
        self.attach(open_port(self._path, self.baud))

    def reconnect(self) -> None:
        """The other end of a wire cannot see a disconnect, only the silence."""

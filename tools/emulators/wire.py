"""An emulator at one end of a file descriptor."""

import os
import select
import threading
from contextlib import suppress

from penstream.protocols.errors import PenstreamError
from penstream.tools.emulators.emulator import PATIENCE_S, Emulator, Player


class WiredPen(Player):
    """Its `plug` makes a descriptor and attaches it."""

    def __init__(self, emulator: Emulator) -> None:
        super().__init__(emulator)
        self._fd: int | None = None

    def attach(self, fd: int, listens: bool = True) -> None:
        """Take over `fd`, until `unplug`."""
        os.set_blocking(fd, False)
        self._fd, self._stop = fd, os.eventfd(0)
        self._thread = threading.Thread(target=self._serve, args=(fd, listens), daemon=True)
        with self._changed:
            self.send(*self._link(True))
        self._thread.start()

    def unplug(self) -> None:
        if (fd := self._fd) is None:
            return
        os.eventfd_write(self._stop, 1)
        self._thread.join()
        with self._changed:
            self._link(False)
            self._fd = None
            os.close(fd)
            os.close(self._stop)

    def send(self, *reports: bytes) -> None:
        data = b"".join(reports)
        with self._changed, suppress(OSError):
            while data and self._fd is not None:
                try:
                    data = data[os.write(self._fd, data) :]
                except BlockingIOError:
                    ready = _wait({self._fd: select.POLLOUT, self._stop: select.POLLIN}, PATIENCE_S)
                    if not ready:
                        raise PenstreamError(
                            f"nothing has read from {self.url} for {PATIENCE_S:.0f} s"
                        ) from None
                    if self._stop in ready:
                        return

    def _serve(self, fd: int, listens: bool) -> None:
        with suppress(OSError):
            while listens and self._stop not in _wait({fd: select.POLLIN, self._stop: select.POLLIN}):
                if not (data := os.read(fd, 4096)):
                    self._link(False)
                    return
                # Under the lock, so that no ink overtakes the reply that starts it.
                with self._changed:
                    self.send(*self._hear(data))


def _wait(events: dict[int, int], timeout_s: float | None = None) -> list[int]:
    poll = select.poll()
    for fd, event in events.items():
        poll.register(fd, event)
    return [fd for fd, _ in poll.poll(timeout_s and timeout_s * 1000)]

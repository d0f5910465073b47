"""What every transport offers, and the part that those with a file descriptor share."""

import asyncio
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from penstream.protocols.errors import PenstreamError
from penstream.protocols.pens.traffic import MAIN

READ_BYTES = 1024  # so that a flooding port takes little of each pass of the loop


class LinkError(PenstreamError):
    """The pen cannot be reached. After a final error, trying again cannot help."""

    def __init__(self, cause: str, final: bool = False) -> None:
        super().__init__(cause)
        self.final = final


class WrongPen(LinkError):
    """Another pen has answered than the one that was meant."""


class Listener(NamedTuple):
    """Where a link sends bytes with their channel, the cause of its end, and what it is waiting for."""

    received: Callable[[bytes, int], None]
    lost: Callable[[str], None]
    waiting: Callable[[str], None]


class Link:
    """An open connection to a pen. `address` is the Bluetooth address at the other end, if there is one."""

    address: str | None = None

    async def write(self, data: bytes) -> None:
        raise NotImplementedError

    def set_baud(self, rate: int) -> None:
        """Only a serial port has a rate."""

    def grab(self, on: bool) -> None:
        """Only an input device moves the pointer."""


class DescriptorLink(Link):
    def __init__(self, fd: int) -> None:
        self.fd = fd

    async def write(self, data: bytes) -> None:
        # Requests are a few bytes long, so a full buffer means that the other end is gone.
        if os.write(self.fd, data) < len(data):
            raise LinkError("the pen has stopped taking requests")

    @contextmanager
    def reading(self, listener: Listener, gone: str) -> Iterator[None]:
        """Hand over whatever arrives, and at the end the cause `gone`."""
        loop = asyncio.get_running_loop()

        def read() -> None:
            try:
                data = os.read(self.fd, READ_BYTES)
            except BlockingIOError:
                return
            except OSError:
                data = b""
            if data:
                listener.received(data, MAIN)
            else:
                loop.remove_reader(self.fd)
                listener.lost(gone)

        os.set_blocking(self.fd, False)
        loop.add_reader(self.fd, read)
        try:
            yield
        finally:
            loop.remove_reader(self.fd)

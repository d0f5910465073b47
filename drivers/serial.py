"""Serial ports: built in, on USB, bound to RFCOMM, or a pty."""

import errno
import os
import termios
import tty
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext

import serial

from penstream.drivers.bus import on_resume
from penstream.drivers.link import DescriptorLink, Link, LinkError, Listener
from penstream.protocols.pens.codecs import CODECS
from penstream.protocols.pens.config import PenConfig

DEFAULT_BAUD = 115200


class SerialLink(DescriptorLink):
    def set_baud(self, rate: int) -> None:
        try:
            settings = termios.tcgetattr(self.fd)
            settings[tty.ISPEED] = settings[tty.OSPEED] = getattr(termios, f"B{rate}")
            termios.tcsetattr(self.fd, termios.TCSANOW, settings)
        except termios.error as error:
            raise LinkError(f"the port cannot be set to {rate} baud: {error}") from error


@asynccontextmanager
async def connect(config: PenConfig, listener: Listener) -> AsyncIterator[Link]:
    link = SerialLink(open_port(config.target, config.baud or DEFAULT_BAUD))
    gone = f"{config.target} is disconnected: it was unplugged, or another program is reading it"
    try:
        async with on_resume(listener.lost) if CODECS[config.codec].stops_in_suspend else nullcontext():
            with link.reading(listener, gone):
                yield link
    finally:
        os.close(link.fd)


def open_port(path: str, baud: int) -> int:
    """pyserial sets the port up and locks it. We keep only a descriptor, where it would keep five."""
    try:
        with serial.Serial(path, baud, exclusive=True) as port:
            return os.dup(port.fileno())
    except (OSError, termios.error, ValueError) as error:
        raise LinkError(explain(path, error)) from error


def explain(path: str, error: Exception) -> str:
    """Why a port would not open, and what to do about it."""
    match getattr(error, "errno", None):
        case errno.ENOENT | errno.ENODEV | errno.ENXIO:
            return f"{path} does not exist: is the pen unplugged? `penstream pens` lists the ports"
        case errno.EACCES | errno.EPERM:
            return f"no permission to open {path}: run `sudo usermod -aG dialout $USER` and log in again"
        case errno.EBUSY | errno.EAGAIN:
            return f"{path} is busy: another program has it open; `penstream doctor` says which"
    return f"{path} does not open as a serial port: {error}"

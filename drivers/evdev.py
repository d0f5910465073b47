"""Linux input devices. A FIFO of raw events can stand in for one."""

import errno
import fcntl
import os
import stat
import struct
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from penstream.drivers.link import DescriptorLink, Link, LinkError, Listener
from penstream.protocols.pens.config import PenConfig
from penstream.protocols.pens.evdev import (
    ABS_PRESSURE,
    ABS_X,
    ABS_Y,
    EV_ABS,
    EV_KEY,
    KEY_COUNT,
    Axis,
    Description,
)
from penstream.protocols.pens.traffic import SIDE

UDEV_REMEDY = "run `sudo $(which penstream) service udev`, then plug it in again"

# From linux/input.h: the numbers of the requests that read, and two whole requests that write.
_ID, _NAME, _KEYS_DOWN, _BITS, _AXIS = 0x02, 0x06, 0x18, 0x20, 0x40
_GRAB, _SET_CLOCK = 0x40044590, 0x400445A0


class EvdevLink(DescriptorLink):
    def __init__(self, fd: int, listener: Listener) -> None:
        super().__init__(fd)
        self._listener = listener
        self._is_grabbed = False
        try:
            # Otherwise events follow the wall clock, which can jump.
            fcntl.ioctl(fd, _SET_CLOCK, struct.pack("i", time.CLOCK_MONOTONIC))
            self._is_device = True
        except OSError:
            self._is_device = False
        if not (ABS_X in _bits(fd, _BITS + EV_ABS, 64) if self._is_device else _is_fifo(fd)):
            raise LinkError("this is not the input device of a pen: `penstream pens` lists those that are")

    async def write(self, data: bytes) -> None:
        """The one request is for a description."""
        self._listener.received((describe(self.fd) if self._is_device else Description()).pack(), SIDE)

    def grab(self, on: bool) -> None:
        if self._is_device and on != self._is_grabbed:
            try:
                fcntl.ioctl(self.fd, _GRAB, int(on))
            except OSError as error:
                if error.errno == errno.EBUSY:
                    raise LinkError("the pen is busy: another program has grabbed it") from error
                raise
            self._is_grabbed = on


@asynccontextmanager
async def connect(config: PenConfig, listener: Listener) -> AsyncIterator[Link]:
    fd = _open_node(config.target)
    try:
        link = EvdevLink(fd, listener)
        with link.reading(listener, f"{config.target} is disconnected: it was unplugged"):
            yield link
    finally:
        os.close(fd)


def _open_node(path: str) -> int:
    try:
        return os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
    except PermissionError as error:
        raise LinkError(f"no permission to read {path}: {UDEV_REMEDY}") from error
    except OSError as error:
        raise LinkError(
            f"{path}: {error.strerror}. Is it unplugged? `penstream pens` lists tablets"
        ) from error


def describe(fd: int) -> Description:
    name = _ask(fd, _NAME, 256).split(b"\0")[0].decode(errors="replace")
    axes = (struct.unpack("3i8xi", _ask(fd, _AXIS + axis, 24)) for axis in (ABS_X, ABS_Y, ABS_PRESSURE))
    x, y, pressure = (Axis(*values) for values in axes)
    keys, keys_down = _bits(fd, _BITS + EV_KEY, KEY_COUNT), _bits(fd, _KEYS_DOWN, KEY_COUNT)
    return Description(name, struct.unpack("3H2x", _ask(fd, _ID, 8)), x, y, pressure, keys, keys_down)


def _ask(fd: int, number: int, size: int) -> bytes:
    return fcntl.ioctl(fd, 0x80004500 | size << 16 | number, bytes(size))


def _bits(fd: int, number: int, count: int) -> frozenset[int]:
    bits = int.from_bytes(_ask(fd, number, count // 8), "little")
    return frozenset(bit for bit in range(count) if bits >> bit & 1)


def _is_fifo(fd: int) -> bool:
    return stat.S_ISFIFO(os.fstat(fd).st_mode)

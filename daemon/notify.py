"""What systemd is told. Outside systemd, nothing."""

import asyncio
import os
import socket
from contextlib import suppress


def notify(*lines: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel, suppress(OSError):
            abstract = "\0" + address[1:] if address.startswith("@") else address
            channel.sendto("\n".join(lines).encode(), socket.MSG_DONTWAIT, abstract)


async def feed_watchdog() -> None:
    """It runs on the loop that reads and recognises, so that it stops when they do."""
    period_s = int(os.environ.get("WATCHDOG_USEC", 0)) / 3e6
    while period_s:
        notify("WATCHDOG=1")
        await asyncio.sleep(period_s)

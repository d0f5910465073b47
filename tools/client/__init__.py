"""A client of the daemon, blocking or asyncio. It imports neither numpy nor numba. See docs/client.md."""

from penstream.daemon.addresses import Address, Remote
from penstream.tools.client.blocking import Client
from penstream.tools.client.control import Control, Refused, Unreachable
from penstream.tools.client.subscriber import AsyncClient, Event, Notice, Settings

__all__ = [
    "Address",
    "AsyncClient",
    "Client",
    "Control",
    "Event",
    "Notice",
    "Refused",
    "Remote",
    "Settings",
    "Unreachable",
]

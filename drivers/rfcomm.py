"""Bluetooth classic. BlueZ publishes or looks up the service, and hands us the connected socket."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import lru_cache

from dbus_fast import Message, Variant
from dbus_fast.aio import MessageBus

from penstream.drivers.bus import DEVICE, bluez_objects, call, identity_of, on_bluez_exit, system_bus
from penstream.drivers.link import DescriptorLink, Link, LinkError, Listener
from penstream.protocols.pens.config import PenConfig
from penstream.protocols.pens.devices import BOOGIE_PROFILE, SERIAL_PORT_PROFILE

ANOTO_SERVICE = "ANOTO STREAMING"
ANOTO_CHANNEL = 3
CALL_S = 30.0


class _Profile:
    """BlueZ takes each UUID only once, so all pens of a kind share one profile."""

    bus: MessageBus

    def __init__(self, uuid: str) -> None:
        self._uuid = uuid
        self._lock = asyncio.Lock()
        self._registration: AsyncExitStack | None = None
        self._options: dict[str, Variant] = {}
        # For each pen that is wanted: the sockets of its calls, and the cause if none can come.
        self._calls: dict[str, asyncio.Queue[socket.socket | str]] = {}

    @asynccontextmanager
    async def expect(
        self, identity: str, options: dict[str, Variant]
    ) -> AsyncIterator[asyncio.Queue[socket.socket | str]]:
        if identity in self._calls:
            raise LinkError(f"{identity} is named twice among the pens", final=True)
        calls = self._calls[identity] = asyncio.Queue()
        try:
            async with self._lock:
                if not self._registration:
                    await self._register(options)
            if options != self._options:
                raise LinkError(
                    "BlueZ publishes one serial service, so all Anoto pens need the same `service`"
                )
            yield calls
        finally:
            del self._calls[identity]
            while not calls.empty():
                _hang_up(calls.get_nowait())
            if not self._calls:
                await self._unregister()

    async def _register(self, options: dict[str, Variant]) -> None:
        async with AsyncExitStack() as stack:
            self.bus = await stack.enter_async_context(system_bus())
            self.bus.add_message_handler(self._answer)
            await on_bluez_exit(self.bus, self._fail)
            method = "org.bluez.ProfileManager1.RegisterProfile"
            await call(self.bus, "/org/bluez", method, "osa{sv}", "/penstream/profile", self._uuid, options)
            self._registration, self._options = stack.pop_all(), options

    async def _unregister(self) -> None:
        """BlueZ drops a profile when its owner leaves the bus."""
        registration, self._registration = self._registration, None
        if registration:
            await registration.aclose()

    def _fail(self, cause: str) -> None:
        self.bus.disconnect()
        self._registration = None
        for calls in self._calls.values():
            calls.put_nowait(cause)

    def _answer(self, message: Message) -> Message | None:
        if message.interface != "org.bluez.Profile1":
            return None
        if message.member == "NewConnection":
            connection = socket.socket(fileno=message.unix_fds[message.body[1]])
            calls = self._calls.get(identity_of(message.body[0].rpartition("dev_")[2].replace("_", ":")))
            if calls is None:
                _hang_up(connection)
                return Message.new_error(
                    message, "org.bluez.Error.Rejected", "not a pen that we were told to use"
                )
            calls.put_nowait(connection)
        return Message.new_method_return(message)


@lru_cache(maxsize=2)
def _profile(loop: asyncio.AbstractEventLoop, uuid: str) -> _Profile:
    return _Profile(uuid)


@asynccontextmanager
async def connect(config: PenConfig, listener: Listener) -> AsyncIterator[Link]:
    """An Anoto pen calls us. We call a Boogie Board."""
    is_server = config.codec == "anoto"
    profile = _profile(asyncio.get_running_loop(), SERIAL_PORT_PROFILE if is_server else BOOGIE_PROFILE)
    async with profile.expect(
        config.target, _server(config) if is_server else {"Role": Variant("s", "client")}
    ) as calls:
        if is_server:
            listener.waiting("waiting for the pen to call: pair it, then tap its streaming pattern")
        else:
            await _call_board(profile.bus, config.target)
        async with asyncio.timeout(None if is_server else CALL_S):
            connection = await calls.get()
        if isinstance(connection, str):
            raise LinkError(connection)
        link = DescriptorLink(connection.fileno())
        watch = asyncio.create_task(_watch(calls, listener))
        try:
            with link.reading(listener, "the pen is disconnected: it is switched off or out of reach"):
                yield link
        finally:
            watch.cancel()
            _hang_up(connection)


def _server(config: PenConfig) -> dict[str, Variant]:
    return {
        "Role": Variant("s", "server"),
        "Name": Variant("s", config.service or ANOTO_SERVICE),
        "Channel": Variant("q", ANOTO_CHANNEL),
        "RequireAuthentication": Variant("b", True),
        # We check who calls ourselves. A kiosk has no agent that could be asked.
        "RequireAuthorization": Variant("b", False),
    }


async def _call_board(bus: MessageBus, identity: str) -> None:
    devices = await bluez_objects(bus, DEVICE)
    path = next(
        (path for path, device in devices.items() if identity_of(device["Address"]) == identity), None
    )
    if path is None:
        raise LinkError(
            f"{identity} is not paired: pair it in the Bluetooth settings, or with `bluetoothctl`"
        )
    try:
        async with asyncio.timeout(CALL_S):
            await call(bus, path, f"{DEVICE}.ConnectProfile", "s", BOOGIE_PROFILE)
    except LinkError as error:
        raise LinkError(f"the board does not answer: is it switched on? {error}") from error


async def _watch(calls: asyncio.Queue[socket.socket | str], listener: Listener) -> None:
    """End a connection when BlueZ stops, or when the pen calls again because it has lost this one."""
    news = await calls.get()
    _hang_up(news)
    listener.lost(news if isinstance(news, str) else "the pen has called again")


def _hang_up(connection: socket.socket | str) -> None:
    if isinstance(connection, socket.socket):
        # Closing is not enough, as BlueZ keeps a descriptor of its own.
        with connection, suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)

"""BlueZ on a D-Bus of its own, for programs that have its address in DBUS_SYSTEM_BUS_ADDRESS."""

import asyncio
import socket
import subprocess
import tempfile
import threading
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar

from dbus_fast import DBusError, Message, MessageType, Variant
from dbus_fast.aio import MessageBus

from penstream.drivers.bus import ADAPTER, BLUEZ, DBUS, call

ADAPTER_PATH = "/org/bluez/hci0"
ADVERTISE_EVERY_S = 0.02

_BUS_CONFIG = """<busconfig><listen>unix:dir={folder}</listen><auth>EXTERNAL</auth>
<policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy>
</busconfig>"""
_SIGNATURES = {
    **dict.fromkeys(("Address", "Name", "Alias", "UUID"), "s"),
    **dict.fromkeys(("Adapter", "Device", "Service"), "o"),
    **dict.fromkeys(("Powered", "Discovering", "Connected", "Paired", "ServicesResolved", "Notifying"), "b"),
    **dict.fromkeys(("Roles", "UUIDs", "Flags"), "as"),
    **{"RSSI": "n", "MTU": "q", "Value": "ay", "ManufacturerData": "a{qv}"},
}

T = TypeVar("T")


@contextmanager
def private_bus() -> Iterator[str]:
    """Runs a dbus-daemon, and gives its address."""
    with tempfile.TemporaryDirectory(prefix="penstream-") as folder:
        config = Path(folder, "bus.conf")
        config.write_text(_BUS_CONFIG.format(folder=folder))
        command = ["dbus-daemon", f"--config-file={config}", "--print-address", "--nofork"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as daemon:
            try:
                assert daemon.stdout
                yield daemon.stdout.readline().strip()
            finally:
                daemon.terminate()


class Remote(Protocol):
    """A device in reach of the adapter. Both methods are called on BlueZ's thread."""

    path: str

    def advertise(self) -> None: ...
    async def answer(self, message: Message) -> None: ...


class Bluez:
    """One adapter. It lives on a thread of its own; other threads reach it through `run` and `do`."""

    def __init__(self, address: str) -> None:
        self.address = address
        self.remotes: list[Remote] = []
        self.objects: dict[str, tuple[str, dict[str, Any]]] = {}
        self.scanners: set[str] = set()
        # By UUID: the owner of the profile, its path and its options.
        self.profiles: dict[str, tuple[str, str, dict[str, Variant]]] = {}
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._tasks: set[asyncio.Task[None]] = set()

    def __enter__(self) -> Self:
        self._thread.start()
        self.run(self._start())
        return self

    def __exit__(self, *exception: object) -> None:
        self.run(self._stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def run(self, coroutine: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    def do(self, function: Callable[[], T]) -> T:
        async def wrapper() -> T:
            return function()

        return self.run(wrapper())

    def add(self, path: str, interface: str, **properties: Any) -> None:
        self.objects[path] = interface, properties
        self._signal(
            "/", "ObjectManager", "InterfacesAdded", "oa{sa{sv}}", path, {interface: _variants(properties)}
        )

    def change(self, path: str, **properties: Any) -> None:
        """A property that is given None is removed."""
        interface, old = self.objects[path]
        self.objects[path] = (
            interface,
            {key: value for key, value in (old | properties).items() if value is not None},
        )
        gone = [key for key, value in properties.items() if value is None]
        self._signal(
            path, "Properties", "PropertiesChanged", "sa{sv}as", interface, _variants(properties), gone
        )

    def remove(self, prefix: str) -> None:
        for path in sorted((path for path in self.objects if path.startswith(prefix)), reverse=True):
            self._signal("/", "ObjectManager", "InterfacesRemoved", "oas", path, [self.objects.pop(path)[0]])

    async def flush(self) -> None:
        """Wait until the bus has taken our signals. dbus-fast hangs up if they ever fill its socket."""
        await call(self.bus, "/", f"{DBUS}.GetId")

    async def hand_over(self, uuid: str, device_path: str, connection: socket.socket) -> bool:
        """Offer a connection to the owner of a profile, and say whether it was taken."""
        owner, path, _ = self.profiles[uuid]
        message = Message(owner, path, "org.bluez.Profile1", "NewConnection", signature="oha{sv}")
        message.body, message.unix_fds = [device_path, 0, {}], [connection.fileno()]
        return (await self.bus.call(message)).message_type == MessageType.METHOD_RETURN

    async def _start(self) -> None:
        self.bus = await MessageBus(self.address, negotiate_unix_fd=True).connect()
        self.bus.add_message_handler(self._hear)
        await call(self.bus, "/", f"{DBUS}.AddMatch", "s", "member='NameOwnerChanged',arg2=''")
        await self.bus.request_name(BLUEZ)
        self.add(ADAPTER_PATH, ADAPTER, Address="00:1A:7D:DA:71:00", Powered=True, Roles=["central"])
        self._spawn(self._advertise())

    async def _stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        self.bus.disconnect()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _spawn(self, coroutine: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(task := asyncio.create_task(coroutine))
        task.add_done_callback(self._tasks.discard)

    async def _advertise(self) -> None:
        while True:
            for remote in self.remotes if self.scanners else ():
                remote.advertise()
            await asyncio.sleep(ADVERTISE_EVERY_S)

    def _signal(self, path: str, interface: str, member: str, signature: str, *body: object) -> None:
        self.bus.send(Message.new_signal(path, f"{DBUS}.{interface}", member, signature, list(body)))

    def _hear(self, message: Message) -> bool:
        if message.member == "NameOwnerChanged":
            self._stop_scan(message.body[0])
            self.profiles = {uuid: row for uuid, row in self.profiles.items() if row[0] != message.body[0]}
        elif message.message_type == MessageType.METHOD_CALL:
            self._spawn(self._reply(message))
            return True
        return False

    async def _reply(self, message: Message) -> None:
        reply = Message.new_method_return(message)
        try:
            if message.member == "GetManagedObjects":
                objects = {path: {name: _variants(values)} for path, (name, values) in self.objects.items()}
                reply = Message.new_method_return(message, "a{oa{sa{sv}}}", [objects])
            elif message.path in (ADAPTER_PATH, "/org/bluez"):
                self._answer(message, message.sender or "")
            elif message.path not in self.objects:
                raise DBusError(f"{DBUS}.Error.UnknownObject", f"no object at {message.path}")
            elif remotes := [remote for remote in self.remotes if message.path.startswith(remote.path)]:
                await remotes[0].answer(message)
            elif message.member != "Disconnect":
                raise DBusError("org.bluez.Error.Failed", "Not connected")
        except DBusError as error:
            reply = Message.new_error(message, error.type, error.text)
        self.bus.send(reply)

    def _answer(self, message: Message, sender: str) -> None:
        if message.member == "StartDiscovery":
            if sender in self.scanners:
                raise DBusError("org.bluez.Error.InProgress", "Operation already in progress")
            self.scanners.add(sender)
        elif message.member == "StopDiscovery":
            if sender not in self.scanners:
                raise DBusError("org.bluez.Error.Failed", "No discovery started")
            self._stop_scan(sender)
        elif message.member == "RegisterProfile":
            path, uuid, options = message.body
            if uuid in self.profiles:
                raise DBusError("org.bluez.Error.NotPermitted", "UUID already registered")
            self.profiles[uuid] = sender, path, options
        elif message.member != "SetDiscoveryFilter":
            raise DBusError(f"{DBUS}.Error.UnknownMethod", f"{message.member} is not emulated")

    def _stop_scan(self, sender: str) -> None:
        self.scanners.discard(sender)
        for path, (_, properties) in list(self.objects.items()):
            if "RSSI" in properties and not self.scanners:
                self.change(path, RSSI=None)


def device_path(address: str) -> str:
    return f"{ADAPTER_PATH}/dev_{address.replace(':', '_')}"


def _variants(properties: dict[str, Any]) -> dict[str, Variant]:
    return {key: Variant(_SIGNATURES[key], value) for key, value in properties.items() if value is not None}

"""Emulators in reach of the emulated BlueZ, over BLE and over RFCOMM."""

import asyncio
import random
import socket
from collections.abc import Iterator
from typing import Any

from dbus_fast import DBusError, Message, Variant

from penstream.drivers.bus import DEVICE, identity_of
from penstream.drivers.rfcomm import ANOTO_SERVICE
from penstream.protocols.pens.devices import BOOGIE_PROFILE, GATT_LAYOUTS, SERIAL_PORT_PROFILE, Gatt
from penstream.protocols.pens.traffic import SIDE
from penstream.tools.emulators.bluez import ADAPTER_PATH, Bluez, device_path
from penstream.tools.emulators.emulator import Emulator, Player
from penstream.tools.emulators.neo import NeoEmulator
from penstream.tools.emulators.smartpad import SmartpadEmulator
from penstream.tools.emulators.wire import WiredPen

MTU = 23
_NAMES = {"neo": "Neosmartpen_A1", "smartpad": "Bamboo Slate", "line": "penstream pen"}
_SERVICE, _WRITE, _NOTIFY, _SIDE = (
    f"/service0010{end}" for end in ("", "/char0011", "/char0013", "/char0016")
)
_random = random.Random(0)


def _new_address() -> str:
    return (b"\xc4" + _random.randbytes(5)).hex(":").upper()


class BlePen(Player):
    """A BLE peripheral. A Neo has a new address at each `plug`.

    Faults on request: each of `refusals` is the error that answers one attempt to connect, and the next
    `late_services` connections show no services. With a `name` it advertises that and nothing else.
    """

    def __init__(
        self, emulator: Emulator, bluez: Bluez, layout: Gatt | None = None, name: str | None = None
    ) -> None:
        super().__init__(emulator)
        self.address = _new_address()
        self.path = device_path(self.address)
        self.url = f"{emulator.codec}+ble://{getattr(emulator, 'identity', identity_of(self.address))}"
        self.refusals: list[DBusError] = []
        self.late_services = 0
        self.connections = 0
        self.is_connected = False
        self._bluez = bluez
        self._layout = layout or GATT_LAYOUTS[emulator.codec][0]
        self._name = name
        self._subscribed: set[str] = set()

    def plug(self) -> None:
        if isinstance(self.emulator, NeoEmulator):
            self.address = _new_address()
            self.path = device_path(self.address)
        self._bluez.do(lambda: self._bluez.remotes.append(self))

    def unplug(self) -> None:
        self._bluez.do(self._switch_off)

    def send(self, *reports: bytes) -> None:
        async def notify() -> None:
            is_side = self.emulator.ink_channel == SIDE
            for number, piece in enumerate(reports if is_side else _cut(b"".join(reports)), 1):
                self._notify(_SIDE if is_side else _NOTIFY, piece)
                if number % 64 == 0:
                    await self._bluez.flush()
            await self._bluez.flush()

        self._bluez.run(notify())

    def advertise(self) -> None:
        if self.is_connected:
            return
        heard = {"RSSI": _random.randrange(-90, -40), **self._advertisement()}
        if self.path in self._bluez.objects:
            self._bluez.change(self.path, **heard)
        else:
            self._bluez.add(self.path, DEVICE, **_device(self.address, heard["Name"]) | heard)

    async def answer(self, message: Message) -> None:
        end = (message.path or "").removeprefix(self.path)
        if message.member == "Connect":
            self._connect()
        elif message.member == "Disconnect":
            self._disconnect()
        elif message.member == "StartNotify" and end in (_NOTIFY, _SIDE):
            self._subscribed.add(end)
            for piece in _cut(b"".join(self._link(True) if end == _NOTIFY else ())):
                self._notify(end, piece)
        elif message.member == "WriteValue" and end == _WRITE:
            if len(message.body[0]) > MTU - 3:
                raise DBusError("org.bluez.Error.InvalidArguments", "Invalid Length")
            for piece in _cut(b"".join(self._hear(bytes(message.body[0])))):
                self._notify(_NOTIFY, piece)
        else:
            raise DBusError("org.bluez.Error.NotSupported", "Operation is not supported")

    def _advertisement(self) -> dict[str, Any]:
        if self._name:
            return {"Name": self._name}
        heard: dict[str, Any] = {"Name": _NAMES[self.emulator.codec], "UUIDs": [self._layout.service]}
        if isinstance(self.emulator, NeoEmulator):
            identity = bytes.fromhex(self.emulator.identity)
            heard["ManufacturerData"] = {
                int.from_bytes(identity[:2], "little"): Variant("ay", identity[2:] + b"\1")
            }
        elif isinstance(self.emulator, SmartpadEmulator):
            heard["ManufacturerData"] = {
                0x4755: Variant("ay", bytes(4 if self.emulator.is_registering else 7))
            }
        return heard

    def _connect(self) -> None:
        if self.refusals:
            raise self.refusals.pop(0)
        if self._bluez.scanners:
            raise DBusError("org.bluez.Error.Failed", "Software caused connection abort")
        self.is_connected, self.connections = True, self.connections + 1
        self._bluez.change(self.path, Connected=True)
        self.late_services -= 1
        if self.late_services < 0:
            service = self.path + _SERVICE
            self._bluez.add(service, "org.bluez.GattService1", UUID=self._layout.service, Device=self.path)
            for end, uuid in zip((_WRITE, _NOTIFY, _SIDE), self._layout[1:], strict=True):
                if uuid:
                    values = {"UUID": uuid, "Flags": ["write" if end == _WRITE else "notify"], "MTU": MTU}
                    self._bluez.add(
                        self.path + end, "org.bluez.GattCharacteristic1", Service=service, **values
                    )
        self._bluez.change(self.path, ServicesResolved=True)

    def _disconnect(self) -> None:
        if self.is_connected:
            self.is_connected = False
            self._subscribed.clear()
            self._link(False)
            self._bluez.change(self.path, ServicesResolved=False, Connected=False)
            self._bluez.remove(self.path + _SERVICE)

    def _switch_off(self) -> None:
        self._disconnect()
        if self in self._bluez.remotes:
            self._bluez.remotes.remove(self)

    def _notify(self, end: str, data: bytes) -> None:
        if end in self._subscribed:
            self._bluez.change(self.path + end, Value=data)


class RfcommPen(WiredPen):
    """A paired device, with a socket pair for its link. An Anoto pen keeps calling until it is let in."""

    def __init__(self, emulator: Emulator, bluez: Bluez, service: str = ANOTO_SERVICE) -> None:
        super().__init__(emulator)
        self.address = _new_address()
        self.path = device_path(self.address)
        self.url = f"{emulator.codec}+rfcomm://{identity_of(self.address)}"
        self.rejections = 0
        self._bluez = bluez
        self._service = service
        self._calling: asyncio.Task[None] | None = None
        self._is_on = False
        name, uuids = ("Sync", [BOOGIE_PROFILE]) if emulator.codec == "boogie" else ("Nokia SU-1B", [])
        paired = _device(self.address, name) | {"Paired": True, "UUIDs": uuids}
        bluez.do(lambda: bluez.add(self.path, DEVICE, **paired))
        bluez.remotes.append(self)

    def plug(self) -> None:
        self._is_on = True
        if self.emulator.codec == "anoto":
            self._calling = self._bluez.do(lambda: asyncio.create_task(self._keep_calling()))

    def unplug(self) -> None:
        self._bluez.run(self._switch_off())

    def advertise(self) -> None:
        pass

    async def answer(self, message: Message) -> None:
        if message.member != "ConnectProfile" or message.body[0] not in self._bluez.profiles:
            raise DBusError("org.bluez.Error.NotAvailable", "br-connection-profile-unavailable")
        if not self._is_on or not await self._connect(message.body[0]):
            raise DBusError("org.bluez.Error.Failed", "br-connection-page-timeout")

    async def _keep_calling(self) -> None:
        while True:
            profile = self._bluez.profiles.get(SERIAL_PORT_PROFILE)
            if not self._is_linked and profile and profile[2]["Name"].value == self._service:
                await self._connect(SERIAL_PORT_PROFILE)
            await asyncio.sleep(0.02)

    async def _connect(self, uuid: str) -> bool:
        super().unplug()
        ours, theirs = socket.socketpair()
        with ours, theirs:
            is_taken = await self._bluez.hand_over(uuid, self.path, theirs)
            self.rejections += not is_taken
            if is_taken and self._is_on:
                self.attach(ours.detach())
        return is_taken

    async def _switch_off(self) -> None:
        self._is_on = False
        if self._calling:
            self._calling.cancel()
        super().unplug()


def _cut(stream: bytes) -> Iterator[bytes]:
    """Notifications, which end anywhere in a message."""
    while stream:
        size = _random.randint(12, MTU - 3)
        yield stream[:size]
        stream = stream[size:]


def _device(address: str, name: str) -> dict[str, Any]:
    flags = dict.fromkeys(("Paired", "Connected", "ServicesResolved"), False)
    return {"Address": address, "Adapter": ADAPTER_PATH, "Name": name, "Alias": name, **flags}

"""Bluetooth LE, through bleak."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import lru_cache
from typing import Any

from bleak import BleakClient, BleakScanner
from bleak.backends.device import BLEDevice
from bleak.backends.scanner import AdvertisementData
from bleak.exc import BleakBluetoothNotAvailableError, BleakError
from dbus_fast.aio import MessageBus

from penstream.drivers.bus import DEVICE, bluez_objects, identity_of, on_bluez_exit, system_bus
from penstream.drivers.link import Link, LinkError, Listener, WrongPen
from penstream.protocols.pens.config import PenConfig
from penstream.protocols.pens.devices import GATT_LAYOUTS, Gatt, by_bluetooth, neo_identities
from penstream.protocols.pens.traffic import MAIN, SIDE

SCAN_S = 5.0
CONNECT_S = 30.0
WRITE_S = 10.0
DISCONNECT_S = 4.0
SERVICE_TRIES = 3
# Fits the smallest MTU.
PIECE_BYTES = 20

# Given BlueZ's properties of a device.
Match = Callable[[Mapping[str, Any]], bool]


class BleLink(Link):
    def __init__(self, client: BleakClient, layout: Gatt) -> None:
        self.address = identity_of(client.address)
        self._client = client
        self._layout = layout

    async def subscribe(self, listener: Listener) -> None:
        await self._client.start_notify(
            self._layout.notify, lambda _, data: listener.received(bytes(data), MAIN)
        )
        if self._layout.side:
            await self._client.start_notify(
                self._layout.side, lambda _, data: listener.received(bytes(data), SIDE)
            )

    async def write(self, data: bytes) -> None:
        try:
            async with asyncio.timeout(WRITE_S):
                for start in range(0, len(data), PIECE_BYTES):
                    await self._client.write_gatt_char(self._layout.write, data[start : start + PIECE_BYTES])
        except BleakError as error:
            raise LinkError(f"the pen is disconnected: {error}") from error


class _Radio:
    """BlueZ allows a program one scan, and connects reliably only one device at a time, without a scan.

    So pens take turns, and whoever scans looks out for all that are waiting.
    """

    def __init__(self) -> None:
        self.strangers: deque[tuple[str, str | None]] = deque(maxlen=64)
        self._turn = asyncio.Lock()
        self._wanted: dict[asyncio.Future[BLEDevice], Match] = {}

    @asynccontextmanager
    async def find(self, match: Match, still_absent: Callable[[], None]) -> AsyncIterator[BLEDevice]:
        """Waits for a fresh advertisement, and keeps the radio until the end of the block."""
        found: asyncio.Future[BLEDevice] = asyncio.get_running_loop().create_future()
        self._wanted[found] = match
        try:
            while True:
                async with self._turn:
                    if not found.done():
                        await self._scan()
                    if found.done():
                        yield found.result()
                        return
                still_absent()
        finally:
            del self._wanted[found]

    async def _scan(self) -> None:
        has_found = asyncio.Event()

        def see(device: BLEDevice, advertisement: AdvertisementData) -> None:
            properties = advertisement.platform_data[1]
            for found, match in self._wanted.items():
                # Without a signal strength, this is only what BlueZ remembers of an old address.
                if not found.done() and "RSSI" in properties and match(properties):
                    found.set_result(device)
                    has_found.set()

        async with BleakScanner(see):
            with suppress(TimeoutError):
                async with asyncio.timeout(SCAN_S):
                    await has_found.wait()


@lru_cache(maxsize=1)
def _radio(loop: asyncio.AbstractEventLoop) -> _Radio:
    return _Radio()


@asynccontextmanager
async def connect(config: PenConfig, listener: Listener) -> AsyncIterator[Link]:
    radio = _radio(asyncio.get_running_loop())
    async with system_bus() as bus:
        await on_bluez_exit(bus, listener.lost)
        # BlueZ sometimes says that it knows all the services before it has published them.
        for _ in range(SERVICE_TRIES):
            async with AsyncExitStack() as stack:
                try:
                    link = await _open(config, listener, radio, bus, stack)
                except (BleakError, TimeoutError) as error:
                    raise LinkError(explain(error)) from error
                if link:
                    try:
                        yield link
                    except WrongPen:
                        radio.strangers.append((config.target, link.address))
                        raise
                    return
        raise LinkError(f"{config.target} is not supported: it lacks the services of a {config.codec} pen")


async def _open(
    config: PenConfig, listener: Listener, radio: _Radio, bus: MessageBus, stack: AsyncExitStack
) -> BleLink | None:
    link = None
    absent = f"{config.target} is not in sight: wake it, and close any app that is connected to it"

    def match(properties: Mapping[str, Any]) -> bool:
        is_stranger = (config.target, identity_of(properties["Address"])) in radio.strangers
        return _is_it(config, properties) or (config.probe and not is_stranger and _may_be(properties))

    def lost(client: BleakClient) -> None:
        if link:
            listener.lost("the pen is disconnected: it is switched off or out of reach")

    async def attach(device: BLEDevice) -> BleakClient:
        client = BleakClient(device, lost, timeout=CONNECT_S)
        stack.push_async_callback(_disconnect, client)
        await client.connect()
        return client

    # A connection outlives a process that was killed, and a connected pen does not advertise.
    for path, properties in (await bluez_objects(bus, DEVICE)).items():
        if properties.get("Connected") and _is_it(config, properties):
            client = await attach(BLEDevice(properties["Address"], None, {"path": path, "props": properties}))
            break
    else:
        async with radio.find(match, lambda: listener.waiting(absent)) as device:
            client = await attach(device)
    for layout in GATT_LAYOUTS[config.codec]:
        if all(client.services.get_characteristic(uuid) for uuid in layout[1:] if uuid):
            link = BleLink(client, layout)
            await link.subscribe(listener)
            break
    return link


async def _disconnect(client: BleakClient) -> None:
    with suppress(BleakError, TimeoutError):
        async with asyncio.timeout(DISCONNECT_S):
            await client.disconnect()


def _is_it(config: PenConfig, properties: Mapping[str, Any]) -> bool:
    advertised = neo_identities(properties.get("ManufacturerData", {})) if config.codec == "neo" else []
    return config.target in (identity_of(properties["Address"]), *advertised)


def _may_be(properties: Mapping[str, Any]) -> bool:
    """A Neo that does not advertise its identity."""
    device = by_bluetooth(properties.get("Name", ""), properties.get("UUIDs", ()))
    return bool(
        device and device.codec == "neo" and not neo_identities(properties.get("ManufacturerData", {}))
    )


def explain(error: Exception) -> str:
    if "InProgress" in str(error):
        return (
            "BlueZ is stuck in an earlier attempt (InProgress). If this lasts, switch Bluetooth off and on, "
            "or run `sudo systemctl restart bluetooth`"
        )
    if isinstance(error, TimeoutError):
        return "the pen did not accept the connection in time"
    return error.args[0] if isinstance(error, BleakBluetoothNotAvailableError) else f"Bluetooth: {error}"

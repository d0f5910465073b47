"""Looks for pens. It listens and reads lists: it opens no port and connects to nothing."""

import struct
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from bleak import BleakScanner
from bleak.exc import BleakError

from penstream.drivers.ble import explain
from penstream.drivers.bus import DEVICE, bluez_objects, identity_of, system_bus
from penstream.drivers.link import LinkError
from penstream.drivers.memory import Memories
from penstream.protocols.pens.devices import by_bluetooth, neo_identities
from penstream.protocols.pens.evdev import ABS_X, ABS_Y, BTN_TOOL_PEN


class Found(NamedTuple):
    """`url` is None for a pen that is not supported."""

    name: str
    url: str | None
    note: str = ""


def wired_pens(root: Path = Path("/")) -> Iterator[Found]:
    for node in sorted(root.glob("sys/class/input/event*")):
        axes, keys = (_bits(node / "device/capabilities" / kind) for kind in ("abs", "key"))
        if axes >> ABS_X & axes >> ABS_Y & keys >> BTN_TOOL_PEN & 1:
            name = (node / "device/name").read_text(errors="replace").strip()
            note = "its side button switches between the pointer and writing"
            yield Found(name, f"evdev://{_stable_name(root / 'dev/input' / node.name)}", note)
    for port in sorted(root.glob("sys/class/tty/ttyS*")):
        device = (port / "device").resolve()
        ids = (
            path.read_text().strip() for folder in (device, *device.parents[:2]) for path in folder.glob("id")
        )
        if pnp_id := next((each for each in ids if each.startswith(("WACf", "FUJ"))), None):
            rate = 38400 if pnp_id >= "WACf008" else 19200
            note = "if it is also listed as evdev, use that instead"
            yield Found(
                f"Wacom ISDV4 ({pnp_id})", f"isdv4+serial://{root / 'dev' / port.name}?baud={rate}", note
            )
    for port in sorted([*root.glob("dev/serial/by-id/*"), *root.glob("dev/rfcomm*")]):
        note = "if a pen is on it, put neo, anoto, wacom4, boogie or line for KIND"
        yield Found("serial port", f"KIND+serial://{port}", note)


async def bluetooth_pens(scan_s: float, memories: Memories) -> list[Found]:
    """Those that advertise now, and those that are paired or connected."""
    async with system_bus() as bus:
        known = (await bluez_objects(bus, DEVICE)).values()
    try:
        heard = await BleakScanner.discover(scan_s, return_adv=True)
    except BleakError as error:
        raise LinkError(explain(error)) from error
    devices = {each["Address"]: each for each in known if each.get("Paired") or each.get("Connected")}
    devices |= {address: advertisement.platform_data[1] for address, (_, advertisement) in heard.items()}
    return [found for properties in devices.values() if (found := _recognise(properties, memories))]


def _recognise(properties: Mapping[str, Any], memories: Memories) -> Found | None:
    name, address = properties.get("Name", ""), identity_of(properties["Address"])
    maker_data = properties.get("ManufacturerData", {})
    if not (device := by_bluetooth(name, properties.get("UUIDs", ()), maker_data)):
        return None
    # The name comes from the air, and goes to a terminal.
    name = "".join(filter(str.isprintable, name)) or device.name
    if not device.transports or properties.get("Class") == 0x0500:
        return Found(name, None, "it speaks version 1 of the Neo protocol, which is not supported")
    url = f"{device.codec}+{device.transports[0]}://{address}{device.options}"
    if device.codec == "neo" and (identities := neo_identities(maker_data)):
        return Found(name, f"neo+ble://{identities[0]}")
    if device.codec == "neo":
        return Found(
            name, url, "it hides its identity, and this address may change: see `probe` in the manual"
        )
    if device.codec == "smartpad" and not memories.load(address).host_id:
        return Found(name, url, f"first: penstream pens --register {url}")
    return Found(name, url)


def _bits(path: Path) -> int:
    """sysfs writes a bitmap as C longs in hex, the highest first."""
    return int("".join(word.zfill(2 * struct.calcsize("l")) for word in path.read_text().split()), 16)


def _stable_name(node: Path) -> Path:
    links = [*sorted(node.parent.glob("by-id/*")), *sorted(node.parent.glob("by-path/*"))]
    return next((link for link in links if link.resolve() == node.resolve()), node)

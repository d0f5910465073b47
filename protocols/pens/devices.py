"""The one table of devices, behind discovery, the udev rules and the manual's list of pens."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple


class Gatt(NamedTuple):
    """The UUIDs of a BLE service, and of its characteristics for each direction and for the side channel."""

    service: str
    write: str
    notify: str
    side: str | None = None


def _short(number: str) -> str:
    return f"0000{number}-0000-1000-8000-00805f9b34fb"


NEO_LONG = Gatt(
    "4f99f138-9d53-5bfa-9e50-b147491afe68",
    "8bc8cc7d-88ca-56b0-af9a-9bf514d0d61a",
    "64cd86b1-2256-5aeb-9f04-2caf6c60ae57",
)
NEO_SHORT = Gatt(_short("19f1"), _short("2ba0"), _short("2ba1"))
NORDIC_UART = Gatt(*(f"6e40000{number}-b5a3-f393-e0a9-e50e24dcca9e" for number in "123"))
SMARTPAD = NORDIC_UART._replace(side="00001524-1212-efde-1523-785feabcd123")
GATT_LAYOUTS = {"neo": (NEO_LONG, NEO_SHORT), "smartpad": (SMARTPAD,), "line": (NORDIC_UART,)}

SERIAL_PORT_PROFILE = _short("1101")
BOOGIE_PROFILE = "d6a56f80-88f8-11e3-baa8-0800200c9a66"
_RFCOMM_TTY = 'SUBSYSTEM=="tty", KERNEL=="rfcomm[0-9]*"'


@dataclass(frozen=True)
class Device:
    """A kind of pen. One without `transports` is known, and not supported.

    It is recognised by the beginning of its Bluetooth name, by a service, by a company id in its
    advertisement, or by its input id: bus, vendor, product, and the largest x and y. `options` belong in its
    URL. `udev` matches its device nodes. `rotation` turns it upright, in degrees clockwise. `own_copy` says
    what it keeps of the ink, and how to stop that.
    """

    name: str
    codec: str
    transports: tuple[str, ...]
    checked_against: str = "its emulator, and bytes worked out from the protocol"
    names: tuple[str, ...] = ()
    services: tuple[str, ...] = ()
    companies: tuple[int, ...] = ()
    input_id: tuple[int, ...] = ()
    options: str = ""
    udev: str | None = None
    rotation: int = 0
    own_copy: str | None = None


_PAD_COPY = (
    "It stores what is written while it is not connected, and has no setting against that. "
    "Keep it off when the daemon is not running; Wacom's app can empty it."
)
SLATE = Device(
    "Wacom Bamboo Slate, Folio",
    "smartpad",
    ("ble",),
    "its emulator, and real commands and replies; no real ink",
    names=("Bamboo",),
    companies=(0x4755, 0x4157, 0x424D),
    rotation=90,
    own_copy=_PAD_COPY,
)
INTUOS_PAPER = Device(
    "Wacom Intuos Pro Paper",
    "smartpad",
    ("ble",),
    "its emulator, and one real refusal; no real ink",
    own_copy=_PAD_COPY,
)
DEVICES = (
    Device("Neo N2 (F110), protocol version 1", "neo", (), "nothing", services=(_short("18f1"),)),
    Device(
        "Neo smartpen, Moleskine Pen+, LAMY safari ncode",
        "neo",
        ("ble", "serial"),
        "its emulator, real requests and password replies, and one real stroke in the old events",
        names=("Neosmartpen", "LAMY_safari", "Smart Pen"),
        services=(NEO_LONG.service, NEO_SHORT.service),
        udev=_RFCOMM_TTY,
        own_copy="It stores what is written while it is not connected. To stop that, set "
        "`offline_storage = false` for it, or add `?offline_storage=off` to its URL. "
        "The maker's app can delete what it already holds.",
    ),
    SLATE,
    INTUOS_PAPER,
    Device(
        "Nokia SU-1B (Anoto format A)",
        "anoto",
        ("rfcomm", "serial"),
        "its emulator, and real positions put back into bytes",
        names=("Nokia SU-1B", "Nokia Digital Pen"),
        udev=_RFCOMM_TTY,
        own_copy="It also stores the strokes that it streams, and takes no commands. "
        "Empty it with the maker's software.",
    ),
    Device(
        "Logitech io2 (Anoto format B)",
        "anoto",
        ("rfcomm", "serial"),
        names=("Logitech io2",),
        options="?service=ANOTOSTREAMING",
        udev=_RFCOMM_TTY,
    ),
    Device(
        "Maxell DP-201, Anoto ADP-201 (Anoto format B)",
        "anoto",
        ("rfcomm", "serial"),
        names=("DP-201", "ADP-201"),
        options="?service=anotostreaming",
        udev=_RFCOMM_TTY,
    ),
    Device(
        "Wacom ISDV4 (serial Tablet PCs)",
        "isdv4",
        ("serial",),
        "its emulator, and the start of one real reply; no real ink",
        udev='SUBSYSTEM=="tty", ATTRS{id}=="WACf*|FUJ02e[579]"',
    ),
    Device(
        "Wacom protocol IV (ArtZ, ArtPad, PenPartner, Graphire, PL)",
        "wacom4",
        ("serial",),
        "its emulator, and four real hover packets",
    ),
    Device(
        "Boogie Board Sync 9.7",
        "boogie",
        ("rfcomm", "serial"),
        "its emulator, and the start-up bytes of a working driver; no real ink",
        services=(BOOGIE_PROFILE,),
        udev=_RFCOMM_TTY,
        own_copy="It stores a page when its Save button is pressed. Delete those files over USB.",
    ),
    Device(
        "reMarkable 2",
        "evdev",
        ("evdev",),
        "two real recordings, one of them a written word",
        input_id=(0x18, 0x2D1F, 0x95, 20966, 15725),
        rotation=180,
    ),
    Device(
        "Any tablet that Linux knows",
        "evdev",
        ("evdev",),
        "its emulator, and real recordings of four Wacom and Dell tablets",
        udev='SUBSYSTEM=="input", KERNEL=="event*", ENV{ID_INPUT_TABLET}=="1"',
    ),
    Device("A pen of your own (line protocol)", "line", ("ble", "serial"), names=("penstream",)),
)


def by_bluetooth(name: str, services: Collection[str], companies: Collection[int] = ()) -> Device | None:
    for device in DEVICES:
        if name.startswith(device.names) or {*device.services, *device.companies} & {*services, *companies}:
            return device
    return None


def rotation_of(input_id: tuple[int, ...]) -> int:
    return next((device.rotation for device in DEVICES if device.input_id == input_id), 0)


def neo_identities(manufacturer_data: Mapping[int, bytes]) -> list[str]:
    """A Neo advertises its fixed address, of which BlueZ takes the first two bytes for a company id."""
    fields = (company.to_bytes(2, "little") + value for company, value in manufacturer_data.items())
    return [field[:6].hex() for field in fields if len(field) >= 6]

"""Playing a file as a pen."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from penstream.protocols.errors import PenstreamError
from penstream.protocols.formats import read_ink
from penstream.protocols.formats.playback import BETWEEN_SAMPLES_MS, open_recording
from penstream.protocols.formats.recording import Recording
from penstream.protocols.pens.config import SCHEMES
from penstream.protocols.pens.decoder import Decoder
from penstream.protocols.pens.traffic import Traffic
from penstream.tools.emulators.anoto import AnotoEmulator
from penstream.tools.emulators.bluetooth import BlePen, RfcommPen
from penstream.tools.emulators.bluez import Bluez, private_bus
from penstream.tools.emulators.boogie import BoogieEmulator
from penstream.tools.emulators.emulator import Emulator, Player, Timed
from penstream.tools.emulators.line import LineEmulator
from penstream.tools.emulators.neo import NeoEmulator
from penstream.tools.emulators.smartpad import SmartpadEmulator
from penstream.tools.emulators.wacom_serial import Isdv4Emulator, Wacom4Emulator

_KINDS = (
    AnotoEmulator,
    BoogieEmulator,
    Isdv4Emulator,
    LineEmulator,
    NeoEmulator,
    SmartpadEmulator,
    Wacom4Emulator,
)
EMULATORS: dict[str, type[Emulator]] = {kind.codec: kind for kind in _KINDS}
# Their reports mean the same whichever model has answered the start-up, so the recorded bytes can be sent.
_VERBATIM = ("anoto", "boogie", "line", "neo")


def emulator_for(path: Path, codec: str | None, over_bluetooth: bool) -> Emulator:
    """By default the kind of pen that was recorded, if the transport suits it, and otherwise a Neo."""
    transports = ("ble", "rfcomm") if over_bluetooth else ("serial",)
    suited = [name for name in EMULATORS if any(f"{name}+{each}" in SCHEMES for each in transports)]
    if codec and codec not in suited:
        raise PenstreamError(f"the pens that can use this transport are {', '.join(suited)}")
    recording = open_recording(path)
    recorded = recording.pen.codec if recording.is_raw and recording.pen.codec in suited else "neo"
    return EMULATORS[codec or recorded]()


def reports_of(path: Path, emulator: Emulator) -> Timed:
    recording = open_recording(path)
    if (
        recording.is_raw
        and recording.pen.decoding == {"codec": emulator.codec}
        and emulator.codec in _VERBATIM
    ):
        yield from _recorded_reports(recording)
        return
    for ink in read_ink(path):
        yield from emulator.write(ink.strokes, BETWEEN_SAMPLES_MS)


@contextmanager
def over_bluez(emulator: Emulator) -> Iterator[tuple[Player, str]]:
    """The pen, and the address of the bus on which the emulated BlueZ has it."""
    if isinstance(emulator, SmartpadEmulator):
        emulator.is_registering = True
    kind = BlePen if f"{emulator.codec}+ble" in SCHEMES else RfcommPen
    with private_bus() as address, Bluez(address) as bluez, kind(emulator, bluez) as pen:
        yield pen, address


def _recorded_reports(recording: Recording) -> Timed:
    """Without the start-ups, which the emulator answers itself."""
    decoder = Decoder(recording.pen)
    for entry in recording.entries:
        if isinstance(entry, Traffic):
            if entry.kind == "in" and decoder.sensor and entry.data:
                yield entry.t_ms, entry.data
            decoder.decode(entry)

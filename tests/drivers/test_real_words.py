"""The same 100 real words through every codec and transport. `pytest -s` prints the figures."""

import math

import numpy as np
import pytest

from penstream.daemon.recognition.language import prepare
from penstream.daemon.recognition.stored import recognize
from penstream.drivers.memory import Memories, Memory
from penstream.protocols.formats import read_ink
from penstream.protocols.pens.devices import NEO_SHORT
from penstream.protocols.reading import Hints
from penstream.tools.emulators.anoto import AnotoEmulator
from penstream.tools.emulators.bluetooth import BlePen, RfcommPen
from penstream.tools.emulators.boogie import BoogieEmulator
from penstream.tools.emulators.evdev import EvdevEmulator, FifoPen
from penstream.tools.emulators.line import LineEmulator
from penstream.tools.emulators.neo import NeoEmulator
from penstream.tools.emulators.pty import PtyPen
from penstream.tools.emulators.smartpad import SmartpadEmulator
from penstream.tools.emulators.wacom_serial import Isdv4Emulator, Wacom4Emulator
from penstream.tools.rig import wait_until
from penstream.tools.training.scoring import character_error

HOST_ID = b"ourown"
PENS = {
    "neo+serial": lambda bluez, fifo: PtyPen(NeoEmulator()),
    "neo+ble long": lambda bluez, fifo: BlePen(NeoEmulator(), bluez),
    "neo+ble short, old events": lambda bluez, fifo: BlePen(NeoEmulator(new_events=False), bluez, NEO_SHORT),
    "smartpad+ble Slate": lambda bluez, fifo: BlePen(SmartpadEmulator("A5", HOST_ID), bluez),
    "smartpad+ble Intuos": lambda bluez, fifo: BlePen(SmartpadEmulator("Intuos", HOST_ID), bluez),
    "anoto+rfcomm A": lambda bluez, fifo: RfcommPen(AnotoEmulator("A"), bluez),
    "anoto+rfcomm B": lambda bluez, fifo: RfcommPen(AnotoEmulator("B"), bluez),
    "anoto+serial A": lambda bluez, fifo: PtyPen(AnotoEmulator("A")),
    "anoto+serial B": lambda bluez, fifo: PtyPen(AnotoEmulator("B")),
    "isdv4+serial": lambda bluez, fifo: PtyPen(Isdv4Emulator()),
    "wacom4+serial": lambda bluez, fifo: PtyPen(Wacom4Emulator()),
    "boogie+rfcomm": lambda bluez, fifo: RfcommPen(BoogieEmulator(), bluez),
    "boogie+serial": lambda bluez, fifo: PtyPen(BoogieEmulator()),
    "line+ble": lambda bluez, fifo: BlePen(LineEmulator(), bluez),
    "line+serial": lambda bluez, fifo: PtyPen(LineEmulator()),
    "evdev": lambda bluez, fifo: FifoPen(EvdevEmulator(), fifo),
}
# Written between the words: a line straighter and more even than any hand draws.
DIVIDER = np.c_[np.arange(12) * 10.0, np.full(12, 1.0), np.arange(12) + 1.0, np.full(12, 0.5)]


@pytest.fixture(scope="module")
def words(shared):
    inks = [ink for ink in read_ink(shared / "ink/poh_lines.test.jsonl.xz") if " " not in ink.text]
    return inks[:: len(inks) // 100][:100]


def error_of(words, inks):
    language = prepare(Hints("fa"))
    return character_error([word.text for word in words], [recognize(ink, language).text for ink in inks])


def is_divider(stroke):
    return len(stroke) == 12 and np.allclose(np.diff(stroke[:, 1:3], axis=0), (0, 1), atol=0.05)


@pytest.mark.parametrize("name", PENS)
def test_character_error_is_within_a_point_of_the_files(bluez, drive, tmp_path, words, name):
    with PENS[name](bluez, tmp_path / "fifo") as pen:
        if pen.emulator.codec == "smartpad":
            Memories(tmp_path / "state").save(pen.url[-12:], Memory(host_id=HOST_ID.hex()))
        host = drive(pen.url)
        host.reaches("connected")
        for word in words:
            pen.play(word.strokes, math.inf)
            pen.play([DIVIDER], math.inf)
        wait_until(lambda: sum(map(is_divider, host.strokes)) == len(words), 120)
    ends = [number for number, stroke in enumerate(host.strokes) if is_divider(stroke)]
    inks = [host.strokes[start + 1 : end] for start, end in zip([-1, *ends], ends, strict=False)]
    through_pen, from_file = error_of(words, inks), error_of(words, [word.strokes for word in words])
    print(f"\n{name}: {through_pen:.2%}, file {from_file:.2%}")
    assert through_pen <= from_file + 0.01

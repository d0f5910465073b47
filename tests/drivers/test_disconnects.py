"""A thousand disconnects at random moments: in connecting, in the handshake, in a message, in a stroke."""

import asyncio
import random
import time
from itertools import accumulate
from pathlib import Path

import pytest

from penstream.tools.emulators.anoto import AnotoEmulator
from penstream.tools.emulators.bluetooth import BlePen, RfcommPen
from penstream.tools.emulators.evdev import EvdevEmulator, FifoPen
from penstream.tools.emulators.neo import NeoEmulator
from penstream.tools.emulators.pty import PtyPen

PENS = {
    "serial": (700, lambda bluez, fifo: PtyPen(NeoEmulator())),
    "ble": (100, lambda bluez, fifo: BlePen(NeoEmulator(new_events=False), bluez)),
    "rfcomm": (100, lambda bluez, fifo: RfcommPen(AnotoEmulator("B"), bluez)),
    "evdev": (100, lambda bluez, fifo: FifoPen(EvdevEmulator(), fifo)),
}


def soon(condition):
    """Like `wait_until`, without the pauses that would add up."""
    deadline_s = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline_s
        time.sleep(0.0002)


@pytest.mark.parametrize("transport", PENS)
def test_no_stroke_sticks_nothing_leaks_and_what_arrived_is_kept(bluez, drive, word, tmp_path, transport):
    (count, make), rng = PENS[transport], random.Random(0)

    def holdings():
        """Of the host and of the emulators, which share this process."""
        return len(list(Path("/proc/self/fd").iterdir())), len(host.do(asyncio.all_tasks))

    def write_and_break_off():
        pen.wait_for_host()
        soon(lambda: host.pen.status.state == "connected")
        strokes = [b"".join(data for _, data in pen.emulator.write([stroke])) for stroke in word * 2]
        data = b"".join(strokes)[: rng.randrange(1, sum(map(len, strokes)) + 20)]
        seen, before = len(host.traffic), len(host.strokes)
        pen.send(data)
        soon(lambda: b"".join(each.data for each in host.traffic[seen:] if each.kind == "in").endswith(data))
        return before, sum(end <= len(data) for end in accumulate(map(len, strokes)))

    with make(bluez, tmp_path / "fifo") as pen:
        host = drive(pen.url)
        for number in range(count):
            before, whole = len(host.strokes), 0
            if number and rng.random() < 0.2:
                time.sleep(rng.random() / 40)
            else:
                before, whole = write_and_break_off()
            if not number:
                at_first = holdings()
            pen.unplug()
            soon(lambda: host.do(lambda: host.pen.status.state) == "waiting")
            assert not host.open_stroke
            lengths = [len(stroke) for stroke in host.strokes[before:]]
            assert lengths[:whole] == [12] * whole and len(lengths) <= whole + 1
            pen.plug()
        write_and_break_off()
        soon(lambda: all(now <= first for now, first in zip(holdings(), at_first, strict=True)))
        assert len(host.strokes) > count

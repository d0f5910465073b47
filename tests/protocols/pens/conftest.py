import re

import pytest

from penstream.protocols.pens import evdev
from penstream.protocols.pens.codecs import CODECS
from penstream.protocols.pens.config import PenConfig


@pytest.fixture
def started():
    """Makes a codec whose connection opened at time 0."""

    def make(name, **options):
        codec = CODECS[name](PenConfig(name, "serial", "pen", "pen", **options))
        codec.opening = codec.start(0)
        return codec

    return make


@pytest.fixture
def evdev_capture(shared):
    """Reads an evemu or evtest file as the description and the records that the driver would get."""

    def read(name):
        text = (shared / "pens/captures" / name).read_text()
        text = text.replace("-------------- SYN_REPORT", "type 0 (), code 0 (), value 0")
        axes, events, ids = {}, [], ()
        for code, low, high, per_mm in re.findall(r"^A: (\w+) (\S+) (\S+) \S+ \S+ ?(\d*)", text, re.M):
            axes[int(code, 16)] = evdev.Axis(0, int(low), int(high), int(per_mm or 0))
        for code, *values in re.findall(
            r"code (\d+) \S+\s+Value +(\S+)\s+Min +(\S+)\s+Max +(\S+)(?:\s+Resolution +(\d+))?", text
        ):
            axes[int(code)] = evdev.Axis(*(int(value or 0) for value in values))
        for s, us, kind, code, value in re.findall(r"^E: (\d+)\.(\d+) (\w+) (\w+) (-?\d+)", text, re.M):
            events.append((int(s), int(us), int(kind, 16), int(code, 16), int(value)))
        for fields in re.findall(r"time (\d+)\.(\d+), type (\d+) \S+ code (\d+) \S+ value (-?\d+)", text):
            events.append(tuple(map(int, fields)))
        if match := re.search(r"bus (\w+) vendor (\w+) product (\w+)", text):
            ids = tuple(int(number, 16) for number in match.groups())
        x, y, pressure = (axes.get(code, evdev.Axis()) for code in (0, 1, 0x18))
        description = evdev.Description("capture", ids, x, y, pressure, keys_down=frozenset())
        return description, b"".join(evdev.RECORD.pack(*event) for event in events)

    return read

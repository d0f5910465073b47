"""Logs of a Linux input device, by evemu, evtest or `libinput record`, as recordings of an evdev pen."""

import re
import struct
from collections.abc import Iterable, Iterator
from itertools import chain

from penstream.protocols.formats import libinput
from penstream.protocols.formats.recording import Recording, inks_of, pen_of
from penstream.protocols.formats.source import Source
from penstream.protocols.ink import Ink
from penstream.protocols.pens import evdev
from penstream.protocols.pens.evdev import Axis, Description
from penstream.protocols.pens.traffic import SIDE, Traffic

MAX_HEADER_LINES = 10_000
FRAME_BYTES = 4096
_EVEMU = re.compile(r"E: (\d+)\.(\d{1,6}) (\w{1,4}) (\w{1,4}) (-?\d+)\s")
_EVTEST = re.compile(
    r"Event: time (\d+)\.(\d{1,6}), (?:type (\d+) .*?code (\d+) .*?value (\S+)\s|\W+ (SYN_\w+) )"
)
_SYNCS = {"SYN_REPORT": evdev.SYN_REPORT, "SYN_DROPPED": evdev.SYN_DROPPED}
_AXES = (evdev.ABS_X, evdev.ABS_Y, evdev.ABS_PRESSURE)


def read(source: Source) -> Iterator[Ink]:
    return inks_of(load(source), source.name)


def load(source: Source) -> Recording:
    is_yaml = source.suffix in (".yml", ".yaml") or re.search(rb"^(# libinput|ndevices:)", source.head, re.M)
    description, events = libinput.load(source) if is_yaml else _load_text(source)
    # The side button switched no mode while this was logged.
    pen = pen_of({"codec": "evdev", "writing": True, "button": 0})
    return Recording(pen, None, _traffic(description, events))


def _traffic(description: Description, events: Iterable[libinput.Event]) -> Iterator[Traffic]:
    frame, t_ms = b"", None
    try:
        for event in events:
            seconds, microseconds, kind, code, _ = event
            is_first, t_ms = t_ms is None, min(max(seconds * 1000 + microseconds / 1000, t_ms or 0), 1e13)
            if is_first:
                yield from (Traffic("open", t_ms), Traffic("in", t_ms, description.pack(), SIDE))
            frame += evdev.RECORD.pack(*event)
            if kind == evdev.EV_SYN or len(frame) > FRAME_BYTES:
                yield Traffic("in", t_ms, frame)
                frame = b""
            if (kind, code) == (evdev.EV_SYN, evdev.SYN_DROPPED):
                # The driver would ask for the device's state. Here only later events can tell.
                yield Traffic("in", t_ms, description._replace(keys_down=None).pack(), SIDE)
    except struct.error as error:
        raise ValueError("an event holds a number that is out of range") from error


def _load_text(source: Source) -> tuple[Description, Iterator[libinput.Event]]:
    # A log that was pasted into a web page comes back with other spaces and indents.
    lines = (" ".join(line.split()) + "\n" * line.endswith("\n") for line in source.lines(errors="replace"))
    header: list[str] = []
    for line in lines:
        if line.startswith(("E:", "Event:")):
            return _describe("".join(header)), _events(chain([line], lines))
        if line.strip():
            header.append(line[:200].rstrip() + "\n")
        if source.line_number > MAX_HEADER_LINES:
            raise ValueError(f"the description is over the limit of {MAX_HEADER_LINES:,} lines")
    return Description(), iter(())


def _events(lines: Iterable[str]) -> Iterator[libinput.Event]:
    for line in lines:
        if match := _EVEMU.match(line):
            yield (
                int(match[1]),
                int(match[2].ljust(6, "0")),
                int(match[3], 16),
                int(match[4], 16),
                int(match[5]),
            )
        elif match := _EVTEST.match(line):
            time = int(match[1]), int(match[2].ljust(6, "0"))
            if match[6] in _SYNCS:
                yield *time, evdev.EV_SYN, _SYNCS[match[6]], 0
            elif not match[6] and int(match[3]) in (evdev.EV_KEY, evdev.EV_ABS):  # others may be in hex
                yield *time, int(match[3]), int(match[4]), int(match[5])
        elif line.startswith(("E:", "Event:")) and line.endswith("\n"):  # Ctrl-C may cut the last
            raise ValueError("the event is damaged")


def _describe(header: str) -> Description:
    """No line of one tool's header looks like one of the other's."""
    axes = {
        int(code, 16): Axis(0, int(low), int(high), int(per_mm or 0))
        for code, low, high, per_mm in re.findall(r"^A: (\w+) (\S+) (\S+) \S+ \S+ ?(\d*)", header, re.M)
    }
    for code, block in re.findall(r"^Event code (\d+) \(ABS_\w+\)\n((?:\w+ -?\d+\n)+)", header, re.M):
        values = dict(re.findall(r"(\w+) (-?\d+)", block))
        axes[int(code)] = Axis(*(int(values.get(key, 0)) for key in ("Value", "Min", "Max", "Resolution")))
    bits = int.from_bytes(bytes.fromhex("".join(re.findall(r"^B: 01 ([^#\n]*)", header, re.M))), "little")
    keys = {key for key in range(evdev.KEY_COUNT) if bits >> key & 1}
    keys |= set(map(int, re.findall(r"^Event code (\d+) \((?:BTN|KEY)_", header, re.M)))
    ids = re.search(r"^(?:I:|Input device ID: bus) (\w+) (?:vendor )?(\w+) (?:product )?(\w+)", header, re.M)
    name = re.search(r'^(?:N: |Input device name: ")(.*?)"?$', header, re.M)
    input_id = tuple(int(each, 16) for each in ids.groups()) if ids else ()
    x, y, pressure = (axes.get(code, Axis()) for code in _AXES)
    device = Description(id=input_id, x=x, y=y, pressure=pressure, keys_down=frozenset())
    return device._replace(name=name[1] if name else device.name, keys=frozenset(keys) or device.keys)

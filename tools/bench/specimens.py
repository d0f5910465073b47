"""The same ink as a file of each format, including those that penstream only reads."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from penstream.protocols.formats import write_ink
from penstream.protocols.formats.recording import Recorder
from penstream.protocols.formats.xournal import POINTS_PER_MM
from penstream.protocols.ink import XY, Ink, Stroke
from penstream.protocols.pens import evdev
from penstream.tools.emulators.loopback import Loopback


def save_specimen(path: Path, strokes: Sequence[Stroke]) -> None:
    """In the format that the suffix names."""
    if path.suffix in _LINES:
        path.write_text("".join(f"{line}\n" for line in _LINES[path.suffix](strokes)))
    elif path.suffix == ".penrec":
        pen = Loopback.of("neo")
        with Recorder(path, pen.config.decoding, None) as recorder:
            for traffic in (*pen.opening, *pen.write(strokes)):
                recorder.add(traffic)
    else:
        write_ink(path, [Ink("specimen", list(strokes))])


def _unipen(strokes: Sequence[Stroke]) -> Iterator[str]:
    yield ".VERSION 1.0\n.COORD X Y T\n.X_POINTS_PER_MM 100\n.Y_POINTS_PER_MM 100"
    for stroke in strokes:
        yield ".PEN_DOWN"
        yield from (f"{100 * x:.0f} {-100 * y:.0f} {t:.0f}" for t, x, y, _ in stroke.tolist())
        yield ".PEN_UP"


def _svc(strokes: Sequence[Stroke]) -> Iterator[str]:
    yield str(sum(len(stroke) + 1 for stroke in strokes))
    for stroke in strokes:
        for t, x, y, pressure in [*stroke.tolist(), [*stroke[-1, :3], 0]]:
            yield f"{100 * x:.0f} {-100 * y:.0f} {t:.0f} {pressure > 0:d} 0 0 {1000 * pressure:.0f}"


def _xournal(strokes: Sequence[Stroke]) -> Iterator[str]:
    yield '<?xml version="1.0" standalone="no"?>\n<xournal fileversion="4">\n<page>\n<layer>'
    for stroke in strokes:
        numbers = " ".join(map(str, (stroke[:, XY] * POINTS_PER_MM).round(4).ravel().tolist()))
        yield f'<stroke tool="pen" width="1.41">{numbers}</stroke>'
    yield "</layer>\n</page>\n</xournal>"


def _events(strokes: Sequence[Stroke]) -> Iterator[tuple[int, ...]]:
    for read in Loopback.of("evdev").write(strokes):
        yield from evdev.RECORD.iter_unpack(read.data)


def _evemu(strokes: Sequence[Stroke]) -> Iterator[str]:
    yield "# EVEMU 1.3\nN: Pen\nA: 00 0 31100 0 0 100\nA: 01 0 21600 0 0 100"
    yield from ("E: {}.{:06} {:04x} {:04x} {:04}".format(*event) for event in _events(strokes))


def _evtest(strokes: Sequence[Stroke]) -> Iterator[str]:
    yield 'Input driver version is 1.0.1\nInput device name: "Pen"\nSupported events:'
    for code, name in ((evdev.ABS_X, "ABS_X"), (evdev.ABS_Y, "ABS_Y")):
        yield f"    Event code {code} ({name})\n      Min 0\n      Max 31100\n      Resolution 100"
    for seconds, microseconds, kind, code, value in _events(strokes):
        what = f"type {kind} (?), code {code} (?), value {value}" if kind else "---- SYN_REPORT ----"
        yield f"Event: time {seconds}.{microseconds:06}, {what}"


def _libinput(strokes: Sequence[Stroke]) -> Iterator[str]:
    yield "# libinput record\nversion: 1\nndevices: 1\ndevices:\n- evdev:\n    name: Pen\n    absinfo:"
    yield "      0: [0, 31100, 0, 0, 100]\n      1: [0, 21600, 0, 0, 100]\n  events:"
    for _, frame in groupby(_events(strokes), lambda event: event[:2]):
        yield "  - evdev:"
        yield from (f"    - {list(event)}" for event in frame)


_LINES = {
    ".unipen": _unipen,
    ".svc": _svc,
    ".xopp": _xournal,
    ".evemu": _evemu,
    ".evtest": _evtest,
    ".yml": _libinput,
}

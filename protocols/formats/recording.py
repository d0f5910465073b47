"""Recordings: all that decided a pen's text. One JSON object a line; see docs/testing.md."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple, Self, get_args

import numpy as np

from penstream.protocols.errors import PenstreamError
from penstream.protocols.formats.source import Source
from penstream.protocols.formats.traces import MAX_SAMPLE_POINTS, MAX_SAMPLE_STROKES, check_stroke, strokes_of
from penstream.protocols.ink import Ink, Trace
from penstream.protocols.pens import events as ev
from penstream.protocols.pens.codecs import CODECS
from penstream.protocols.pens.config import REPLAY, PenConfig, with_options
from penstream.protocols.pens.decoder import Decoder
from penstream.protocols.pens.traffic import MAIN, Traffic, TrafficKind

VERSION = 1
MAX_DATA_BYTES = 16384  # so that the samples of one entry always fit in a ring


class Mark(NamedTuple):
    """Whatever is not traffic: a time-out, a request, settings, a label, or a stretch that is missing."""

    kind: str
    t_ms: float
    fields: Mapping[str, Any] = MappingProxyType({})


Entry = Traffic | Mark


class Recording(NamedTuple):
    """`pause_ms` is None if no daemon took part, and so the entries hold no time-outs."""

    pen: PenConfig
    pause_ms: int | None
    entries: Iterator[Entry]
    is_raw: bool = True  # False if the traffic was made up from stored ink


class Recorder:
    """Each entry is in the file when `add` returns. It never replaces a file."""

    def __init__(self, path: Path, pen: Mapping[str, Any], pause_ms: int | None) -> None:
        self._path = path
        try:
            self._fd = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_EXCL, 0o600)
        except OSError as error:
            raise PenstreamError(f"cannot create {path}: {error.strerror}") from error
        self._write({"penstream_recording": VERSION, "pen": pen, "pause_ms": pause_ms})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            os.fsync(self._fd)
        finally:
            os.close(self._fd)

    def add(self, entry: Entry) -> None:
        details = (
            entry.fields if isinstance(entry, Mark) else {"data": entry.data.hex(), "channel": entry.channel}
        )
        self._write({"t_ms": entry.t_ms, "event": entry.kind, **{k: v for k, v in details.items() if v}})

    def _write(self, line: dict[str, Any]) -> None:
        data = json.dumps(line, ensure_ascii=False).encode(errors="replace") + b"\n"
        try:
            while data:
                data = data[os.write(self._fd, data) :]
        except OSError as error:
            raise PenstreamError(
                f"cannot add to {self._path}: {error.strerror}; it opens up to here"
            ) from error


def entry_of(line: Mapping[str, Any], data: bytes = b"") -> Entry:
    """From a line of the file or a message of the daemon's tap, which have the same fields."""
    kind, t_ms = line.get("event"), line.get("t_ms")
    if not (isinstance(kind, str) and isinstance(t_ms, int | float) and 0 <= t_ms < 1e13):
        raise ValueError("an entry needs an event, and a time in milliseconds since 1970")
    if kind in get_args(TrafficKind):
        if len(data) > MAX_DATA_BYTES:
            raise ValueError(f"an entry is over the limit of {MAX_DATA_BYTES} bytes")
        return Traffic(kind, t_ms, data, int(line.get("channel", MAIN) != MAIN))  # type: ignore[arg-type]
    return Mark(kind, t_ms, {key: line[key] for key in ("settings", "text", "writer") if line.get(key)})


def load(source: Source) -> Recording:
    lines = _objects(source)
    header = next(lines, {})
    if header.get("penstream_recording") != VERSION:
        known = "penstream_recording" in header
        raise ValueError(
            "it is from a later release of penstream" if known else "it has no recording's header"
        )
    pause_ms = header.get("pause_ms")
    if pause_ms is not None and not (isinstance(pause_ms, int) and pause_ms > 0):
        raise ValueError("its pause_ms is not a number above 0")
    entries = (entry_of(each, bytes.fromhex(str(each.get("data", "")))) for each in lines)
    return Recording(pen_of(header.get("pen")), pause_ms, entries)


def pen_of(decoding: object) -> PenConfig:
    """The reverse of `PenConfig.decoding`."""
    options = dict(decoding) if isinstance(decoding, dict) else {}
    if (codec := str(options.pop("codec", None))) not in CODECS:
        raise ValueError(f"its header names none of the pens {', '.join(CODECS)}")
    try:
        return with_options(PenConfig(codec, REPLAY, "", codec), options)
    except PenstreamError as error:
        raise ValueError(error) from error


def read(source: Source) -> Iterator[Ink]:
    return inks_of(load(source), source.name)


def inks_of(recording: Recording, name: str) -> Iterator[Ink]:
    """A label ends a sample. So do a new page, a `clear`, and coming close to a sample's limits."""
    number = 0
    for traces, labels in _samples(recording):
        if traces:
            number += 1
            text, writer = (str(labels[key]) if key in labels else None for key in ("text", "writer"))
            yield Ink(f"{name}:{number}", strokes_of(traces, per_mm=1), text, writer)


def _samples(recording: Recording) -> Iterator[tuple[list[Trace], Mapping[str, Any]]]:
    traces: list[Trace] = []
    stroke: list[ev.Sample] = []
    points, page = 0, None
    for item in _decoded(recording):
        if isinstance(item, ev.Sample):
            stroke.append(item)
            check_stroke(len(stroke))
            continue
        is_cut = isinstance(item, Mark) and item.kind in ("label", "clear", "private", "end")
        if isinstance(item, ev.Page):
            is_cut, page = item != page, item
        if stroke and (is_cut or isinstance(item, ev.Lift)):
            t_ms, x_mm, y_mm, pressure = np.array(stroke).T
            traces.append(Trace(x_mm, y_mm, t_ms, pressure))
            points, stroke = points + len(stroke), []
            is_cut |= points > MAX_SAMPLE_POINTS / 2 or len(traces) == MAX_SAMPLE_STROKES
        if is_cut:
            yield traces, item.fields if isinstance(item, Mark) else {}
            traces, points = [], 0


def _decoded(recording: Recording) -> Iterator[ev.Event | Mark]:
    decoder = Decoder(recording.pen)
    for entry in recording.entries:
        yield from [entry] if isinstance(entry, Mark) else decoder.decode(entry)
    yield from decoder.decode(Traffic("close", 0))
    yield Mark("end", 0)


def _objects(source: Source) -> Iterator[dict[str, Any]]:
    for line in source.lines(errors="replace"):
        try:
            value = json.loads(line.strip() or "{}")
        except json.JSONDecodeError:
            if not line.endswith("\n"):
                return  # a crash or a full disk has cut the last line
            value = None
        if not isinstance(value, dict):
            raise ValueError("the line is damaged")
        if value:
            yield value

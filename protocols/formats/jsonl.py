"""Strokes as JSON: our own format of one sample a line, MyScript's, and arrays of points."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from penstream.protocols.formats.source import MAX_TEXT_BYTES, Source
from penstream.protocols.formats.traces import check_stroke, rounded, strokes_of
from penstream.protocols.ink import Ink, Trace

VERSION = 1
_NAMES = (("x",), ("y",), ("t", "time", "timestamp"), ("p", "pressure", "force"))
_NOT_WRITING = ("eraser", "highlighter")


def read(source: Source) -> Iterator[Ink]:
    for place, document in _documents(source):
        is_list = isinstance(document, list) and all(map(_is_sample, document))
        for number, sample in enumerate(document if is_list else [document], 1):
            name = f"{source.name}{place}" + f":{number}" * is_list
            source.place = f"sample {number}" if is_list else ""
            try:
                yield _ink(sample if _is_sample(sample) else {"strokes": sample}, name)
            except (TypeError, AttributeError, LookupError) as error:
                raise ValueError("this is not a list of strokes, each with x and y") from error
            source.place = ""


def write(inks: Iterable[Ink], suffix: str) -> Iterator[str]:
    for ink in inks:
        strokes = [dict(zip("txyp", rounded(stroke).T.tolist(), strict=True)) for stroke in ink.strokes]
        labels = {"v": VERSION, "id": ink.id, "text": ink.text, "writer": ink.writer}
        yield json.dumps({**labels, **ink.extra, "per_mm": 1, "strokes": strokes}, ensure_ascii=False) + "\n"


def _documents(source: Source) -> Iterator[tuple[str, Any]]:
    """Each line, if the first holds a whole document; otherwise the file."""
    lines = source.lines()
    first = next(filter(str.strip, lines), "[]")
    is_by_line = source.suffix in (".jsonl", ".ndjson") and first.strip() not in ("[", "{")
    if is_by_line or (first.strip()[0], first.strip()[-1]) == ("{", "}"):
        for line in filter(str.strip, chain([first], lines)):
            yield f":{source.line_number}", _parse(line)
        return
    text = bytearray(b"\n" * (source.line_number - 1))
    for line in chain([first], lines):
        text += line.encode()
        if len(text) > MAX_TEXT_BYTES:
            raise ValueError(f"it is over the limit of {MAX_TEXT_BYTES >> 20} MB: use one sample a line")
    source.line_number = 0
    yield "", _parse(text.decode())


def _parse(text: str) -> Any:
    try:
        return json.loads(text.rstrip())
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, " * (error.lineno > 1) + f"column {error.colno}"
        raise ValueError(f"the JSON is damaged or cut short at {place}: {error.msg}") from error


def _is_sample(value: object) -> bool:
    return isinstance(value, dict) and ("strokes" in value or "strokeGroups" in value)


def _ink(sample: dict[str, Any], name: str) -> Ink:
    if float(sample.pop("v", VERSION)) > VERSION:
        raise ValueError("it is from a later release of penstream")
    strokes = sample.pop("strokes", None) or [
        stroke for group in sample.pop("strokeGroups", ()) for stroke in group["strokes"]
    ]
    if isinstance(strokes, dict) or (strokes and _is_point(strokes[0])):
        strokes = [strokes]
    per_mm, hz = (abs(float(sample.pop(key, None) or 0)) for key in ("per_mm", "hz"))
    labels = (sample.pop(key, None) for key in ("id", "text", "writer"))
    own_name, text, writer = (None if each is None else str(each) for each in labels)
    traces = (_trace(stroke, number) for number, stroke in enumerate(strokes, 1) if _is_writing(stroke))
    return Ink(own_name or name, strokes_of(traces, per_mm, hz), text, writer, sample)


def _is_point(value: Any) -> bool:
    first = value.get("x", value.get("X")) if isinstance(value, dict) else next(iter(value), None)
    return isinstance(first, int | float | str)


def _is_writing(stroke: Any) -> bool:
    kinds = map(stroke.get, ("tool", "pointerType", "type")) if isinstance(stroke, dict) else ()
    return not any(kind and str(kind).lower() in _NOT_WRITING for kind in kinds)


def _trace(stroke: Any, number: int) -> Trace:
    if isinstance(stroke, dict):
        stroke = stroke.get("pointers", stroke.get("points", stroke))
    if isinstance(stroke, dict):
        columns = _by_name(stroke)
    elif stroke and isinstance(stroke[0], dict):
        check_stroke(len(stroke))
        columns = [None if set(each) == {None} else each for each in zip(*map(_by_name, stroke), strict=True)]
    elif len(set(map(len, stroke))) > 1 or (stroke and len(stroke) <= 3 and len(stroke[0]) > 4):
        raise ValueError(f"stroke {number}: each point must be [x, y], [x, y, t] or [x, y, t, pressure]")
    else:
        check_stroke(len(stroke))
        columns = list(zip(*stroke, strict=True))[:4] or [(), ()]
    x, y, *rest = columns
    if x is None or y is None:
        raise ValueError(f"stroke {number} has no x and y")
    arrays: list[Any] = [np.array(each, np.float64) for each in (x, y)]
    arrays += [np.array(each, np.float64) if each else None for each in rest]
    if any(each is not None and each.shape != (len(x),) for each in arrays):
        raise ValueError(f"stroke {number}: x, y, t and p must be lists of one length")
    return Trace(*arrays)


def _by_name(fields: dict[str, Any]) -> list[Any]:
    fields = {key.lower(): value for key, value in fields.items()}
    return [next((fields[name] for name in names if name in fields), None) for names in _NAMES]

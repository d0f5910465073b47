"""UNIPEN. Each segment of the highest level is a sample, or without segments each set."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from penstream.protocols.formats.source import Source, number, numbers
from penstream.protocols.formats.traces import check_stroke, part, strokes_of
from penstream.protocols.ink import MM_PER_INCH, Ink, Trace

MAX_SET_POINTS = 5_000_000
MAX_SET_ITEMS = 500_000
_KEYWORD = re.compile(r"\.([A-Z][A-Z_]*)")
_SEGMENT = re.compile(r'\s*(\S+)\s*([\d:,?-]+)?\s*([A-Z?]+)?\s*(?:"((?:\\.|[^"\\])*)")?', re.S)
_RANGE = re.compile(r"(\d+)(?::(\d+))?(?:-(\d+)(?::(\d+))?)?")
_END = "end of file"
_ESCAPES = {"n": "\n", "t": "\t"}


class _Segment(NamedTuple):
    level: str
    ranges: str | None  # None for all up to the next segment of its level
    quality: str | None
    text: str | None
    writer: str | None
    next_component: int
    place: str


@dataclass
class _Set:
    components: list[Trace | None] = field(default_factory=list)  # None where the pen is up
    segments: list[_Segment] = field(default_factory=list)
    points: int = 0


def read(source: Source) -> Iterator[Ink]:
    declared: dict[str, list[str]] = {"COORD": ["X", "Y"]}
    data, count = _Set(), 0
    for keyword, text in _statements(source):
        if keyword in ("PEN_DOWN", "PEN_UP"):
            if text.strip():
                trace = _trace(text, declared)
                data.components.append(trace if keyword == "PEN_DOWN" else None)
                data.points += len(trace.x)
        elif keyword == "SEGMENT":
            data.segments.append(_segment(text, _writer(declared), len(data.components), source.place))
        elif keyword == _END or (keyword == "START_SET" and data.components):  # segments may come first
            for segment, traces in _samples(data, declared.get("HIERARCHY", [])):
                source.place = segment.place
                per_mm, hz = _per_mm(declared, "X") and 1.0, _declared_number(declared, "POINTS_PER_SECOND")
                if strokes := strokes_of(traces, per_mm, hz):
                    count += 1
                    extra = {"quality": segment.quality} if segment.quality else {}
                    writer = segment.writer or _writer(declared)
                    yield Ink(f"{source.name}:{count}", strokes, segment.text, writer, extra)
            data = _Set()
        elif keyword in ("COORD", "HIERARCHY", "WRITER_ID") or "POINTS_PER_" in keyword:
            declared[keyword] = text.split()
        if data.points > MAX_SET_POINTS or len(data.components) + len(data.segments) > MAX_SET_ITEMS:
            raise ValueError(
                f"a set is over the limit of {MAX_SET_POINTS:,} points or {MAX_SET_ITEMS:,} parts"
            )


def _statements(source: Source) -> Iterator[tuple[str, str]]:
    """Each keyword with its arguments. At last comes _END."""
    keyword = ""
    lines: list[str] = []
    # The format is ASCII, and old files have comments in all sorts of encodings.
    for line in source.lines(errors="replace"):
        if match := _KEYWORD.match(line):
            yield keyword, "".join(lines)
            keyword, lines = match[1], [line[match.end() :]]
            source.place = f"line {source.line_number}"
        elif keyword not in ("COMMENT", "LEXICON", "LEXICON_FREQ") and line.strip():
            check_stroke(len(lines))
            lines.append(line)
    yield keyword, "".join(lines)
    yield _END, ""


def _writer(declared: dict[str, list[str]]) -> str | None:
    return " ".join(declared.get("WRITER_ID", ())) or None


def _declared_number(declared: dict[str, list[str]], keyword: str) -> float:
    return abs(number(declared[keyword][0])) if declared.get(keyword) else 0.0


def _per_mm(declared: dict[str, list[str]], axis: str) -> float:
    per_inch = _declared_number(declared, f"{axis}_POINTS_PER_INCH")
    return _declared_number(declared, f"{axis}_POINTS_PER_MM") or per_inch / MM_PER_INCH


def _trace(text: str, declared: dict[str, list[str]]) -> Trace:
    names, words = declared["COORD"], text.split()
    if not {"X", "Y"} <= set(names):
        raise ValueError(".COORD must name X and Y")
    check_stroke(len(words) // len(names))
    if len(words) % len(names):
        raise ValueError(f"the component is cut short: each point needs {' '.join(names)}")
    columns = dict(zip(names, np.reshape(numbers(words), (-1, len(names))).T, strict=True))
    across = _per_mm(declared, "X") or 1.0
    up = _per_mm(declared, "Y") or across
    return Trace(columns["X"] / across, -columns["Y"] / up, columns.get("T"), columns.get("P"))


def _segment(text: str, writer: str | None, next_component: int, place: str) -> _Segment:
    if not (match := _SEGMENT.match(text)):
        raise ValueError(".SEGMENT names no level")
    level, ranges, quality, label = match.groups()
    label = label and re.sub(r"\\(.)", lambda each: _ESCAPES.get(each[1], each[1]), re.sub(r"\s", " ", label))
    return _Segment(level, None if ranges == "?" else ranges, quality, label, writer, next_component, place)


def _samples(data: _Set, hierarchy: list[str]) -> Iterator[tuple[_Segment, Iterator[Trace]]]:
    """The highest level that has labels is the one that counts."""
    present = dict.fromkeys(each.level for each in data.segments if each.text) or dict.fromkeys(
        each.level for each in data.segments
    )
    level = next((each for each in [*hierarchy, *present] if each in present), "")
    whole = _Segment("", None, None, None, None, 0, "")
    segments = [each for each in data.segments if each.level == level] or [whole]
    ends = [*(each.next_component for each in segments[1:]), None]
    for segment, end in zip(segments, ends, strict=True):
        if segment.ranges:
            yield segment, _delineated(segment.ranges, data.components)
        else:
            yield segment, filter(None, data.components[segment.next_component : end])


def _delineated(ranges: str, components: list[Trace | None]) -> Iterator[Trace]:
    for each in filter(None, ranges.split(",")):
        if not (match := _RANGE.fullmatch(each)):
            raise ValueError(f"{each!r} is not a range of components")
        first, last = int(match[1]), int(match[3] or match[1])
        if last >= len(components):
            raise ValueError(f"it is cut short: the segment needs component {last} of {len(components)}")
        for index in range(first, last + 1):
            start = int(match[2] or 0) if index == first else 0
            stop = int(match[4]) + 1 if index == last and match[4] else None
            if trace := components[index]:
                yield part(trace, slice(start, stop))

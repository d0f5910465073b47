"""What the numbers in an InkML trace mean."""

import re
from collections.abc import Iterator
from typing import NamedTuple, Self
from xml.etree.ElementTree import Element

import numpy as np

from penstream.protocols.formats.source import number
from penstream.protocols.formats.traces import Column, check_stroke, split
from penstream.protocols.ink import MM_PER_INCH, Trace

_MM = {"m": 1e3, "cm": 10, "mm": 1, "himetric": 0.01, "in": MM_PER_INCH, "pt": MM_PER_INCH / 72}
_MM |= {"pc": MM_PER_INCH / 6}
_MS = {"s": 1e3, "ms": 1}
_VALUE = re.compile(r"""([!'"]?)\s*(-?#[\dA-Fa-f]+|[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[TF*?]|\S+)""")
_ORDERS = {"!": 0, "'": 1, '"': 2}
_TRUTHS = {"T": 1.0, "F": 0.0}
HIGHLIGHTER_TRANSPARENCY = 100  # of 255


class Channel(NamedTuple):
    name: str
    scale: float = 1.0  # to mm, ms or a share of full pressure
    has_units: bool = False
    is_regular: bool = True


class Context(NamedTuple):
    channels: tuple[Channel, ...] = (Channel("X"), Channel("Y"))
    is_writing: bool = True

    @property
    def has_units(self) -> bool:
        return all(each.has_units for each in self.channels if each.name in ("X", "Y"))

    def changed_by(self, element: Element) -> Self:
        if element.tag == "brush":
            inherited = self.is_writing or "brushRef" not in element.attrib
            return self._replace(is_writing=inherited and _is_pen(element))
        if element.tag in ("inkSource", "traceFormat"):
            resolutions = {
                each.get("channel"): each
                for each in element.iter("channelProperty")
                if each.get("name") == "resolution"
            }
            optional = set(element.findall(".//intermittentChannels/channel"))
            channels = tuple(
                _channel(each, resolutions.get(each.get("name")), each not in optional)
                for each in element.iter("channel")
            )
            # An ink source and a trace format may list the same channels, and only one has the units.
            known = {each.name: each for each in self.channels if each.has_units}
            if element.tag == "traceFormat":
                channels = tuple(each if each.has_units else known.get(each.name, each) for each in channels)
            return self._replace(channels=channels or self.channels)
        return self


def decode(text: str, context: Context) -> Iterator[Trace]:
    """A trace is several strokes if it has a channel that says when the tip is up."""
    check_stroke(text.count(",") + 1)
    points = [_VALUE.findall(point) for point in text.split(",") if point.strip()]
    regular = sum(each.is_regular for each in context.channels)
    for index, point in enumerate(points, 1):
        if len(point) < min(regular, 2):
            raise ValueError(f"point {index} has {len(point)} of its {regular} values")
    columns = {
        channel.name: _column(points, index) * channel.scale
        for index, channel in enumerate(context.channels)
        if channel.name in ("X", "Y", "T", "F", "S") and any(len(point) > index for point in points)
    }
    if points and not {"X", "Y"} <= columns.keys():
        raise ValueError("its trace format has no X and Y")
    if points:
        trace = Trace(columns["X"], columns["Y"], columns.get("T"), columns.get("F"))
        yield from split(trace, columns["S"] != 0) if "S" in columns else [trace]


def _column(points: list[list[tuple[str, str]]], index: int) -> Column:
    """A prefix says that this value and those after it are plain, or first or second differences."""
    values, order, value, step, bend = [], 0, 0.0, 0.0, 0.0
    for point in points:
        prefix, word = point[index] if index < len(point) else ("", "?")
        order = _ORDERS.get(prefix, order)
        if word != "?":
            given = (value, step, bend)[order] if word == "*" else _number(word)
            new_step = (given - value, given, step + given)[order]
            value, step, bend = value + new_step if order else given, new_step, new_step - step
        values.append(value)
    return np.array(values)


def _number(word: str) -> float:
    if "#" in word:
        return float(int(word.replace("#", ""), 16))
    return _TRUTHS[word] if word in _TRUTHS else number(word)


def _channel(channel: Element, resolution: Element | None, is_regular: bool) -> Channel:
    name, unit, steps = channel.get("name", "").upper(), channel.get("units", ""), 1.0
    if name == "F":
        return Channel(name, 1 / (number(channel.get("max", "1")) or 1), False, is_regular)
    if resolution is not None and (stated := number(resolution.get("value", "0"))) > 0:
        unit, steps = resolution.get("units", unit).removeprefix("1/"), stated
    size = (_MS if name == "T" else _MM).get(unit)
    sign = -1 if channel.get("orientation") == "-ve" else 1
    return Channel(name, sign * (size or 1) / steps, size is not None, is_regular)


def _is_pen(brush: Element) -> bool:
    values = {each.get("name"): each.get("value", "") for each in brush.iter("brushProperty")}
    words = " ".join([*brush.attrib.values(), *values.values(), *brush.itertext()])
    is_named = re.search("eraser|highlighter|maskPen|noOperation", words, re.I)
    return not is_named and number(values.get("transparency", "0")) < HIGHLIGHTER_TRANSPARENCY

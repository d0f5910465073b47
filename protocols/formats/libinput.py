"""The YAML of `libinput record`, read as a stream: a log of an hour does not fit in memory as objects."""

from collections.abc import Iterator
from itertools import chain, groupby
from typing import Any

import yaml

from penstream.protocols.formats.source import Source
from penstream.protocols.pens import evdev
from penstream.protocols.pens.evdev import Axis, Description

LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
MAX_DEPTH = 20
MAX_LIST_LENGTH = 10_000
BTN_TOOL_FINGER, ABS_MT_POSITION_X = 0x145, 0x35

Event = tuple[int, ...]  # seconds, microseconds, type, code, value
_Leaf = tuple[tuple[Any, ...], list[str]]  # the keys and indices that lead to some scalars, and those


def load(source: Source) -> tuple[Description, Iterator[Event]]:
    """Of the first pen that has events."""
    for device, leaves in groupby(_leaves(source), lambda leaf: leaf[0][:2]):
        facts: dict[tuple[Any, ...], list[str]] = {}
        for path, values in leaves if device[:1] == ("devices",) else ():
            if _is_event(path) and (description := _describe_pen(facts)):
                rows = chain([values], (row for at, row in leaves if _is_event(at)))
                return description, map(_event, rows)
            if path[2:3] == ("evdev",) and len(facts) < MAX_LIST_LENGTH:
                facts[path[3:]] = values
    return Description(), iter(())


def _is_event(path: tuple[Any, ...]) -> bool:
    return len(path) == 6 and path[2] == "events" and path[4] == "evdev"


def _event(row: list[str]) -> Event:
    if len(row) != 5:
        raise ValueError("an event must be five whole numbers")
    return tuple(map(int, row))


def _describe_pen(facts: dict[tuple[Any, ...], list[str]]) -> Description | None:
    def numbers(*path: object) -> list[int]:
        return [int(each) for each in facts.get(tuple(map(str, path)), ())]

    def axis(code: int) -> Axis:
        low, high, _, _, per_mm = [*numbers("absinfo", code), 0, 0, 0, 0, 0][:5]
        return Axis(0, low, high, per_mm)

    keys = frozenset(numbers("codes", evdev.EV_KEY)) or Description().keys
    is_for_fingers = BTN_TOOL_FINGER in keys or ABS_MT_POSITION_X in numbers("codes", evdev.EV_ABS)
    if not keys & evdev.PENS and (evdev.BTN_TOUCH not in keys or is_for_fingers):
        return None
    name, ids = "".join(facts.get(("name",), ())), tuple(numbers("id")[:3])
    return Description(name, ids, axis(evdev.ABS_X), axis(evdev.ABS_Y), axis(evdev.ABS_PRESSURE), keys)


class _Uncut:
    """The text without a last line that Ctrl-C or a full disk has cut."""

    def __init__(self, source: Source) -> None:
        self._lines = (line for line in source.lines(errors="replace") if line.endswith("\n") or "]" in line)

    def read(self, _: int = 0) -> str:
        return next(self._lines, "")


def _leaves(source: Source) -> Iterator[_Leaf]:
    """Each list of scalars, and each scalar of a mapping as a list of one."""
    path: list[Any] = []  # in a mapping the key, or None before it; in a list the index
    scalars: list[str] = []
    try:
        for event in yaml.parse(_Uncut(source), LOADER):
            if len(path) > MAX_DEPTH or len(scalars) > MAX_LIST_LENGTH or isinstance(event, yaml.AliasEvent):
                raise ValueError("`libinput record` writes no aliases, deep nests or long lists of numbers")
            if isinstance(event, yaml.CollectionStartEvent):
                path.append(0 if isinstance(event, yaml.SequenceStartEvent) else None)
                scalars = []
                continue
            if isinstance(event, yaml.CollectionEndEvent):
                path.pop()
                if scalars:
                    yield tuple(path), scalars
                scalars = []
            elif not (isinstance(event, yaml.ScalarEvent) and path):
                continue
            elif path[-1] is None:
                path[-1] = event.value
                continue
            elif isinstance(path[-1], int):
                scalars.append(event.value)
            else:
                yield tuple(path), [event.value]
            if path:
                path[-1] = path[-1] + 1 if isinstance(path[-1], int) else None
    except yaml.YAMLError as error:
        raise ValueError(f"the YAML is damaged or cut short: {getattr(error, 'problem', error)}") from error

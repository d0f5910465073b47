"""Finds a table's header, and what each column holds."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from penstream.protocols.formats.source import Source
from penstream.protocols.ink import MM_PER_INCH

MAX_TITLE_LINES = 100
MAX_HEADER_LENGTH = 100_000
# A column's name without its unit, its separators and the words of _FILLERS. The earlier name wins.
_NAMES = {
    "x": "x",
    "y": "y",
    "t": "t time timestamp ts",
    "p": "pressure p force f",
    "stroke": "stroke strokeid strokeidx strokeindex strokeno strokenumber trace traceid idx",
    "down": "pendown down isdown pen penstate penstatus touch touching contact onsurface button buttonstatus",
    "up": "penup",
    "tool": "tool tooltype pointertype",
    "sample": "sample sampleid",
    "id": "id",
    "text": "text label truth",
    "writer": "writer writerid",
}
_FILLERS = {"spline", "sensor", "pos", "position", "coord", "coordinate", "abs", "axis", "px"}
_MM = {"mm": 1.0, "cm": 10.0, "in": MM_PER_INCH, "inch": MM_PER_INCH}
_MS = {"ns": 1e-6, "us": 1e-3, "µs": 1e-3, "ms": 1.0, "s": 1e3, "sec": 1e3, "seconds": 1e3}


@dataclass
class Header:
    """`columns` and `scales`, to mm or ms, go by the roles in _NAMES."""

    delimiter: str
    cells: list[str]
    columns: dict[str, int]
    scales: dict[str, float]

    @property
    def per_mm(self) -> float | None:
        return 1.0 if "x" in self.scales and "y" in self.scales else None

    def drop_row_numbers(self, rows: list[list[str]]) -> None:
        """A column such as `id` or `idx` may just count the rows."""
        for role in {"sample", "id", "stroke"} & self.columns.keys():
            index = self.columns[role]
            if (
                len({row[index] for row in rows}) == len(rows) > 2
                and "stroke" not in self.cells[index].lower()
            ):
                del self.columns[role]


def find_header(lines: Iterator[str], source: Source) -> Header | None:
    """Takes the lines up to it. None for a blank file."""
    is_blank = True
    for line in islice(lines, MAX_TITLE_LINES):
        is_blank &= not line.strip()
        for delimiter in ",;\t| ":
            text = line[:MAX_HEADER_LENGTH].lstrip("# ")
            cells = [cell.strip() for cell in next(csv.reader([text], delimiter=delimiter), [])]
            if header := _header([cell for cell in cells if cell or delimiter != " "], delimiter):
                return header
    if is_blank and source.line_number < MAX_TITLE_LINES:
        return None
    source.line_number = 0
    raise ValueError("it is in no known ink format; a table needs a header with columns named x and y")


def _header(cells: list[str], delimiter: str) -> Header | None:
    words = [re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", cell).lower()) for cell in cells]
    units = [each.pop() if len(each) > 1 and each[-1] in _MM | _MS else "" for each in words]
    names = ["".join(word for word in each if word not in _FILLERS) for each in words]
    found = {role: next((n for n in known.split() if n in names), None) for role, known in _NAMES.items()}
    # A title may speak of x and y too.
    if not (found["x"] and found["y"]) or (
        delimiter == " " and sum(map(bool, found.values())) <= 0.7 * len(cells)
    ):
        return None
    for name in filter(None, found.values()):
        if names.count(name) > 1:
            rivals = " and ".join(repr(cell) for cell, each in zip(cells, names, strict=True) if each == name)
            raise ValueError(f"the columns {rivals} mean the same: rename or remove one")
    columns = {role: names.index(name) for role, name in found.items() if name}
    scales = {
        role: known[units[columns[role]]]
        for role, known in (("x", _MM), ("y", _MM), ("t", _MS))
        if role in columns and units[columns[role]] in known
    }
    if ("x" in scales) != ("y" in scales):
        raise ValueError("only one of the columns x and y states its unit")
    return Header(delimiter, cells, columns, scales)

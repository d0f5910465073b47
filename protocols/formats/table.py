"""CSV and TSV: a header that names the columns, then one point a row."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from penstream.protocols.formats.source import Source, number
from penstream.protocols.formats.table_header import Header, find_header
from penstream.protocols.formats.traces import (
    MAX_SAMPLE_POINTS,
    Column,
    check_sample,
    in_milliseconds,
    rounded,
    split,
    strokes_of,
)
from penstream.protocols.ink import Ink, Trace

VERSION = 1
LIFT_MS, LIFT_STEPS = 60, 4  # where nothing else tells strokes apart, a gap longer than both does
_LABELS = ("sample", "id", "text", "writer")
_FORMULA = re.compile(r"'*[-=+@\t\r]")
_MARKS = str.maketrans("\u066b\u2212", ".-", "\u066c")
_THOUSANDS = re.compile(r"(?<=\d)([ ']|,(?=.*\.)|\.(?=.*,))(?=\d{3})")
_DOUBTFUL = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+") for mark in ",."}
_SWITCH = dict.fromkeys(("true", "yes", "down", "on", "move"), True)
_SWITCH |= dict.fromkeys(("false", "no", "up", "off", "hover"), False)


class _Row(NamedTuple):
    line: int
    follows_blank: bool
    labels: tuple[str, ...]
    cells: tuple[str, ...]


def read(source: Source) -> Iterator[Ink]:
    lines = source.lines()
    if not (header := find_header(lines, source)):
        return
    rows = _rows(csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True), header, source)
    for count, (labels, sample) in enumerate(groupby(rows, lambda row: row.labels), 1):
        kept = list(islice(sample, MAX_SAMPLE_POINTS + 1))
        check_sample(len(kept))
        traces = _Sample(kept, header, source).traces()
        source.place = f"lines {kept[0].line} to {kept[-1].line}"
        strokes = strokes_of(traces, header.per_mm)
        source.place = ""
        _, name, text, writer = (_unguarded(each) or None for each in labels)
        if strokes:
            yield Ink(name or source.name + f":{count}" * any(labels), strokes, text, writer)


def write(inks: Iterable[Ink], suffix: str) -> Iterator[str]:
    def formatted(rows: Iterable[Iterable[object]]) -> str:
        csv.writer(text := io.StringIO(), "excel-tab" if suffix == ".tsv" else "excel").writerows(rows)
        return text.getvalue()

    # Without the byte order mark, Excel garbles Arabic.
    yield "\ufeff" + formatted([[*_LABELS, "stroke", "t_ms", "x_mm", "y_mm", "pressure", "v"]])
    for count, ink in enumerate(inks):
        labels = [count, *(_guarded(str(each or "")) for each in (ink.id, ink.text, ink.writer))]
        for index, stroke in enumerate(ink.strokes):
            yield formatted([*labels, index, *point, VERSION] for point in rounded(stroke).tolist())


def _guarded(text: str) -> str:
    """So that a spreadsheet does not run it as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def _unguarded(text: str) -> str:
    return text.removeprefix("'") if _FORMULA.match(text) else text


def _plain(cell: str) -> str:
    """A number as Python writes it. Of a point and a comma, the later is the decimal mark."""
    if cell.replace(".", "").isdecimal():
        return cell
    return _THOUSANDS.sub("", unicodedata.normalize("NFKC", cell).translate(_MARKS)).replace(",", ".")


def _shows_decimals(cells: Iterable[str], mark: str) -> bool:
    return any(
        mark in cell and cell.rpartition(mark)[2].isdecimal() and not _DOUBTFUL[mark].fullmatch(cell)
        for cell in cells
    )


def _rows(table: Iterator[list[str]], header: Header, source: Source) -> Iterator[_Row]:
    def filled() -> Iterator[tuple[int, bool, list[str]]]:
        width, follows_blank = max(header.columns.values()) + 1, False
        for cells in table:
            cells = [cell.strip() for cell in cells]
            if not any(cells) or cells == header.cells or (len(cells) == 1 and cells[0].startswith("#")):
                follows_blank = not any(cells)
            elif len(cells) < width or any(cells[len(header.cells) :]):
                raise ValueError(f"the row has {len(cells)} cells, and the header {len(header.cells)}")
            else:
                yield source.line_number, follows_blank, cells
                follows_blank = False

    rows = filled()
    first_rows = list(islice(rows, 50))
    header.drop_row_numbers([cells for *_, cells in first_rows])
    labels = [header.columns.get(role) for role in _LABELS]
    values = [index for role, index in header.columns.items() if role not in _LABELS]
    for line, follows_blank, cells in chain(first_rows, rows):
        named = tuple("" if index is None else cells[index] for index in labels)
        yield _Row(line, follows_blank, named, tuple(cells[index] for index in values))


class _Sample:
    def __init__(self, rows: list[_Row], header: Header, source: Source) -> None:
        self._rows, self._header, self._source = rows, header, source
        roles = [role for role in header.columns if role not in _LABELS]
        self._cells = dict(zip(roles, zip(*(row.cells for row in rows), strict=True), strict=True))

    def traces(self) -> Iterator[Trace]:
        cells, scales = self._cells, self._header.scales
        x, y = (self._numbers(axis) * scales.get(axis, 1) for axis in "xy")
        times, pressure = (self._numbers(role) if any(cells.get(role, ())) else None for role in "tp")
        if times is not None:
            times = times * scales["t"] if "t" in scales else in_milliseconds(times)
        is_down, breaks = np.full(len(x), True), []
        if "down" in cells or "up" in cells:
            is_down = self._switches("down") if "down" in cells else ~self._switches("up")
        elif "stroke" not in cells and pressure is not None and pressure.any():
            is_down = pressure > 0
        if "stroke" in cells:
            breaks = [i for i, (a, b) in enumerate(pairwise(cells["stroke"]), 1) if b and a != b]
        elif is_down.all() and "down" not in cells and "up" not in cells:
            breaks = self._gaps(times)
        if "tool" in cells:
            is_down &= [not re.search("eraser|rubber|highlighter", each, re.I) for each in cells["tool"]]
        return split(Trace(x, y, times, pressure), is_down, breaks)

    def _gaps(self, times: Column | None) -> list[int]:
        if times is not None and len(times) > 1:
            steps = np.diff(times)
            return [int(i) + 1 for i in np.flatnonzero(steps > max(LIFT_MS, LIFT_STEPS * np.median(steps)))]
        for index, row in enumerate(self._rows):
            if index and row.follows_blank:
                raise self._fault(index, "does the blank row above end a stroke? Add a column `stroke`")
        return []

    def _switches(self, role: str) -> NDArray[np.bool_]:
        words = enumerate(map(str.lower, self._cells[role]))
        return np.array(
            [_SWITCH[word] if word in _SWITCH else self._number(role, i) > 0 for i, word in words]
        )

    def _numbers(self, role: str) -> Column:
        self._refuse_doubtful_marks(role)
        return np.array([self._number(role, index) for index in range(len(self._rows))])

    def _refuse_doubtful_marks(self, role: str) -> None:
        """Whether 1,002 is about one or about a thousand, only the cells around it can tell."""
        kin = self._cells["x"] + self._cells["y"] if role in ("x", "y") else self._cells[role]
        delimiter = self._header.delimiter
        for mark, rival in (",.", ".,"):
            doubtful = _DOUBTFUL[mark].fullmatch
            index = next((i for i, cell in enumerate(self._cells[role]) if doubtful(cell)), None)
            if index is None or _shows_decimals(kin, mark):
                continue
            is_unusual = mark == ("." if delimiter == ";" else ",")
            has_fixed_decimals = delimiter != "," and all(map(doubtful, kin))
            measures = (cell for each in "xytp" for cell in self._cells.get(each, ()))
            if (is_unusual and not has_fixed_decimals) or _shows_decimals(measures, rival):
                cell = self._cells[role][index]
                raise self._fault(
                    index, f"is the {mark!r} in {cell!r} a decimal mark? Save it without thousands marks"
                )

    def _number(self, role: str, index: int) -> float:
        try:
            return number(_plain(self._cells[role][index]))
        except ValueError:
            name, cell = self._header.cells[self._header.columns[role]], self._cells[role][index]
            raise self._fault(index, f"{cell[:40]!r} in the column {name!r} is not a finite number") from None

    def _fault(self, index: int, problem: str) -> ValueError:
        self._source.place = f"line {self._rows[index].line}"
        return ValueError(problem)

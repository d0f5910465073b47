"""The index of a folder of examples: a table that gives each file its text."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from penstream.protocols.errors import PenstreamError
from penstream.protocols.formats.source import opened

# Without spaces and underscores. The earlier name wins.
_FILE_NAMES = ("file", "filename", "path", "image")
_TEXT_NAMES = ("text", "label", "symbol")


def read_index(path: Path) -> list[tuple[str, str]]:
    """Each row's file and text. The header may follow a title."""
    with opened(path) as source:
        lines = source.lines()
        for line in lines:
            delimiter = max(",;\t|", key=line.count)
            header = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            names = [re.sub(r"[\s_]", "", each.lower()) for each in header]
            file, text = _column(names, _FILE_NAMES), _column(names, _TEXT_NAMES)
            if file is not None and text is not None:
                table = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
                return list(_entries(table, len(names), file, text))
    raise PenstreamError(f"{path}: it has no header with the columns file and text")


def _column(names: list[str], known: tuple[str, ...]) -> int | None:
    name = next(filter(names.__contains__, known), None)
    if name and names.count(name) > 1:
        raise ValueError(f"two columns are named {name}: rename or remove one")
    return names.index(name) if name else None


def _entries(table: Iterator[list[str]], width: int, file: int, text: int) -> Iterator[tuple[str, str]]:
    for row in table:
        cells = [each.strip() for each in row] + [""] * (width - len(row))
        if any(cells[width:]):
            raise ValueError("the row has more cells than the header: put quotes around its text")
        if cells[file] and cells[text]:
            yield cells[file].replace("\\", "/"), cells[text]
        elif any(cells):
            raise ValueError("the row lacks a file or a text")

"""Word lists: lexicons and prompts."""

import re
import unicodedata
from pathlib import Path

from penstream.protocols.errors import PenstreamError
from penstream.protocols.formats.source import opened

MAX_ENTRIES = 1_000_000
MAX_BYTES = 64 << 20
_PRESENTATION_FORMS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]+")
_MARKS_OF_DIRECTION = re.compile("[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")


def read_words(path: Path) -> tuple[str, ...]:
    """One entry a line, in UTF-8, or a table of one column. Presentation forms become their letters."""
    entries, size = [], 0
    with opened(path) as source:
        delimiters = ",;\t" if source.suffix in (".csv", ".tsv") else "\t"
        for line in source.lines():
            size += len(line)
            if size > MAX_BYTES or source.line_number > 2 * MAX_ENTRIES:
                raise ValueError(f"it is over the limit of {MAX_ENTRIES:,} entries or {MAX_BYTES >> 20} MB")
            if entry := _in_letters(_only_cell(line, delimiters)):
                entries.append(entry)
    if not entries:
        raise PenstreamError(f"{path}: it holds no entry")
    return tuple(entries)


def _only_cell(line: str, delimiters: str) -> str:
    line = line.strip(f"{delimiters} \n")
    if len(delimiters) > 1 and re.fullmatch('"([^"]|"")*"', line):
        return line[1:-1].replace('""', '"')
    if any(each in line for each in delimiters):
        raise ValueError("it has several columns, and a word list has one entry a line")
    return line


def _in_letters(entry: str) -> str:
    entry = _PRESENTATION_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), entry)
    return unicodedata.normalize("NFC", _MARKS_OF_DIRECTION.sub("", entry)).strip()

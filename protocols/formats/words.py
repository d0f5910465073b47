"""Word lists: lexicons and prompts."""

import re
import unicodedata
from pathlib import Path

from penstream.protocols.errors import PenstreamError
from penstream.protocols.formats.source import opened

MAX_ENTRIES = 1_000_000
MAX_BYTES = 64 << 20
_DELIMITERS = {".csv": ",;\t", ".tsv": "\t"}
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?$')  # by which a table tells Excel its delimiter
_QUOTED = re.compile('"([^"]|"")*"')
_CONTROL = re.compile("[\0-\x08\x0e-\x1f\x7f]")
_PRESENTATION_FORMS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]+")
_MARKS_OF_DIRECTION = re.compile("[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")


def read_words(path: Path) -> tuple[str, ...]:
    """One entry a line, in UTF-8, or a table of one column. Presentation forms become their letters."""
    entries, size = [], 0
    with opened(path) as source:
        delimiters = _DELIMITERS.get(source.suffix)
        for line in source.lines():
            size += len(line)
            if size > MAX_BYTES or source.line_number > 2 * MAX_ENTRIES:
                raise ValueError(f"it is over the limit of {MAX_ENTRIES:,} entries or {MAX_BYTES >> 20} MB")
            if delimiters and source.line_number == 1 and (stated := _SEPARATOR_LINE.match(line)):
                delimiters = stated[1]
            elif entry := _in_letters(_only_cell(line, delimiters)):
                if control := _CONTROL.search(entry):
                    raise ValueError(f"it holds the control character {control[0]!r}: save it as plain UTF-8")
                entries.append(entry)
    if not entries:
        raise PenstreamError(f"{path}: it holds no entry")
    return tuple(entries)


def _only_cell(line: str, delimiters: str | None) -> str:
    """`delimiters` is None for plain text, in which quotes are part of an entry."""
    line = line.strip(f"{delimiters or ''} \t\n")
    if delimiters and line.startswith('"'):
        if _QUOTED.fullmatch(line):
            return line[1:-1].replace('""', '"')
        if line.count('"') % 2:
            raise ValueError("a quote is not closed: an entry cannot hold a line break")
    for each in delimiters or "\t":
        if each in line:
            remedy = f": put quotes around one that holds a {each!r}" if delimiters else ""
            raise ValueError(f"it has several columns, and a word list has one entry a line{remedy}")
    return line


def _in_letters(entry: str) -> str:
    entry = _PRESENTATION_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), entry)
    return unicodedata.normalize("NFC", _MARKS_OF_DIRECTION.sub("", entry)).strip()

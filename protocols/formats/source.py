"""A file being read: its limits, and the place at which something goes wrong."""

import bz2
import codecs
import csv
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from penstream.protocols.errors import PenstreamError

MAX_TEXT_BYTES = 16 << 20  # of a line, or of a JSON document
MAX_XML_BYTES = 64 << 20
MAX_XML_ELEMENTS = 1_000_000
MAX_EXPANSION, FREE_EXPANSION_BYTES = 100, 8 << 20
HEAD_BYTES = 8192

COMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}
_MAGIC = {b"\x1f\x8b": ".gz", b"\xfd7zXZ": ".xz", b"BZh": ".bz2"}


def plain_suffix(path: Path) -> str:
    """The suffix before that of any compression."""
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSORS else path).suffix.lower()


class Source:
    """A reader raises ValueError for what is wrong, and keeps `place` up to date unless `lines` does."""

    def __init__(self, path: Path) -> None:
        self.name, self.suffix = path.name, plain_suffix(path)
        self.place = ""
        self.line_number = 0

    def attach(self, file: io.BufferedReader) -> None:
        kind = next((kind for magic, kind in _MAGIC.items() if file.peek(8).startswith(magic)), None)
        self._file = io.BufferedReader(_Expanding(COMPRESSORS[kind](file), file)) if kind else file
        self.head = self._file.peek(HEAD_BYTES).removeprefix(codecs.BOM_UTF8)

    def lines(self, errors: str = "strict") -> Iterator[str]:
        with io.TextIOWrapper(self._file, "utf-8-sig", errors) as text:
            while line := text.readline(MAX_TEXT_BYTES):
                self.line_number += 1
                if len(line) == MAX_TEXT_BYTES:
                    raise ValueError(f"the line is over the limit of {MAX_TEXT_BYTES >> 20} MB")
                yield line

    def read(self, size: int = -1) -> bytes:
        return self._file.read(size)

    def xml(self) -> Element:
        """The root element. Tags lose their namespaces."""
        parser = ElementTree.iterparse(_Bounded(self._file), ["start"])
        for count, (_, element) in enumerate(parser):
            if count == MAX_XML_ELEMENTS:
                raise ValueError(f"it is over the limit of {MAX_XML_ELEMENTS:,} XML elements")
            element.tag = element.tag.rpartition("}")[2]
        root: Element = parser.root  # type: ignore[attr-defined]
        return root


class _Expanding(io.RawIOBase):
    def __init__(self, plain: IO[bytes], packed: IO[bytes]) -> None:
        self._plain, self._packed = plain, packed

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count: int = self._plain.readinto(buffer)  # type: ignore[attr-defined]
        if self._plain.tell() > FREE_EXPANSION_BYTES + MAX_EXPANSION * self._packed.tell():
            raise ValueError(f"it expands to over {MAX_EXPANSION} times its size, which is the limit")
        return count


class _Bounded:
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._size = file, 0

    def read(self, _: int = 0) -> bytes:
        # In large pieces, as the parser scans an unfinished tag again for each.
        self._size += len(data := self._file.read(1 << 20))
        if self._size > MAX_XML_BYTES:
            raise ValueError(f"it is over the limit of {MAX_XML_BYTES >> 20} MB of XML")
        return data


@contextmanager
def opened(path: Path) -> Iterator[Source]:
    source = Source(path)
    try:
        with path.open("rb") as file:
            source.attach(file)
            yield source
    except (
        *(ValueError, OverflowError, RecursionError, MemoryError, csv.Error, ParseError),
        *(OSError, EOFError, lzma.LZMAError, zlib.error),
    ) as error:
        place = source.place or (source.line_number and f"line {source.line_number}")
        has_place = place and not isinstance(error, UnicodeError)  # text is decoded well ahead
        raise PenstreamError(f"{path}{f', {place}' if has_place else ''}: {_explain(error)}") from error


def _explain(error: Exception) -> str:
    match error:
        case UnicodeError():
            return "it is not UTF-8 text: save it as UTF-8, or from a spreadsheet as CSV UTF-8"
        case DefusedXmlException():
            return "its DOCTYPE declares entities, which are refused"
        case ParseError():
            return f"the XML is damaged or cut short: {error}"
        case RecursionError():
            return "it is nested too deeply, or refers to itself"
        case MemoryError():
            return "it needs more memory than there is"
        case OSError(strerror=str(cause)):
            return cause
        case OSError() | EOFError() | lzma.LZMAError() | zlib.error():
            return f"the compressed data is damaged or cut short: {error}"
    return str(error)[:300]


def numbers(words: Iterable[str]) -> list[float]:
    return [number(word) for word in words]


def number(word: str) -> float:
    try:
        if abs(value := float(word)) < 1e19:
            return value
    except ValueError:
        pass
    raise ValueError(f"{word[:40]!r} is not a finite number")

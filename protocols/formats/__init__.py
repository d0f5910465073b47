"""Ink files. docs/files.md lists the formats and their limits."""

import re
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from pathlib import Path

from penstream.protocols.errors import PenstreamError
from penstream.protocols.formats.output import replacing
from penstream.protocols.formats.source import Source, opened, plain_suffix
from penstream.protocols.ink import Ink

# Formats go by the names of their modules. Those whose beginning is unmistakable need no suffix.
_SIGNATURES = {
    "recording": rb'\A\{"penstream_recording"',
    "xournal": rb"<xournal\b",
    "inkml": rb"<(\w+:)?ink[\s>]",
    "evlog": rb"^(# EVEMU|# libinput record|ndevices:|Input driver version|Event: time |E: \d+\.|I: \w{4} )",
    "unipen": rb"^\.(VERSION|COMMENT|INCLUDE|COORD|DATA_SOURCE|SEGMENT|PEN_DOWN)\b",
}
_SUFFIXES = {
    "recording": ".penrec",
    "xournal": ".xopp .xoj",
    "inkml": ".inkml .xml",
    "evlog": ".evemu .evtest .yml .yaml",
    "unipen": ".unipen .unp",
    "jsonl": ".jsonl .ndjson .json",
    "svc": ".svc",
    "table": ".csv .tsv",
}
_LOOKS = {"jsonl": rb"\A\s*[\[{]", "svc": rb"\A\s*\d+\s*\n\s*-?\d"}
# What people take for ink or for an image, and what to do about it.
_UNREAD = {
    "it is a PDF: save each page as a PNG or JPEG image": rb"\A%PDF-",
    "it is an HEIC or AVIF image: save it as PNG or JPEG": rb"\A(?s:.{4})ftyp(hei|mif1|avif)",
    "it is an image: `writer`, `teach add` and `recognize` take one whose name ends in .png or the like": (
        rb"\A(\x89PNG|\xff\xd8\xff|II\*\0|MM\0\*|GIF8[79]a|RIFF|P[4-6]\n)"
    ),
    "it is a zip archive or a spreadsheet: unpack it, or save it as CSV": rb"\APK\x03\x04",
}
_WRITTEN = {".jsonl": "jsonl", ".inkml": "inkml", ".xml": "inkml", ".csv": "table", ".tsv": "table"}


def is_ink(path: Path) -> bool:
    """By its name alone."""
    return plain_suffix(path) in " ".join(_SUFFIXES.values()).split()


def read_ink(path: Path | str) -> Iterator[Ink]:
    """The samples of an ink file, one at a time. Whatever is wrong with it raises PenstreamError."""
    with opened(Path(path)) as source:
        read: Callable[[Source], Iterator[Ink]] = import_module(f"{__name__}.{format_of(source)}").read
        is_empty = True
        for ink in read(source):
            is_empty = False
            yield ink
    if is_empty:
        raise PenstreamError(f"{path} holds no ink (hovering, highlighters and erasers do not count)")


def write_ink(path: Path | str, inks: Iterable[Ink]) -> None:
    """In the format that the suffix names. The file appears whole or not at all."""
    if (suffix := plain_suffix(Path(path))) not in _WRITTEN:
        suffixes = ", ".join(_WRITTEN)
        raise PenstreamError(f"{path}: the name must end in {suffixes}, and then perhaps .gz, .xz or .bz2")
    with replacing(Path(path)) as file:
        for text in import_module(f"{__name__}.{_WRITTEN[suffix]}").write(inks, suffix):
            file.write(text.encode(errors="replace"))


def format_of(source: Source) -> str:
    def by_head(patterns: dict[str, bytes]) -> str | None:
        return next((name for name, each in patterns.items() if re.search(each, source.head, re.M)), None)

    if refusal := by_head(_UNREAD):
        raise ValueError(refusal)
    named = next((name for name, each in _SUFFIXES.items() if source.suffix in each.split()), None)
    # A label in a table or in JSON may look like anything.
    if named in ("jsonl", "table") and by_head(_SIGNATURES) != "recording":
        return named
    return by_head(_SIGNATURES) or named or by_head(_LOOKS) or "table"

"""What `recognize`, `convert` and `show` do, for Python. See docs/files.md."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from penstream.daemon.recognition.language import prepare
from penstream.daemon.recognition.reader import Reader
from penstream.daemon.recognition.stored import recognize
from penstream.protocols.formats import read_ink, write_ink
from penstream.protocols.formats.words import read_words
from penstream.protocols.ink import Ink
from penstream.protocols.reading import Hints, Reading
from penstream.tools.picture import panel_of, save_picture

__all__ = ["convert", "read_ink", "recognize_file", "show", "write_ink"]


def recognize_file(path: Path | str, lang: str = "ar", **hints: Any) -> Iterator[tuple[Ink, Reading]]:
    """Each sample with its reading. `hints` are the other fields of `Hints`.

    `lexicon` and `boost` are lists of entries, or the paths of word lists.
    """
    for key in ("lexicon", "boost"):
        if (words := hints.get(key)) is not None:
            hints[key] = read_words(Path(words)) if isinstance(words, Path | str) else tuple(words)
    language = prepare(Hints(lang, **hints))
    reader = Reader(language)
    return ((ink, recognize(ink.strokes, language, reader)) for ink in read_ink(path))


def convert(path: Path | str, out: Path | str) -> None:
    write_ink(out, read_ink(path))


def show(path: Path | str, out: Path | str, lang: str = "ar", count: int = 20, **hints: Any) -> None:
    """Draw the first `count` samples, as PNG or SVG."""
    save_picture(Path(out), [panel_of(*each) for each in islice(recognize_file(path, lang, **hints), count)])

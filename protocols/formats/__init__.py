"""Ink files."""

from collections.abc import Iterator
from pathlib import Path

from penstream.protocols.formats import jsonl
from penstream.protocols.ink import Ink


def read_ink(path: Path) -> Iterator[Ink]:
    """The samples of an ink file, one at a time."""
    return jsonl.read(path)

"""Any ink file as a recording, so that one replay plays them all."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from penstream.protocols.formats import evlog, format_of, read_ink, recording
from penstream.protocols.formats.recording import Entry, Mark, Recording
from penstream.protocols.formats.source import opened
from penstream.protocols.pens.traffic import Traffic

BETWEEN_SAMPLES_MS = 1500.0
LONGEST_PAUSE_MS = 5000.0  # a file's times may span days
_LOADERS = {"recording": recording.load, "evlog": evlog.load}


def open_recording(path: Path) -> Recording:
    """Its entries are read as they are taken. Whatever is wrong with the file raises PenstreamError."""

    def header_then_entries() -> Iterator[Any]:
        with opened(path) as source:
            if load := _LOADERS.get(format_of(source)):
                yield (loaded := load(source))
                yield from loaded.entries

    stream = header_then_entries()
    if header := next(stream, None):
        return Recording(header.pen, header.pause_ms, stream)
    return Recording(recording.pen_of({"codec": "line"}), None, _spoken(path), is_raw=False)


def _spoken(path: Path) -> Iterator[Entry]:
    """What a pen of the line protocol would say while writing each sample on a page of its own."""
    yield Traffic("open", t_ms := 0.0)
    for page, ink in enumerate(read_ink(path), 1):
        yield Traffic("in", t_ms, f"page {page}\n".encode())
        last_ms = math.inf
        for stroke in ink.strokes:
            for file_ms, x_mm, y_mm, pressure in stroke.tolist():
                t_ms, last_ms = t_ms + min(max(file_ms - last_ms, 0), LONGEST_PAUSE_MS), file_ms
                yield Traffic("in", t_ms, f"p {x_mm:.4f} {y_mm:.4f} {pressure:.3f} {t_ms:.3f}\n".encode())
            yield Traffic("in", t_ms, b"up\n")
        yield Mark("flush", t_ms)
        t_ms += BETWEEN_SAMPLES_MS

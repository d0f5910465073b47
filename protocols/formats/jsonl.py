"""Our own ink format: one JSON object a line, plain or compressed."""

import bz2
import gzip
import json
import lzma
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from penstream.protocols.errors import PenstreamError
from penstream.protocols.ink import Ink, Trace, to_strokes

_OPENERS: dict[str, Callable[..., IO[str]]] = {".xz": lzma.open, ".gz": gzip.open, ".bz2": bz2.open}  # type: ignore[dict-item]


def read(path: Path) -> Iterator[Ink]:
    number = 0
    with _OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding="utf-8-sig") as lines:
        try:
            for number, line in enumerate(lines, 1):
                if line.strip():
                    yield _ink(json.loads(line), f"{path.name}:{number}")
        except KeyError as error:
            raise PenstreamError(f"{path}, line {number}: the field {error} is missing") from error
        except (ValueError, TypeError, AttributeError) as error:
            raise PenstreamError(f"{path}, line {number}: not an ink sample: {error}") from error
        except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
            raise PenstreamError(f"{path} is damaged after line {number}: {error}") from error


def _ink(sample: dict[str, Any], place: str) -> Ink:
    traces = [_trace(stroke) for stroke in sample.pop("strokes")]
    strokes = to_strokes(traces, sample.pop("per_mm", None), sample.pop("hz", None))
    return Ink(sample.pop("id", place), strokes, sample.pop("text", None), sample.pop("writer", None), sample)


def _trace(stroke: dict[str, Any]) -> Trace:
    columns = [stroke["x"], stroke["y"], *([stroke["t"]] if stroke.get("t") else [])]
    if len({len(column) for column in columns}) > 1:
        raise ValueError("a stroke's x, y and t differ in length")
    values = np.array(columns, np.float64)
    if values.ndim != 2 or not np.isfinite(values).all():
        raise ValueError("a stroke holds something other than finite numbers")
    return Trace(*values)

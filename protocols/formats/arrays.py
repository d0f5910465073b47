"""Reading a zip of plain arrays, which runs no code when loaded."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from numpy.lib.npyio import NpzFile

from penstream.protocols.errors import PenstreamError

MAX_BYTES = 1 << 30  # unpacked
_DAMAGE = (ValueError, LookupError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)


@contextmanager
def opened_arrays(path: Path, kind: str) -> Iterator[NpzFile]:
    """What goes wrong within the block, such as a missing array, is put down to the file."""
    try:
        with path.open("rb") as stream, NpzFile(stream, allow_pickle=False) as file:
            if sum(each.file_size for each in zipfile.ZipFile(stream).infolist()) > MAX_BYTES:
                raise PenstreamError(f"the {kind} {path} is over the limit of {MAX_BYTES >> 20} MB")
            yield file
    except OSError as error:
        raise PenstreamError(f"cannot read the {kind} {path}: {error.strerror or error}") from error
    except _DAMAGE as error:
        raise PenstreamError(f"the {kind} {path} is damaged, or is no {kind}: {error}") from error

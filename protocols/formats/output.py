"""Writing a file so that it is never seen half-written."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO

from penstream.protocols.errors import PenstreamError
from penstream.protocols.formats.source import COMPRESSORS


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A draft, compressed as the suffix says. A new file is for its owner alone, as ink is private."""
    target, compress = path.resolve(), COMPRESSORS.get(path.suffix.lower())
    if target.exists() and not target.is_file():
        raise PenstreamError(f"cannot write {path}: it is not an ordinary file")
    try:
        with tempfile.TemporaryDirectory(prefix=".penstream-", dir=target.parent) as folder:
            draft = Path(folder, target.name)
            draft.touch(0o600)
            with draft.open("wb") as file:
                with compress(file, "wb") if compress else nullcontext(file) as plain:
                    yield plain
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        _sync_folder(target.parent)
    except OSError as error:
        raise PenstreamError(f"cannot write {path}: {error.strerror}") from error


def _sync_folder(path: Path) -> None:
    """Or a power cut could bring the old file back."""
    if os.access(path, os.R_OK):  # a drop box cannot be opened
        folder = os.open(path, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)

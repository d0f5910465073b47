"""What the folders of writers and of alphabets share."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def changing(path: Path) -> Iterator[None]:
    """One change at a time in the file's folder. Drafts of the file that a crash left behind go first."""
    folder = os.open(path.parent, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        for scratch in path.parent.glob(".penstream-*"):
            if (scratch / path.name).exists():
                shutil.rmtree(scratch)
        yield
        os.fsync(folder)
    finally:
        os.close(folder)

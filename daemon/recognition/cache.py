"""Files that only save time. Each begins with a seal, so one that is stale, damaged or cut short is a miss.

That is also why they can be written in place, and a crash leaves no draft behind.
"""

import hashlib
from contextlib import suppress
from pathlib import Path

SEAL_BYTES = 32


def fetch(path: Path, stamp: object) -> bytes | None:
    """What was kept under that stamp, if it is whole."""
    try:
        with path.open("rb", buffering=0) as file:
            seal, data = file.read(SEAL_BYTES), file.readall()
    except OSError:
        return None
    return data if seal == _seal(data, stamp) else None


def keep(path: Path, stamp: object, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # it may be another user's
    try:
        path.write_bytes(_seal(data, stamp) + data)
    except OSError:
        with suppress(OSError):
            path.unlink()  # the disk has no room to spare
        raise


def _seal(data: bytes, stamp: object) -> bytes:
    digest = hashlib.sha256(repr(stamp).encode())
    digest.update(data)
    return digest.digest()

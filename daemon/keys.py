"""CURVE keys, in ZeroMQ's certificate files."""

from pathlib import Path

from penstream.protocols.errors import PenstreamError


def read_public_key(path: Path) -> bytes:
    return _read(path)[0]


def read_key_pair(path: Path) -> tuple[bytes, bytes]:
    public, secret = _read(path)
    if secret is None:
        raise PenstreamError(f"{path} holds no secret key: name the .key_secret file")
    return public, secret


def _read(path: Path) -> tuple[bytes, bytes | None]:
    from zmq.auth import load_certificate  # slow to import, and local clients need none

    try:
        public, secret = load_certificate(path)
    except (OSError, ValueError) as error:
        raise PenstreamError(f"cannot read the key {path}: {error}") from error
    if any(len(key) != 40 for key in (public, secret) if key is not None):
        raise PenstreamError(f"the key in {path} is damaged: it is not 40 characters long")
    return public, secret

"""Where the sockets are. Clients import this, so it stays light."""

import os
import warnings
from pathlib import Path

import platformdirs
import zmq

from penstream.protocols.errors import PenstreamError
from penstream.protocols.messages import SOCKETS

SYSTEM_SOCKET_DIR = Path("/run/penstream")


def own_socket_dir() -> Path:
    """Where this user's daemon binds, unless told otherwise."""
    if folder := os.environ.get("PENSTREAM_SOCKET_DIR"):
        return Path(folder)
    # With no login session platformdirs warns, and gives a private folder under /tmp, which serves as well.
    with warnings.catch_warnings(action="ignore"):
        return platformdirs.user_runtime_path(ensure_exists=True) / "penstream"


def find_socket_dir() -> Path:
    """This user's daemon, or failing that the system's."""
    own = own_socket_dir()
    is_chosen = "PENSTREAM_SOCKET_DIR" in os.environ or (own / "control.sock").exists()
    return own if is_chosen or not SYSTEM_SOCKET_DIR.exists() else SYSTEM_SOCKET_DIR


def ipc_endpoint(folder: Path, socket: str) -> str:
    path = folder.absolute() / f"{socket}.sock"
    if len(bytes(path)) > zmq.IPC_PATH_MAX_LEN:
        raise PenstreamError(f"{path} is too long for a socket: the limit is {zmq.IPC_PATH_MAX_LEN} bytes")
    return f"ipc://{path}"


def tcp_endpoint(host: str, first_port: int, socket: str) -> str:
    return f"tcp://{f'[{host}]' if ':' in host else host}:{first_port + SOCKETS.index(socket)}"

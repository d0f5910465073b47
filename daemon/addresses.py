"""The two ways to the sockets: a folder, or TCP. Clients import this, so it stays light."""

import os
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs
import zmq

from penstream.daemon.keys import read_key_pair, read_public_key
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


class Remote(NamedTuple):
    """A daemon on TCP. Beyond loopback it needs our .key_secret file and the daemon's .key file."""

    host: str
    port: int
    key: Path | None = None
    server_key: Path | None = None

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"

    def connect(self, socket: zmq.Socket[Any], name: str) -> None:
        if self.key and self.server_key:
            socket.curve_publickey, socket.curve_secretkey = read_key_pair(self.key)
            socket.curve_serverkey = read_public_key(self.server_key)
        elif self.key or self.server_key:
            raise PenstreamError("CURVE needs both your own key and the daemon's")
        socket.ipv6 = ":" in self.host
        socket.tcp_keepalive = 1
        try:
            socket.connect(tcp_endpoint(self.host, self.port, name))
        except zmq.ZMQError as error:
            raise PenstreamError(f"cannot connect to {self}: {error}") from error

    def explain_silence(self) -> str:
        return f"no answer from {self}: is the daemon running, and does it list your key?"


class Local(NamedTuple):
    folder: Path

    def __str__(self) -> str:
        return str(self.folder)

    def connect(self, socket: zmq.Socket[Any], name: str) -> None:
        socket.connect(ipc_endpoint(self.folder, name))

    def explain_silence(self) -> str:
        control = self.folder / "control.sock"
        if self.folder.exists() and not os.access(self.folder, os.X_OK):
            return f"permission denied: only the daemon's user or group may use {self.folder}"
        if control.exists() and not os.access(control, os.W_OK):
            return f"permission denied: only the daemon's user or group may use {control}"
        return f"no daemon answers in {self.folder}: start one with `penstream run`"


Address = Remote | Path | str | None


def resolve(address: Address) -> Local | Remote:
    return address if isinstance(address, Remote) else Local(Path(address or find_socket_dir()))

"""The two ways to a daemon: its folder of sockets, or TCP."""

import os
from pathlib import Path
from typing import NamedTuple

import zmq
import zmq.asyncio

from penstream.daemon.addresses import find_socket_dir, ipc_endpoint, tcp_endpoint
from penstream.daemon.keys import read_key_pair, read_public_key
from penstream.protocols.errors import PenstreamError


class Remote(NamedTuple):
    """A daemon on TCP. Beyond loopback it needs our .key_secret file and the daemon's .key file."""

    host: str
    port: int
    key: Path | None = None
    server_key: Path | None = None

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"

    def connect(self, socket: zmq.asyncio.Socket, name: str) -> None:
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

    def connect(self, socket: zmq.asyncio.Socket, name: str) -> None:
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

"""Binds the three sockets, and decides who may connect to them."""

import fcntl
import grp
import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import zmq
import zmq.asyncio
from zmq.auth.asyncio import AsyncioAuthenticator

from penstream.daemon.addresses import ipc_endpoint, tcp_endpoint
from penstream.daemon.config import Config, Tcp
from penstream.daemon.keys import read_key_pair, read_public_key
from penstream.protocols.errors import PenstreamError
from penstream.protocols.messages import SOCKETS, welcome

LINGER_MS = 1000  # for the last words to leave at exit
MAX_SUBSCRIPTION_BYTES = 1024
MAX_FRAME_BYTES = 64 << 20  # ZeroMQ drops the connection of whoever sends more, and reads none of it
MAX_QUEUED_REQUESTS = 16  # for each client; more wait on its side


class Sockets(NamedTuple):
    text: zmq.Socket[bytes]
    ink: zmq.Socket[bytes]
    control: zmq.asyncio.Socket


@contextmanager
def claim_folder(config: Config) -> Iterator[None]:
    """Hold the folder's lock. Without one, ZeroMQ would let a second daemon take over the paths."""
    folder = config.socket_dir
    ipc_endpoint(folder, "control")  # refuses a path that is too long before anything is made
    folder.mkdir(0o700, parents=True, exist_ok=True)
    facts = folder.stat()
    is_open_to_all = facts.st_mode & stat.S_IWOTH and not facts.st_mode & stat.S_ISVTX
    if facts.st_uid not in (os.geteuid(), 0) or is_open_to_all:
        raise PenstreamError(
            f"another user could replace the sockets in {folder}: choose a folder of your own"
        )
    if config.group and facts.st_uid == os.geteuid() and not facts.st_mode & stat.S_IXOTH:
        _set_access(folder, config.group, 0o750)
    with os.fdopen(os.open(folder / "lock", os.O_CREAT | os.O_RDWR | os.O_NOFOLLOW, 0o600)) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise PenstreamError(f"another daemon is already running on the sockets in {folder}") from None
        yield


@contextmanager
def bind(config: Config, run: str) -> Iterator[Sockets]:
    context = zmq.asyncio.Context()
    with ExitStack() as stack:
        stack.callback(context.term)
        # Publishing never waits, so those sockets are plain ones, which are several times quicker.
        text, ink = zmq.Socket(context, zmq.XPUB), zmq.Socket(context, zmq.XPUB)
        sockets = Sockets(text, ink, context.socket(zmq.ROUTER))
        for each in sockets:
            stack.callback(each.close, LINGER_MS)
        text.xpub_welcome_msg, ink.xpub_welcome_msg = welcome(run, "text"), welcome(run, "ink")
        text.maxmsgsize = ink.maxmsgsize = MAX_SUBSCRIPTION_BYTES
        sockets.control.maxmsgsize = MAX_FRAME_BYTES
        sockets.control.rcvhwm = MAX_QUEUED_REQUESTS
        sockets.control.router_handover = 1  # a client that reconnects keeps its identity
        sockets.control.router_mandatory = 1  # sending tells when a client has gone
        for name, socket in zip(SOCKETS, sockets, strict=True):
            _bind(socket, ipc_endpoint(config.socket_dir, name))
            path = config.socket_dir / f"{name}.sock"
            stack.callback(path.unlink, missing_ok=True)
            _set_access(path, config.group, 0o660)
        if config.tcp:
            _bind_tcp(sockets, config.tcp, stack)
        yield sockets


class _AllowedKeys(frozenset[bytes]):
    def callback(self, domain: str, key: bytes) -> bool:
        return key in self


def _bind_tcp(sockets: Sockets, tcp: Tcp, stack: ExitStack) -> None:
    if tcp.key:
        # CURVE by itself only encrypts: without an authenticator it admits any key.
        authenticator = AsyncioAuthenticator(sockets.control.context)
        authenticator.configure_curve_callback("*", _AllowedKeys(map(read_public_key, tcp.allowed_keys)))
        authenticator.start()
        stack.callback(authenticator.stop)
    for name, socket in zip(SOCKETS, sockets, strict=True):
        if tcp.key:  # options hold only for later binds, so the local sockets stay plain
            socket.curve_publickey, socket.curve_secretkey = read_key_pair(tcp.key)
            socket.curve_server = True
        socket.ipv6 = tcp.address.version == 6
        socket.tcp_keepalive = 1
        _bind(socket, tcp_endpoint(str(tcp.address), tcp.port, name))


def _bind(socket: zmq.Socket[Any], endpoint: str) -> None:
    try:
        socket.bind(endpoint)
    except zmq.ZMQError as error:
        raise PenstreamError(f"cannot listen on {endpoint}: {os.strerror(error.errno or 0)}") from error


def _set_access(path: Path, group: str | None, mode: int) -> None:
    if group:
        try:
            if path.stat().st_gid != (gid := grp.getgrnam(group).gr_gid):  # the system unit may not chown
                os.chown(path, -1, gid)
        except (KeyError, PermissionError):
            raise PenstreamError(f"the daemon's user is not in a group named {group!r}") from None
    path.chmod(mode if group else mode & 0o700)

"""How a command finds the daemon, and asks it something."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from penstream.protocols.errors import PenstreamError

if TYPE_CHECKING:
    from penstream.tools.client import Address

ANSWER_MS = 3000
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

socket_dir_option = click.option(
    "--socket-dir",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    help="The folder of the daemon's sockets.",
)


def address_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives the command one argument, `address`, for the client."""

    @socket_dir_option
    @click.option("--connect", metavar="HOST:PORT", help="Reach the daemon over TCP.")
    @click.option("--key", type=_FILE, help="Your .key_secret file, for TCP.")
    @click.option("--server-key", type=_FILE, help="The daemon's .key file, for TCP.")
    @functools.wraps(command)
    def with_address(
        socket_dir: Path | None,
        connect: str | None,
        key: Path | None,
        server_key: Path | None,
        **options: Any,
    ) -> None:
        from penstream.daemon.addresses import Remote

        if not connect:
            return command(address=socket_dir, **options)
        host, _, port = connect.rpartition(":")
        if not host or not port.isdecimal():
            raise click.BadParameter("must be HOST:PORT", param_hint="--connect")
        return command(address=Remote(host.strip("[]"), int(port), key, server_key), **options)

    return with_address


def ask(address: "Address", op: str) -> dict[str, Any]:
    """One request that cannot be refused. It does without the client, whose asyncio is slow to import."""
    import msgpack
    import zmq

    from penstream.daemon.addresses import resolve

    daemon = resolve(address)
    with zmq.Context() as context, context.socket(zmq.REQ) as socket:
        socket.linger = 0
        daemon.connect(socket, "control")
        socket.send(msgpack.packb({"op": op}))
        if not socket.poll(ANSWER_MS):
            raise PenstreamError(daemon.explain_silence())
        reply: dict[str, Any] = msgpack.unpackb(socket.recv())
    return reply

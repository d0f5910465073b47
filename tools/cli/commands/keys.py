import os
from pathlib import Path

import click

from penstream.protocols.errors import PenstreamError


@click.command()
@click.argument("name", type=click.Path(path_type=Path))
def command(name: Path) -> None:
    """Make a pair of keys for TCP.

    NAME.key is to hand out, and NAME.key_secret to keep.
    """
    from zmq.auth import create_certificates

    for suffix in (".key", ".key_secret"):
        if Path(f"{name}{suffix}").exists():
            raise PenstreamError(f"{name}{suffix} exists already")
    os.umask(0o077)
    public, secret = create_certificates(name.parent, name.name)
    Path(public).chmod(0o644)
    click.echo(f"public key: {public}\nsecret key: {secret}")

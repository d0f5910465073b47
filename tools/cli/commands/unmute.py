from typing import TYPE_CHECKING

import click

from penstream.tools.cli.connection import address_options, ask

if TYPE_CHECKING:
    from penstream.tools.client import Address


@click.command()
@address_options
def command(address: "Address") -> None:
    """Let pens write again after a private lease has lapsed.

    A pen is muted when a client dies, or the daemon restarts, while a password is being written.
    """
    ask(address, "unmute")

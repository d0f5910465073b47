import logging
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from penstream.tools.cli.connection import address_options

if TYPE_CHECKING:
    from penstream.tools.client import Address


@click.command()
@click.option(
    "--lang", type=str.lower, metavar="L", help="ar, fa, en or a taught alphabet; by default the daemon's."
)
@click.option("--select/--no-select", default=True, help="Whether to make it the current input method.")
@address_options
def command(address: "Address", lang: str | None, select: bool) -> None:
    """Type handwriting into any application, as an IBus input method."""
    import asyncio

    from penstream.tools.ibus.bus import serve

    logging.basicConfig(format="%(message)s", level=logging.INFO)
    with suppress(KeyboardInterrupt):
        asyncio.run(serve(address, lang, select))

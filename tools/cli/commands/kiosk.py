import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from penstream.tools.cli.connection import address_options

if TYPE_CHECKING:
    from penstream.tools.client import Address

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.option("--port", type=click.IntRange(1024, 65535), default=8765, show_default=True)
@click.option("--site", type=_FOLDER, help="Your own pages, served in place of ours.")
@click.option("--lexicons", type=_FOLDER, help="A folder of lexicons, NAME.txt, that pages may name.")
@click.option(
    "--idle",
    type=click.FloatRange(0, 86_400),
    default=60,
    show_default=True,
    help="Seconds without a touch before all is cleared; 0 for never.",
)
@click.option("--token-file", type=click.Path(path_type=Path), help="Where the token is kept.")
@address_options
def command(
    address: "Address",
    port: int,
    site: Path | None,
    lexicons: Path | None,
    idle: float,
    token_file: Path | None,
) -> None:
    """Serve a page to write on, or a kiosk's own forms."""
    import platformdirs
    from aiohttp import web

    from penstream.tools.kiosk.server import EXAMPLE_LEXICONS, Kiosk, load_token

    token_file = token_file or platformdirs.user_state_path("penstream") / "kiosk-token"
    kiosk = Kiosk(address, port, load_token(token_file), idle, site, lexicons or EXAMPLE_LEXICONS)
    # More people can read the journal than may use the pen.
    token = f"(see {token_file})" if "JOURNAL_STREAM" in os.environ and not os.isatty(1) else kiosk.token
    web.run_app(
        kiosk.app(),
        host="127.0.0.1",
        port=port,
        access_log=None,
        shutdown_timeout=0.2,
        print=lambda _: click.echo(f"Open http://localhost:{port}/#token={token}"),
    )

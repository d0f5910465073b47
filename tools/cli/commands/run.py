import logging
from pathlib import Path

import click

from penstream.tools.cli.connection import socket_dir_option
from penstream.tools.cli.reading import ABSOLUTE_FILE


@click.command()
@click.option("--config", type=click.Path(path_type=Path), help="By default ~/.config/penstream/config.toml.")
@click.option("--pen", "pens", metavar="URL", multiple=True, help="A pen to read, in place of the config's.")
@click.option("--lang", help="ar, fa, en or a taught alphabet; by default ar.")
@click.option("--lexicon", type=ABSOLUTE_FILE, help="A closed list of what may be written, one entry a line.")
@click.option("--writers/--no-writers", default=None, help="Say which enrolled writer holds each pen.")
@click.option(
    "--store",
    "writer_store",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    help="The folder of the writers' profiles.",
)
@socket_dir_option
@click.option("--group", help="A group whose members may connect too.")
def command(config: Path | None, pens: tuple[str, ...], **overrides: object) -> None:
    """Run the daemon: read the pens and publish their text."""
    from penstream.daemon import service
    from penstream.daemon.config import load_config

    logging.basicConfig(format="%(message)s")
    logging.getLogger("penstream").setLevel(logging.INFO)
    service.run(lambda: load_config(config, pens, **overrides))

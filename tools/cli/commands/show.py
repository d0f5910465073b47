from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import click

from penstream.tools.cli.reading import FILE, InkFiles, language_options, rotate_option

if TYPE_CHECKING:
    from penstream.daemon.recognition.language import Language


@click.command()
@click.argument("files", nargs=-1, required=True, type=FILE)
@click.option("--out", "-o", required=True, type=FILE, help="The picture to write: a .png or an .svg.")
@click.option("--skip", type=click.IntRange(0), default=0, help="Leave out so many samples first.")
@click.option("--count", type=click.IntRange(1, 50), default=20, show_default=True, help="Samples to draw.")
@rotate_option
@language_options
def command(
    files: tuple[Path, ...], out: Path, skip: int, count: int, rotate: float, language: "Language"
) -> None:
    """Draw ink with its reading. Each letter gets a colour and a box."""
    from penstream.tools.cli.progress import with_progress
    from penstream.tools.corpus import recognize_all
    from penstream.tools.picture import panel_of, save_picture

    with InkFiles(files, rotate) as inks:
        read = recognize_all(islice(inks, skip, skip + count), language)
        if not (panels := [panel_of(*each) for each in with_progress(read, "Reading")]):
            raise click.ClickException("there is no ink to draw")
        save_picture(out, panels)
        if next(inks, None):
            click.echo(f"There are more samples: see them with --skip {skip + count}.", err=True)

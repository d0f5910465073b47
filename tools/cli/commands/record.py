from pathlib import Path
from typing import Any

import click

from penstream.tools.cli.connection import address_options
from penstream.tools.cli.reading import FILE


@click.command()
@click.argument("path", metavar="FILE", type=FILE)
@click.option("--pen", metavar="NAME|URL", help="Needed if there are several, or none is configured.")
@click.option(
    "--prompts", type=FILE, metavar="LIST", help="Ask for each line of this list, and label the ink."
)
@click.option("--writer", metavar="NAME", help="Who writes the prompts.")
@click.option("--seconds", type=click.FloatRange(0, 1e7, min_open=True), help="Stop after so long.")
@click.option("--config", type=FILE, help="Where the pen's options are, if no daemon is using it.")
@address_options
def command(prompts: Path | None, **job: Any) -> None:
    """Save a pen's raw traffic in a new file, such as note.penrec.

    If the daemon is using the pen, its time-outs and settings are saved too, and it goes on reading.
    """
    import asyncio

    from penstream.protocols.formats.words import read_words
    from penstream.tools.recorder import Job, record

    if job["writer"] and not prompts:
        raise click.UsageError("--writer goes with --prompts: only labelled ink has a writer")
    words = read_words(prompts) if prompts else ()
    asyncio.run(record(Job(prompts=words, **job), lambda news: click.echo(news, err=True)))

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from penstream.tools.cli.reading import FILE, InkFiles, language_options

if TYPE_CHECKING:
    from penstream.daemon.recognition.language import Language


@click.command()
@click.argument("files", nargs=-1, required=True, type=FILE)
@click.option(
    "--rotate",
    type=click.FloatRange(-360, 360),
    default=0.0,
    metavar="DEG",
    help="Turn the ink clockwise first.",
)
@click.option("--json", "as_json", is_flag=True, help="One JSON object a sample.")
@language_options
def command(files: tuple[Path, ...], rotate: float, as_json: bool, language: "Language") -> None:
    """Read the ink in files."""
    from penstream.tools.cli.progress import with_progress
    from penstream.tools.corpus import recognize_all

    with InkFiles(files, rotate) as inks:
        for ink, reading in with_progress(
            recognize_all(inks, language), "Reading", shown=not sys.stdout.isatty()
        ):
            if not as_json:
                click.echo(reading.text + ("\t(no match)" if reading.matched is False else ""))
                continue
            result = {
                "id": ink.id,
                "text": reading.text,
                "confidence": round(reading.confidence, 4),
                "alternatives": [
                    {"text": text, "confidence": round(share, 4)} for text, share in reading.alternatives
                ],
            }
            matched = {} if reading.matched is None else {"matched": reading.matched}
            click.echo(json.dumps(result | matched, ensure_ascii=False))

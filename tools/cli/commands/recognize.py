import json
import sys
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from penstream.tools.cli.reading import FILE, InkFiles, Troubles, language_options, rotate_option

if TYPE_CHECKING:
    from penstream.daemon.alphabets.reader import SymbolReader
    from penstream.daemon.recognition.language import Language
    from penstream.protocols.reading import Reading


@click.command()
@click.argument("files", nargs=-1, required=True, type=FILE)
@rotate_option
@click.option("--json", "as_json", is_flag=True, help="One JSON object a sample.")
@language_options
def command(files: tuple[Path, ...], rotate: float, as_json: bool, language: "Language") -> None:
    """Read the ink in files. A taught alphabet also reads images, each of one symbol."""
    from penstream.protocols.formats.image import is_image
    from penstream.tools.cli.progress import with_progress
    from penstream.tools.corpus import recognize_all

    inputs = InkFiles(files, rotate)
    with inputs as inks:
        if not any(map(is_image, files)):
            readings = ((ink.id, reading) for ink, reading in recognize_all(inks, language))
        elif language.symbols and all(map(is_image, files)) and not rotate:
            readings = _read_images(files, language.symbols, inputs.troubles)
        else:
            raise click.UsageError("only a taught alphabet reads images, and not with ink files or --rotate")
        for name, reading in with_progress(readings, "Reading", shown=not sys.stdout.isatty()):
            if not as_json:
                click.echo(reading.text + ("\t(no match)" if reading.matched is False else ""))
                continue
            result = {
                "id": name,
                "text": reading.text,
                "confidence": round(reading.confidence, 4),
                "alternatives": [
                    {"text": text, "confidence": round(share, 4)} for text, share in reading.alternatives
                ],
            }
            matched = {} if reading.matched is None else {"matched": reading.matched}
            click.echo(json.dumps(result | matched, ensure_ascii=False))


def _read_images(
    paths: tuple[Path, ...], symbols: "SymbolReader", troubles: Troubles
) -> Generator[tuple[str, "Reading"], None, None]:
    from penstream.daemon.alphabets.pictures import picture_of_image
    from penstream.protocols.formats.image import read_image

    for path in paths:
        with troubles.reporting():
            yield str(path), symbols.read_drawing(picture_of_image(read_image(path), str(path)))

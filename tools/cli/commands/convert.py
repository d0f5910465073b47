from pathlib import Path

import click

from penstream.tools.cli.reading import FILE, InkFiles, rotate_option


@click.command()
@click.argument("files", metavar="IN...", nargs=-1, required=True, type=FILE)
@click.argument("out", type=FILE)
@rotate_option
def command(files: tuple[Path, ...], out: Path, rotate: float) -> None:
    """Write ink files as one .inkml, .csv, .tsv or .jsonl file.

    OUT may also end in .gz, .xz or .bz2. If an input is bad, the others are still converted, but an OUT that
    exists is left as it is.
    """
    from collections.abc import Iterator

    from penstream.protocols.formats import write_ink
    from penstream.protocols.ink import Ink
    from penstream.tools.cli.progress import with_progress

    inputs = InkFiles(files, rotate)

    def checked(inks: Iterator[Ink]) -> Iterator[Ink]:
        yield from inks
        if inputs.troubles.count == len(files) or (inputs.troubles.count and out.exists()):
            raise click.ClickException(f"{out} was not written")

    with inputs as inks:
        write_ink(out, checked(with_progress(inks, "Converting")))

"""What the commands that read ink files share: their options, and going through the files."""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import click

from penstream.protocols.errors import PenstreamError

if TYPE_CHECKING:
    from penstream.protocols.ink import Ink

FILE = click.Path(dir_okay=False, path_type=Path)
# For a setting of the daemon, which would take a relative path from its config file.
ABSOLUTE_FILE = click.Path(dir_okay=False, resolve_path=True, path_type=Path)

rotate_option = click.option(
    "--rotate", type=click.FloatRange(-360, 360), default=0.0, metavar="DEG", help="Turn the ink clockwise."
)


def language_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives the command one argument, `language`, made from these options."""

    @click.option(
        "--lang",
        default="ar",
        show_default=True,
        help="ar, fa, en or a taught alphabet; any code with --model.",
    )
    @click.option("--lexicon", type=FILE, help="A closed list, one entry a line.")
    @click.option("--boost", type=FILE, help="Words to make likely, one a line.")
    @click.option("--charset", metavar="CHARS", help="Only these characters.")
    @click.option("--single", is_flag=True, help="Each sample is one character.")
    @click.option("--model", type=FILE, help="A model from `penstream train`.")
    @functools.wraps(command)
    def with_language(
        lang: str,
        lexicon: Path | None,
        boost: Path | None,
        charset: str | None,
        single: bool,
        model: Path | None,
        **rest: Any,
    ) -> None:
        from penstream.daemon.recognition.language import prepare
        from penstream.daemon.recognition.lexicon import read_lexicon
        from penstream.protocols.reading import Hints

        hints = Hints(
            lang,
            read_lexicon(lexicon) if lexicon else None,
            read_lexicon(boost) if boost else (),
            charset,
            single,
        )
        command(language=prepare(hints, model), **rest)

    return with_language


class Troubles:
    """A bad file is reported and the rest go on. The command then exits with 1, as `with` ends."""

    def __init__(self) -> None:
        self.count = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if self.count and kind is None:
            raise click.exceptions.Exit(1)

    def report(self, error: Exception) -> None:
        click.echo(f"Error: {error}", err=True)
        self.count += 1

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except (PenstreamError, OSError) as error:
            self.report(error)


class InkFiles:
    """In `with`, the samples of some files. Those that are bad go to `troubles`."""

    def __init__(self, paths: Sequence[Path], rotate: float = 0.0) -> None:
        self._paths, self._rotate = paths, rotate
        self.troubles = Troubles()

    def __enter__(self) -> Iterator["Ink"]:
        return self._read()

    def __exit__(self, *exception: object) -> None:
        self.troubles.__exit__(*exception)

    def _read(self) -> Iterator["Ink"]:
        from dataclasses import replace

        from penstream.protocols.formats import read_ink
        from penstream.protocols.ink import rotated

        for path in self._paths:
            with self.troubles.reporting():
                for ink in read_ink(path):
                    yield replace(ink, strokes=rotated(ink.strokes, self._rotate)) if self._rotate else ink

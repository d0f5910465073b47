import functools
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import click

from penstream.protocols.errors import PenstreamError
from penstream.tools.cli.connection import address_options
from penstream.tools.cli.reading import FILE, InkFiles

if TYPE_CHECKING:
    from penstream.daemon.alphabets.drawings import Example
    from penstream.tools.client import Address

MAX_NAMED = 20
# For each method, its options and their values.
OPTIONS: dict[str, dict[str, Sequence[Any]]] = {
    "shapes": {},
    "lbg": {
        "operator": ("roberts", "prewitt", "sobel", "canny", "laplace"),
        "codebook": [2**power for power in range(2, 11)],
    },
    "chaincode": {
        "classifier": ("neighbours", "subspace", "trees"),
        "features": ("segments", "coordinates"),
        "points": (64, 128),
    },
}


class Choice(NamedTuple):
    method: str | None
    options: dict[str, Any]


def method_options(function: Callable[..., None]) -> Callable[..., None]:
    """Gives the command one argument, `choice`."""

    @functools.wraps(function)
    def with_choice(method: str | None, **rest: Any) -> None:
        given = {key: value for each in OPTIONS.values() for key in each if (value := rest.pop(key))}
        for owner, options in OPTIONS.items():
            if owner != method and (stray := given.keys() & options):
                raise click.UsageError(f"--{stray.pop()} goes with --method {owner}")
        function(choice=Choice(method, given), **rest)

    for owner, options in reversed(OPTIONS.items()):
        for key, values in options.items():
            click.option(f"--{key}", type=click.Choice(values), help=f"For {owner}.")(with_choice)
    help_text = "By default the alphabet's own, or for a new one shapes."
    return click.option("--method", type=click.Choice(list(OPTIONS)), help=help_text)(with_choice)


@click.group()
def command() -> None:
    """Teach an alphabet from a few examples of each symbol.

    Its name then serves as a language: `penstream run --lang NAME`.
    """


@command.command()
@click.argument("name")
@click.argument("sources", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--symbol", help="What all of the examples show, whatever their labels.")
@method_options
def add(name: str, sources: tuple[Path, ...], symbol: str | None, choice: Choice) -> None:
    """Add examples from labelled ink files, images, or folders of them.

    In a folder, the examples of each symbol lie in a folder named for it.
    """
    from penstream.daemon.alphabets.folder import path_of
    from penstream.daemon.alphabets.store import MAX_EXAMPLES
    from penstream.tools.cli.progress import with_progress
    from penstream.tools.teaching.files import read_examples

    def skip(path: Path) -> None:
        click.echo(f"Left out {path}: it is neither an image nor ink", err=True)

    if not (sources or (path_of(name).exists() and choice.method)):
        raise click.UsageError("name the files or folders that hold the examples")
    _rehearse(name, choice)
    examples: list[Example] = []
    for source in sources:
        before = len(examples)
        for example in with_progress(read_examples(source, symbol, skip), "Reading"):
            examples.append(example)
            if len(examples) > MAX_EXAMPLES:
                raise PenstreamError(f"an alphabet holds at most {MAX_EXAMPLES:,} examples")
        if len(examples) == before:
            raise PenstreamError(f"{source} holds no image and no ink")
    _teach(name, examples, choice)


@command.command()
@click.argument("name")
@click.argument("symbols", nargs=-1, required=True)
@click.option("--examples", "count", type=click.IntRange(1, 100), default=5, show_default=True)
@click.option("--pen", help="Only this pen; by default any.")
@click.option(
    "--pause-ms", type=click.IntRange(100, 60_000), help="Ends an example; by default the daemon's."
)
@method_options
@address_options
def live(
    name: str,
    symbols: tuple[str, ...],
    count: int,
    pen: str | None,
    pause_ms: int | None,
    choice: Choice,
    address: "Address",
) -> None:
    """Add examples that you write with a pen of the running daemon.

    No other program sees the ink meanwhile. Ctrl-C keeps what has been written.
    """
    from penstream.daemon.alphabets.drawings import Example, symbol_text
    from penstream.tools.client import Client, Settings
    from penstream.tools.teaching.live import written_drawings

    wanted = [(symbol_text(each), number) for each in symbols for number in range(1, count + 1)]
    _rehearse(name, choice)
    examples: list[Example] = []
    try:
        with Client(address) as client:
            daemon = client.request("describe")
            if pen and pen not in daemon["pens"]:
                raise PenstreamError(f"there is no pen named {pen!r}; `penstream status` lists them")
            if not any(each["state"] == "connected" for each in client.request("status")["pens"]):
                click.echo("No pen is connected yet: see `penstream status`.", err=True)
            client.lease(**Settings(pen=pen, private=True) if pen else Settings(private=True))
            drawings = written_drawings(client, pause_ms or daemon["pause_ms"])
            try:
                for text, number in wanted:
                    click.echo(f"Write \u2068{text}\u2069 and pause ({number} of {count})")
                    examples.append(Example(text, next(drawings)))
            except KeyboardInterrupt:  # within the client, which would otherwise leave the pen muted
                click.echo()
    finally:
        if examples:
            _teach(name, examples, choice)


@command.command("list")
@click.argument("name", required=False)
def list_(name: str | None) -> None:
    """List the alphabets, or the symbols of one with their numbers of examples."""
    from penstream.daemon.alphabets.folder import taught_names
    from penstream.daemon.alphabets.store import load_alphabet

    if name:
        for text, count in sorted(Counter(each.text for each in load_alphabet(name).examples).items()):
            click.echo(f"{count}\t{text}")
        return
    for each in taught_names():
        try:
            click.echo(f"{each}: {load_alphabet(each).summary}")
        except PenstreamError as error:
            click.echo(f"{each}: {error}")


@command.command()
@click.argument("name")
@click.argument("symbols", nargs=-1)
def remove(name: str, symbols: tuple[str, ...]) -> None:
    """Remove these symbols with their examples, or the whole alphabet."""
    from penstream.daemon.alphabets.drawings import symbol_text
    from penstream.daemon.alphabets.store import editing, remove_alphabet

    if not symbols:
        return remove_alphabet(name)
    unwanted = set(map(symbol_text, symbols))
    with editing(name) as alphabet:
        if not alphabet.examples:
            raise PenstreamError(f"there is no alphabet named {name!r}")
        if missing := unwanted - set(alphabet.symbols):
            raise PenstreamError(f"{name} has no symbol {min(missing)!r}")
        alphabet.examples = [each for each in alphabet.examples if each.text not in unwanted]
    return click.echo(f"{name}: {alphabet.summary if alphabet.examples else 'removed, as no symbol is left'}")


@command.command()
@click.argument("files", nargs=-1, required=True, type=FILE)
@click.option("--out", "-o", required=True, type=FILE, help="The .csv to write.")
@click.option("--points", type=click.Choice(["64", "128", "average"]), default="64", show_default=True)
@click.option("--order", type=click.Choice(["xyxy", "xxyy"]), default="xyxy", show_default=True)
@click.option("--label", type=click.Choice(["text", "writer"]), default="text", show_default=True)
def table(
    files: tuple[Path, ...], out: Path, points: str, order: Literal["xyxy", "xxyy"], label: str
) -> None:
    """Export the chain-code paper's table of features, a row for each sample."""
    from penstream.daemon.papers.chaincode import average_points, feature_table
    from penstream.protocols.formats.output import replacing

    if out.resolve() in map(Path.resolve, files):
        raise click.UsageError("--out would replace one of the ink files")
    with InkFiles(files) as read:
        inks = [ink for ink in read if ink.strokes]
    if not inks:
        raise PenstreamError("the files hold no ink")
    samples, labels = [ink.strokes for ink in inks], [getattr(ink, label) or "" for ink in inks]
    count = average_points(samples) if points == "average" else int(points)
    with replacing(out) as file:
        # The mark tells a spreadsheet that the labels are UTF-8.
        file.write("".join(feature_table(samples, labels, count, order)).encode("utf-8-sig", "replace"))


def _rehearse(name: str, choice: Choice) -> None:
    """A bad name, a damaged file or a missing extra must show before the user has written anything."""
    import numpy as np

    from penstream.daemon.alphabets.drawings import Example
    from penstream.daemon.alphabets.folder import path_of
    from penstream.daemon.alphabets.store import Alphabet, load_alphabet

    alphabet = load_alphabet(name) if path_of(name).exists() else Alphabet()
    alphabet.choose(*choice)
    pictured = [each for each in alphabet.examples if not isinstance(each.drawing, list)]
    alphabet.examples = [*pictured[:1], Example("trial", [np.eye(2)])]
    alphabet.learn()


def _teach(name: str, examples: Sequence["Example"], choice: Choice) -> None:
    from penstream.daemon.alphabets.store import editing

    with editing(name) as alphabet:
        alphabet.choose(*choice)
        known = set(alphabet.symbols)
        new = alphabet.add(examples)
    click.echo(f"{name}: {alphabet.summary}; {new:,} new")
    # Labels come from the names of files and folders, and a wrong one must not pass unseen.
    if symbols := sorted(set(alphabet.symbols) - known):
        rest = f" and {len(symbols) - MAX_NAMED:,} more" * (len(symbols) > MAX_NAMED)
        click.echo(f"New symbols: {', '.join(symbols[:MAX_NAMED])}{rest}", err=True)

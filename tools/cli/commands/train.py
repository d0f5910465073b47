from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from penstream.tools.cli.reading import FILE, InkFiles

if TYPE_CHECKING:
    from penstream.tools.training.examples import Example
    from penstream.tools.training.trainer import Progress

FRESH_STEPS, ADAPTING_STEPS = 6000, 1500


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--out", "-o", required=True, type=FILE, help="The model to write.")
@click.option("--from", "start", metavar="MODEL", help="Adapt this model: a file, or ar, fa or en.")
@click.option("--dev", type=FILE, multiple=True, help="Labelled ink to report progress on.")
@click.option(
    "--steps", type=click.IntRange(1), help=f"[default: {FRESH_STEPS}, or {ADAPTING_STEPS} with --from]"
)
@click.option(
    "--recipe",
    type=click.Choice(["persian", "arabic", "latin", "shapes", "writers-ink", "writers-scan"]),
    help="Rebuild a shipped model from a folder of the public sets.",
)
def command(
    files: tuple[Path, ...],
    out: Path,
    start: str | None,
    dev: tuple[Path, ...],
    steps: int | None,
    recipe: str | None,
) -> None:
    """Make a model from labelled ink.

    If it is interrupted, the same command takes up where it stopped.
    """
    if not find_spec("torch"):
        raise click.ClickException("training needs torch: install penstream with its `train` extra")
    if not out.parent.is_dir():
        raise click.UsageError(f"there is no folder {out.parent} to write the model in")
    if recipe and (start or len(files) > 1 or not files[0].is_dir()):
        raise click.UsageError("--recipe takes the one folder that holds the public sets, and no --from")

    from penstream.daemon.recognition.language import MODELS, SHIPPED
    from penstream.daemon.recognition.model import load_model
    from penstream.tools.training import recipes

    dev_sets = {path.name: _examples([path]) for path in dev}
    if recipe:
        recipes.RECIPES[recipe](files[0], steps, out, dev_sets, _watch)
        return
    model = load_model(MODELS / SHIPPED[start] if start in SHIPPED else Path(start)) if start else None
    examples = _examples(files)
    recipes.from_examples(
        examples, model, steps or (ADAPTING_STEPS if start else FRESH_STEPS), out, dev_sets, _watch
    )


def _examples(paths: Sequence[Path]) -> list["Example"]:
    """Every bad file is named, and then nothing is trained."""
    from penstream.tools.training.examples import to_examples

    with InkFiles(paths) as inks:
        return to_examples(inks)


def _watch(name: str, steps: int, run: Iterator["Progress"]) -> None:
    from penstream.tools.cli.progress import with_progress

    for progress in with_progress(run, name, steps, done=lambda each: each.step):
        if progress.dev_errors is not None:
            errors = "".join(f", {name} {error:.1%}" for name, error in progress.dev_errors.items())
            click.echo(f"step {progress.step} of {steps}: loss {progress.loss:.3f}{errors}", err=True)

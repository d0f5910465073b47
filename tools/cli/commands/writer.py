import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from penstream.protocols.errors import PenstreamError
from penstream.tools.cli.reading import FILE, Troubles

if TYPE_CHECKING:
    from penstream.daemon.writers.evidence import Evidence, Gallery, Verdict
    from penstream.daemon.writers.methods import Method
    from penstream.daemon.writers.store import Profile, Store

MIN_LETTERS = 2  # of a sample to identify
STRANGER = "unknown"
_SOURCES = {"ink-1": "ink", "scan-1": "images"}


def _open_store(context: click.Context, option: click.Parameter, folder: Path | None) -> "Store":
    from penstream.daemon.writers.store import Store

    return Store(folder)


store_option = click.option(
    "--store",
    type=click.Path(file_okay=False, path_type=Path),
    callback=_open_store,
    help="The folder of profiles; by default ~/.local/share/penstream/writers.",
)
method_option = click.option(
    "--method",
    type=click.Choice(["default", "hmm", "wavelet", "chaincode"]),
    default="default",
    help="A paper's method, in place of the default. Enrol and identify with the same.",
)


class _Described(NamedTuple):
    id: str
    method: "Method"
    evidence: "Evidence"


@click.group()
def command() -> None:
    """Know who is writing, from ink or scans. This is no authentication."""


@command.command()
@click.argument("name")
@click.argument("files", nargs=-1, required=True, type=FILE)
@store_option
@method_option
def enroll(name: str, files: tuple[Path, ...], store: "Store", method: str) -> None:
    """Learn a writer's hand from ink files or images, or add to what is known of it."""
    from penstream.protocols.formats import is_ink
    from penstream.protocols.formats.image import is_image

    if Path(name).is_file() and (is_ink(Path(name)) or is_image(Path(name))):
        raise click.UsageError(f"{name} is a file: the writer's name comes first")
    store.path(name)  # a bad name is refused before the files are read
    if name.strip() == STRANGER:
        raise PenstreamError(f"{STRANGER!r} is what a stranger is called: choose another name")
    troubles = Troubles()
    samples: dict[str, list[Evidence]] = {}
    for each in _describe(files, troubles, method):
        if each.evidence.total:
            samples.setdefault(each.method.key, []).append(each.evidence)
        else:
            click.echo(f"{each.id}: left out, as it holds marks but no writing", err=True)
    if troubles.count:
        raise PenstreamError("nothing was enrolled")
    click.echo(f"{name}\t{_summary(store.enroll(name, samples))}")


@command.command()
@click.argument("files", nargs=-1, required=True, type=FILE)
@click.option("--json", "as_json", is_flag=True, help="One JSON object a sample.")
@store_option
@method_option
@click.option(
    "--classifier",
    type=click.Choice(["neighbours", "subspace", "trees"]),
    default="subspace",
    show_default=True,
    help="For --method chaincode.",
)
def identify(files: tuple[Path, ...], as_json: bool, store: "Store", method: str, classifier: str) -> None:
    """Name the writer of each sample, or say "unknown"."""
    from penstream.daemon.writers.evidence import Verdict
    from penstream.daemon.writers.store import under

    with Troubles() as troubles:
        if not (profiles := store.profiles(troubles.report)):
            raise PenstreamError(f"no writer is enrolled in {store.folder}: see `penstream writer enroll`")
        galleries: dict[str, Gallery] = {}
        for sample, way, evidence in _describe(files, troubles, method, classifier):
            if way.key not in galleries:
                if not (known := under(way.key, profiles)):
                    others = ", ".join(sorted({_source(key) for each in profiles.values() for key in each}))
                    raise PenstreamError(f"no writer is enrolled for {_source(way.key)}, only for {others}")
                galleries[way.key] = way.gallery(known)
            if evidence.total < MIN_LETTERS:
                click.echo(f"{sample}: too little writing to tell", err=True)
                _print(sample, Verdict(None, []), as_json)
            else:
                _print(sample, galleries[way.key].identify([evidence])[0], as_json)


@command.command("list")
@click.option("--json", "as_json", is_flag=True, help="One JSON object a writer.")
@store_option
def list_writers(as_json: bool, store: "Store") -> None:
    """Show who is enrolled, and from how much writing."""
    with Troubles() as troubles:
        for name, profile in store.profiles(troubles.report).items():
            letters = {key: round(each.total) for key, each in profile.items()}
            as_object = json.dumps({"writer": name, "letters": letters}, ensure_ascii=False)
            click.echo(as_object if as_json else f"{name}\t{_summary(profile)}")


@command.command()
@click.argument("name")
@store_option
def remove(name: str, store: "Store") -> None:
    """Delete all that is kept of a writer."""
    store.remove(name)


def _describe(paths: Sequence[Path], troubles: Troubles, name: str, *options: Any) -> Iterator[_Described]:
    from penstream.daemon.writers.methods import Sample, choose
    from penstream.daemon.writers.scan import is_blank
    from penstream.protocols.formats import read_ink
    from penstream.protocols.formats.image import is_image, read_image

    def samples(path: Path) -> Iterator[tuple[str, Sample]]:
        if not is_image(path):
            yield from ((ink.id, ink.strokes) for ink in read_ink(path))
        elif is_blank(grey := read_image(path)):
            raise PenstreamError(f"{path}: the page is blank")
        else:
            yield str(path), grey

    letters = 0.0
    for path in paths:
        with troubles.reporting():
            for sample_id, sample in samples(path):
                method = choose(name, sample, *options)
                evidence = method.describe(sample)
                letters += evidence.total
                yield _Described(sample_id, method, evidence)
    if letters < MIN_LETTERS and not troubles.count:
        raise PenstreamError(f"there is too little writing in {', '.join(map(str, paths))}")


def _print(sample: str, verdict: "Verdict", as_json: bool) -> None:
    if as_json:
        candidates = [{"writer": name, "score": round(score, 4)} for name, score in verdict.candidates]
        result = {"id": sample, "writer": verdict.writer, "candidates": candidates}
        click.echo(json.dumps(result, ensure_ascii=False))
    else:
        click.echo(f"{sample}\t{verdict.writer or STRANGER}")


def _source(key: str) -> str:
    return _SOURCES.get(key, f"--method {key.rpartition('-')[0]}")


def _summary(profile: "Profile") -> str:
    return ", ".join(f"about {each.total:.0f} letters for {_source(key)}" for key, each in profile.items())

import math
from pathlib import Path

import click

from penstream.tools.cli.reading import ABSOLUTE_FILE

_POSITIVE = click.FloatRange(0, min_open=True)


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.option(
    "--budget", type=_POSITIVE, default=250.0, show_default=True, metavar="MS", help="For the delay."
)
@click.option(
    "--speed", type=_POSITIVE, default=math.inf, help="1 is the pen's own pace. By default no pauses."
)
@click.option("--junit", type=ABSOLUTE_FILE, metavar="XML", help="Write a JUnit report here.")
@click.option("--renew", is_flag=True, help="Make the present readings the expected ones.")
@click.option("--lang", help="For files that hold no settings; by default ar.")
@click.option("--lexicon", type=ABSOLUTE_FILE, help="A closed list, for files that hold no settings.")
@click.option("--model", type=ABSOLUTE_FILE, help="A model from `penstream train`.")
def command(
    folder: Path, budget: float, speed: float, junit: Path | None, renew: bool, **settings: object
) -> None:
    """Replay a folder of recordings, and check their text.

    Each goes through a real daemon, and is compared with its NAME.txt. Exits with 1 on other text, too long a
    delay, lost samples, a missing expectation or an empty folder.
    """
    from penstream.protocols.errors import PenstreamError
    from penstream.tools.rig import Daemon
    from penstream.tools.testing.check import Result, check, find_recordings, write_junit

    results = []

    def note(result: Result) -> None:
        results.append(result)
        click.echo(
            f"{'FAIL' if result.faults else 'ok  '} {result.name}: {'; '.join(result.faults) or result.note}"
        )

    try:
        if not (paths := [path for path in find_recordings(folder) if path != junit]):
            raise PenstreamError("the folder holds no recording")
        with Daemon({}, {}, **{key: value for key, value in settings.items() if value}) as daemon:
            for path in paths:
                note(check(daemon, folder, path, budget, speed, renew))
    except PenstreamError as error:
        note(Result(str(folder), [str(error)]))
    if junit:
        write_junit(junit, results)
    failures = sum(bool(result.faults) for result in results)
    click.echo(f"{len(results) - failures} passed, {failures} failed")
    raise SystemExit(bool(failures))

import json
from pathlib import Path

import click

from penstream.tools import experiments


@click.command(epilog=f"\b\nNAME is one of:\n  {(chr(10) + '  ').join(experiments.names())}")
@click.argument("name")
@click.argument("data_folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="One JSON object a figure.")
def command(name: str, data_folder: Path, as_json: bool) -> None:
    """Run an experiment on the public data.

    Its figures are set beside the paper's, or the target.
    DATA_FOLDER holds ink/NAME.jsonl.xz and images/NAME.zip.
    """
    for count, result in enumerate(experiments.run(name, data_folder)):
        if as_json:
            click.echo(json.dumps(result._asdict(), ensure_ascii=False))
            continue
        if not count:
            click.echo(f"{'samples':>7}{'result':>9}{'paper':>9}{'target':>9}")
        shares = (
            "" if each is None else f"{each:.2%}" for each in (result.value, result.paper, result.target)
        )
        click.echo(f"{result.samples:>7}{''.join(f'{each:>9}' for each in shares)}  {result.name}")

import importlib
import json
import math
from importlib.util import find_spec
from pathlib import Path

import click

from penstream.tools.cli.reading import FILE

MEASURES = (
    *("network", "live", "pen", "pens", "corpus", "start", "commands"),
    *("codecs", "files", "requests", "kiosk", "ibus", "learning", "stalls", "overload", "soak"),
)


@click.command()
@click.argument("measures", nargs=-1, type=click.Choice(MEASURES))
@click.option("--ink", type=FILE, help="Time the Arabic words in this file, in place of drawn ones.")
@click.option("--quick", is_flag=True, help="Only a rough look.")
@click.option("--plot", type=FILE, help="Draw the ratios in this .svg or .png.")
@click.option("--json", "as_json", is_flag=True, help="One JSON object a measure.")
def command(
    measures: tuple[str, ...], ink: Path | None, quick: bool, plot: Path | None, as_json: bool
) -> None:
    """Time the product beside its baselines; by default all of it. Run it on an idle machine."""
    if not all(map(find_spec, ("onnx", "onnxruntime", "matplotlib"))):
        raise click.ClickException("install penstream with its `bench` extra")
    if plot and (plot.suffix not in (".svg", ".png") or not plot.parent.is_dir()):
        raise click.BadParameter("name a .svg or a .png in a folder that exists", param_hint="--plot")

    from penstream.protocols.formats import read_ink
    from penstream.tools.bench import Setup
    from penstream.tools.bench.ink import drawn_lines

    if not (inks := [each for each in read_ink(ink) if each.strokes] if ink else drawn_lines()):
        raise click.ClickException(f"{ink} holds no ink")
    results = []
    for name in measures or MEASURES:
        for each in importlib.import_module(f"penstream.tools.bench.{name}").compare(Setup(inks, quick)):
            results.append(each)
            if as_json:
                click.echo(
                    json.dumps(each._asdict() | {"ratio": each.ratio if each.ratio < math.inf else None})
                )
            else:
                ours = f"{each.name:52}{each.ours:9.1f} {each.unit:14}"
                click.echo(f"{ours} {each.baseline_name:24}{each.baseline:9.1f} {each.ratio:7.2f}×")
    if plot:
        from penstream.tools.bench.plot import save_plot

        save_plot(plot, results)

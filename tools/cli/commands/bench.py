import json
from importlib.util import find_spec

import click


@click.command()
@click.option("--json", "as_json", is_flag=True, help="One JSON object a measure.")
def command(as_json: bool) -> None:
    """Time recognition beside its baselines. Run it on an idle machine."""
    if not (find_spec("onnx") and find_spec("onnxruntime")):
        raise click.ClickException(
            "the baselines need ONNX Runtime: install penstream with its `bench` extra"
        )

    from penstream.daemon.recognition.language import prepare
    from penstream.protocols.reading import Hints
    from penstream.tools.bench import live, network

    language = prepare(Hints())
    for each in (result for measure in (network, live) for result in measure.compare(language)):
        if as_json:
            click.echo(json.dumps(each._asdict() | {"ratio": each.ratio}))
        else:
            ours = f"{each.name:38}{each.ours_us:7.1f} µs"
            click.echo(f"{ours}   {each.baseline:22}{each.baseline_us:7.1f} µs {each.ratio:6.2f}×")

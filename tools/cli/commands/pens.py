import json
import shlex
from pathlib import Path

import click

from penstream.protocols.errors import PenstreamError


@click.command()
@click.option(
    "--scan",
    "scan_s",
    type=click.FloatRange(0, 600),
    default=7.0,
    metavar="SECONDS",
    show_default=True,
    help="How long to listen for Bluetooth pens; 0 leaves them out.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each pen.")
@click.option("--register", "pad_url", metavar="URL", help="Register a Wacom smartpad to this computer.")
@click.option("--yes", is_flag=True, help="Register without asking.")
@click.option("--config", "config_path", type=click.Path(path_type=Path), help="The daemon's config file.")
def command(scan_s: float, as_json: bool, pad_url: str | None, yes: bool, config_path: Path | None) -> None:
    """List the pens that are there, with the URL of each."""
    import asyncio

    from penstream.daemon.config import load_config
    from penstream.drivers.discovery import bluetooth_pens, wired_pens
    from penstream.drivers.memory import Memories

    state_dir = load_config(config_path).state_dir
    if pad_url:
        return _register(pad_url, yes, state_dir)
    found = list(wired_pens())
    if scan_s:
        click.echo(f"Listening for Bluetooth pens for {scan_s:g} s: switch yours on.", err=True)
        try:
            found += asyncio.run(bluetooth_pens(scan_s, Memories(state_dir)))
        except PenstreamError as error:
            click.echo(f"Bluetooth cannot be searched: {error}", err=True)
    for pen in found:
        use = pen.url and f"penstream run --pen {shlex.quote(pen.url)}"
        text = "\n    ".join(filter(None, (pen.name, pen.note, use)))
        click.echo(json.dumps(pen._asdict(), ensure_ascii=False) if as_json else text)
    if not found:
        click.echo("No pens found. Wake the pen, close its app, and try `penstream doctor`.", err=True)
    return None


def _register(url: str, yes: bool, state_dir: Path | None) -> None:
    import asyncio

    from penstream.drivers.registration import register
    from penstream.protocols.pens.config import parse_pen

    if (config := parse_pen(url)).codec != "smartpad":
        raise PenstreamError(f"{config.url} needs no registration: only a smartpad+ble:// pad does")
    click.echo(
        "A pad knows one host. Registering it here locks out Wacom's app, until you register it there again."
    )
    click.echo("Hold the pad's button for 6 s, until its light blinks blue.")
    if not yes:
        click.confirm("Register it?", abort=True)
    asyncio.run(register(config, click.echo, state_dir))
    click.echo(f"Registered. Now: penstream run --pen {config.url}")

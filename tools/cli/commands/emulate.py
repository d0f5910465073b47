import signal
import time
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from penstream.tools.cli.reading import FILE

if TYPE_CHECKING:
    from penstream.tools.emulators.emulator import Player

WAIT_S = 7 * 86400.0
LINGER_S = 1.5  # hanging up throws away what the host has not read yet
_CHANCE, _POSITIVE = click.FloatRange(0, 1), click.FloatRange(0, min_open=True)
_MS = click.FloatRange(0, 60_000)


@click.command()
@click.argument("file", type=FILE)
@click.option("--as", "codec", metavar="PEN", help="neo, anoto, boogie, isdv4, wacom4, smartpad or line.")
@click.option("--link", type=FILE, help="Where to put the link to the pty.")
@click.option("--port", metavar="DEVICE", help="Play out of this serial port, to another machine.")
@click.option("--baud", type=click.IntRange(1), help="The rate of --port, if not the pen's usual one.")
@click.option("--bluez", is_flag=True, help="Play over Bluetooth, on an emulated BlueZ.")
@click.option("--speed", type=_POSITIVE, default=1.0, help="How many times as fast; inf never pauses.")
@click.option("--seed", default=0, help="The same seed gives the same faults.")
@click.option("--drop", type=_CHANCE, default=0.0, help="Each byte's chance of being lost.")
@click.option("--corrupt", type=_CHANCE, default=0.0, help="Each byte's chance of being changed.")
@click.option("--jitter", "jitter_ms", type=_MS, default=0.0, metavar="MS", help="Send up to so much late.")
@click.option("--burst", "burst_ms", type=_MS, default=0.0, metavar="MS", help="Send only at this interval.")
@click.option("--disconnect", "disconnect_s", type=_POSITIVE, metavar="S", help="Hang up about this often.")
def command(
    file: Path,
    codec: str | None,
    link: Path | None,
    port: str | None,
    baud: int | None,
    bluez: bool,
    speed: float,
    **faults: Any,
) -> None:
    """Play a recording or an ink file as a pen, by default on a pty.

    It prints the pen's URL, waits for a host, plays the file once and exits.
    """
    from itertools import chain

    from penstream.tools.emulators.faults import Faults
    from penstream.tools.emulators.performance import emulator_for, over_bluez, reports_of
    from penstream.tools.emulators.port import PortPen
    from penstream.tools.emulators.pty import PtyPen

    if bool(link) + bool(port) + bluez > 1 or (baud and not port):
        raise click.UsageError("choose one of --link, --port (with --baud) and --bluez")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the link and the bus are removed
    emulator = emulator_for(file, codec, bluez)
    reports = reports_of(file, emulator)
    if not (first := next(reports, None)):
        raise click.ClickException(f"{file} holds no ink")
    with ExitStack() as stack:
        pen: Player
        if bluez:
            pen, bus = stack.enter_context(over_bluez(emulator))
            click.echo(f"{pen.url}\nDBUS_SYSTEM_BUS_ADDRESS={bus}")
        else:
            wired = PortPen(emulator, port, baud) if port else PtyPen(emulator, link, waits_for_baud=True)
            pen = stack.enter_context(wired)
            click.echo(pen.url)
        click.echo("Waiting for a host, such as `penstream run --pen URL`.", err=True)
        pen.wait_for_host(WAIT_S)
        pen.perform(chain([first], reports), speed, Faults(**faults))
        time.sleep(LINGER_S)

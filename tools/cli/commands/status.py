import json
from typing import TYPE_CHECKING, Any

import click

from penstream.protocols.errors import PenstreamError
from penstream.tools.cli.connection import address_options, ask

if TYPE_CHECKING:
    from penstream.tools.client import Address

NO_DAEMON, PEN_ABSENT = 1, 3


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, for monitoring.")
@address_options
def command(address: "Address", as_json: bool) -> None:
    """Show the daemon and its pens.

    Exits with 1 when no daemon answers, and with 3 when a pen is absent or muted.
    """
    try:
        status = ask(address, "status")
    except PenstreamError as error:
        if not as_json:
            raise
        click.echo(json.dumps({"ok": False, "error": str(error), "pens": []}))
        raise SystemExit(NO_DAEMON) from None
    del status["id"]
    status["ok"] = all(pen["state"] in ("connected", "ended") and not pen["muted"] for pen in status["pens"])
    if as_json:
        click.echo(json.dumps(status, ensure_ascii=False))
    else:
        click.echo(
            "penstream {version}, reading {lang} with model {model}, up {uptime_s:.0f} s".format(**status)
        )
        click.echo("\n".join(map(_describe, status["pens"])) or "no pens")
    raise SystemExit(0 if status["ok"] else PEN_ABSENT)


def _describe(pen: dict[str, Any]) -> str:
    facts = [
        pen["state"],
        pen["model"],
        pen["battery"] is not None and f"battery {pen['battery']}%",
        pen["writing"] is not None and f"writing mode {'on' if pen['writing'] else 'off'}",
        *(f"{pen[loss]} {loss}" for loss in ("lost", "dropped", "unreadable") if pen[loss]),
        pen["muted"] and "muted until `penstream unmute`",
        pen["cause"],
    ]
    return f"{pen['pen']}: {', '.join(fact for fact in facts if fact)}"

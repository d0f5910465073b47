import json
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from penstream.tools.cli.connection import address_options

if TYPE_CHECKING:
    from penstream.tools.client import Address, Event

ERASE_LINE = "\r\x1b[K"


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print every message, one JSON object a line.")
@address_options
def command(address: "Address", as_json: bool) -> None:
    """Print text as it is written.

    Each final goes on a line of its own. News of the pens and the daemon goes to standard error.
    """
    import asyncio

    with suppress(KeyboardInterrupt):
        asyncio.run(_listen(address, as_json))


async def _listen(address: "Address", as_json: bool) -> None:
    import asyncio

    from penstream.tools.client import AsyncClient

    async with AsyncClient(address, wait=True) as client:
        hint = asyncio.get_running_loop().call_later(1, lambda: _say(client.address.explain_silence()))
        writers: dict[str, str | None] = {}
        async for event in client:
            hint.cancel()
            if as_json and "v" in event:
                click.echo(json.dumps(event, ensure_ascii=False))
            elif event["kind"] != "writer":
                _show(event)
            elif writers.get(event["pen"], "") != event["writer"]:
                writers[event["pen"]] = event["writer"]
                click.echo(ERASE_LINE * sys.stdout.isatty(), nl=False)
                _say(f"{event['pen']}: the writer is {event['writer'] or 'unknown'}")


def _show(event: "Event") -> None:
    if sys.stdout.isatty():
        partial = click.style(event["text"], dim=True) if event["kind"] == "partial" else ""
        click.echo(ERASE_LINE + partial, nl=False)
    if event["kind"] == "final":
        click.echo(event["text"])
    elif event["kind"] == "revision":
        click.echo(f"{event['text']}\t(replaces segment {event['segment']} of {event['pen']})")
    elif event["kind"] == "status":
        _say(f"{event['pen']}: {'muted' if event['muted'] else event['cause'] or event['state']}")
    elif event["kind"] == "lost":
        _say(f"{event['pen']}: some text was missed, and the daemon no longer has it")
    elif event["kind"] in ("online", "offline"):
        _say(f"the daemon is {event['kind']}")


def _say(news: str) -> None:
    click.echo(news, err=True)

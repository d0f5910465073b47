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
        said: dict[tuple[str, str | None], str] = {}  # the latest news of each kind, by pen
        async for event in client:
            hint.cancel()
            if as_json and "v" in event:
                click.echo(json.dumps(event, ensure_ascii=False))
            elif not (news := _news(event)):
                _show(event)
            elif event["kind"] not in ("status", "writer"):
                said.clear()
                _say(news)
            elif said.get(topic := (event["kind"], event["pen"])) != news:
                said[topic] = news
                _say(news)


def _news(event: "Event") -> str | None:
    if event["kind"] == "status":
        return f"{event['pen']}: {'muted' if event['muted'] else event['cause'] or event['state']}"
    if event["kind"] == "writer":
        return f"{event['pen']}: the writer is {event['writer'] or 'unknown'}"
    if event["kind"] == "lost":
        return f"{event['pen']}: some text was missed, and the daemon no longer has it"
    return f"the daemon is {event['kind']}" if event["kind"] in ("online", "offline") else None


def _show(event: "Event") -> None:
    if sys.stdout.isatty():
        partial = click.style(event["text"], dim=True) if event["kind"] == "partial" else ""
        click.echo(ERASE_LINE + partial, nl=False)
    if event["kind"] == "final":
        click.echo(event["text"])
    elif event["kind"] == "revision":
        click.echo(f"{event['text']}\t(replaces segment {event['segment']} of {event['pen']})")


def _say(news: str) -> None:
    click.echo(ERASE_LINE * sys.stdout.isatty(), nl=False)
    click.echo(news, err=True)

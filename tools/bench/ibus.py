"""The input method on a real ibus-daemon: what it adds to a key, and to a final on its way into a field."""

import shutil
import time
from collections.abc import Callable, Iterator

import click
from dbus_fast import Variant

from penstream.tools.bench import Comparison, Setup
from penstream.tools.bench.repeats import median_ms
from penstream.tools.drawing import draw_text
from penstream.tools.ibus.bus import IBUS, IBUS_PATH
from penstream.tools.rig import PATIENCE_S, Daemon, Subscriber, wait_until
from penstream.tools.testing.desktop import Entry, private_desktop

WORD = "مرحبا"
SETTLING_S = 0.03  # for the last word's lease, and this one's preedit


def compare(setup: Setup) -> Iterator[Comparison]:
    if not shutil.which("ibus-daemon"):
        return click.echo("The input method is left out: it needs ibus-daemon.", err=True)
    words, keys = (3, 20) if setup.quick else (30, 300)
    with Daemon() as daemon, daemon.subscribe() as client, private_desktop() as desktop:
        alone_us = _flush_us(client, words, lambda: client.wait_for("final"))
        with desktop.engine(daemon):
            for characters in (10, 100_000):
                field = desktop.new_field((f"{WORD} " * characters)[:characters])
                typing_us = _typing_us(client, words, field)
                name = f"Input method, a word after {characters:,} characters"
                yield Comparison(name, typing_us, "at a subscriber", alone_us)
            key_ms = median_ms(lambda _: field.call("ProcessKeyEvent", "uuu", ord("a"), 30, 0), range(keys))
            ping = IBUS_PATH, IBUS, "Ping", "v", Variant("b", True)
            ping_ms = median_ms(lambda _: desktop.call(*ping), range(keys))
            yield Comparison("Input method, a key", key_ms * 1000, "a ping of IBus", ping_ms * 1000)


def _typing_us(client: Subscriber, words: int, field: Entry) -> float:
    def is_typed_into() -> bool:
        _write(client)
        client.request("flush")
        return field.commits.acquire(timeout=1)

    def await_commit() -> None:
        if not field.commits.acquire(timeout=PATIENCE_S):
            raise TimeoutError("the input method typed nothing")

    field.focus()
    wait_until(is_typed_into)
    return _flush_us(client, words, await_commit)


def _flush_us(client: Subscriber, words: int, await_text: Callable[[], object]) -> float:
    def flush(_: None) -> None:
        client.request("flush")
        await_text()

    return median_ms(flush, map(_write, [client] * words)) * 1000


def _write(client: Subscriber) -> None:
    client.request("clear")  # or the word would be taken for a correction of the last
    client.feed("pen", draw_text(WORD))
    time.sleep(SETTLING_S)

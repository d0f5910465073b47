"""More pens than the core carries; and one pen beside another that floods or scribbles."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgpack
import numpy as np

from penstream.protocols.ink import Ink
from penstream.tools.bench import Comparison, Setup
from penstream.tools.bench.crowd import Key, plugged_in
from penstream.tools.bench.nuisance import NUISANCES
from penstream.tools.bench.pens import COUNTS, carried
from penstream.tools.bench.subjects import the_daemon

PAGES = 20  # that differ: pen n writes what pen n % PAGES does
LAST_FINAL_MS = 1500  # it waits for the pause


class Written(NamedTuple):
    texts: list[list[tuple[str, str | None]]]  # each pen's finals, cancels and revisions
    partials: int
    lost: int


def written_by(count: int, inks: Sequence[Ink], seconds: float) -> Written:
    heard: list[bytes] = []
    with plugged_in(count, inks) as crowd, the_daemon(crowd) as daemon:

        def note(topic: bytes, body: bytes) -> Key | None:
            heard.append(body)
            return daemon.key_of(topic, body)

        crowd.write(daemon._replace(key_of=note), count, seconds)
        while daemon.text.poll(LAST_FINAL_MS):
            note(*daemon.text.recv_multipart())
        lost = daemon.lost()
    texts, partials = defaultdict(list), 0
    for message in map(msgpack.unpackb, heard):
        partials += message["kind"] == "partial"
        if "seq" in message:
            texts[int(message["pen"])].append((message["kind"], message.get("text")))
    return Written([texts[number] for number in range(count)], partials, lost)


def overloaded(count: int, inks: Sequence[Ink], seconds: float) -> Iterator[Comparison]:
    """`count` is a multiple of the number of `inks`."""
    calm, loaded = written_by(len(inks), inks, seconds), written_by(count, inks, seconds)
    times = count // len(inks)
    same = sum(ours == due for ours, due in zip(loaded.texts, calm.texts * times, strict=True))
    name = f"Overload of {count} pens"
    yield Comparison(
        f"{name}, partials kept", 100 * loaded.partials / (calm.partials * times), "unloaded", 100, "%"
    )
    yield Comparison(f"{name}, same finals", same, "all", count, "pens")
    yield Comparison(f"{name}, counted as lost", loaded.lost, "unloaded", calm.lost, "losses")


def beside_nuisances(inks: Sequence[Ink], seconds: float) -> Iterator[Comparison]:
    with plugged_in(1 + len(NUISANCES), inks) as crowd, the_daemon(crowd) as daemon:
        daemon.text.unsubscribe(b"")
        daemon.text.subscribe(b"partial/0/")
        alone_us = crowd.write(daemon, 1, seconds).delays_us
        for (name, nuisance), pen in zip(NUISANCES.items(), crowd.pens[1:], strict=True):
            with nuisance.going_on(pen):
                beside_us = crowd.write(daemon, 1, seconds).delays_us
            for label, rank in (("median", 50), ("99th", 99)):
                ours, alone = (float(np.percentile(each, rank)) for each in (beside_us, alone_us))
                yield Comparison(f"Delay beside {name}, {label}", ours, "alone", alone)


def compare(setup: Setup) -> Iterator[Comparison]:
    inks = [setup.inks[n % len(setup.inks)] for n in range(5 if setup.quick else PAGES)]
    counts, seconds = (COUNTS[:1], 1) if setup.quick else (COUNTS, 8)
    with plugged_in(counts[-1], inks) as crowd, the_daemon(crowd) as daemon:
        most = max(carried(crowd, daemon, counts, seconds), default=counts[0])
    for times in (2,) if setup.quick else (2, 4):
        yield from overloaded(math.ceil(times * most / len(inks)) * len(inks), inks, 1 if setup.quick else 20)
    yield from beside_nuisances(inks, 1 if setup.quick else 20)

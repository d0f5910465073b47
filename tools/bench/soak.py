"""A day of writing, at speed, through several pens. Nothing may be greater late than early."""

from collections.abc import Iterator

import numpy as np

from penstream.protocols.errors import PenstreamError
from penstream.tools.bench import Comparison, Setup
from penstream.tools.bench.crowd import Crowd, Subject, plugged_in
from penstream.tools.bench.subjects import cpu_us, descriptors, resident_mb, the_daemon

PENS, SPEED = 8, 20
ROUND_S = 90  # of each pen's writing
PARTS, ROUNDS_A_PART = 6, 20  # which makes 24 hours; a part outlasts the minute for which text is kept
MEASURES = (
    ("memory", "MB"),
    ("descriptors", "files"),
    ("processor time a sample", "µs"),
    ("delay, median", "µs"),
)


def _part(crowd: Crowd, daemon: Subject, rounds: int, round_s: float) -> list[float]:
    before_us = cpu_us(daemon.pid)
    results = [crowd.write(daemon, PENS, round_s / SPEED, SPEED) for _ in range(rounds)]
    return [
        resident_mb(daemon.pid),
        descriptors(daemon.pid),
        (cpu_us(daemon.pid) - before_us) / sum(each.samples for each in results),
        float(np.median(np.concatenate([each.delays_us for each in results]))),
    ]


def compare(setup: Setup) -> Iterator[Comparison]:
    parts, rounds, round_s = (2, 1, 10) if setup.quick else (PARTS, ROUNDS_A_PART, ROUND_S)
    with plugged_in(PENS, setup.inks) as crowd, the_daemon(crowd) as daemon:
        early, *_, late = (_part(crowd, daemon, rounds, round_s) for _ in range(parts))
        if daemon.lost():
            raise PenstreamError(f"the daemon lost {daemon.lost()} samples: is the machine idle?")
    part_hours = PENS * rounds * round_s / 3600
    for (name, unit), ours, before in zip(MEASURES, late, early, strict=True):
        yield Comparison(
            f"Soak of {parts * part_hours:.2g} h, {name}", ours, f"after {part_hours:.2g} h", before, unit
        )

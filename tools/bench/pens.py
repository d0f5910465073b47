"""How many pens one core carries, against the relay, and what each takes."""

from collections.abc import Iterator, Sequence

import numpy as np

from penstream.tools.bench import Comparison, Setup
from penstream.tools.bench.crowd import Crowd, Round, Subject, plugged_in
from penstream.tools.bench.ink import PERIOD_MS
from penstream.tools.bench.subjects import resident_mb, the_daemon, the_relay

COUNTS = (10, 25, 50, 75, 100, 150, 200, 250, 300, 400, 500, 600, 800, 1000)
MEMORY_PENS, MEMORY_SPEED = 20, 4


def carried(crowd: Crowd, subject: Subject, counts: Sequence[int], seconds: float) -> dict[int, Round]:
    """The rounds up to the first with a loss, or with 1 message in 100 later than a sample's period."""
    rounds = {}
    for count in counts:
        result = crowd.write(subject, count, seconds)
        if subject.lost() or np.percentile(result.delays_us, 99) > PERIOD_MS * 1000:
            break
        rounds[count] = result
    return rounds


def compare(setup: Setup) -> Iterator[Comparison]:
    counts, seconds, minute_s = (COUNTS[:1], 1, 4) if setup.quick else (COUNTS, 8, 60)
    loads, pen_mb = [], []
    for program in (the_daemon, the_relay):
        with plugged_in(counts[-1], setup.inks) as crowd, program(crowd) as subject:
            loads.append(carried(crowd, subject, counts, seconds))
        sizes_mb = []
        for count in (1, 1 + MEMORY_PENS):
            with plugged_in(count, setup.inks) as crowd, program(crowd) as subject:
                crowd.write(subject, count, minute_s / MEMORY_SPEED, MEMORY_SPEED)
                sizes_mb.append(resident_mb(subject.pid))
        pen_mb.append(max(sizes_mb[1] - sizes_mb[0], 0) / MEMORY_PENS)
    ours, relay = (max(rounds, default=0) for rounds in loads)
    yield Comparison("Pens on one core", ours, "relay", relay, "pens")
    yield Comparison("Memory for each further pen, after a minute", pen_mb[0], "relay", pen_mb[1], "MB")
    if ours:
        shares = {count: 100 * len(each.delays_us) / each.samples for count, each in loads[0].items()}
        name, fewest = f"Partials, with {ours} pens", counts[0]
        yield Comparison(name, shares[ours], f"with {fewest}", shares[fewest], "in 100 samples")

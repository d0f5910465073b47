"""One pen, against the relay: the delay from its port to a subscriber, memory, and the cost of its rest."""

import time
from collections.abc import Iterator

import numpy as np

from penstream.tools.bench import Comparison, Setup
from penstream.tools.bench.crowd import plugged_in
from penstream.tools.bench.subjects import cpu_us, resident_mb, the_daemon, the_relay

MEASURES = (
    ("Port to subscriber, median", "µs"),
    ("Port to subscriber, 99th percentile", "µs"),
    ("Memory, one pen", "MB"),
    ("Processor time in a second of rest", "µs"),
)
SETTLING_S = 1.5  # for the last word to become final


def compare(setup: Setup) -> Iterator[Comparison]:
    writing_s, rest_s = (2, 0.2) if setup.quick else (40, 5)
    figures = []
    for program in (the_daemon, the_relay):
        with plugged_in(1, setup.inks) as crowd, program(crowd) as subject:
            delays_us = crowd.write(subject, 1, writing_s).delays_us
            time.sleep(SETTLING_S)
            before_us = cpu_us(subject.pid)
            time.sleep(rest_s)
            resting_us = (cpu_us(subject.pid) - before_us) / rest_s
            figures.append(
                [*np.percentile(delays_us, [50, 99]).tolist(), resident_mb(subject.pid), resting_us]
            )
    for (name, unit), ours, relay in zip(MEASURES, *figures, strict=True):
        yield Comparison(name, ours, "relay", relay, unit)

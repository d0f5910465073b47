"""Timings, each beside its baseline in the same run. A measure is a module with `compare(setup)`."""

import math
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from penstream.protocols.ink import Ink

COSTS = ("µs", "ms", "MB", "files", "losses")  # of any other unit, more is better
ROUND_S, ROUNDS = 0.05, 9


class Setup(NamedTuple):
    inks: Sequence[Ink]  # Arabic words or lines
    quick: bool  # only a rough look


class Comparison(NamedTuple):
    name: str
    ours: float
    baseline_name: str
    baseline: float
    unit: str = "µs"

    @property
    def ratio(self) -> float:
        """How many times better than the baseline."""
        more, less = (self.baseline, self.ours) if self.unit in COSTS else (self.ours, self.baseline)
        return more / less if less else math.inf


def time_us(work: Callable[[], object]) -> float:
    """One call, in the quickest of several rounds: other programs only ever add time."""
    work()
    rounds = []
    for _ in range(ROUNDS):
        calls, start = 0, time.perf_counter()
        while (spent := time.perf_counter() - start) < ROUND_S:
            work()
            calls += 1
        rounds.append(spent / calls)
    return min(rounds) * 1e6

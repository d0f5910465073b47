"""Timings, each beside its baseline in the same run."""

import time
from collections.abc import Callable
from typing import NamedTuple

ROUND_S, ROUNDS = 0.05, 9


class Comparison(NamedTuple):
    name: str
    ours_us: float
    baseline: str
    baseline_us: float

    @property
    def ratio(self) -> float:
        """How many times faster than the baseline."""
        return self.baseline_us / self.ours_us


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

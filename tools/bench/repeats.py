"""Timing work that waits for another process, or is too slow to repeat for long."""

import statistics
import time
from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def median_ms(work: Callable[[T], object], inputs: Iterable[T]) -> float:
    """Of one call for each input. Making an input is not timed, so a generator can set the scene."""
    times_s = []
    for each in inputs:
        start_s = time.perf_counter()
        work(each)
        times_s.append(time.perf_counter() - start_s)
    return statistics.median(times_s) * 1000

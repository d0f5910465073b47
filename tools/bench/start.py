"""From the daemon's start until it is ready, against the least that any numba program takes."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from statistics import median

from penstream.tools.bench import Comparison, Setup
from penstream.tools.bench.repeats import median_ms
from penstream.tools.bench.subjects import resident_mb
from penstream.tools.rig import Daemon

ONE_LINE = sys.executable, "-c", "import numba, os; numba.njit(lambda x: x + 1)(1); os._exit(0)"


def _start(env: dict[str, str]) -> tuple[float, float]:
    """The milliseconds until it is ready, and its megabytes then."""
    start_s = time.perf_counter()
    with Daemon(env=env) as daemon:
        return (time.perf_counter() - start_s) * 1000, resident_mb(daemon.process.pid)


def compare(setup: Setup) -> Iterator[Comparison]:
    runs = range(1 if setup.quick else 7)
    _start({})
    warm_ms, warm_mb = map(median, zip(*(_start({}) for _ in runs), strict=True))
    one_line_ms = median_ms(lambda _: subprocess.run(ONE_LINE, check=True), runs)
    yield Comparison("Start to ready, warm cache", warm_ms, "numba and one line", one_line_ms, "ms")
    if not setup.quick:
        with tempfile.TemporaryDirectory() as empty:
            first_ms, first_mb = _start({"NUMBA_CACHE_DIR": empty})
        yield Comparison("First start, which compiles", first_ms, "warm cache", warm_ms, "ms")
        yield Comparison("Memory after a first start", first_mb, "warm cache", warm_mb, "MB")

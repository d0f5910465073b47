"""The commands that must feel instant, from their start to their first words."""

import subprocess
import sys
from collections.abc import Iterator, Sequence

from penstream.tools.bench import Comparison, Setup
from penstream.tools.bench.repeats import median_ms
from penstream.tools.rig import PENSTREAM, Daemon

BARE = sys.executable, "-c", "import zmq, click; print()"


def compare(setup: Setup) -> Iterator[Comparison]:
    runs = 1 if setup.quick else 15
    with Daemon() as daemon:
        where = "--socket-dir", str(daemon.socket_dir)
        for arguments in (("--help",), ("status", *where), ("listen", *where)):
            ours_ms, bare_ms = (_first_line_ms(each, runs) for each in ((*PENSTREAM, *arguments), BARE))
            yield Comparison(f"Command, {arguments[0]}", ours_ms, "import zmq, click", bare_ms, "ms")


def _first_line_ms(command: Sequence[str], runs: int) -> float:
    def run(_: int) -> None:
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
            assert process.stdout
            process.stdout.readline()
            process.kill()

    return median_ms(run, range(runs))

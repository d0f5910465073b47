"""`penstream recognize` on a corpus, start-up included."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

from penstream.protocols.formats import write_ink
from penstream.tools.bench import Comparison, Setup
from penstream.tools.rig import PENSTREAM

SAMPLES = 6000


def compare(setup: Setup) -> Iterator[Comparison]:
    inks = list(islice(cycle(setup.inks), 100 if setup.quick else SAMPLES))
    cores, rates = sorted(os.sched_getaffinity(0)), []
    with tempfile.TemporaryDirectory() as folder:
        write_ink(path := Path(folder, "corpus.jsonl"), inks)
        for allowed in (cores[:1], cores):
            command = ["taskset", "-c", ",".join(map(str, allowed)), *PENSTREAM, "recognize", str(path)]
            start_s = time.perf_counter()
            words = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.split()
            rates.append(len(words) / (time.perf_counter() - start_s))
    yield Comparison(f"Recognize, {len(cores)} cores", rates[1], "one core", rates[0], "words/s")

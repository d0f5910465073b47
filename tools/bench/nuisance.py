"""Ink that is no writing, and costs far more to read."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from typing import NamedTuple

import numpy as np

from penstream.protocols.ink import Stroke
from penstream.tools.bench.ink import PERIOD_MS
from penstream.tools.emulators.emulator import Player

SAMPLES = 20_000  # and then the same again
PAPER_MM = 100


class Nuisance(NamedTuple):
    stroke_samples: int
    step_mm: float
    speed: float

    def strokes(self, samples: int = SAMPLES) -> list[Stroke]:
        """Wandering lines, one over another."""
        rng, shape = np.random.default_rng(0), (max(samples // self.stroke_samples, 1), self.stroke_samples)
        headings = rng.normal(0, 0.5, shape).cumsum(1)
        paths = self.step_mm * np.stack((np.cos(headings), np.sin(headings)), -1).cumsum(1)
        places = abs((paths + rng.uniform(0, PAPER_MM, (shape[0], 1, 2))) % (2 * PAPER_MM) - PAPER_MM)
        times_ms = PERIOD_MS * np.arange(headings.size).reshape(*shape, 1)
        return list(np.concatenate((times_ms, places, np.full(times_ms.shape, 0.5)), -1))

    @contextmanager
    def going_on(self, pen: Player) -> Iterator[None]:
        reports = [data for _, data in pen.emulator.write(self.strokes())]
        at_once, is_over = 500 if self.speed == math.inf else 2, threading.Event()
        pieces = cycle([b"".join(reports[i : i + at_once]) for i in range(0, len(reports), at_once)])

        def scribble() -> None:
            while not is_over.wait(at_once * PERIOD_MS / 1000 / self.speed):
                pen.send(next(pieces))

        (thread := threading.Thread(target=scribble)).start()
        try:
            yield
        finally:
            is_over.set()
            thread.join()


NUISANCES = {
    "a pen that never lifts": Nuisance(SAMPLES, 1.0, 1.0),
    "a child's scribble": Nuisance(150, 2.0, 1.0),
    "a flood of dots": Nuisance(2, 0.1, math.inf),  # last, as the daemon is busy with it for a while after
}

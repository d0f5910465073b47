import numpy as np
import pytest

from penstream.daemon.recognition.language import prepare
from penstream.protocols.reading import Hints


@pytest.fixture(scope="session")
def arabic():
    return prepare(Hints("ar"))


@pytest.fixture(scope="session")
def doodle():
    """Makes a few wandering strokes, some of them dots, from a seed."""

    def make(seed, most_strokes=7):
        rng = np.random.default_rng(seed)
        strokes, t_ms = [], 0.0
        for number in range(rng.integers(1, most_strokes + 1)):
            count = rng.choice([1, 3, 20, 70])
            heading = np.cumsum(rng.normal(0, 0.5, count)) + rng.uniform(0, 7)
            path = np.cumsum(np.stack([np.cos(heading), np.sin(heading)], 1) * 0.5, 0)
            start = rng.normal([-5 * number, 0], [6, 3]) + rng.choice([0, 40], 2, p=[0.9, 0.1])
            times = t_ms + 10 * np.arange(count)
            strokes.append(np.column_stack([times, path + start, np.full(count, 0.5)]))
            t_ms = times[-1] + rng.choice([100, 2000], p=[0.8, 0.2])
        return strokes

    return make

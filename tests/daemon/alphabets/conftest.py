import numpy as np
import pytest

from penstream.daemon.alphabets.drawings import Example, drawing_of
from penstream.daemon.alphabets.store import editing
from penstream.protocols.ink import Trace, to_strokes

RING = [(5 + 5 * np.cos(angle), 5 + 5 * np.sin(angle)) for angle in np.linspace(0, 2 * np.pi, 17)]
SIGNS = {
    "ಕಾ": [RING, [(5, 0), (5, 10)]],
    "go back": [[(10, 5), (0, 5)], [(4, 1), (0, 5), (4, 9)]],
    "A": [[(0, 10), (4, 0), (8, 10)], [(1.5, 6), (6.5, 6)]],
    "a": [RING, [(10, 0), (11, 10)]],
    "pause": [[(0, 0), (0, 10)], [(7, 0), (7, 10)]],
    "face": [[(2, 0), (2, 0.1)], [(8, 0), (8, 0.1)], [(0, 5), (3, 8), (7, 8), (10, 5)]],
    "spring": [[(10 * (turn % 2), turn) for turn in range(11)]],
}


def _write(name, seed=99, left_mm=0.0, start_ms=0.0):
    rng, traces = np.random.default_rng(seed), []
    slant = np.eye(2) + rng.normal(0, 0.05, (2, 2))
    for corners in SIGNS[name]:
        along = np.linspace(0, len(corners) - 1, 12 * len(corners))
        points = np.array([np.interp(along, range(len(corners)), each) for each in np.transpose(corners)])
        traces.append(Trace(*(slant @ points + rng.normal(0, 0.15, (2, 1)) + [[20 + left_mm], [20]])))
    return [np.add(each, [start_ms, 0, 0, 0]) for each in to_strokes(traces, per_mm=1)]


@pytest.fixture(scope="session")
def write():
    """Writes one of the signs, in a hand that the seed chooses."""
    return _write


@pytest.fixture(scope="session")
def examples():
    return [Example(name, drawing_of(_write(name, seed))) for name in SIGNS for seed in range(3)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test has alphabets of its own."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    return tmp_path / "data" / "penstream" / "alphabets"


@pytest.fixture
def signs(examples, folder):
    """The names of the signs, which have been taught as the alphabet `signs`."""
    with editing("signs") as alphabet:
        alphabet.add(examples)
    return list(SIGNS)

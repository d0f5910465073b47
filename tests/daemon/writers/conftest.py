import numpy as np
import pytest
from click.testing import CliRunner

from penstream.daemon.writers.store import Store
from penstream.protocols.formats import write_ink
from penstream.tools.cli.main import main
from penstream.tools.experiments._data import read_image_set
from penstream.tools.experiments._writers import inks_by_writer


@pytest.fixture(scope="session")
def sentences(shared):
    """Of three people, on one tablet."""
    inks = inks_by_writer(shared, "imadocsen.test")
    return {"ada": inks["writer28"], "bo": inks["writer33"], "cy": inks["writer39"]}


@pytest.fixture(scope="session")
def scans(shared):
    """Lines by three people."""
    lines = {}
    for row, grey in read_image_set(shared, "csafe_writers", lambda row: row["file"] < "lines/w0040"):
        lines.setdefault(row["writer"], []).append(grey)
    return dict(zip(("ada", "bo", "cy"), (each for each in lines.values() if len(each) > 7), strict=False))


@pytest.fixture(scope="session")
def loops():
    """Something like writing, which is the same in every release."""
    t = np.arange(120) / 6

    def stroke(n):
        x, y = 30 * n + 1.3 * t + 2 * np.cos(t + n), (3 + n % 3) * np.sin(t) + np.sin(2.3 * t + n)
        return np.column_stack([2000 * n + 60 * t, x, y, np.full(len(t), 0.5)])

    return [stroke(n) for n in range(12)]


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store")


@pytest.fixture
def writer(store):
    """Runs `penstream writer` on the store, in this process."""
    return lambda *args: CliRunner(catch_exceptions=False).invoke(
        main, ["writer", *map(str, args), "--store", str(store.folder)]
    )


@pytest.fixture
def ink_file(tmp_path):
    def write(inks):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.jsonl"
        write_ink(path, inks)
        return path

    return write

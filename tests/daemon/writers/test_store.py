import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from penstream.daemon.writers.evidence import Evidence
from penstream.daemon.writers.methods import INK, SCAN
from penstream.daemon.writers.scan import draw_ink
from penstream.daemon.writers.store import Store
from penstream.protocols.errors import PenstreamError
from penstream.protocols.ink import XY


def sample(seed):
    return {INK.key: [Evidence.spread(np.random.default_rng(seed).normal(size=(2, 192)), 24)]}


@pytest.mark.parametrize("name", ["سلمى", "../up", ".hidden", "a%2Fb", "O'Neil, J. *", "x" * 240])
def test_any_name_is_one_private_file_and_goes_completely(store, name):
    store.enroll(name, sample(0))
    (path,) = store.folder.iterdir()
    assert (store.folder.stat().st_mode & 0o777, path.stat().st_mode & 0o777) == (0o700, 0o600)
    assert list(store.profiles(pytest.fail)) == [name]
    draft = store.folder / ".penstream-crashed" / path.name
    draft.parent.mkdir()
    draft.write_bytes(path.read_bytes())
    store.remove(name)
    assert not list(store.folder.iterdir())


@pytest.mark.parametrize("name", ["", " ", "two\nlines", "\x1b[2J", "x" * 241])
def test_bad_names_are_refused(store, name):
    with pytest.raises(PenstreamError, match="name"):
        store.enroll(name, sample(0))


def test_enrolments_add_up_at_once_and_none_counts_twice(store):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda seed: store.enroll("ada", sample(seed % 8)), range(16)))
    assert store.profiles(pytest.fail)["ada"][INK.key].total == 8 * 24


def test_a_damaged_or_newer_profile_is_named_and_never_overwritten(store):
    for name in ("ada", "cut", "newer"):
        store.enroll(name, sample(0))
    store.path("cut").write_bytes(store.path("cut").read_bytes()[:-40])
    with store.path("newer").open("wb") as file:
        np.savez(file, header=json.dumps({"format": 2}))
    errors = []
    assert list(store.profiles(errors.append)) == ["ada"]
    assert "cut.writer is damaged" in str(errors[0]) and "newer penstream" in str(errors[1])
    for name in ("cut", "newer"):
        with pytest.raises(PenstreamError, match=name):
            store.enroll(name, sample(1))
        store.remove(name)


def test_a_profile_of_the_first_release_still_means_the_same(loops):
    """If this fails, the features have changed, and every stored profile is spoilt."""
    stored = Store(Path(__file__).parent / "release-1").profiles(pytest.fail)["loops"]
    for method, writing in ((INK, loops), (SCAN, draw_ink([stroke[:, XY] for stroke in loops]))):
        then, now = stored[method.key].mean, method.describe(writing).mean
        assert np.linalg.norm(now - then) < 0.02 * np.linalg.norm(then)

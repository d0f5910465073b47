import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from penstream.daemon.alphabets.drawings import Example, drawing_of, picture_of
from penstream.daemon.alphabets.store import editing, load_alphabet, load_matcher
from penstream.protocols.errors import PenstreamError


def best(name, drawing):
    learnt = load_matcher(name)
    return learnt.symbols[learnt.match(drawing).shares.argmax()]


def save_by_hand(folder, **changes):
    """A file of format 1, spelt out, as a release with another network would have left it."""
    header = {
        "format": 1,
        "method": "shapes",
        "options": {},
        "learnt_by": "0-earlier",
        "version": "0123456789ab",
        "texts": ["plus", "slash"],
        "layouts": [{"strokes": [2, 2]}, {"shape": [30, 30]}],
    }
    arrays = {
        "header": np.frombuffer(json.dumps(header | changes).encode(), np.uint8),
        "points": np.array([[0.0, 5], [10, 5], [5, 0], [5, 10]]),
        "pixels": 255 * np.eye(30, dtype=np.uint8)[::-1].ravel(),
        "learnt.gone": np.zeros(1),
    }
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "old.alphabet").open("wb") as file:
        np.savez(file, **arrays)


def test_examples_come_back_whole_from_a_private_file(signs, examples, folder):
    pictured = Example("new", picture_of(examples[0].drawing))
    with editing("signs") as alphabet:
        assert alphabet.add([pictured, *examples]) == 1
    for stored, given in zip(load_alphabet("signs").examples, [*examples, pictured], strict=True):
        assert stored.text == given.text
        assert all(np.array_equal(*pair) for pair in zip(stored.drawing, given.drawing, strict=True))
    assert [each.stat().st_mode & 0o777 for each in (folder, *folder.iterdir())] == [0o700, 0o600]


def test_a_file_from_another_release_is_learnt_again(folder):
    save_by_hand(folder)
    assert best("old", [np.array([[0.0, 9], [8, 0]])]) == "slash"
    assert best("old", [np.array([[4.0, 9], [5, 0]]), np.array([[0.0, 4], [9, 5]])]) == "plus"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format": 2}, "newer penstream"),
        ({"method": "other"}, "damaged"),
        ({"texts": ["one"]}, "damaged"),
        ({"layouts": [{"strokes": [4, 2]}, {"shape": [30, 30]}]}, "damaged"),
        (None, "damaged"),
    ],
)
def test_a_bad_file_is_refused_and_left_alone(folder, changes, cause):
    save_by_hand(folder, **changes or {})
    path = folder / "old.alphabet"
    path.write_bytes(before := path.read_bytes()[: None if changes else 500])
    for use in (load_matcher, lambda name: editing(name).__enter__()):
        with pytest.raises(PenstreamError, match=cause):
            use("old")
    assert path.read_bytes() == before


def test_two_teachers_at_once_lose_nothing(examples):
    def teach(example):
        with editing("signs") as alphabet:
            alphabet.add([example])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(teach, examples[:8]))
    assert len(load_alphabet("signs").examples) == 8


@pytest.mark.parametrize("method", ["shapes", "lbg", "chaincode"])
def test_each_method_learns_from_one_example_and_from_several(examples, write, method):
    pytest.importorskip("skimage", reason="needs the papers extra")
    for taught in (examples[:1], [each for each in examples if each.text in ("pause", "spring")]):
        with editing("signs") as alphabet:
            alphabet.method, alphabet.examples = method, taught
        assert best("signs", drawing_of(write(taught[-1].text))) == taught[-1].text
    assert best("signs", drawing_of(write("pause"))) == "pause"

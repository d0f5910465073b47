import json
import pickle

import numpy as np
import pytest

from penstream.daemon.recognition.language import MODELS, SHIPPED, prepare
from penstream.daemon.recognition.model import load_model, save_model
from penstream.protocols.errors import PenstreamError
from penstream.protocols.reading import Hints

SHIPPED_FILE = MODELS / SHIPPED["ar"]


def test_a_saved_model_loads_unchanged(tmp_path):
    model = load_model(SHIPPED_FILE)
    save_model(model, tmp_path / "copy")
    copy = load_model(tmp_path / "copy")
    assert (copy.alphabet, copy.dilations, copy.version) == (model.alphabet, model.dilations, model.version)
    assert all(
        np.array_equal(a, b)
        for pair in zip(copy.layers, model.layers, strict=True)
        for a, b in zip(*pair, strict=True)
    )


@pytest.mark.parametrize("name", sorted(SHIPPED.values()))
def test_shipped_models_are_small_and_their_card_names_them(name):
    assert (MODELS / name).stat().st_size < 5_000_000
    assert load_model(MODELS / name).version in (MODELS / "README.md").read_text()


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:100_000] + bytes(64) + data[100_064:],
        lambda data: pickle.dumps({"header": 1}),
    ],
)
def test_a_damaged_model_is_named(tmp_path, damage):
    (path := tmp_path / "site.npz").write_bytes(damage(SHIPPED_FILE.read_bytes()))
    with pytest.raises(PenstreamError, match=r"site\.npz is damaged"):
        prepare(Hints(), path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"1.weight": np.zeros((3, 3))}, "do not fit"),
        ({"2.gain": np.full(192, np.nan)}, "not finite"),
        ({"0.bias": np.array([print], object)}, "damaged"),
        ({"header": json.dumps({"format": 2, "features": 1})}, "newer penstream"),
    ],
)
def test_an_unusable_model_is_refused(tmp_path, change, message):
    np.savez(tmp_path / "site.npz", **dict(np.load(SHIPPED_FILE)) | change)
    with pytest.raises(PenstreamError, match=message):
        load_model(tmp_path / "site.npz")


def test_a_missing_model_and_an_unknown_language_are_named(tmp_path):
    with pytest.raises(PenstreamError, match=r"cannot read the model .*nothing\.npz"):
        prepare(Hints(), tmp_path / "nothing.npz")
    with pytest.raises(PenstreamError, match="no model for the language 'xx'"):
        prepare(Hints("xx"))

import numpy as np
import pytest

from penstream.daemon.alphabets.embedding import Network
from penstream.protocols.formats import write_ink
from penstream.protocols.ink import Ink
from penstream.tools.drawing import draw_text

torch = pytest.importorskip("torch", reason="needs the train extra")

from penstream.tools.training import shapes, symbols  # noqa: E402


def test_the_daemon_runs_the_network_that_torch_saved(tmp_path):
    torch.manual_seed(0)
    network, planes = shapes.build_network(), torch.rand(8, 32, 32, 4) ** 8
    network(planes.permute(0, 3, 1, 2))  # which moves the batch norms
    shapes.save_network(network, tmp_path / "shapes.npz")
    expected = network(planes[:1].permute(0, 3, 1, 2)).detach().numpy().ravel()
    found = Network(tmp_path / "shapes.npz").run(planes[0].numpy())[-1].ravel()
    assert np.abs(found - expected).max() < 0.01 * np.abs(expected).max()


def test_training_brings_copies_of_a_symbol_together(tmp_path, monkeypatch):
    inks = [Ink("", draw_text(each, seed), f"arabic/{each}") for each in "ابحدسصطعكم" for seed in range(3)]
    write_ink(tmp_path / "letters.jsonl.xz", inks)
    monkeypatch.setattr(symbols, "SETS", {"letters": (1.0, 3)})
    monkeypatch.setattr(symbols, "FAMILIES", 2)
    losses = [each.loss for each in shapes.train_shapes(tmp_path, 25, tmp_path / "shapes.npz")]
    assert np.mean(losses[-5:]) < 0.9 * np.mean(losses[:5]) and (tmp_path / "shapes.npz").exists()

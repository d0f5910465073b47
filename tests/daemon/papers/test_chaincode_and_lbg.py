import csv
import sys

import numpy as np
import pytest

from penstream.daemon.papers import chaincode, lbg
from penstream.protocols.errors import PenstreamError
from penstream.protocols.ink import Trace, to_strokes


def ink(*corners):
    return to_strokes([Trace(*np.array(corners, float).T)], per_mm=1)


@pytest.mark.parametrize(
    ("corners", "code"),
    [
        ([(0, 0), (0, 10)], "G" * 16),
        ([(3, 0), (0, 10)], "G" * 16),
        ([(0, 0), (1.5, 4), (1.6, 6), (3, 10)], "G" * 16),
        ([(0, 0), (5, 10)], "H" * 16),
        ([(0, 0), (0, 10), (10, 10)], "G" * 8 + "A" * 8),
    ],
)
def test_a_slanting_upright_has_the_code_of_a_straight_one(corners, code):
    assert chaincode.chain_code(chaincode.coordinates(ink(*corners), 128)) == code


def test_the_table_has_both_orders_and_keeps_labels_as_text():
    samples, labels = [ink((5, 5), (21, 13))] * 3, ["=1+1", "007", "تونس"]
    pairs, axes = (
        list(csv.reader(chaincode.feature_table(samples, labels, 17, o))) for o in ("xyxy", "xxyy")
    )
    assert pairs[0][:4] == ["x1", "y1", "x2", "y2"] and pairs[1][:4] == ["0.000", "8.000", "1.000", "7.500"]
    assert axes[0][:2] == ["x1", "x2"] and axes[0][17] == "y1"
    assert dict(zip(*pairs[:2], strict=True)) == dict(zip(*axes[:2], strict=True))
    assert [row[-1] for row in pairs] == ["label", "'=1+1", "'007", "تونس"]


@pytest.mark.parametrize("classifier", chaincode.CLASSIFIERS)
def test_each_classifier_tells_a_corner_from_a_tick(classifier):
    pytest.importorskip("sklearn", reason="needs the papers extra")
    rng = np.random.default_rng(0)
    shapes = {"corner": [(0, 0), (0, 9), (9, 9)], "tick": [(0, 5), (3, 9), (9, 0)]}
    labels = list(shapes) * 8
    rows = np.array(
        [chaincode.feature_row(ink(*shapes[each] + rng.normal(0, 0.5, (3, 2)))) for each in labels]
    )
    assert chaincode.ChainCodeClassifier(rows[:10], labels[:10], classifier).predict(rows[10:]) == labels[10:]


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.ensemble", None)
    with pytest.raises(PenstreamError, match=r"penstream\[papers\]"):
        chaincode.ChainCodeClassifier(np.eye(2), ["a", "b"])


def test_splitting_finds_the_kinds_of_block():
    edges = np.repeat(np.float32([0, 10, 100, 120]), 2)[:, None] * np.ones(8, np.float32)
    books = list(lbg.codebooks(edges))
    assert [len(each) for each in books] == list(lbg.SIZES)
    assert books[0].tolist() == [[each] * 4 for each in (0, 10, 100, 120)]


@pytest.mark.parametrize("operator", lbg.OPERATORS)
def test_each_operator_finds_the_edge_of_a_small_image(operator):
    pytest.importorskip("skimage", reason="needs the papers extra")
    edges = lbg.gradient(np.repeat(np.uint8([[0, 255]] * 28), 14, axis=1), operator)
    assert edges.shape == (128, 128) and abs(edges[64].argmax() - 64) < 5 and not edges[:, :40].any()


def test_the_crossover_leaves_out_the_query():
    rows = np.float32([[0], [1], [10], [20], [21], [22]])
    assert lbg.crossover(rows, np.array(list("aaabbb"))) == 1
    assert lbg.crossover(rows, np.array(list("abcabc"))) == 0

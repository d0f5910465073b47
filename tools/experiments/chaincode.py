"""The chain-code paper's features and classifiers, for the writers and the words of ADAB.

The paper has a set that it calls 6 × 10 and one that it calls 62 × 1. MATLAB's learner validates on five
random folds by default, and so does this.
"""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from penstream.daemon.papers.chaincode import (
    CLASSIFIERS,
    FEATURES,
    ChainCodeClassifier,
    Classifier,
    Points,
    average_points,
    feature_row,
)
from penstream.protocols.ink import Ink
from penstream.tools.experiments import Result
from penstream.tools.experiments._data import read_ink_set

FOLDS, MAX_SAMPLES = 5, 20
PAPER = {6: 0.928, 62: 0.725}  # its best, by the number of classes


def run(data: Path) -> Iterator[Result]:
    inks = [ink for split in ("train", "dev", "test") for ink in read_ink_set(data, f"adab.{split}")]
    for (kind, field), classes in itertools.product((("writers", "writer"), ("words", "text")), PAPER):
        chosen, labels = _commonest(inks, field, classes)
        samples = [ink.strokes for ink in chosen]
        for features, points in itertools.product(FEATURES, (64, 128, average_points(samples))):
            rows = np.array([feature_row(each, points, features) for each in samples])
            for classifier in CLASSIFIERS:
                name = f"{len(set(labels))} {kind}, {features} from {points} points, {classifier}"
                yield Result(name, _validated(rows, labels, classifier), len(rows), PAPER[classes])


def _commonest(inks: Sequence[Ink], field: str, classes: int) -> tuple[list[Ink], list[str]]:
    """Samples of the commonest classes, one class after another, so that every fold has its share of each."""
    rng, chosen = np.random.default_rng(0), []
    for label, _ in Counter(getattr(ink, field) for ink in inks).most_common(classes):
        own = [ink for ink in inks if getattr(ink, field) == label]
        chosen += [own[i] for i in rng.permutation(len(own))[:MAX_SAMPLES]]
    return chosen, [getattr(ink, field) for ink in chosen]


def _validated(rows: Points, labels: list[str], classifier: Classifier) -> float:
    truth, right = np.array(labels), 0
    for fold in range(FOLDS):
        tested = np.arange(len(rows)) % FOLDS == fold
        trained = ChainCodeClassifier(rows[~tested], truth[~tested].tolist(), classifier)
        right += int((truth[tested] == trained.predict(rows[tested])).sum())
    return right / len(rows)

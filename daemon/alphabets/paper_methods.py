"""The `lbg` and `chaincode` methods. The papers give no confidence, so it is fitted on spare examples."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from penstream.daemon.alphabets.drawings import Drawing, picture_of
from penstream.daemon.alphabets.methods import Arrays, Labels, Match, Matcher, softmax
from penstream.daemon.alphabets.planes import Floats
from penstream.daemon.papers import chaincode, lbg
from penstream.protocols.errors import PenstreamError
from penstream.protocols.ink import Stroke

Scorer = Callable[[Floats], Floats]  # from rows to each one's score, from 0 to 1, for each symbol

SHARPNESSES = np.geomspace(0.5, 200, 30)
UNTESTED_SHARPNESS = 4.0
MAX_HELD_OUT = 300


class _PaperMethod(ABC):
    version = "1"

    @abstractmethod
    def _rows(self, drawings: Sequence[Drawing]) -> Floats: ...

    @abstractmethod
    def _scorer(self, rows: Floats, labels: Labels) -> Scorer: ...

    def learn(self, drawings: Sequence[Drawing], labels: Labels) -> Arrays:
        rows = self._rows(drawings)
        return {"rows": rows, "labels": labels, "sharpness": np.array(self._sharpness(rows, labels))}

    def matcher(self, learnt: Arrays) -> Matcher:
        score = self._scorer(learnt["rows"], learnt["labels"])

        def match(drawing: Drawing) -> Match:
            (scores,) = score(self._rows([drawing]))
            return Match(softmax(learnt["sharpness"] * scores), likeness=1.0)

        return match

    def _sharpness(self, rows: Floats, labels: Labels) -> float:
        spare = np.setdiff1d(np.arange(len(rows)), np.unique(labels, return_index=True)[1])
        held = np.random.default_rng(0).permutation(spare)[: min(len(rows) // 3, MAX_HELD_OUT)]
        scores = self._scorer(np.delete(rows, held, axis=0), np.delete(labels, held))
        if not len(held):
            return UNTESTED_SHARPNESS
        tested = scores(rows[held])
        # As if one more had been tested, and were wrong: a few right answers do not warrant certainty.
        truth = np.eye(tested.shape[1])[labels[held]] + 1 / tested.size
        return float(max(SHARPNESSES, key=lambda each: (truth * np.log(softmax(each * tested))).sum()))


@dataclass(frozen=True)
class Lbg(_PaperMethod):
    operator: str = "sobel"
    codebook: int = 64

    def _rows(self, drawings: Sequence[Drawing]) -> Floats:
        return np.array([lbg.codebook(picture_of(d), self.operator, self.codebook).ravel() for d in drawings])

    def _scorer(self, rows: Floats, labels: Labels) -> Scorer:
        def score(row: Floats) -> Floats:
            nearest = np.full(labels.max() + 1, np.inf, np.float32)
            np.minimum.at(nearest, labels, np.linalg.norm(rows - row, axis=1) + 1e-6)
            return np.asarray(nearest.min() / nearest)

        return lambda asked: np.array([score(row) for row in asked])


@dataclass(frozen=True)
class ChainCode(_PaperMethod):
    classifier: chaincode.Classifier = "subspace"
    features: chaincode.Features = "segments"
    points: int = 64

    def _rows(self, drawings: Sequence[Drawing]) -> Floats:
        rows = [chaincode.feature_row(_as_strokes(each), self.points, self.features) for each in drawings]
        return np.array(rows, np.float32)

    def _scorer(self, rows: Floats, labels: Labels) -> Scorer:
        names = [f"{each:09}" for each in labels]  # which sort as the numbers do
        classifier = chaincode.ChainCodeClassifier(rows.astype(float), names, self.classifier)
        return lambda asked: classifier.shares(asked.astype(float)).astype(np.float32)


def _as_strokes(drawing: Drawing) -> list[Stroke]:
    if not isinstance(drawing, list):
        raise PenstreamError("the chaincode method follows the pen's path, which an image does not have")
    return [np.pad(points, ((0, 0), (1, 1))) for points in drawing]

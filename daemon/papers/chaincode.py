"""Chain codes of 16 segments, for telling writers or shapes apart.

After "Algorithm based on normal coordinate vectors with 16 segments for the data fusion from hand-written
Arabic text implemented with MATLAB". Its classifiers are MATLAB's presets, with their default sizes.
"""

import csv
import io
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from penstream.daemon.papers import papers_extra
from penstream.protocols.ink import XY, Stroke

Classifier = Literal["neighbours", "subspace", "trees"]
Features = Literal["segments", "coordinates"]
Order = Literal["xyxy", "xxyy"]
Points = NDArray[np.float64]
Sample = Sequence[Stroke]

CLASSIFIERS: tuple[Classifier, ...] = ("neighbours", "subspace", "trees")
FEATURES: tuple[Features, ...] = ("segments", "coordinates")
SEGMENTS, SECTORS = 16, "ABCDEFGH"  # anticlockwise from rightwards, so a stroke downwards is G
LEARNERS = 30


def average_points(samples: Sequence[Sample]) -> int:
    """The paper's third length, beside 64 and 128."""
    return max(round(np.mean([sum(map(len, each)) for each in samples])), SEGMENTS + 1)


def coordinates(strokes: Sample, points: int = 64) -> Points:
    """Evenly spaced along the pen's path, jumps included. The lowest ink is at y = 0, and y grows upwards."""
    path = np.concatenate(strokes)[:, XY] * [1, -1]
    path -= path.min(axis=0)
    travelled = np.concatenate(([0], np.hypot(*np.diff(path, axis=0).T).cumsum()))
    return _at(np.linspace(0, travelled[-1], points), travelled, path)


def sectors(path: Points) -> NDArray[np.int64]:
    """Rounding turns the sectors by 22.5°, so that level and upright lines lie in the middle of theirs."""
    ends = _at(np.linspace(0, len(path) - 1, SEGMENTS + 1), np.arange(len(path), dtype=float), path)
    dx, dy = np.diff(ends, axis=0).T
    return np.array(np.rint(np.arctan2(dy, dx) / (2 * np.pi) * len(SECTORS)) % len(SECTORS), np.int64)


def chain_code(path: Points) -> str:
    return "".join(SECTORS[each] for each in sectors(path))


def feature_row(strokes: Sample, points: int = 64, features: Features = "segments") -> Points:
    """A sector is given as its unit vector, since H lies next to A."""
    path = coordinates(strokes, points)
    if features == "coordinates":
        return path.ravel()
    angles = sectors(path) * (2 * np.pi / len(SECTORS))
    return np.concatenate((np.cos(angles), np.sin(angles)))


def _at(places: Points, known: Points, path: Points) -> Points:
    return np.column_stack([np.interp(places, known, axis) for axis in path.T])


class ChainCodeClassifier:
    """The same rows always give the same classifier, so a file need hold only the rows."""

    def __init__(self, rows: Points, labels: Sequence[str], classifier: Classifier = "subspace") -> None:
        self.labels = sorted(set(labels))
        numbers = {label: number for number, label in enumerate(self.labels)}
        self._model = _untrained(classifier).fit(rows, [numbers[each] for each in labels])

    def shares(self, rows: Points) -> Points:
        """For each row, the share of the votes that each of `labels` has."""
        return np.asarray(self._model.predict_proba(rows))

    def predict(self, rows: Points) -> list[str]:
        return [self.labels[each] for each in self.shares(rows).argmax(axis=1)]


def _untrained(classifier: Classifier) -> Any:
    with papers_extra():
        from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
        from sklearn.neighbors import KNeighborsClassifier

    if classifier == "trees":  # MATLAB's bagged trees also draw the features of each split at random
        return RandomForestClassifier(LEARNERS, random_state=0)
    nearest = KNeighborsClassifier(1, algorithm="brute")
    if classifier == "neighbours":
        return nearest
    return BaggingClassifier(nearest, LEARNERS, max_features=0.5, bootstrap=False, random_state=0)


def feature_table(
    samples: Sequence[Sample], labels: Sequence[str], points: int = 64, order: Order = "xyxy"
) -> Iterator[str]:
    """The paper's spreadsheet, as lines of CSV: coordinates in millimetres, the chain code and the label."""
    layout: Literal["C", "F"] = "C" if order == "xyxy" else "F"
    names = np.array([[f"x{point}", f"y{point}"] for point in range(1, points + 1)])
    yield _line([*names.ravel(layout), "segments", "label"])
    for strokes, label in zip(samples, labels, strict=True):
        path = coordinates(strokes, points)
        yield _line([*(f"{each:.3f}" for each in path.ravel(layout)), chain_code(path), _as_text(label)])


def _as_text(label: str) -> str:
    """A spreadsheet would run =1+1, and take 007 or 1/2 for a number or a date."""
    return label if label[:1].isalpha() or not label else f"'{label}"


def _line(cells: list[str]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue()

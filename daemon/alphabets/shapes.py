"""The default method: the network describes a drawing, and kernel ridge regression names it.

Between the two, the description is shrunk in the directions in which one symbol's examples differ.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from penstream.daemon.alphabets.drawings import Drawing, lines_of
from penstream.daemon.alphabets.embedding import SIZE, shipped_network
from penstream.daemon.alphabets.lines import with_ringed_dots
from penstream.daemon.alphabets.methods import Arrays, Labels, Match, Matcher, softmax
from penstream.daemon.alphabets.planes import SIDE, Floats, draw

REVISION = 2  # of everything from a drawing to the arrays

# Chosen on the writers that are set aside for that.
EMBEDDING_WEIGHT = 0.7
DIMENSIONS, MAX_CENTRES = 384, 3000
SHRINKAGE, KERNEL_GAIN, RIDGE = 2e-4, 2.5, 0.1
MEAN_WEIGHT = 0.5
SHARPNESS, LEAST_SCORE = 11.5, 0.2
UNLIKE, UNLIKE_WIDTH = 0.52, 0.045  # the likeness at which ink is as likely none of the symbols as one

_ZONES = np.exp(-(((np.arange(SIDE) - np.arange(1.5, SIDE, 4)[:, None]) / 2) ** 2) / 2, dtype=np.float32)


def describe(drawing: Drawing) -> Floats:
    """The ink's orientations in 8 × 8 zones, the network's last map, and last of all its embedding."""
    planes = draw(with_ringed_dots(lines_of(drawing)))
    *_, last_map, embedding = shipped_network().run(planes)
    zones = np.sqrt(_ZONES @ (_ZONES @ planes.reshape(SIDE, -1)).reshape(len(_ZONES), SIDE, -1))
    parts = _unit(zones.ravel()), _unit(last_map.ravel()), EMBEDDING_WEIGHT * _unit(embedding.ravel())
    return _unit(np.concatenate(parts))


class Classifier(NamedTuple):
    mean: Floats
    axes: Floats  # [description, dimension], at right angles
    scales: Floats
    centres: Floats  # of the kernels: the symbols' means, and then examples
    weights: Floats  # [centre, symbol]
    embeddings: Floats  # of the examples among the centres

    def match(self, description: Floats) -> Match:
        # einsum, since BLAS would wake threads that spin long after so small a product.
        centred = description - self.mean
        point = _place(np.einsum("d,dk->k", centred, self.axes), (centred**2).sum(), self.scales)
        cosines = np.einsum("ck,k->c", self.centres, point)
        scores = np.einsum("c,cs->s", _kernel(cosines), self.weights)
        scores += MEAN_WEIGHT * cosines[: len(scores)]
        likeness = float(np.einsum("ek,k->e", self.embeddings, _unit(description[-SIZE:])).max())
        is_symbol = 1 / (1 + np.exp((UNLIKE - likeness) / UNLIKE_WIDTH))
        # All scores are lower where many symbols are alike.
        return Match(
            is_symbol * softmax(SHARPNESS * scores / max(scores.max(), LEAST_SCORE) ** 0.5), likeness
        )


def fit(descriptions: Floats, labels: Labels) -> Classifier:
    rng, mean = np.random.default_rng(0), descriptions.mean(axis=0)
    centred = descriptions - mean
    targets = np.eye(labels.max() + 1, dtype=np.float32)[labels]
    averaging = (targets / targets.sum(axis=0)).T

    axes = _main_axes(centred, rng)
    projected = centred @ axes
    within = projected - (averaging @ projected)[labels]
    variances, turn = np.linalg.eigh(within.T @ within / len(within))
    scales = np.sqrt(SHRINKAGE / (SHRINKAGE + variances.clip(0)))
    points = _place(projected @ turn, (centred**2).sum(axis=1), scales)

    kept = _spread_over_symbols(labels, rng)[:MAX_CENTRES]
    centres = np.concatenate((_unit(averaging @ points), points[kept]))
    weights = _ridge(points, targets, centres)
    return Classifier(mean, axes @ turn, scales, centres, weights, _unit(descriptions[kept, -SIZE:]))


@dataclass(frozen=True)
class Shapes:
    @property
    def version(self) -> str:
        return f"{REVISION}-{shipped_network().version}"

    def learn(self, drawings: Sequence[Drawing], labels: Labels) -> Arrays:
        return fit(np.array([describe(each) for each in drawings]), labels)._asdict()

    def matcher(self, learnt: Arrays) -> Matcher:
        classifier = Classifier(**learnt)
        return lambda drawing: classifier.match(describe(drawing))


def _main_axes(centred: Floats, rng: np.random.Generator) -> Floats:
    """A basis for most of the variance, by power iteration from a random start."""
    axes = rng.standard_normal((centred.shape[1], min(DIMENSIONS, len(centred))), np.float32)
    for _ in range(2):
        axes = np.linalg.qr(centred.T @ (centred @ axes))[0]
    return axes


def _place(projected: Floats, square: Floats, scales: Floats) -> Floats:
    """What lies off the axes still counts toward the length, so that strange ink is near no centre."""
    scaled = projected * scales
    length = np.sqrt(np.maximum(square + (scaled**2 - projected**2).sum(axis=-1), 1e-9))
    return np.asarray(scaled / length[..., None])


def _spread_over_symbols(labels: Labels, rng: np.random.Generator) -> Labels:
    """The examples in an order that has one of each symbol, then a second of each, and so on."""
    by_symbol = np.lexsort((rng.random(len(labels)), labels))
    turn = np.arange(len(labels)) - np.searchsorted(labels[by_symbol], labels[by_symbol])
    return by_symbol[np.argsort(turn, kind="stable")]


def _ridge(points: Floats, targets: Floats, centres: Floats) -> Floats:
    """Nyström's approximation, which is exact while every example is a centre."""
    normal = RIDGE * _kernel(centres @ centres.T).astype(float) + 1e-4 * np.eye(len(centres))
    moments = np.zeros((len(centres), targets.shape[1]))
    for start in range(0, len(points), MAX_CENTRES):
        kernels = _kernel(points[start : start + MAX_CENTRES] @ centres.T).astype(float)
        normal += kernels.T @ kernels
        moments += kernels.T @ targets[start : start + MAX_CENTRES]
    return np.linalg.solve(normal, moments).astype(np.float32)


def _kernel(cosines: Floats) -> Floats:
    return np.asarray(np.exp(KERNEL_GAIN * (cosines - 1)))


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))

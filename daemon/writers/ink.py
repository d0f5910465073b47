"""The default method for ink: a small TDNN over the pen's path, averaged over pieces of the writing."""

from collections.abc import Mapping, Sequence

import numpy as np

from penstream.daemon.recognition.compiled import compiled
from penstream.daemon.writers.evidence import NOTHING, Evidence, Floats, pieces_in
from penstream.daemon.writers.styles import Styles, shipped
from penstream.daemon.writers.trajectory import frames_of, joined
from penstream.protocols.ink import XY, Stroke

KEY = "ink-1"
DILATIONS = (1, 1, 2, 3)  # of the layers that see three frames; all but the first add to their input
LETTER_FRAMES = 5.3
PASSAGE_STROKES = 200  # that share one scale, and are in memory at once
THRESHOLD = 0.75


def describe(strokes: Sequence[Stroke]) -> Evidence:
    starts = range(0, len(strokes), PASSAGE_STROKES)
    return Evidence.joined(embed(frames(strokes[start : start + PASSAGE_STROKES])) for start in starts)


def frames(strokes: Sequence[Stroke]) -> Floats:
    return frames_of(*joined([stroke[:, XY] for stroke in strokes]), 1.0)


def embed(frames: Floats) -> Evidence:
    if not len(frames):
        return NOTHING
    model, letters = shipped(KEY), len(frames) / LETTER_FRAMES
    pieces = np.array_split(activations(frames, model), pieces_in(letters))
    pooled = np.array([piece.mean(0) for piece in pieces])
    return Evidence.spread(_layer(pooled, model["style.weight"], model["style.bias"], 0), letters)


def activations(frames: Floats, model: Mapping[str, Floats]) -> Floats:
    x = frames
    for depth, dilation in enumerate((*DILATIONS, 0)):
        y = np.maximum(_layer(x, model[f"{depth}.weight"], model[f"{depth}.bias"], dilation), 0)
        x = x + y if depth and dilation else y
    return x


def gallery(profiles: Mapping[str, Evidence]) -> Styles:
    return Styles(profiles, THRESHOLD)


@compiled
def _layer(x: Floats, weight: Floats, bias: Floats, dilation: int) -> Floats:
    """Four inputs at a time, which spares three in four loads and stores of the sums."""
    frames, inputs = x.shape
    y = np.empty((frames, len(bias)), np.float32)
    y[:] = bias
    for row in range(0, len(weight), 4):
        shift, i = (row // inputs - 1) * dilation, row % inputs
        for frame in range(max(-shift, 0), min(frames - shift, frames)):
            source = frame + shift
            a, b, c, d = x[source, i], x[source, i + 1], x[source, i + 2], x[source, i + 3]
            for j in range(np.uint64(len(bias))):
                y[frame, j] += (
                    a * weight[row, j]
                    + b * weight[row + 1, j]
                    + c * weight[row + 2, j]
                    + d * weight[row + 3, j]
                )
    return y

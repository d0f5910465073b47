"""A model's weights as the integers that the kernel reads."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from penstream.daemon.recognition.kernels import OUTPUT_MULTIPLE, pack_weights
from penstream.daemon.recognition.model import INPUT_UNIT, Floats, Model, input_zero

TOP = 127

OFFSET, DEPTH, OUTPUTS, DILATION = range(4)
SCALE, BIAS, CARRY = range(3)


class Weights(NamedTuple):
    """Every layer, the output layer last, in three arrays: passing an array to compiled code has a cost."""

    packed: NDArray[np.int8]
    shapes: NDArray[np.int64]  # a layer's OFFSET in `packed`, its DEPTH (inputs), OUTPUTS and DILATION
    # An output is relu(sum * SCALE + BIAS) + input * CARRY, in steps of its own ceiling / TOP.
    factors: Floats


def quantize(model: Model) -> Weights:
    padding = -len(model.output_bias) % OUTPUT_MULTIPLE
    stages: list[tuple[NDArray[Any], NDArray[Any], NDArray[Any], int]] = []
    weight: NDArray[Any]
    bias: NDArray[Any]
    step_in: NDArray[Any] = np.full(len(input_zero()), 1 / INPUT_UNIT, np.float32)
    for depth, (layer, dilation) in enumerate(zip(model.layers, model.dilations, strict=True)):
        weight, bias = layer.folded()
        weight = weight * np.tile(step_in, 3 if dilation else 1)
        if depth == 0:
            bias = bias - (weight.astype(np.float64) * input_zero()).sum(1)
        step_out = layer.ceiling / TOP
        carry = step_in / step_out if dilation else np.zeros_like(step_out)
        stages.append((weight / step_out[:, None], bias / step_out, carry, dilation))
        step_in = step_out
    bias = np.pad(model.output_bias, (0, padding))
    stages.append(
        (np.pad(model.output_weight * step_in, ((0, padding), (0, 0))), bias, np.zeros_like(bias), 0)
    )

    shapes = np.zeros((len(stages), 4), np.int64)
    factors = np.zeros((len(stages), 3, max(len(stage[0]) for stage in stages)), np.float32)
    parts: list[NDArray[np.int8]] = []
    for depth, (weight, bias, carry, dilation) in enumerate(stages):
        scale = np.maximum(np.abs(weight).max(1), 1e-12) / TOP
        shapes[depth] = sum(map(len, parts)), weight.shape[1], len(weight), dilation
        factors[depth, :, : len(weight)] = scale, bias, carry
        parts.append(pack_weights(np.rint(weight / scale[:, None]).astype(np.int8)))
    return Weights(_aligned(np.concatenate(parts)), shapes, factors)


def _aligned(values: NDArray[np.int8]) -> NDArray[np.int8]:
    """A vector that straddles two cache lines takes twice as long to load."""
    room = np.empty(len(values) + 64, np.int8)
    start = -room.ctypes.data % 64
    room[start : start + len(values)] = values
    return room[start : start + len(values)]

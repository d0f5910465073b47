"""The time-delay network, in integers. It keeps its activations and recomputes only what changed."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from penstream.daemon.recognition.compiled import compiled, uncounted
from penstream.daemon.recognition.frames import MAX_FRAMES
from penstream.daemon.recognition.kernels import TILE, multiply_frame, multiply_tile
from penstream.daemon.recognition.quantize import (
    BIAS,
    CARRY,
    DEPTH,
    DILATION,
    OFFSET,
    OUTPUTS,
    SCALE,
    TOP,
    Weights,
)


class Activations(NamedTuple):
    hidden: NDArray[np.uint8]  # by frame first, so that a short word touches few pages of memory
    logits: NDArray[np.float32]
    inputs: NDArray[np.uint8]  # scratch for one tile
    sums: NDArray[np.int32]


class Tdnn:
    def __init__(self, weights: Weights, room: int = MAX_FRAMES) -> None:
        self.weights = weights
        shapes = weights.shapes
        self.logits = np.empty((room, shapes[-1, OUTPUTS]), np.float32)
        self.activations = Activations(
            np.empty((room, len(shapes) - 1, shapes[0, OUTPUTS]), np.uint8),
            self.logits,
            np.zeros((TILE, shapes[:, DEPTH].max()), np.uint8),
            np.zeros((TILE, shapes[:, OUTPUTS].max()), np.int32),
        )
        self._count = 0

    def update(self, rows: NDArray[np.uint8], changed: NDArray[np.bool_], count: int) -> int:
        """Bring `logits[:count]` up to date, clear `changed`, and return the first frame recomputed."""
        first = _update(self.weights, self.activations, rows, changed, self._count, count)
        self._count = count
        return first


@compiled
def _update(
    weights: Weights,
    state: Activations,
    rows: NDArray[np.uint8],
    changed: NDArray[np.bool_],
    old_count: int,
    count: int,
) -> int:
    # Frames that came or went are changes too: their neighbours saw zeros there, or do now.
    reach = max(old_count, count)
    changed[min(old_count, count) : reach] = True
    stale = np.empty(count, np.int64)
    total = 0
    for layer in range(len(weights.shapes)):
        dilation, total = weights.shapes[layer, DILATION], 0
        for frame in range(count):
            before, after = frame - dilation, frame + dilation
            if changed[frame] or (before >= 0 and changed[before]) or (after < reach and changed[after]):
                stale[total] = frame
                total += 1
        for i in range(total):
            changed[stale[i]] = True
        run_layer(weights, state, rows, layer, stale[:total], count)
    changed[:reach] = False
    return int(stale[0]) if total else count


@uncounted
def run_layer(
    weights: Weights,
    state: Activations,
    rows: NDArray[np.uint8],
    layer: int,
    frames: NDArray[np.int64],
    count: int,
) -> None:
    packed, shapes, factors = weights
    hidden, logits, inputs, sums = state
    offset, depth, outputs = shapes[layer, OFFSET], shapes[layer, DEPTH], shapes[layer, OUTPUTS]
    dilation = shapes[layer, DILATION]
    # Unsigned indices spare numba its test for negative ones, which would keep these loops from vectorising.
    channels = np.uint64(hidden.shape[2])
    done = 0
    while done < len(frames):
        tile = min(TILE, len(frames) - done)
        for slot in range(tile):
            frame = frames[done + slot]
            if layer == 0:
                for i in range(np.uint64(depth)):
                    inputs[slot, i] = rows[frame, i]
                continue
            for tap in range(3 if dilation else 1):
                source, start = frame + (tap - 1) * dilation, np.uint64(tap) * channels
                inside = 0 <= source < count
                for i in range(channels):
                    inputs[slot, start + i] = hidden[source, layer - 1, i] if inside else 0

        if tile == 1:
            multiply_frame(inputs, packed, sums, offset, depth, outputs)
        else:
            multiply_tile(inputs, packed, sums, offset, depth, outputs)

        middle = channels if dilation else np.uint64(0)
        for slot in range(tile):
            frame = frames[done + slot]
            if layer == len(shapes) - 1:
                for i in range(np.uint64(outputs)):
                    logits[frame, i] = (
                        np.float32(sums[slot, i]) * factors[layer, SCALE, i] + factors[layer, BIAS, i]
                    )
                continue
            for i in range(channels):
                value = np.float32(sums[slot, i]) * factors[layer, SCALE, i] + factors[layer, BIAS, i]
                value = (
                    max(value, np.float32(0))
                    + np.float32(inputs[slot, middle + i]) * factors[layer, CARRY, i]
                )
                hidden[frame, layer, i] = np.int32(min(value + np.float32(0.5), np.float32(TOP)))
        done += tile

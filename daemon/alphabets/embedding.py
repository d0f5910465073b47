"""The shipped network that describes a drawn symbol, whatever its alphabet. See daemon/models/README.md."""

import hashlib
from functools import cache
from pathlib import Path

import numpy as np

from penstream.daemon.alphabets.planes import Floats
from penstream.daemon.recognition.compiled import compiled

WEIGHTS = Path(__file__).parent.parent / "models" / "shapes.npz"
# For each convolution of 3 × 3 pixels: its channels, and its stride. A last layer sees the whole map.
LAYERS = ((32, 2), (48, 1), (96, 2), (96, 1), (128, 2), (128, 1))
SIZE = 192


class Network:
    def __init__(self, path: Path) -> None:
        with np.load(path) as file:
            self._layers = [
                (np.ascontiguousarray(file[f"{depth}.weight"], np.float32), file[f"{depth}.bias"])
                for depth in range(len(LAYERS) + 1)
            ]
        self.version = hashlib.sha256(self._layers[-1][0].tobytes()).hexdigest()[:12]

    def run(self, planes: Floats) -> list[Floats]:
        """Each layer's map. The last is the embedding, of one pixel."""
        maps = [planes]
        for (weight, bias), (_, stride) in zip(self._layers, LAYERS, strict=False):
            maps.append(np.maximum(_convolve(maps[-1], weight, bias, stride, 1), 0))
        return [*maps[1:], _convolve(maps[-1], *self._layers[-1], 1, 0)]


@cache
def shipped_network() -> Network:
    return Network(WEIGHTS)


@compiled
def _convolve(image: Floats, weight: Floats, bias: Floats, stride: int, rim: int) -> Floats:
    """Most inputs are zero, and are skipped. BLAS is no faster, and would leave threads spinning."""
    side, span, inputs = len(image), len(weight), image.shape[2]
    rows = weight.reshape(-1, len(bias))
    steps = (side + 2 * rim - span) // stride + 1
    out = np.empty((steps, steps, len(bias)), np.float32)
    values, places = np.zeros(len(rows) + 4, np.float32), np.zeros(len(rows) + 4, np.uint32)
    for y, x in np.ndindex(steps, steps):
        top, left, count = y * stride - rim, x * stride - rim, 0
        for row in range(max(top, 0), min(top + span, side)):
            for column in range(max(left, 0), min(left + span, side)):
                first = ((row - top) * span + column - left) * inputs
                for channel in range(inputs):
                    values[count], places[count] = image[row, column, channel], first + channel
                    count += image[row, column, channel] != 0
        values[count : count + 4] = 0
        total = out[y, x]
        for k in range(len(bias)):
            total[k] = bias[k]
        for i in range(0, count, 4):
            a, b, c, d = values[i], values[i + 1], values[i + 2], values[i + 3]
            p, q, r, s = places[i], places[i + 1], places[i + 2], places[i + 3]
            for k in range(len(bias)):
                total[k] += (a * rows[p, k] + b * rows[q, k]) + (c * rows[r, k] + d * rows[s, k])
    return out

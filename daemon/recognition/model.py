"""The model file: a zip of plain arrays, which runs no code when loaded."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from penstream.daemon.recognition import features
from penstream.protocols.errors import PenstreamError
from penstream.protocols.formats.arrays import opened_arrays

FORMAT_VERSION = 1
INPUT_UNIT = 32.0  # the first layer reads (feature - its zero) / INPUT_UNIT
NORM_EPSILON = 1e-5

Floats = NDArray[np.float32]


class Layer(NamedTuple):
    """relu(batch norm(weight @ x)). With a dilation, x is three frames, and the middle one is added."""

    weight: Floats
    gain: Floats
    bias: Floats
    mean: Floats
    variance: Floats
    ceiling: Floats  # the activation that becomes the integer 127

    def folded(self) -> tuple[Floats, Floats]:
        """The weight and bias of the same layer without its batch norm."""
        factor = self.gain / np.sqrt(self.variance + np.float32(NORM_EPSILON))
        return self.weight * factor[:, None], self.bias - factor * self.mean


@dataclass(frozen=True, eq=False)
class Model:
    alphabet: str  # class 0 is CTC's blank, and class i is alphabet[i - 1]
    dilations: tuple[int, ...]
    layers: tuple[Layer, ...]
    output_weight: Floats
    output_bias: Floats

    @cached_property
    def version(self) -> str:
        """Names these very weights."""
        return hashlib.sha256(self.output_weight.tobytes()).hexdigest()[:12]


def input_zero() -> Floats:
    return np.where(np.arange(features.FEATURES) < features.MAP, features.ZERO, 0).astype(np.float32)


def save_model(model: Model, path: Path) -> None:
    header = {
        "format": FORMAT_VERSION,
        "features": features.VERSION,
        "alphabet": model.alphabet,
        "dilations": model.dilations,
    }
    arrays = {
        f"{depth}.{name}": array.astype(np.float16 if name == "weight" else np.float32)
        for depth, layer in enumerate(model.layers)
        for name, array in layer._asdict().items()
    }
    arrays |= {"output.weight": model.output_weight, "output.bias": model.output_bias}
    unfinished = path.with_name(path.name + ".part")
    with unfinished.open("wb") as file:
        np.savez(file, header=json.dumps(header), allow_pickle=False, **arrays)
    unfinished.replace(path)


def load_model(path: Path) -> Model:
    with opened_arrays(path, "model") as file:
        header = json.loads(str(file["header"]))
        if header["format"] > FORMAT_VERSION or header["features"] > features.VERSION:
            raise PenstreamError(f"the model {path} was made by a newer penstream; upgrade to use it")
        arrays = {name: file[name].astype(np.float32) for name in file if name != "header"}
        dilations = tuple(map(int, header["dilations"]))
        layers = tuple(
            Layer(*(arrays[f"{i}.{name}"] for name in Layer._fields)) for i in range(len(dilations))
        )
        model = Model(
            str(header["alphabet"]), dilations, layers, arrays["output.weight"], arrays["output.bias"]
        )
        _check(model)
    return model


def _check(model: Model) -> None:
    """The compiled code trusts these shapes."""
    channels, classes = len(model.layers[0].weight), len(model.alphabet) + 1
    expected = [(model.output_weight, (classes, channels)), (model.output_bias, (classes,))]
    for depth, (dilation, layer) in enumerate(zip(model.dilations, model.layers, strict=True)):
        inputs = channels * (3 if dilation else 1) if depth else features.FEATURES
        expected += [(layer.weight, (channels, inputs)), *((vector, (channels,)) for vector in layer[1:])]
    if channels % 64 or model.dilations[0] or any(array.shape != shape for array, shape in expected):
        raise ValueError("its layers do not fit together")
    if not all(np.isfinite(array).all() for array, _ in expected):
        raise ValueError("it holds numbers that are not finite")

"""Between the torch network and the model file."""

import itertools
from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

from penstream.daemon.recognition import model as stored
from penstream.daemon.recognition.model import Floats, Model
from penstream.tools.training.batches import Batch
from penstream.tools.training.network import Layer, Network

CALIBRATION_BATCHES = 12
CLIPPED_SHARE = 1e-4  # of a channel's activations; clipping them makes the steps finer for all the rest


def _tensors(layer: Layer) -> list[Tensor]:
    norm = layer.norm
    assert norm.running_mean is not None and norm.running_var is not None
    return [layer.weight, norm.weight, norm.bias, norm.running_mean, norm.running_var]


def _array(tensor: Tensor) -> Floats:
    return tensor.detach().numpy().copy()


@torch.no_grad()
def to_model(network: Network, batches: Iterable[Batch]) -> Model:
    """`batches` show how large each channel's activations get."""
    seen = [
        network.cpu().eval().activations(batch) for batch in itertools.islice(batches, CALIBRATION_BATCHES)
    ]
    layers = []
    for depth, layer in enumerate(network.layers):
        ceiling = np.quantile(torch.cat([each[depth] for each in seen]).numpy(), 1 - CLIPPED_SHARE, axis=0)
        ceiling = np.maximum(ceiling, ceiling.max() / 50).astype(np.float32)
        layers.append(stored.Layer._make([*map(_array, _tensors(layer)), ceiling]))
    dilations = tuple(layer.dilation for layer in network.layers)
    return Model(
        network.alphabet, dilations, tuple(layers), _array(network.output.weight), _array(network.output.bias)
    )


@torch.no_grad()
def to_network(model: Model, alphabet: str | None = None) -> Network:
    """With another alphabet, the symbols that both have keep what was learnt about them."""
    network = Network(alphabet or model.alphabet, len(model.layers[0].weight), model.dilations)
    for layer, arrays in zip(network.layers, model.layers, strict=True):
        for tensor, array in zip(_tensors(layer), arrays, strict=False):
            tensor.copy_(torch.from_numpy(array))
    known = [
        (0, 0),
        *((new, model.alphabet.find(symbol) + 1) for new, symbol in enumerate(network.alphabet, 1)),
    ]
    for new, old in known:
        if old or not new:
            network.output.weight[new] = torch.from_numpy(model.output_weight[old])
            network.output.bias[new] = float(model.output_bias[old])
    return network.eval()

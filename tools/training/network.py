"""The TDNN in torch, for training. `daemon.recognition.tdnn` runs the same network in integers."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from penstream.daemon.recognition.features import FEATURES
from penstream.daemon.recognition.model import INPUT_UNIT, NORM_EPSILON, input_zero
from penstream.tools.training.batches import Batch, misplacement

CHANNELS = 192
# 0 is a layer that sees one frame. The others see three, this far apart, and add to their input.
DILATIONS = (0, 1, 1, 2, 3, 4, 2, 1, 0)


class Layer(nn.Module):
    def __init__(self, inputs: int, outputs: int, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        width = inputs * (3 if dilation else 1)
        self.weight = nn.Parameter(torch.randn(outputs, width) / width**0.5)
        self.norm = nn.BatchNorm1d(outputs, NORM_EPSILON, momentum=0.03)
        nn.init.constant_(self.norm.weight, 0.5 if dilation else 1.0)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        if not self.dilation:
            return self.norm(functional.linear(x, self.weight)).relu_() * mask  # type: ignore[no-any-return]
        # A one-row image with its channels last is the layout that the CPU's convolutions are fast on.
        kernel = self.weight.view(len(self.weight), 1, 3, -1).permute(0, 3, 1, 2)
        image = x[None, None].permute(0, 3, 1, 2)
        y = functional.conv2d(image, kernel, padding=(0, self.dilation), dilation=(1, self.dilation))
        return torch.addcmul(x, self.norm(y.permute(0, 2, 3, 1).flatten(0, 2)).relu_(), mask)


class Network(nn.Module):
    """Class 0 is CTC's blank, and class i is `alphabet[i - 1]`."""

    input_zero: Tensor
    layers: list[Layer]

    def __init__(
        self, alphabet: str, channels: int = CHANNELS, dilations: tuple[int, ...] = DILATIONS
    ) -> None:
        super().__init__()
        self.alphabet = alphabet
        layers = [
            Layer(channels if i else FEATURES, channels, dilation) for i, dilation in enumerate(dilations)
        ]
        self.add_module("layers", nn.ModuleList(layers))
        self.output = nn.Linear(channels, len(alphabet) + 1)
        self.register_buffer("input_zero", torch.from_numpy(input_zero()))

    def activations(self, batch: Batch) -> list[Tensor]:
        device = self.input_zero.device
        dtype = (
            torch.get_autocast_dtype(device.type) if torch.is_autocast_enabled(device.type) else torch.float32
        )
        mask = torch.from_numpy(batch.mask).to(device, dtype)[:, None]
        layers = [
            (torch.from_numpy(batch.rows).to(device, dtype) - self.input_zero.to(dtype)) / INPUT_UNIT * mask
        ]
        for layer in self.layers:
            layers.append(layer(layers[-1], mask))
        return layers[1:]

    def forward(self, batch: Batch) -> Tensor:
        """Each frame's log probabilities."""
        return functional.log_softmax(self.output(self.activations(batch)[-1]).float(), 1)

    def loss(self, batch: Batch) -> Tensor:
        """CTC's loss a symbol. Examples go in groups of like length, as torch's CTC wants them padded."""
        scores = self.forward(batch)
        scores = scores - torch.from_numpy(misplacement(batch, self.alphabet)).to(scores.device)
        # Torch's CTC has the right gradient only where each frame sums to 1, so the rest is added apart.
        allowed = scores.logsumexp(1)
        scores, total = scores - allowed[:, None], -allowed[torch.from_numpy(batch.mask)].sum()
        starts, lengths = np.array(batch.spans).T
        groups = np.array_split(
            np.argsort(lengths),
            np.unique([len(starts) * 2 // 5, len(starts) * 7 // 10, len(starts) * 9 // 10]),
        )
        groups = [group for group in groups if len(group)]
        frames = [
            np.minimum(starts[g] + np.arange(lengths[g].max())[:, None], len(scores) - 1) for g in groups
        ]
        gathered = scores.index_select(
            0, torch.from_numpy(np.concatenate(frames, axis=None)).to(scores.device)
        )
        for group, padded in zip(groups, torch.split(gathered, [each.size for each in frames]), strict=True):
            labels = [batch.labels[i] for i in group]
            total = total + functional.ctc_loss(
                padded.view(-1, len(group), scores.shape[1]),
                torch.tensor([self.alphabet.index(symbol) + 1 for symbol in "".join(labels)]),
                torch.from_numpy(lengths[group]),
                torch.tensor([len(label) for label in labels]),
                reduction="sum",
                zero_infinity=True,
            )
        return total.div(max(sum(map(len, batch.labels)), 1))

"""The writer network in torch. `daemon.writers.ink` runs it without."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from penstream.daemon.writers.evidence import Floats
from penstream.daemon.writers.ink import DILATIONS
from penstream.daemon.writers.trajectory import FRAME_FEATURES
from penstream.tools.training.examples import chooser
from penstream.tools.training.hands import Hand, passage
from penstream.tools.training.muon import Muon, has_bfloat16
from penstream.tools.training.trainer import Progress, rate_share

CHANNELS, POOLED, STYLE = 128, 512, 192
BATCH, FRAMES = 96, 64
COUSINS = 2  # of each writer
RATE, WEIGHT_DECAY = 5e-3, 0.1
SHARPNESS, MARGIN = 20.0, 0.1


class WriterNetwork(nn.Module):
    """A TDNN whose last layer is averaged over the frames, so that evidence simply adds up."""

    def __init__(self) -> None:
        super().__init__()
        inputs = [3 * FRAME_FEATURES, *[3 * CHANNELS] * (len(DILATIONS) - 1), CHANNELS]
        outputs = [*[CHANNELS] * len(DILATIONS), POOLED]
        self.weights = nn.ParameterList(
            torch.randn(o, i) / i**0.5 for i, o in zip(inputs, outputs, strict=True)
        )
        self.norms = nn.ModuleList(map(nn.BatchNorm1d, outputs))
        self.head = nn.Sequential(
            nn.BatchNorm1d(POOLED), nn.Dropout(0.1), nn.Linear(POOLED, STYLE, bias=False)
        )

    def pooled(self, passages: Tensor) -> Tensor:
        x = passages
        for depth, dilation in enumerate(DILATIONS):
            # One-row images with their channels last are the layout that the CPU's convolutions are fast on.
            kernel = self.weights[depth].view(CHANNELS, 1, 3, -1).permute(0, 3, 1, 2)
            y = functional.conv2d(
                x[:, None].permute(0, 3, 1, 2), kernel, None, 1, (0, dilation), (1, dilation)
            )
            y = self.norms[depth](y.permute(0, 2, 3, 1).flatten(0, 2)).relu_().view(len(x), -1, CHANNELS)
            x = x + y if depth else y
        wide: Tensor = self.norms[-1](functional.linear(x.flatten(0, 1), self.weights[-1])).relu_()
        return wide.view(len(x), -1, POOLED).mean(1).float()

    @torch.no_grad()
    def arrays(self) -> dict[str, Floats]:
        """Each layer as (inputs, outputs), with its batch norm folded in."""
        arrays: dict[str, Floats] = {}
        for depth, (weight, norm) in enumerate(zip(self.weights, self.norms, strict=True)):
            factor, bias = _folded(norm)
            arrays |= {f"{depth}.weight": (weight.T * factor).numpy(), f"{depth}.bias": bias.numpy()}
        return arrays


def _folded(norm: nn.Module) -> tuple[Tensor, Tensor]:
    state = norm.state_dict()
    factor = state["weight"] / (state["running_var"] + 1e-5).sqrt()
    return factor, state["bias"] - factor * state["running_mean"]


def train(network: WriterNetwork, hands: Sequence[Hand], steps: int) -> Iterator[Progress]:
    """Each passage is to lie nearer its own writer than any other of the same script."""
    rng = np.random.default_rng(0)
    hands = [*hands, *(hand.cousin(rng) for hand in hands for _ in range(COUSINS))]
    choose = chooser([min(hand.letters[-1], 3000) ** 0.5 for hand in hands])
    scripts = torch.tensor([hand.script for hand in hands])
    centres = nn.Parameter(torch.randn(len(hands), STYLE) / 10)
    others = [centres, *network.norms.parameters(), *network.head.parameters()]
    optimizers: list[torch.optim.Optimizer] = [
        Muon(network.weights, WEIGHT_DECAY),
        torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.01),
    ]
    for step in range(1, steps + 1):
        chosen = [choose(rng) for _ in range(BATCH)]
        passages = torch.from_numpy(np.stack([passage(hands[each], FRAMES, rng) for each in chosen]))
        with torch.autocast("cpu", torch.bfloat16, enabled=has_bfloat16("cpu")):
            pooled = network.train().pooled(passages)
        writers = torch.tensor(chosen)
        likeness = functional.normalize(network.head(pooled)) @ functional.normalize(centres).T
        likeness = likeness - MARGIN * functional.one_hot(writers, len(hands))
        likeness = likeness.masked_fill(scripts[writers, None] != scripts, -2)
        loss = functional.cross_entropy(SHARPNESS * likeness, writers)
        torch.autograd.backward(loss)
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = RATE * rate_share(step, steps)
            optimizer.step()
            optimizer.zero_grad()
        yield Progress(step, loss.item(), None if step % max(steps // 10, 1) else {})
    network.eval()

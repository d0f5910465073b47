"""Trains the shape network: copies of one made-up symbol must lie closer together than any others."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from penstream.daemon.alphabets.embedding import LAYERS, SIZE
from penstream.daemon.alphabets.planes import ORIENTATIONS, SIDE
from penstream.protocols.formats.output import replacing
from penstream.tools.training.muon import has_bfloat16
from penstream.tools.training.symbols import COPIES, Inventor
from penstream.tools.training.trainer import Progress

STEPS = 5000
LEARNING_RATE, WEIGHT_DECAY, TEMPERATURE = 3e-3, 0.05, 0.08


def build_network() -> nn.Sequential:
    network, inputs, side = nn.Sequential(), ORIENTATIONS, SIDE
    for channels, stride in LAYERS:
        network.append(nn.Conv2d(inputs, channels, 3, stride, 1, bias=False))
        network.append(nn.BatchNorm2d(channels)).append(nn.ReLU(inplace=True))
        inputs, side = channels, side // stride
    return network.append(nn.Conv2d(inputs, SIZE, side, bias=False)).append(nn.BatchNorm2d(SIZE))


def train_shapes(folder: Path, steps: int, out: Path) -> Iterator[Progress]:
    torch.manual_seed(0)
    inventor = Inventor(folder, np.random.default_rng(0))
    network = build_network().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, steps + 1, pct_start=0.1)
    for step in range(1, steps + 1):
        with torch.autocast("cpu", torch.bfloat16, enabled=has_bfloat16("cpu")):
            described = network(torch.from_numpy(inventor.batch()).permute(0, 3, 1, 2))
        loss = _loss(described.flatten(1).float())
        optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimizer.step()
        schedule.step()
        yield Progress(step, loss.item(), None)
    save_network(network, out)


def _loss(described: Tensor) -> Tensor:
    unit = nn.functional.normalize(described)
    likeness = (unit @ unit.T / TEMPERATURE).fill_diagonal_(-1e4).log_softmax(1)
    symbol = torch.arange(len(unit)) // COPIES
    is_copy = (symbol[:, None] == symbol).fill_diagonal_(False)
    return -likeness[is_copy].mean()


def save_network(network: nn.Sequential, out: Path) -> None:
    """Batch norm is folded in. A weight's axes are row, column, input and output."""
    parts: list[Any] = [each for each in network.eval() if not isinstance(each, nn.ReLU)]
    arrays = {}
    for depth, (convolution, norm) in enumerate(zip(parts[::2], parts[1::2], strict=True)):
        fused = fuse_conv_bn_eval(convolution, norm)
        arrays[f"{depth}.weight"] = fused.weight.detach().permute(2, 3, 1, 0).half().numpy()
        arrays[f"{depth}.bias"] = fused.bias.detach().numpy()
    with replacing(out) as file:
        np.savez(file, allow_pickle=False, **arrays)

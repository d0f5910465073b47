"""The training loop. It saves its state as it goes, and takes up where it stopped."""

import itertools
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from penstream.daemon.recognition.features import Features
from penstream.tools.training.batches import Batch, distorted, pack
from penstream.tools.training.examples import Example, Source
from penstream.tools.training.muon import Muon, has_bfloat16
from penstream.tools.training.network import Network
from penstream.tools.training.scoring import character_error

SAVE_EVERY_S = 60
REPORTS = 10
FRESH_RATE, ADAPTING_RATE = 3e-3, 1e-3
WARM_UP_STEPS = 100
DECAYING_SHARE = 0.7
WEIGHT_DECAY = 0.05


class Progress(NamedTuple):
    step: int
    loss: float
    dev_errors: dict[str, float] | None  # greedy character error of each dev set, now and then


# Takes a run's name, its number of steps and its progress, and runs it to the end.
Watcher = Callable[[str, int, Iterator[Progress]], None]


def train(
    network: Network,
    source: Source,
    steps: int,
    checkpoint: Path,
    dev: Mapping[str, Sequence[Example]],
    rate: float = FRESH_RATE,
) -> Iterator[Progress]:
    """A step's batch depends only on its number, so a resumed run ends like an unbroken one."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    network.to(device)
    matrices = [layer.weight for layer in network.layers]
    others = [each for each in network.parameters() if all(each is not matrix for matrix in matrices)]
    optimizers: list[torch.optim.Optimizer] = [
        Muon(matrices, WEIGHT_DECAY),
        torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.01),
    ]
    parts: list[Network | torch.optim.Optimizer] = [network, *optimizers]
    done = 0
    if checkpoint.exists():
        done, *states = torch.load(checkpoint, map_location=device)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)

    features = Features()
    dev_batches = {name: list(pack(examples, features)) for name, examples in dev.items()}
    saved_s = time.monotonic()
    for step in range(done + 1, steps + 1):
        batch = next(pack(distorted(source, np.random.default_rng([steps, step])), features))
        with torch.autocast(device, torch.bfloat16, enabled=has_bfloat16(device)):
            loss = network.train().loss(batch)
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = rate * rate_share(step, steps)
            optimizer.step()
            optimizer.zero_grad()

        if step == steps or time.monotonic() - saved_s > SAVE_EVERY_S:
            torch.save([step, *(part.state_dict() for part in parts)], checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
            saved_s = time.monotonic()
        reporting = step * REPORTS // steps > (step - 1) * REPORTS // steps
        errors = (
            {name: greedy_error(network, each) for name, each in dev_batches.items()} if reporting else None
        )
        yield Progress(step, loss.item(), errors)
    network.cpu().eval()


def rate_share(step: int, steps: int) -> float:
    return min(step / min(WARM_UP_STEPS, steps / 10), 1.0, (steps + 1 - step) / (steps * DECAYING_SHARE))


@torch.no_grad()
def greedy_error(network: Network, batches: Sequence[Batch]) -> float:
    texts = []
    for batch in batches:
        best = network.eval()(batch).argmax(1).tolist()
        for start, length in batch.spans:
            classes = [each for each, _ in itertools.groupby(best[start : start + length]) if each]
            texts.append("".join(network.alphabet[each - 1] for each in classes))
    return character_error([label for batch in batches for label in batch.labels], texts)

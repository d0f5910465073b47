"""The Muon optimiser: momentum, with each matrix's update made nearly orthogonal.

Torch's own always computes in bfloat16, which triples a step's time on a processor that must emulate that.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

MOMENTUM = 0.95
LINEAR, CUBIC, QUINTIC, ROUNDS = 3.4445, -4.775, 2.0315, 5  # drive every singular value near to 1
ADAM_RMS = 0.2  # updates get this size, so that one rate serves both optimisers


def has_bfloat16(device: str) -> bool:
    """Where it is emulated, it is slower than float32."""
    return torch.cuda.is_bf16_supported() if device == "cuda" else bool(torch.cpu._is_avx512_bf16_supported())


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for matrix in group["params"]:
            mean = self.state[matrix].setdefault("momentum_buffer", torch.zeros_like(matrix))
            update = _orthogonal(matrix.grad.lerp(mean.lerp_(matrix.grad, 1 - MOMENTUM), MOMENTUM))
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            matrix.sub_(update, alpha=group["lr"] * ADAM_RMS * max(matrix.shape) ** 0.5)


def _orthogonal(matrix: Tensor) -> Tensor:
    if len(matrix) > len(matrix.T):
        return _orthogonal(matrix.T).T
    x: Tensor = matrix / torch.linalg.norm(matrix).clamp(min=1e-7)
    x = x.bfloat16() if has_bfloat16(x.device.type) else x
    for _ in range(ROUNDS):
        square = x @ x.T
        x = torch.addmm(x, torch.addmm(square, square, square, beta=CUBIC, alpha=QUINTIC), x, beta=LINEAR)
    return x

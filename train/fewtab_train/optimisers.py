"""The optimisers that a schedule can name."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Adam, AdamW, Optimizer

from fewtab_train.schedule import Schedule

NARROWEST_HIDDEN = 16  # a narrower matrix is an input layer or a head, which Muon does not suit


def build_optimisers(network: nn.Module, schedule: Schedule) -> list[Optimizer]:
    """Optimisers that together cover every weight once."""
    hidden: list[Tensor] = []
    decayed: list[Tensor] = []
    free: list[Tensor] = []
    for weight in network.parameters():
        if schedule.optimiser == "muon" and weight.ndim == 2 and min(weight.shape) >= NARROWEST_HIDDEN:
            hidden.append(weight)
        else:
            (decayed if weight.ndim >= 2 else free).append(weight)
    groups = [{"params": decayed, "weight_decay": schedule.weight_decay}, {"params": free, "weight_decay": 0}]
    if schedule.optimiser == "adam":
        return [Adam(groups, fused=True)]
    adamw = AdamW(groups, betas=(0.9, 0.98), fused=True)
    return [adamw, Muon(hidden, schedule.weight_decay)] if hidden else [adamw]


class Muon(Optimizer):
    """`torch.optim.Muon` with updates of AdamW's size, so that both take one learning rate.

    That class takes one matrix at a time in bfloat16. This one stacks those of one shape, in float32,
    which is faster for many small matrices and needs no special instructions on a CPU.
    """

    def __init__(self, matrices: list[Tensor], weight_decay: float) -> None:
        super().__init__(matrices, {"lr": 1e-3, "momentum": 0.95, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        alike: defaultdict[torch.Size, list[tuple[Tensor, Tensor]]] = defaultdict(list)
        for weight in group["params"]:
            if weight.grad is not None:
                if not self.state[weight]:
                    self.state[weight]["velocity"] = torch.zeros_like(weight)
                velocity = self.state[weight]["velocity"].lerp_(weight.grad, 1 - group["momentum"])
                alike[weight.shape].append((weight, weight.grad.lerp(velocity, group["momentum"])))
        for shape, pairs in alike.items():
            weights, updates = zip(*pairs, strict=True)
            size = 0.2 * max(shape) ** 0.5
            for weight, update in zip(weights, orthogonalise(torch.stack(updates)), strict=True):
                weight.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update, alpha=group["lr"] * size)


def orthogonalise(matrices: Tensor) -> Tensor:
    """Bring each matrix's singular values near 1, by five Newton-Schulz iterations."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalise(matrices.mT).mT
    x = nn.functional.normalize(matrices, dim=(1, 2), eps=1e-7)  # type: ignore[arg-type]
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.7750, alpha=2.0315), x, beta=3.4445)
    return x

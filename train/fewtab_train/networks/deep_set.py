"""The two parts that the paper's network is built from, arranged to do little work per cell."""

from collections.abc import Sequence
from functools import lru_cache

import torch
from torch import Tensor, nn


class DeepSet(nn.Module):
    """g(sum of weight * f(parts)): the form of each of Eqs. 1-4."""

    def __init__(self, inputs: Sequence[int], width: int, dropout: float) -> None:
        super().__init__()
        self.f = FeedForward(inputs, width, width, dropout)
        self.g = FeedForward([width], width, width, dropout)

    def forward(self, *parts: Tensor, weights: Tensor, axis: int) -> Tensor:
        """Sum over `axis` of `weights`, which lacks the parts' last axis."""
        weights = weights.unsqueeze(-1)
        pooled = (weights * self.f.hidden(*parts)).sum(axis - 1)
        # The last layer of f is linear, so it runs once on the sum instead of on every cell.
        result: Tensor = self.g(self.f.output(pooled) + (weights.sum(axis - 1) - 1) * self.f.last.bias)
        return result


class FeedForward(nn.Module):
    """Three layers on a concatenation. Its parts broadcast against each other, and are never copied."""

    def __init__(self, inputs: Sequence[int], width: int, outputs: int, dropout: float) -> None:
        super().__init__()
        self.first = nn.ModuleList(nn.Linear(size, width, bias=k == 0) for k, size in enumerate(inputs))
        self.middle, self.last = nn.Linear(width, width), nn.Linear(width, outputs)
        self.dropout = dropout
        nn.init.kaiming_uniform_(self.middle.weight)  # torch's default fades over twenty layers
        nn.init.kaiming_uniform_(self.last.weight, nonlinearity="linear")

    def forward(self, *parts: Tensor) -> Tensor:
        return self.output(self.hidden(*parts))

    def hidden(self, *parts: Tensor) -> Tensor:
        first, *others = (layer(part) for layer, part in zip(self.first, parts, strict=True))
        return self._activate(self._after_dropout(self.middle, self._activate(sum(others, first))))

    def output(self, hidden: Tensor) -> Tensor:
        return self._after_dropout(self.last, hidden)

    def _activate(self, units: Tensor) -> Tensor:
        """ReLU and dropout. Adding -inf to a dropped unit costs the backward pass nothing."""
        return (units + dropout_mask(units, self.dropout)).relu_() if self.training else units.relu()

    def _after_dropout(self, layer: nn.Linear, units: Tensor) -> Tensor:
        """Dropout's rescaling goes on the weights, which are far fewer than the units."""
        weight = layer.weight / (1 - self.dropout) if self.training else layer.weight
        return nn.functional.linear(units, weight, layer.bias)


def dropout_mask(units: Tensor, rate: float) -> Tensor:
    """-inf for each dropped unit, else 0: a random stretch of one long mask, since drawing it is slow."""
    size = units.numel()
    mask = _long_mask(2 << max(size.bit_length(), 17), rate, units.device)
    start = int(torch.randint(len(mask) - size, ()))
    return mask[start : start + size].view(units.shape)


@lru_cache
def _long_mask(size: int, rate: float, device: torch.device) -> Tensor:
    dropped = torch.rand(size, generator=torch.Generator().manual_seed(size)) < rate
    return torch.where(dropped, -torch.inf, 0).to(device)


def shares(mask: Tensor, axis: int) -> Tensor:
    """Weights that average along `axis` where `mask` is 1. They are all 0 where it never is."""
    return mask / mask.sum(axis, keepdim=True).clamp(min=1)

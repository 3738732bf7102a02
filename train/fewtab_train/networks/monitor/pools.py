"""How a machine's columns (..., I, D) meet: for one machine, and for several side by side."""

from typing import Any

import torch
from torch import Tensor


class OneMachine:
    def total(self, columns: Tensor) -> Tensor:
        return columns.sum(-2, keepdim=True)

    def gather(self, columns: Tensor) -> Tensor:
        """The mean and the maximum over each machine's columns: (..., machines, 2D)."""
        return torch.cat([columns.mean(-2, keepdim=True), columns.amax(-2, keepdim=True)], -1)

    def spread(self, machines: Tensor) -> Tensor:
        """Each machine's values for each of its columns, or in a shape that broadcasts to them."""
        return machines


class Pool(OneMachine):
    """`sizes` has each machine's number of columns."""

    def __init__(self, sizes: list[int], like: Tensor) -> None:
        self.sizes, self.counts = sizes, like.new_tensor(sizes)[:, None]
        self._owners = torch.repeat_interleave(self.counts[:, 0].long())

    def total(self, columns: Tensor) -> Tensor:
        empty = columns.new_zeros(*columns.shape[:-2], len(self.sizes), columns.shape[-1])
        return empty.index_add(-2, self._owners, columns)

    def gather(self, columns: Tensor) -> Tensor:
        highest = _Highest.apply(columns, self)  # type: ignore[no-untyped-call]
        return torch.cat([self.total(columns) / self.counts.to(columns.dtype), highest], -1)

    def spread(self, machines: Tensor) -> Tensor:
        return machines.index_select(-2, self._owners)


class _Highest(torch.autograd.Function):
    """Each machine's maximum. One backward pass for all is several times faster than one for each."""

    @staticmethod
    def forward(ctx: Any, columns: Tensor, pool: Pool) -> Tensor:
        highest = torch.stack([own.amax(-2) for own in torch.split(columns, pool.sizes, -2)], -2)
        ctx.pool, ctx.chosen = pool, (columns - pool.spread(highest)).sign_().add_(1)
        return highest

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return ctx.pool.spread(gradients[0]).mul_(ctx.chosen), None

"""What a few-shot network is given. The fields are named as the bundle's inputs are.

Values are float32 and already scaled. The leading axis B is absent in an exported graph.
"""

from typing import NamedTuple, Self

import torch
from torch import Tensor


class Support(NamedTuple):
    x: Tensor  # (B, N, I) attributes, with missing cells filled in
    x_gaps: Tensor  # (B, N, I) the variance of each filled-in cell, 0 where observed
    x_mask: Tensor  # (B, J, I) 1 where the response may use the attribute
    y: Tensor  # (B, J, N, K) a number if K is 1, else a one-hot class; 0 where missing
    y_mask: Tensor  # (B, J, N) 1 where the response is observed


class Queries(NamedTuple):
    q: Tensor  # (B, I, M); M comes last, where onnxruntime broadcasts fastest
    q_gaps: Tensor  # (B, I, M)


class Batch(NamedTuple):
    support: Support
    queries: Queries
    truth: Tensor  # (B, J, K, M) scaled as y is
    truth_mask: Tensor  # (B, J, M) 1 where the query is scored
    unit: Tensor  # (B, J) one unit of y, in standard deviations of its whole column

    @property
    def categorical(self) -> bool:
        return self.truth.shape[-2] > 1

    def to(self, device: torch.device) -> Self:
        return type(self)(
            Support(*(tensor.to(device) for tensor in self.support)),
            Queries(*(tensor.to(device) for tensor in self.queries)),
            *(tensor.to(device) for tensor in self[2:]),
        )

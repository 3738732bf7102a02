"""The costs of LinDisc. Each is summed over the tasks and averaged over the rows that a task knows."""

import math
from abc import ABC, abstractmethod

from torch import Tensor
from torch.nn import functional


class Cost(ABC):
    start = 0.0  # the best constant score
    curvature = 1.0  # roughly, the second derivative of one cell's cost there
    quadratic = True  # whether the rule has its term d'BUB'd

    def __init__(self, targets: Tensor) -> None:
        known = ~targets.isnan()
        self.targets = targets.nan_to_num()  # (N, T)
        self.weights = known * (targets.shape[1] / known.sum())

    @abstractmethod
    def __call__(self, scores: Tensor) -> Tensor: ...


class Squared(Cost):
    """For real values, which are standardised."""

    quadratic = False

    def __call__(self, scores: Tensor) -> Tensor:
        return (self.weights * (scores - self.targets).square()).sum() / 2


class Binary(Cost):
    """The cost of LinDisc 0-1."""

    def __init__(self, targets: Tensor) -> None:
        super().__init__(targets)
        share = float(targets.nanmean().clamp(1e-6, 1 - 1e-6))
        self.start, self.curvature = math.log(share / (1 - share)), 0.3 * share * (1 - share)

    def __call__(self, scores: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(
            scores, self.targets, self.weights, reduction="sum"
        )


class Softmax(Binary):
    """The cost of LinDisc 1-vs-all, normalised over the training classes only."""

    def __call__(self, scores: Tensor) -> Tensor:
        return functional.cross_entropy(scores, self.targets)

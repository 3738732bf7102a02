"""Scores are higher and surer for training tasks than for new ones. This learns what evens them out."""

import torch
from torch import Tensor
from torch.nn import functional

from fewtab_train.zero_data.held_out import Round
from fewtab_train.zero_data.lindisc import minimise
from fewtab_train.zero_data.problem import Problem


def calibrate(problem: Problem, rounds: list[Round]) -> Tensor:
    """The gain and shift of a new task's scores, then those of a training task's, as in `Rule`."""
    free = torch.zeros(2, 2, dtype=torch.float64, requires_grad=True)
    targets = torch.from_numpy(problem.targets)
    cost = _class_cost if problem.kind == "classes" else _relevance_cost

    def calibration() -> Tensor:
        return torch.stack([free[:, 0].exp(), free[:, 1]], 1)

    def loss() -> Tensor:
        total = (free[:, 0] @ free[:, 0] + 0.01 * free[:, 1] @ free[:, 1]) / len(targets)  # stays finite
        for round_ in rounds:
            scores, new_tasks, new_rows = map(torch.from_numpy, round_)
            gains, shifts = calibration()[(~new_tasks).long()].T
            total = total + cost(scores * gains + shifts, targets, new_tasks, new_rows)
        return total

    if problem.kind != "values":
        minimise(loss, [free])
    return calibration().detach().float()


def _class_cost(scores: Tensor, targets: Tensor, new_tasks: Tensor, new_rows: Tensor) -> Tensor:
    """Among all classes, half of the rows being of new ones; and among the new classes alone."""
    of_new = targets[:, new_tasks].any(1)
    surprise = functional.cross_entropy(scores, targets, reduction="none")
    alone = functional.cross_entropy(scores[of_new][:, new_tasks], targets[of_new][:, new_tasks])
    return (_mean(surprise[of_new]) + _mean(surprise[new_rows & ~of_new])) / 2 + alone


def _relevance_cost(scores: Tensor, targets: Tensor, new_tasks: Tensor, new_rows: Tensor) -> Tensor:
    known = ~targets.isnan()
    surprise = functional.binary_cross_entropy_with_logits(scores, targets.nan_to_num(), reduction="none")
    return _mean(surprise[known & new_tasks]) + _mean(surprise[known & new_rows[:, None] & ~new_tasks])


def _mean(values: Tensor) -> Tensor:
    return values.sum() / max(len(values), 1)

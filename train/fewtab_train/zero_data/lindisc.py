"""LinDisc: the decision rule trained on a discriminative cost, with linear or kernel features."""

from collections.abc import Callable

import torch
from torch import Tensor

from fewtab_train.zero_data.costs import Cost
from fewtab_train.zero_data.features import Features, gaussian, kernel_features, linear_features
from fewtab_train.zero_data.rule import Rule
from fewtab_train.zero_data.settings import Settings

MOST_LANDMARKS = 2048
MOST_FEATURE_CELLS = 2**28  # 1 GB: a longer table gets fewer landmarks
ITERATIONS = 40


def fit_linear(x: Tensor, descriptions: Tensor, cost: Cost, settings: Settings) -> Rule:
    rows, tasks = linear_features(x.shape[1]), linear_features(descriptions.shape[1])
    return _fit(x, descriptions, cost, settings.ridge, rows, tasks)


def fit_nonlinear(x: Tensor, descriptions: Tensor, cost: Cost, settings: Settings, examples: bool) -> Rule:
    """With `examples`, the kernel between a row and a description is a further term of the score."""
    distinct = torch.unique(x, dim=0)  # sorted, so the rows' order does not matter
    order = torch.randperm(len(distinct), generator=torch.Generator().manual_seed(0))
    landmarks = distinct[order[: min(MOST_LANDMARKS, MOST_FEATURE_CELLS // len(x))]]
    rows = kernel_features(landmarks, settings.row_sharpness)
    tasks = kernel_features(descriptions, settings.task_sharpness)
    direct = None
    if examples:
        sharpness = torch.tensor(settings.row_sharpness)
        direct = gaussian(x, descriptions, sharpness) - gaussian(landmarks, descriptions, sharpness).mean(0)
    return _fit(x, descriptions, cost, settings.ridge, rows, tasks, direct)


def _fit(
    x: Tensor,
    descriptions: Tensor,
    cost: Cost,
    ridge: float,
    rows: Features,
    tasks: Features,
    direct: Tensor | None = None,
) -> Rule:
    """Minimise the cost plus ridge * |weights|² / 2, by L-BFGS on variables scaled to equal curvature."""
    x, d = rows.of(x), tasks.of(descriptions)  # (N, F + 1), (T, G)
    penalty = torch.full((d.shape[1], x.shape[1]), ridge)
    start = torch.zeros_like(penalty)
    penalty[-1, -1], start[-1, -1] = 0.0, cost.start  # the two constants' product is the offset
    step = (cost.curvature * torch.outer(d.square().sum(0), x.square().mean(0)) + penalty).rsqrt()
    shapes = (step.shape, (), x.shape[1] - 1, ())
    b, u_shared, u_own, alike = variables = [torch.zeros(shape, requires_grad=True) for shape in shapes]

    def weights() -> tuple[Tensor, Tensor, Tensor]:
        U = torch.exp(step[-1, -1] * (u_shared + u_own) - 3) * cost.quadratic
        return start + step * b, U, 10 * step[-1, -1] * alike

    def loss() -> Tensor:
        B, U, likeness = weights()
        w = d @ B  # (T, F + 1)
        scores = x @ w.T - w[:, :-1].square() @ U
        if direct is not None:
            scores = scores + likeness * direct
        return cost(scores) + ((penalty * B * B).sum() + ridge * (likeness**2 + u_own @ u_own)) / 2

    minimise(loss, variables)
    B, U, likeness = weights()
    return Rule.of(rows, tasks, descriptions, B, U, None if direct is None else likeness)


def minimise(loss: Callable[[], Tensor], variables: list[Tensor]) -> None:
    optimiser = torch.optim.LBFGS(
        variables, max_iter=ITERATIONS, history_size=10, line_search_fn="strong_wolfe"
    )

    def closure() -> Tensor:
        optimiser.zero_grad()
        value = loss()
        torch.autograd.backward(value)
        return value

    optimiser.step(closure)  # type: ignore[no-untyped-call]

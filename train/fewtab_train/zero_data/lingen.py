"""LinGen: the rows of a class are Gaussian around a linear function of its description."""

import torch
from torch import Tensor

from fewtab_train.zero_data.features import linear_features
from fewtab_train.zero_data.rule import Rule
from fewtab_train.zero_data.settings import Settings


def fit_lingen(x: Tensor, descriptions: Tensor, targets: Tensor, settings: Settings) -> Rule:
    """Fit X | Y = 1 ~ N(A d, Σ), with Σ diagonal, in closed form. Every class counts alike."""
    members = (targets == 1).double()  # (N, T)
    shares = members[:, members.any(0)] / members.sum(0)[members.any(0)]
    d, rows = descriptions[members.any(0)].double(), x.double()
    means = shares.T @ rows  # (T, I)
    A = torch.linalg.solve(d.T @ d + settings.ridge * torch.eye(d.shape[1]), d.T @ means).T  # (I, W)
    fitted = d @ A.T
    variances = (shares.T @ rows**2 - 2 * means * fitted + fitted**2).mean(0)
    return gaussian_rule(A.float(), (variances + settings.variance_floor / x.shape[1]).float(), descriptions)


def gaussian_rule(A: Tensor, variances: Tensor, known: Tensor) -> Rule:
    """Bayes' rule for equal priors. The score is twice the log posterior, up to a term in x alone."""
    B, U = 2 * A.T / variances, variances / 4
    rows, tasks = map(linear_features, A.shape)
    return Rule.of(rows, tasks, known, torch.nn.functional.pad(B, (0, 1, 0, 1)), U)

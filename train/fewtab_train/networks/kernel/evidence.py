"""Tells the tokens how the last fit went, which makes the stages a learned optimiser of the evidence."""

import torch
from torch import Tensor, nn

from fewtab_train.networks.kernel.process import Fit
from fewtab_train.networks.kernel.settings import FEATURES, tiled
from fewtab_train.networks.kernel.summary import Summary

_FEATURE_SIGNALS = _TASK_SIGNALS = 7


class Feedback(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.attribute = nn.Linear(FEATURES * _FEATURE_SIGNALS, width)
        self.response = nn.Linear(_TASK_SIGNALS, width)

    def forward(self, fit: Fit, summary: Summary) -> Tensor:
        """An update of the tokens, (I + 1, D)."""
        # Twice the log evidence's gradient for the kernel (Rasmussen and Williams, Eq. 5.9).
        gradient = fit.alpha.mT @ (fit.alpha / summary.rows.freedom) - fit.inverse
        smooth_gradient = gradient * fit.smooth
        by_kind = torch.unflatten(_feature_signals(fit, summary, smooth_gradient), -2, (FEATURES, -1))
        attributes = self.attribute(by_kind.transpose(-2, -3).flatten(-2))
        return torch.cat([attributes, self.response(_task_signals(fit, summary, smooth_gradient))], -2)


def _feature_signals(fit: Fit, summary: Summary, smooth_gradient: Tensor) -> Tensor:
    settings, features, freedom = fit.settings, fit.features, summary.rows.freedom
    pull, whitened = features @ fit.alpha.mT, features @ fit.inverse
    information = _dot(whitened, features) + 1e-6
    slope = pull * settings.variance + settings.prior_slope  # its posterior mean

    # The evidence's gradients for each feature's relevance, and for the place and steepness of its bend.
    by_distance = smooth_gradient * fit.smooth * (1 + settings.roughness / 2 / fit.root)
    by_relevance = _dot(features @ by_distance - features * by_distance.sum(-2, keepdim=True), features)
    by_feature = (slope / freedom) @ fit.alpha - settings.variance * whitened
    by_shift = by_feature * (settings.warp.bend * (1 - fit.curve.square())).to(features.dtype)

    solved = [
        (_dot(pull, pull) / (freedom * information) + 1e-3).sqrt(),  # the slope's z-score
        3 * information * settings.variance,  # its share of the degrees of freedom
        2 * by_relevance * settings.relevance / settings.amplitude,
        by_shift.sum(-1, keepdim=True),
        _dot(by_shift, (tiled(summary.x) * settings.warp.steepness).to(features.dtype)),
    ]
    slope = slope.float()
    unbounded = torch.cat([torch.cat(solved, -1).float(), 3 * _dot(slope, tiled(summary.direction))], -1)
    return torch.cat([unbounded.asinh(), 0.3 * (_dot(slope, slope) / freedom.float() + 1e-6).log() + 1], -1)


def _task_signals(fit: Fit, summary: Summary, smooth_gradient: Tensor) -> Tensor:
    rows = summary.rows
    left_out = fit.power / fit.precision.square()  # each row's squared leave-one-out error
    by_row = torch.cat([left_out, (left_out + 1e-6).sqrt(), fit.surprise.square() + 1], -2)
    sizes = torch.cat([(by_row @ rows.weight).mT, fit.misfit], -1)
    signed = [
        smooth_gradient.sum((-1, -2), keepdim=True),  # the evidence's gradient for the amplitude
        _dot(fit.power - fit.precision, fit.noise * rows.observed),  # and for the noise
        2 * (fit.precision * fit.noise) @ rows.weight,  # the share of the degrees of freedom left to noise
    ]
    return torch.cat([0.7 * (sizes.float().relu() + 1e-4).log(), torch.cat(signed, -1).float().asinh()], -1)


def _dot(left: Tensor, right: Tensor) -> Tensor:
    return (left * right).sum(-1, keepdim=True)

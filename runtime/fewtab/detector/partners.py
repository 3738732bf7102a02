"""A wide table's sensors, each predicted from its best partners by a sparse Bayesian regression.

All sensors are solved at once, in a small part of the time that the network would take.
"""

import numpy as np

from fewtab.arrays import Bools, Floats, Indices
from fewtab.detector.subsets import representative_rows
from fewtab.model.inputs import Inputs
from fewtab.scaling import z_scores

_PARTNERS, _MOST_ROWS = 8, 256
_BEND = 4.0  # standard deviations, past which a partner's square grows no more
_LEAST_VARIANCE = 1e-4  # of a standardised sensor
# These were chosen on training and generated tables.
_PRIORS = np.repeat([0.1, 0.02, 0.02], _PARTNERS)  # of the slopes on a partner, its square and its tanh
_TRUST, _ROUNDS = 0.3, 4  # the prior counts for so many slopes beside the one found, in so many updates
_SPREAD, _LEVERAGE = 0.5, 3.0  # a spread as a share of the error's deviation; the weight of the slopes' doubt


class PartnerRegressions:
    """Predicts the columns `watched` (S,) of `x` (N, I), from those that are `allowed` (S, I)."""

    def __init__(self, x: Floats, watched: Indices, allowed: Bools) -> None:
        self._partners = _best_partners(x, watched, allowed)
        usable = np.tile(np.take_along_axis(allowed, self._partners, 1), 3)
        x = representative_rows(x, _MOST_ROWS)
        self._inputs = Inputs(x)
        scale, (z, unsure) = self._inputs.scale, self._inputs.filled(x)
        features, unsure = (cells.swapaxes(0, 1) for cells in (self._features(z), unsure[:, self._partners]))
        self._learn(features * usable[:, None], unsure, scale.standardise(x)[:, watched].T)
        self._doubt *= _LEVERAGE * usable[:, None] * usable[..., None]
        self._zero, self._unit = scale.centre[watched], scale.spread[watched]
        self._spread_unit = np.where(scale.varies[watched], _SPREAD * self._unit, np.inf)

    def _features(self, z: Floats) -> Floats:
        """(M, S, F), from standardised rows."""
        shapes = z, np.minimum(z**2, _BEND**2) / 2, np.tanh(2 * z)
        return np.concatenate([shape[:, self._partners] for shape in shapes], -1)

    def _learn(self, features: Floats, unsure: Floats, readings: Floats) -> None:
        """`features` are (S, N, F); `readings` (S, N) have gaps. The priors follow MacKay's update.

        A row counts for less where a partner was filled in, by that cell's variance in `unsure` (S, N, P).
        """
        known, readings, ridge = ~np.isnan(readings), np.nan_to_num(readings), 0.2 / _PRIORS
        weight = 1.0 * known
        for _ in range(_ROUNDS):
            share, root = weight / np.maximum(weight.sum(1, keepdims=True), 1e-300), np.sqrt(weight)
            self._centre, self._level = (share[:, None] @ features)[:, 0], np.vecdot(share, readings)
            x, y = (
                (features - self._centre[:, None]) * root[..., None],
                (readings - self._level[:, None]) * root,
            )
            self._doubt: Floats = np.linalg.inv(x.mT @ x + ridge[..., None] * np.eye(len(_PRIORS))).astype(
                float
            )
            self._slopes = (self._doubt @ (x.mT @ y[..., None]))[..., 0]
            errors, fixed = y - np.vecdot(x, self._slopes[:, None]), 1 - ridge * self._doubt.diagonal(0, 1, 2)
            freedom = np.maximum(known.sum(1) - 1 - fixed.sum(1), 0.5)
            noise = (np.vecdot(errors, errors) / freedom + _LEAST_VARIANCE)[:, None]
            ridge = noise * (fixed + _TRUST) / (self._slopes**2 + _TRUST * _PRIORS * noise)
            self._gap_cost = (self._slopes**2).reshape(len(x), -1, _PARTNERS).sum(1)
            weight = known * noise / (noise + np.vecdot(unsure, self._gap_cost[:, None]))
        left_out = errors / np.maximum(1 - share - np.vecdot(x @ self._doubt, x), 1e-6)
        self._noise = np.vecdot(left_out, left_out) / np.maximum(known.sum(1), 1) + _LEAST_VARIANCE

    @np.errstate(over="ignore")
    def distribution(self, q: Floats) -> tuple[Floats, Floats]:
        """The mean and the Student-t spread in raw units, each (M, S)."""
        z, unsure = self._inputs.filled(q)
        features = self._features(z) - self._centre
        leverage = np.vecdot((features[:, :, None] @ self._doubt)[:, :, 0], features)
        from_gaps = np.vecdot(unsure[:, self._partners], self._gap_cost)
        mean = (np.vecdot(features, self._slopes) + self._level) * self._unit + self._zero
        return mean, np.sqrt(self._noise * (1 + leverage) + from_gaps) * self._spread_unit


def _best_partners(x: Floats, watched: Indices, allowed: Bools) -> Indices:
    """For each watched column, the few that are most correlated with it, the allowed ones first."""
    z = z_scores(x)
    closeness = np.where(allowed, np.abs(z[:, watched].T @ z / len(z)).round(9), -1)
    return np.argsort(-closeness, kind="stable")[:, :_PARTNERS]

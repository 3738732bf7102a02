"""Responses that inform each other: one that is known in more rows becomes an attribute of the others.

This is the chain rule, p(a, b | x) = p(b | x) p(a | x, b). Where b is unknown, as in every query, its
prediction stands in. That prediction is an attribute too, since a may share the trend of b and not its noise.
The network weighs both as it does any attribute, so an unrelated response costs little.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fewtab.arrays import Bools, Floats, Indices
from fewtab.model.screening import best, relatedness
from fewtab.model.solve import Numbers, alike_columns
from fewtab.scaling import LARGEST, Scale

# A response informs another if it is known in further rows: at least so many, and this share of the other's.
_LEAST_FURTHER_ROWS, _LEAST_FURTHER_SHARE = 2, 0.5
_LEAST_ROWS = 3  # two rows cannot show whether responses are related, and are a calibration of their own
_MOST_INFORMERS = 32  # of one group of responses: the most correlated
_LEAST_TREND = 0.3  # predictions that vary by less than this share of a response's spread show no trend


class _Group(NamedTuple):
    """Responses that are known in the same rows."""

    responses: list[int]
    informers: Indices  # one for each further attribute: first the measured, then the predicted
    signs: Floats  # with which those tend to move together
    solver: Numbers


class RelatedNumbers:
    """`alone` answers each response of `y` (N, J) by itself; `solve` makes such a solver of any x and y."""

    def __init__(self, alone: Numbers, x: Floats, y: Floats, solve: Callable[[Floats, Floats], Numbers]):
        self._alone, self.scale, self.vectors = alone, alone.scale, alone.vectors
        self._groups: list[_Group] = []
        known = ~np.isnan(y)
        informs = _informing(known) & alone.scale.varies
        if not informs.any():
            return
        predicted = alone.mean(x)
        measured, trend = np.where(known, y, predicted), Scale(predicted)
        has_trend = trend.varies & (trend.spread > _LEAST_TREND * alone.scale.spread)
        closeness = relatedness(measured, y)
        for responses in alike_columns(known):
            rows, others = known[:, responses[0]], np.flatnonzero(informs[responses[0]])
            if len(others) and rows.sum() >= _LEAST_ROWS:
                others = others[best(closeness[responses].max(0)[others], _MOST_INFORMERS)]
                trending = others[has_trend[others]]
                further = np.hstack([measured[:, others], predicted[:, trending]])
                solver = solve(np.hstack([x[rows], further[rows]]), y[rows][:, responses])
                self._groups.append(_Group(responses, np.r_[others, trending], _signs(further), solver))

    def mean(self, q: Floats) -> Floats:
        alone = self._alone.mean(q)
        mean = alone.copy()
        for group in self._groups:
            mean[:, group.responses] = group.solver.mean(np.hstack([q, alone[:, group.informers]]))
        return mean

    @np.errstate(over="ignore", invalid="ignore")
    def distribution(self, q: Floats) -> tuple[Floats, Floats, Floats]:
        """The informers' own doubt is added, by asking again with them one spread higher and lower."""
        alone = self._alone.distribution(q)
        mean, spread, skew = (part.copy() for part in alone)
        for responses, informers, signs, solver in self._groups:
            given, step = alone[0][:, informers], signs * np.minimum(alone[1][:, informers], LARGEST)
            asked = np.block([[q, given], [q, given + step], [q, given - step]])
            means, spreads, skews = (np.split(part, 3) for part in solver.distribution(asked))
            own = np.maximum(spreads[0], spreads[1] / 2 + spreads[2] / 2)
            mean[:, responses], skew[:, responses] = means[0], skews[0]
            spread[:, responses] = np.hypot(own, means[1] / 2 - means[2] / 2)
        return mean, spread, skew


def _informing(known: Bools) -> Bools:
    """(J, J): whether the response of each column informs that of each row."""
    further = (~known).T.astype(np.float64) @ known
    enough: Bools = further >= np.maximum(_LEAST_FURTHER_SHARE * known.sum(0), _LEAST_FURTHER_ROWS)[:, None]
    return enough


def _signs(columns: Floats) -> Floats:
    """1 or -1 for each column, as in their first principal direction."""
    scaled = Scale(columns).standardise(columns)
    return np.where(np.linalg.eigh(scaled.T @ scaled)[1][:, -1] < 0, -1.0, 1.0)

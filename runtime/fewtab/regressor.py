"""Predicting numbers from a few rows."""

import sys
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from fewtab.arrays import Array, Floats
from fewtab.bounds import response_bounds
from fewtab.cells import Codes, refuse_unnamed_codes
from fewtab.errors import InputError
from fewtab.model.bundle import Model
from fewtab.model.task import RegressionTask
from fewtab.recordings import SampleRate
from fewtab.schema import Choices, Chosen, Frame, Schema
from fewtab.supervised import Supervised, folds


class HeldOutNumbers(NamedTuple):
    """Each support row as predicted without it. All are (N, J), and NaN where there is no answer."""

    observed: Floats
    predicted: Floats
    spread: Floats  # the scale of a Student-t with 4 degrees of freedom; NaN if the model has no intervals
    baseline: Floats  # the mean of the other rows


class Regressor(Supervised):
    """Predicts one or several numeric responses. `fit` runs the encoder once, and trains nothing.

    `bounds` are the lowest and the highest possible value, or a mapping of such pairs by response.

    >>> regressor = Regressor().fit([[1], [2], [3], [4], [5]], [10, 20, 30, 40, 50])
    >>> round(regressor.predict([[3.5]])[0])
    35
    """

    kind, capability = "Regressor", "regress"

    def __init__(
        self,
        model: Model = None,
        *,
        bounds: Any = None,
        use: Chosen = None,
        ignore: Chosen = (),
        categorical: Chosen = (),
        missing: Codes = (),
        real: Codes = (),
        sample_rate: SampleRate = None,
    ) -> None:
        choices = Choices(use, ignore, categorical, missing, real)
        super().__init__(model, sample_rate=sample_rate, **choices._asdict())
        self.bounds = bounds

    def _read_response(self, frame: Frame, column: int, schema: Schema) -> Array:
        values = schema.cells.numbers(frame, column, "To predict classes, use Classifier.")
        refuse_unnamed_codes(values[:, None], self.real, lambda row, _: frame.cell(row, column))
        return values

    def _learn(self) -> None:
        x, y = self.support_.x, np.array(self.responses_.cells).T
        if not y.size or np.count_nonzero(gaps := np.isnan(y)):
            self._require_values(~np.isnan(y))
            x, y = x[~gaps.all(1)], y[~gaps.all(1)]
        self._ends = None if self.bounds is None else response_bounds(self.bounds, self.responses_.names, y)
        self.task_ = RegressionTask(self.bundle_, x, y)

    @property
    def bounds_(self) -> Floats:
        """The lowest and the highest value of each response, (2, J). An open end is infinite."""
        names = self.responses_.names
        return response_bounds(None, names, np.empty((0, len(names)))) if self._ends is None else self._ends

    def _mean(self, q: Floats) -> Floats:
        mean: Floats = self.task_.mean(q)
        return mean if self._ends is None else mean.clip(*self._ends)

    def predict(self, X: Any) -> Floats:
        """The predictions, shaped like y."""
        mean = self._mean(self.schema_.matrix(X))
        return mean[:, 0] if self.responses_.bare else mean

    def predict_interval(self, X: Any, coverage: float = 0.9) -> tuple[Floats, Floats]:
        """The low and high ends. They are infinite for a response that never varied in the support."""
        return self.predict_with_interval(X, coverage)[1:]

    def predict_with_interval(self, X: Any, coverage: float = 0.9) -> tuple[Floats, Floats, Floats]:
        """The predictions and their intervals' low and high ends, in one pass."""
        self.bundle_.require("intervals")
        if not isinstance(coverage, float | Real) or not 0 < coverage < 1:
            raise InputError(f"coverage must lie between 0 and 1, such as 0.9, not {coverage!r}.")
        mean, low, high = self.task_.interval(self.schema_.matrix(X), float(coverage))
        if self._ends is not None:  # the interval moves with the prediction, so that it keeps a width
            inside = mean.clip(*self._ends)
            low, high = (inside - (mean - low)).clip(*self._ends), (inside + (high - mean)).clip(*self._ends)
            mean = inside
        return (mean[:, 0], low[:, 0], high[:, 0]) if self.responses_.bare else (mean, low, high)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R squared over the rows that have a value, averaged over the responses."""
        predicted = self._mean(self.schema_.matrix(X))
        weights = self._weights(sample_weight, len(predicted))
        pairs = zip(self._truths(y, len(predicted)), predicted.T, strict=True)
        return float(np.mean([_r_squared(truth, guess, weights) for truth, guess in pairs]))

    def leave_one_out(self) -> HeldOutNumbers:
        """Predict each support row from a new fit on the others. Past 64 rows, ten folds stand in."""
        x, y = self.support_.x, np.array(self.responses_.cells).T
        result = HeldOutNumbers(y, *np.full((3, *y.shape), np.nan))
        labelled = np.flatnonzero(~np.isnan(y).all(1))
        for fold in folds(len(labelled)):
            kept, held = labelled[~fold], labelled[fold]
            known = np.flatnonzero(~np.isnan(y[kept]).all(0))
            others, cells = y[np.ix_(kept, known)], np.ix_(held, known)
            task = RegressionTask(self.bundle_, x[kept], others)
            if "intervals" in self.bundle_.manifest["capabilities"]:
                result.predicted[cells], result.spread[cells] = task.distribution(x[held])
            else:
                result.predicted[cells] = task.mean(x[held])
            result.baseline[cells] = np.nanmean(others, 0)
        result.predicted.clip(*self.bounds_, out=result.predicted)
        return result

    @property
    def attribute_vectors_(self) -> Array:
        """The latent vectors V: (J, I, D), for each response and each of `schema_.attributes`."""
        return self.task_.attribute_vectors

    @property
    def response_vectors_(self) -> Array:
        """The latent vectors C: (J, D), or (J, 1, D) from the `paper` model."""
        return self.task_.response_vectors

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags = sys.modules["sklearn.utils"].RegressorTags()
        return tags


@np.errstate(over="ignore")
def _r_squared(truth: Floats, predicted: Floats, weights: Floats) -> float:
    known = ~np.isnan(truth) & (weights > 0)
    if not known.any():
        return np.nan
    unit = np.abs(truth[known]).max() or 1.0  # so that 1e300 can be squared
    truth, predicted, weights = truth[known] / unit, predicted[known] / unit, weights[known]
    error = np.average((truth - predicted) ** 2, weights=weights)
    if np.ptp(truth) == 0:
        return float(error == 0)
    return float(1 - error / np.average((truth - np.average(truth, weights=weights)) ** 2, weights=weights))

"""Predicting numbers from a few rows."""

import sys
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from fewtab.arrays import Array, Floats, Indices
from fewtab.bounds import response_bounds
from fewtab.cells import Codes, refuse_unnamed_codes
from fewtab.errors import InputError
from fewtab.model.bundle import Model
from fewtab.model.task import RegressionTask
from fewtab.names import Names
from fewtab.recordings import SampleRate
from fewtab.scaling import Scale
from fewtab.schema import Choices, Chosen, Frame, Schema
from fewtab.supervised import Follow, Supervised

if TYPE_CHECKING:
    from fewtab.contributions import Contributions

MOST_DOUBT = 3.0  # times the usual spread: a row counts no more than this in `suggest`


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
        y = np.array(self.responses_.cells).T
        self._require_values(~np.isnan(y))
        x, y = self.support_.x[self._labelled], y[self._labelled]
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

    def explain(self, X: Any) -> "Contributions":
        """Each column's contribution to each prediction."""
        from fewtab.contributions import Contributions, shapley_values

        support, queries = self.support_.x[self._labelled], self.schema_.matrix(X)
        base, shares = shapley_values(self._mean, support, queries, self.schema_.owners)
        if self.responses_.bare:
            return Contributions(float(base[0]), shares[..., 0], list(self.schema_.names))
        return Contributions(base, shares, list(self.schema_.names))

    def suggest(
        self, pool: Any, count: int = 1, *, maximise: bool | str = False, minimise: bool | str = False
    ) -> Indices:
        """The positions of the rows of `pool` whose labels would help most, best first. It needs no fit.

        With `maximise` or `minimise`, True or a response's name, they are the next experiments instead: those
        likeliest to beat the best result so far. That takes three results which are not all the same.
        """
        if maximise and minimise:
            raise InputError("Give maximise or minimise, not both.")
        if not (goal := maximise or minimise) or not self.__sklearn_is_fitted__():
            return super().suggest(pool, count)
        from fewtab.choosing.promising import promising_rows

        self.bundle_.require("intervals")
        names = self.responses_.names
        if not isinstance(goal, str) and len(names) > 1:
            raise InputError(
                f"Name the response to {'maximise' if maximise else 'minimise'}, such as '{names[0]}'."
            )
        y = self.responses_.cells[Names(names, "y").position(goal) if isinstance(goal, str) else 0]
        x, y = self.support_.x[~np.isnan(y)], y[~np.isnan(y)]
        if len(y) < 3 or not Scale(y[:, None]).varies[0] or not count:
            return super().suggest(pool, count)
        candidates, usable = self._pool(pool, count)
        return usable[promising_rows(self.bundle_, candidates, x, -y if maximise else y, count)]

    @np.errstate(invalid="ignore")  # a response that never varied has infinite spreads
    def _doubt(self, q: Floats) -> Floats:
        if not self.bundle_.offers("intervals"):
            return np.ones(len(q))
        spread = self.task_.distribution(q)[1]
        return np.asarray(
            np.square(np.nan_to_num(spread / np.median(spread, 0), nan=1).clip(0, MOST_DOUBT)).mean(1)
        )

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R squared over the rows that have a value, averaged over the responses."""
        predicted = self._mean(self.schema_.matrix(X))
        weights = self._weights(sample_weight, len(predicted))
        pairs = zip(self._truths(y, len(predicted)), predicted.T, strict=True)
        return float(np.mean([_r_squared(truth, guess, weights) for truth, guess in pairs]))

    def leave_one_out(self, follow: Follow = iter) -> HeldOutNumbers:
        """Predict each support row from a new fit on the others. Past 64 rows, folds stand in."""
        y = np.array(self.responses_.cells).T
        result = HeldOutNumbers(y, *np.full((3, *y.shape), np.nan))
        labelled = np.flatnonzero(self._labelled)
        for fold in follow(self._folds(labelled)):
            kept, held = labelled[~fold], labelled[fold]
            x, known = self.matrix_from(kept), np.flatnonzero(~np.isnan(y[kept]).all(0))
            others, cells = y[np.ix_(kept, known)], np.ix_(held, known)
            task = RegressionTask(self.bundle_, x[kept], others)
            if self.bundle_.offers("intervals"):
                result.predicted[cells], result.spread[cells] = task.distribution(x[held])
            else:
                result.predicted[cells] = task.mean(x[held])
            del task  # before the next takes as much memory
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

"""What Regressor and Classifier share beyond Estimator."""

import warnings
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from fewtab.arrays import Array, Bools, Floats, Indices
from fewtab.errors import InputError
from fewtab.estimator import Estimator
from fewtab.identity import Notice
from fewtab.model.bundle import Bundle, Model, open_bundle
from fewtab.names import as_list
from fewtab.recordings.support import learn_support
from fewtab.schema import Encoded, Schema, Support, as_response_frame
from fewtab.schema.frame import NUMERIC
from fewtab.schema.responses import Responses

if TYPE_CHECKING:
    from fewtab.lab.join import Join, Span

# A support with more rows, or more attributes times responses, is split into folds.
MAX_REFITS, WIDE = 64, 2000
FOLDS = {2000: 2, 500: 3, 0: 10}  # past so many rows; of many, a part predicts about as well as all

Follow = Callable[[Sequence[Bools]], Iterable[Bools]]  # is given the folds, as a progress bar is


class Supervised(Estimator):
    """`delay_` is the seconds by which a response lags its row. It is 0 unless `fit_log` says otherwise."""

    delay_: float
    is_joined_: bool  # whether its queries are readings of a log, which hold for a while
    join_: "Join | None"  # how `fit_log` made the support; not saved

    @abstractmethod
    def _doubt(self, q: Floats) -> Floats:
        """How unsure the predictions for each row of a matrix are, as its weight in `suggest`."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from these rows alone. After an error, the estimator is as it was."""
        super().fit(X, y)
        self.delay_, self.is_joined_ = 0.0, False
        return self

    def fit_log(self, log: Any, times: Any, y: Any, delay: "Span | None" = None) -> Self:
        """Learn from lab values `y`, sampled at `times`, and the sensors in a `log` that has its own times.

        Each sample goes with what the sensors last read `delay` earlier: seconds, or a span such as '3h'.
        By default the delay is found from the samples. `times` may be a table with a column of them.
        """
        from fewtab.lab.clock import Clock
        from fewtab.lab.join import Join, no_sensors

        logged, sampled = Clock(log, "log"), Clock(times, "times")
        if (rows := as_response_frame(y)[0].rows) != sampled.frame.rows or not rows:
            raise InputError(f"times has {sampled.frame.rows} rows and y has {rows}. Each sample needs both.")
        choices = self._choices()
        unused = no_sensors(log, logged.frame, y, as_list(self.use) + as_list(self.categorical))
        support = learn_support(
            logged.frame, choices._replace(ignore=[*as_list(self.ignore), *unused]), self.sample_rate
        )
        responses = self._read_responses(y, rows, support.schema)
        join = Join(support, logged.seconds, sampled.seconds_for(logged), responses.cells, delay)
        join.check(sampled, logged.frame)
        responses = responses._replace(cells=[cells[join.covered] for cells in responses.cells])
        found = {"delay_": join.delay, "is_joined_": True, "join_": join}
        return self._adopt(open_bundle(self.model), join.support(), responses, **found)

    def delayed(self, log: Any) -> Encoded:
        """The queries for each row's own time: what the sensors last read `delay_` before it."""
        from fewtab.lab.clock import Clock
        from fewtab.lab.past import Past

        schema, clock = self.schema_, Clock(log, "log")
        x = schema.matrix(clock.frame)
        held = Past(schema, x, clock.seconds).matrix(clock.seconds - self.delay_)
        return Encoded(held if self.delay_ else np.where(np.isnan(x), held, x), schema.attributes)

    def suggest(self, pool: Any, count: int = 1) -> Indices:
        """The positions of the rows of `pool` whose labels would help most, best first. It needs no fit."""
        from fewtab.choosing.informative import informative_rows

        x, usable = self._pool(pool, count)
        if not self.__sklearn_is_fitted__():
            return usable[informative_rows(x, x[:0], count)]
        return usable[informative_rows(x, self.support_.x[self._labelled], count, self._doubt)]

    def _pool(self, pool: Any, count: int) -> tuple[Floats, Indices]:
        """The matrix of the rows that have some value, and their positions."""
        is_fitted = self.__sklearn_is_fitted__()
        x = (
            self.schema_.matrix(pool)
            if is_fitted
            else learn_support(pool, self._choices(), self.sample_rate).x
        )
        usable = np.flatnonzero(~np.isnan(x).all(1))
        if not isinstance(count, Integral) or not 0 <= count <= len(usable):
            raise InputError(
                f"count= (--count) is {count!r}. It must be a whole number up to {len(usable):,}, the number "
                "of rows to choose from."
            )
        return x[usable] if len(usable) < len(x) else x, usable

    def _adopt(self, bundle: Bundle, support: Support, responses: Responses, **more: Any) -> Self:
        return super()._adopt(bundle, support, responses, **{"join_": None} | more)

    def matrix_from(self, rows: Indices) -> Floats:
        """The support's matrix. Where a delay was searched for, only these rows have had a say in it."""
        return self.join_.matrix_from(rows) if self.join_ else self.support_.x

    def _folds(self, rows: Indices) -> list[Bools]:
        """Masks of the rows to hold out in turn, if any others are left. A sample's repeats go together."""
        samples = self.join_.seconds[self.join_.covered[rows]] if self.join_ else rows
        _, first, places = np.unique(samples, return_index=True, return_inverse=True)
        folds = first.argsort().argsort()[places] % self.fold_count(len(rows))
        return [folds == fold for fold in range(folds.max() + 1 if folds.any() else 0)]

    def fold_count(self, rows: int) -> int:
        """Into how many parts `leave_one_out` splits so many rows."""
        is_wide = self.support_.x.shape[1] * len(self.responses_.names) > WIDE
        is_searched = self.join_ and self.join_.found
        if rows <= MAX_REFITS and not is_wide and not is_searched:
            return rows
        return min(rows, next(folds for least, folds in FOLDS.items() if rows > least))

    def to_saved(self) -> tuple[dict[str, Any], dict[str, Array]]:
        header, arrays = super().to_saved()
        return header | ({"delay": self.delay_} if self.is_joined_ else {}), arrays

    @classmethod
    def from_saved(cls, header: Mapping[str, Any], arrays: Mapping[str, Array], model: Model = None) -> Self:
        estimator = super().from_saved(header, arrays, model)
        estimator.delay_, estimator.is_joined_ = header.get("delay", 0.0), "delay" in header
        return estimator

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {name: vars(self).get(name) for name in ("delay_", "is_joined_")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "fitted" in state:
            self.delay_, self.is_joined_ = state.get("delay_", 0.0), state.get("is_joined_", False)

    def _read_responses(self, y: Any, rows: int, schema: Schema) -> Responses:
        if y is None:
            raise InputError(f"{self.kind} requires y to be passed, but the target y is None.")
        return super()._read_responses(y, rows, schema)

    def _require_values(self, known: Bools) -> None:
        """`known` (N, J) must have a row for each response."""
        if not known.size or not known.any(0).all():
            name = f"The response '{self.responses_.names[known.any(0).argmin()]}'" if known.size else "y"
            raise InputError(f"{name} has no values. At least one support row needs one.")
        self._labelled = known.any(1)
        if np.isnan(self.support_.x[:, 0]).any():
            self._require_attributes(known)

    def _require_attributes(self, known: Bools) -> None:
        """A labelled row with no attribute value teaches nothing but the mean."""
        has_value = ~np.isnan(self.support_.x).all(1)
        has_times = any(column.kind == "timestamp" for column in self.schema_.columns)
        for name, rows in zip(self.responses_.names, known.T, strict=True):
            if 2 * (blank := np.count_nonzero(rows & ~has_value)) <= rows.sum():
                continue
            message = (
                f"{blank} of the {rows.sum()} rows with a value of '{name}' are empty otherwise. "
                "If the sensors are logged at other times, join them with fit_log (--delay auto)."
            )
            if blank == rows.sum() and (has_value.any() or has_times):
                raise InputError(message)
            warnings.warn(message, Notice, stacklevel=2)

    def _truths(self, y: Any, rows: int) -> list[Array]:
        """The columns of y to score against, in the task's order."""
        return self.responses_.match(self._read_responses(y, rows, self.schema_))

    @staticmethod
    def _weights(sample_weight: Any, rows: int) -> Floats:
        weights = np.ones(rows) if sample_weight is None else np.asarray(sample_weight)
        if weights.shape != (rows,) or weights.dtype.kind not in NUMERIC or not np.all(weights >= 0):
            raise InputError(f"sample_weight must hold a number of 0 or more for each of X's {rows} rows.")
        return weights.astype(np.float64)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.estimator_type = self.kind.lower()
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags

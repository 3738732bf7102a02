"""What Regressor and Classifier share beyond Estimator."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fewtab.arrays import Array, Bools, Floats
from fewtab.errors import InputError
from fewtab.estimator import Estimator
from fewtab.schema import Schema
from fewtab.schema.frame import NUMERIC
from fewtab.schema.responses import Responses

MAX_REFITS = 64  # a larger support is split into FOLDS folds
FOLDS = 10


class Supervised(Estimator):
    def _read_responses(self, y: Any, rows: int, schema: Schema) -> Responses:
        if y is None:
            raise InputError(f"{self.kind} requires y to be passed, but the target y is None.")
        return super()._read_responses(y, rows, schema)

    def _require_values(self, known: Bools) -> None:
        """`known` (N, J) must have a row for each response."""
        if not known.size or not known.any(0).all():
            name = f"The response '{self.responses_.names[known.any(0).argmin()]}'" if known.size else "y"
            raise InputError(f"{name} has no values. At least one support row needs one.")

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


def folds(rows: int) -> Iterator[Bools]:
    """Masks of the rows to hold out in turn: one at a time, or every tenth. There are none for one row."""
    count = rows if rows <= MAX_REFITS else FOLDS
    return (np.arange(rows) % count == fold for fold in range(count if rows > 1 else 0))

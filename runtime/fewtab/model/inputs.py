"""From raw numbers to the tensors that a network takes. Only training passes a leading axis B."""

from functools import cached_property

import numpy as np

from fewtab.arrays import Array, Bools, Floats
from fewtab.model import gaps
from fewtab.scaling import Scale


class Inputs:
    """Scales the attributes `x` (..., N, I) of a support set, and any queries alike."""

    def __init__(self, x: Floats) -> None:
        self.scale = Scale(x)
        self._x = self.scale.standardise(x)

    def support(self, y: Floats, allowed: Bools | None = None) -> dict[str, Array]:
        """The encoder's inputs. `y` (..., J, N, K) is scaled or one-hot, and NaN where missing."""
        x, x_gaps = self._filled(self._x)
        missing = np.isnan(y)
        usable = np.ones((*y.shape[:-2], 1), bool) if allowed is None else allowed
        tensors = {
            "x": x,
            "x_gaps": x_gaps,
            "x_mask": usable & self.scale.varies[..., None, :],
            "y": np.where(missing, 0.0, y),
            "y_mask": ~missing[..., 0],
        }
        return {name: np.ascontiguousarray(tensor, np.float32) for name, tensor in tensors.items()}

    def queries(self, q: Floats) -> dict[str, Array]:
        """The predictor's inputs for the rows `q` (..., M, I)."""
        filled = zip(("q", "q_gaps"), self.filled(q), strict=True)
        return {name: np.ascontiguousarray(rows.mT, np.float32) for name, rows in filled}

    def filled(self, q: Floats) -> tuple[Floats, Array]:
        """The rows standardised and with their gaps filled, and the variance of each filled cell."""
        return self._filled(self.scale.standardise(q))

    def _filled(self, rows: Floats) -> tuple[Floats, Array]:
        if not np.isnan(rows).any():
            return rows, np.zeros(rows.shape, np.float32)
        filled, variance = gaps.fill(self._stacked(rows), self._precision)
        return filled.reshape(rows.shape), variance.reshape(rows.shape)

    @cached_property
    def _precision(self) -> Floats:
        return gaps.precision_of(self._stacked(self._x))

    def _stacked(self, rows: Floats) -> Floats:
        """Rows as (B, M, I), with nothing to fill in the columns that do not vary."""
        return np.where(self.scale.varies[..., None, :], rows, 0.0).reshape(-1, *rows.shape[-2:])


def numeric_responses(scale: Scale, y: Floats) -> Floats:
    """Raw responses (..., N, J) as the networks take them: (..., J, N, 1)."""
    return scale.standardise(y).mT[..., None]


def class_responses(codes: Array, classes: int) -> Floats:
    """Class codes (..., N) as one categorical response: (..., 1, N, K)."""
    one_hot: Floats = (codes[..., None, :, None] == np.arange(classes)).astype(np.float64)
    return one_hot

"""The lowest and the highest value that a user allows a column: a regressor's bounds, a monitor's limits."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fewtab.arrays import Floats
from fewtab.errors import InputError
from fewtab.names import Names


def read_ends(pair: Any, subject: str) -> tuple[float, float]:
    """An open end is infinite. `subject` begins the error, as in "The limits of 'oil'"."""
    try:
        low, high = (
            usual if end is None else end + 0.0
            for end, usual in zip(pair, (-math.inf, math.inf), strict=True)
        )
        if low <= high:
            return float(low), float(high)
    except (TypeError, ValueError):
        pass
    raise InputError(f"{subject} are {pair!r}. Give the lowest and the highest value; either may be None.")


def response_bounds(bounds: Any, names: Sequence[str], y: Floats) -> Floats:
    """(2, J), from one pair for all responses or a mapping for some. The values `y` (N, J) must be within."""
    ends = np.tile([[-np.inf], [np.inf]], len(names))
    if isinstance(bounds, Mapping):
        responses = Names(names, "y")
        for name, pair in bounds.items():
            at = responses.position(name, "bounds= (--bounds) names")
            ends[:, at] = read_ends(pair, f"The bounds of '{name}'")
    elif bounds is not None:
        ends.T[:] = read_ends(bounds, "The bounds")
    for row, at in np.argwhere((y < ends[0]) | (y > ends[1])):
        raise InputError(
            f"'{names[at]}' has the value {y[row, at]:.10g}, outside its bounds of {ends[0, at]:g} to "
            f"{ends[1, at]:g}. Correct the value, or widen bounds= (--bounds)."
        )
    return ends

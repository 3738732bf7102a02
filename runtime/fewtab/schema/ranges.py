"""Which cells of a query lie far outside what the support has seen."""

import numpy as np

from fewtab.arrays import Bools, Floats
from fewtab.schema.schema import Schema

FEW_ROWS = 8  # the range of fewer rows than this understates the column's, so the margin grows


def far_cells(schema: Schema, x: Floats, queries: Floats) -> Bools:
    """(M, used columns): a number beyond the range by more than the range's width, or an unseen category."""
    low, high = np.fmin.reduce(x), np.fmax.reduce(x)
    with np.errstate(over="ignore"):
        margin = (high - low) * max(1, FEW_ROWS / len(x)) + 1e-12 * np.abs(high)
        far = (queries < low - margin) | (queries > high + margin)
    starts = np.searchsorted(schema.owners, np.arange(len(schema.used)))
    unseen = np.logical_and.reduceat(queries == 0, starts, axis=1)
    return np.where([column.kind == "category" for column in schema.used], unseen, far[:, starts])

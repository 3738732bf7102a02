"""Fewer rows that stand for many."""

import numpy as np

from fewtab.arrays import Array, Floats
from fewtab.scaling import Scale


def representative_rows(x: Floats, most: int) -> Floats:
    """At most `most` rows, evenly spaced from the most central to the most extreme, whatever their order."""
    if len(x) <= most:
        return x
    z = Scale(x).standardise(x)
    reach = np.nansum((z + 0.1) ** 2, 1).round(6)  # off centre, so that mirror images do not tie
    return x[evenly_spaced(np.argsort(reach, kind="stable"), most)]


def evenly_spaced(rows: Array, most: int) -> Array:
    if len(rows) <= most:
        return rows
    return rows[((np.arange(most) + 0.5) * (len(rows) / most)).astype(np.intp)]

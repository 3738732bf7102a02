"""Recognises a table that a model was trained on."""

import hashlib
from collections.abc import Mapping

import numpy as np

from fewtab.arrays import Array


def table_digest(columns: Mapping[str, Array]) -> str:
    """Sixteen hex digits from a table's numbers, whatever its format and its columns' names and order."""
    numeric = [values for values in columns.values() if values.dtype.kind == "f"]
    cells = [np.nan_to_num(values + 0.0).astype("<f8").tobytes() for values in numeric]  # one zero, no NaN
    cells = cells or [repr(values.tolist()).encode() for values in columns.values()]
    return hashlib.sha256(b"".join(sorted(cells))).hexdigest()[:16]

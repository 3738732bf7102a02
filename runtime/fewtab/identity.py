"""How a saved task finds its model again, and how a model knows a table that it was trained on."""

import hashlib
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from fewtab.arrays import Array
from fewtab.errors import InputError
from fewtab.model.bundle import Bundle, Model, open_bundle


class Notice(UserWarning):
    """Something that the user should know, though the answer stands."""


def model_record(bundle: Bundle) -> dict[str, Any]:
    return {"source": bundle.source, "shipped": bundle.shipped, "identity": bundle.identity}


def reopen_model(record: Mapping[str, Any], moved_to: Model = None) -> Bundle:
    """A shipped model may have been succeeded by a later one. The user's own bundle must be the same."""
    fitted_with = f"The task was fitted with the model '{record['source']}'"
    advice = "Say where that bundle is now with model= (--model), or fit the task again."
    try:
        bundle = open_bundle(moved_to or record["source"])
    except InputError as error:
        raise InputError(f"{fitted_with}. {error} {advice}") from error
    if bundle.identity != record["identity"]:
        if not record["shipped"]:
            raise InputError(f"{fitted_with}, and the one at '{bundle.source}' is another. {advice}")
        message = (
            f"{fitted_with} ({record['identity'][:8]}). Its rows have been encoded again with "
            f"'{bundle.source}' ({bundle.identity[:8]}), so its answers may differ."
        )
        warnings.warn(message, Notice, stacklevel=4)
    return bundle


def table_digest(columns: Mapping[str, Array]) -> str:
    """Sixteen hex digits from a table's numbers, whatever its format and its columns' names and order."""
    numeric = [values for values in columns.values() if values.dtype.kind == "f"]
    cells = [np.nan_to_num(values + 0.0).astype("<f8").tobytes() for values in numeric]  # one zero, no NaN
    cells = cells or [repr(values.tolist()).encode() for values in columns.values()]
    return hashlib.sha256(b"".join(sorted(cells))).hexdigest()[:16]

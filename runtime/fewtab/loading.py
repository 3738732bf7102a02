"""Opening a saved task of any kind."""

from typing import Any

import fewtab
from fewtab import storage
from fewtab.bundle import Model
from fewtab.errors import InputError

KINDS = ("Classifier", "Detector", "Monitor", "Regressor")


def load(path: storage.Location, model: Model = None) -> Any:
    """Open what `save` wrote. `model` says where the bundle it was fitted with has moved to."""
    saved = storage.read(path)
    if saved.kind not in KINDS:
        raise InputError(f"{path} holds a '{saved.kind}', which this fewtab does not know. Upgrade fewtab.")
    try:
        return getattr(fewtab, saved.kind).from_saved(saved.header, saved.arrays, model)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error

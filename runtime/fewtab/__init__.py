"""Few-shot prediction and anomaly detection on tables with any columns."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fewtab.errors import FewtabError, InputError

if TYPE_CHECKING:
    from fewtab.classifier import Classifier
    from fewtab.detector.detector import Detector
    from fewtab.model.bundle import Model
    from fewtab.monitor.monitor import Monitor
    from fewtab.reading import read_table
    from fewtab.regressor import Regressor
    from fewtab.storage import Location
    from fewtab.zero_shot import ZeroShot

__version__ = "0.2.0"
__all__ = ["Classifier", "Detector", "FewtabError", "Monitor", "Regressor", "ZeroShot", "load", "read_table"]

# Imported on first use, so that a process pays only for what it calls.
_HOMES = {
    "Classifier": "classifier",
    "Detector": "detector.detector",
    "Monitor": "monitor.monitor",
    "Regressor": "regressor",
    "ZeroShot": "zero_shot",
    "read_table": "reading",
}


def load(path: "Location", model: "Model" = None) -> Any:
    """Open what `save` wrote. `model` says where the bundle it was fitted with has moved to."""
    from fewtab.storage import read

    saved = read(path)
    if saved.kind not in ("Classifier", "Detector", "Monitor", "Regressor"):
        raise InputError(f"{path} holds a '{saved.kind}', which this fewtab does not know. Upgrade fewtab.")
    try:
        return __getattr__(saved.kind).from_saved(saved.header, saved.arrays, model)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fewtab' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"fewtab.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

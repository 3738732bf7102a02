"""Few-shot prediction and anomaly detection on tables with any columns."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fewtab.errors import FewtabError

if TYPE_CHECKING:
    from fewtab.classifier import Classifier
    from fewtab.detection.detector import Detector
    from fewtab.loading import load
    from fewtab.monitoring.monitor import Monitor
    from fewtab.reading import read_table
    from fewtab.regressor import Regressor
    from fewtab.zero_shot import ZeroShot

__version__ = "0.1.0"
__all__ = ["Classifier", "Detector", "FewtabError", "Monitor", "Regressor", "ZeroShot", "load", "read_table"]

# Imported on first use, so that a process pays only for what it calls.
_HOMES = {
    "Classifier": "classifier",
    "Detector": "detection.detector",
    "Monitor": "monitoring.monitor",
    "Regressor": "regressor",
    "ZeroShot": "zero_shot",
    "load": "loading",
    "read_table": "reading",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fewtab' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"fewtab.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

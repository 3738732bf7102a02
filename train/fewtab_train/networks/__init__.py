"""The networks, by the names that `--architecture` takes. Importing this does not import torch."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from fewtab.errors import InputError

ARCHITECTURES = {
    "kernel": "KernelNetwork",
    "paper": "PaperNetwork",
    "monitor": "MonitorNetwork",
}  # a module here, and its class


def network_class(architecture: str) -> Any:
    if architecture not in ARCHITECTURES:
        raise InputError(
            f"There is no architecture '{architecture}'. Choose from: {', '.join(ARCHITECTURES)}."
        )
    module = import_module(f"{__name__}.{architecture}")
    return getattr(module, ARCHITECTURES[architecture])


def build_network(
    architecture: str, settings: Mapping[str, Any], weights: Mapping[str, Any] | None = None
) -> Any:
    kind = network_class(architecture)
    try:
        network = kind(**settings)
    except (ArithmeticError, AssertionError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"Cannot build the '{architecture}' network with {settings}: {error}") from error
    try:
        if weights is not None:
            network.load_state_dict(weights)
    except RuntimeError as error:
        raise InputError(f"The weights do not fit the '{architecture}' network with {settings}.") from error
    return network


def trained_network(checkpoint: Mapping[str, Any]) -> Any:
    about = checkpoint["about"]
    return build_network(about["architecture"], about["network"], checkpoint["weights"]).eval()

"""The few-shot networks, by the names that `--architecture` takes. Importing this does not import torch."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from fewtab.errors import InputError

if TYPE_CHECKING:
    from fewtab_train.networks.base import Network

ARCHITECTURES = {"kernel": "KernelNetwork", "paper": "PaperNetwork"}  # a module here, and its class


def network_class(architecture: str) -> type["Network"]:
    if architecture not in ARCHITECTURES:
        raise InputError(
            f"There is no architecture '{architecture}'. Choose from: {', '.join(ARCHITECTURES)}."
        )
    module = import_module(f"{__name__}.{architecture}")
    found: type[Network] = getattr(module, ARCHITECTURES[architecture])
    return found


def trained_network(checkpoint: Mapping[str, Any]) -> "Network":
    about = checkpoint["about"]
    network = network_class(about["architecture"])(**about["network"])
    try:
        network.load_state_dict(checkpoint["weights"])
    except RuntimeError as error:
        raise InputError(
            f"The checkpoint's weights do not fit the '{about['architecture']}' network."
        ) from error
    return network.eval()

"""The models by name, and their settings: the [network] table of a recipe."""

from dataclasses import dataclass

from fewtab.errors import InputError


@dataclass(frozen=True)
class Settings:
    """Rows and descriptions are centred and have a mean squared length of 1, so these carry across data."""

    ridge: float
    variance_floor: float = 0.3  # LinGen: added to each variance, as a share of the mean variance
    row_sharpness: float = 0.5  # non-linear: the Gaussian kernel on rows is exp(-sharpness * distance²)
    task_sharpness: float = 0.25  # and the one on descriptions

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not 1e-9 <= value <= 1e3:
                raise InputError(f"{name} is {value}, and must be between 1e-9 and 1000.")


DEFAULTS = {
    "lingen": Settings(ridge=0.5),
    "lindisc-1-vs-all": Settings(ridge=2e-3),
    "lindisc-0-1": Settings(ridge=2e-3),
    "nonlinear": Settings(ridge=5e-4),
}

# The models that can learn each kind of target. The first is chosen unless another validates clearly better.
SUITED = {
    "classes": ("nonlinear", "lingen", "lindisc-1-vs-all", "lindisc-0-1"),
    "relevance": ("nonlinear", "lingen", "lindisc-0-1"),
    "values": ("nonlinear", "lindisc-0-1"),
}

"""How long and how fast to train: the [schedule] table of a recipe."""

from dataclasses import dataclass

from fewtab.errors import InputError

OPTIMISERS = ("adam", "adamw", "muon")


@dataclass(frozen=True)
class Schedule:
    steps: int = 5000
    learning_rate: float = 2e-3
    warm_up: int = 100  # steps over which the rate rises from zero
    decay: float = 0.7  # the last share of the steps, over which it falls to zero; 0 keeps it constant
    optimiser: str = "muon"
    weight_decay: float = 0.02  # of matrices only
    clip: float = 1.0  # the largest gradient norm; 0 for no limit
    average: float = 0.0  # the share of a moving average of the weights that each step keeps; 0 for none
    validate_every: int = 500
    patience: int = 0  # stop after so many validations without a new best; 0 never stops early
    seed: int = 0
    bfloat16: bool = False  # multiply in half precision, which is faster on a processor made for it

    def __post_init__(self) -> None:
        if self.optimiser not in OPTIMISERS:
            raise InputError(
                f"There is no optimiser '{self.optimiser}'. Choose from: {', '.join(OPTIMISERS)}."
            )
        for name, value in vars(self).items():
            if name != "optimiser" and not 0 <= value < 2**63:
                raise InputError(f"{name} is {value}, and must be a finite number, 0 or more.")
        for name in ("steps", "learning_rate", "validate_every"):
            if getattr(self, name) == 0:
                raise InputError(f"{name} must be more than 0.")
        if self.decay > 1 or self.average >= 1:
            raise InputError("decay and average are shares: decay must be at most 1, and average below 1.")

    def rate_at(self, step: int) -> float:
        """The learning rate of a step, counted from 0."""
        rising = (step + 1) / max(self.warm_up, 1)
        falling = (self.steps - step) / max(self.decay * self.steps, 1)
        return self.learning_rate * min(rising, 1.0, falling)

"""What a run has measured so far, and its plot."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from fewtab.plotting import BLUE, ORANGE, figure


@dataclass
class History:
    """One entry for each validation, of which the first is before any training."""

    steps: list[int] = field(default_factory=list)
    training: list[float] = field(default_factory=list)  # the mean loss since the validation before
    validation: list[float] = field(default_factory=list)
    skipped: int = 0  # steps whose loss or gradient was not finite

    def add(self, step: int, losses: list[float], validation: float) -> None:
        self.steps.append(step)
        self.training.append(sum(losses) / len(losses) if losses else math.nan)
        self.validation.append(validation if math.isfinite(validation) else math.inf)

    @property
    def best(self) -> int:
        """The position of the lowest validation loss."""
        return self.validation.index(min(self.validation))

    @property
    def since_best(self) -> int:
        return len(self.steps) - 1 - self.best

    def plot(self, path: Path) -> None:
        first = int(self.best > 0 and len(self.steps) > 5)  # untrained weights would flatten the rest
        with figure(path, 8, 3) as drawing:
            left, right = drawing.subplots(1, 2, sharex=True)
            left.plot(self.steps, self.training, marker=".", color=BLUE)
            left.set(title="Training loss", xlabel="step")
            right.plot(self.steps[first:], self.validation[first:], marker=".", color=BLUE)
            right.plot(self.steps[self.best], self.validation[self.best], "o", color=ORANGE, label="best")
            right.set(title="Validation loss", xlabel="step")
            right.legend()

"""What a run has measured so far, and its plot."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from fewtab.storage import replace_atomically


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
        from matplotlib.figure import Figure

        figure = Figure(figsize=(9, 3.5))
        figure.subplots_adjust(left=0.08, right=0.98, bottom=0.14, top=0.9)
        left, right = figure.subplots(1, 2, sharex=True)
        left.plot(self.steps, self.training, marker=".")
        left.set(title="Training loss", xlabel="step")
        first = int(self.best > 0 and len(self.steps) > 5)  # untrained weights would flatten the rest
        right.plot(self.steps[first:], self.validation[first:], marker=".")
        right.plot(self.steps[self.best], self.validation[self.best], "o", label="best")
        right.set(title="Validation loss", xlabel="step")
        right.legend()
        with replace_atomically(path) as file:
            figure.savefig(file, format="png")

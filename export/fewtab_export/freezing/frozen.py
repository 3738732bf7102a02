"""A frozen task, before it is written in either form."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx

from fewtab.arrays import Floats
from fewtab.errors import FewtabError
from fewtab.schema import Column

PRODUCER = "fewtab freeze"  # stands at the start of each file


class FreezingError(FewtabError):
    """A task cannot be frozen, or what was made of it does not answer as the task does."""


@dataclass
class Trial:
    """Rows (M, columns), with the runtime's answers (M, outputs) and how far a frozen task may be from each.

    Rounding may tip a monitor's threshold, so it is allowed to miss on a `spared` share of the rows.
    """

    rows: Floats
    answers: Floats
    margins: Floats
    spared: float = 0.0

    @np.errstate(invalid="ignore")
    def check(self, answers: Floats, names: list[str], form: str) -> None:
        same = (answers == self.answers) | (np.isnan(answers) & np.isnan(self.answers))
        wrong = ~(same | (np.isfinite(self.answers) & (np.abs(answers - self.answers) <= self.margins)))
        if wrong.any(1).mean() > self.spared:
            row, output = np.argwhere(wrong)[0]
            raise FreezingError(
                f"The {form} differs from the task on {wrong.any(1).sum()} of {len(wrong)} trial rows: "
                f"'{names[output]}' is {answers[row, output]:.6g}, not {self.answers[row, output]:.6g}. "
                "Nothing was written."
            )


@dataclass
class Frozen:
    """`outputs` name the numbers of a row's answer, in the order in which the graph gives them."""

    kind: str
    model: onnx.ModelProto
    columns: list[Column]
    outputs: list[str]
    facts: dict[str, Any]  # what else a caller needs to read the answers
    trial: Trial

    @property
    def memory(self) -> int:
        """How many float32 numbers pass from one row to the next."""
        shapes = {value.name: value.type.tensor_type.shape for value in self.model.graph.input}
        return int(shapes["memory"].dim[1].dim_value) if "memory" in shapes else 0

"""What a zero-data model learns from."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from fewtab.arrays import Array, Bools, Floats, Indices

Kind = Literal["classes", "relevance", "values"]


def informative(targets: Floats, kind: Kind) -> Bools:
    """(N, T): where a row has something to teach about a task."""
    return np.equal(targets, 1) if kind == "classes" else ~np.isnan(targets)


@dataclass(frozen=True)
class Problem:
    x: Floats  # (N, I) in raw units, NaN where missing
    descriptions: Floats  # (T, W), likewise
    targets: Floats  # (N, T), NaN where unknown; 0 or 1 unless the kind is "values"
    kind: Kind
    examples: bool = False  # a description has the columns of a row, so the two can be compared directly

    @classmethod
    def of_classes(cls, x: Floats, codes: Indices, descriptions: Floats, examples: bool = False) -> Self:
        """Each row belongs to one class, whose code is its position in `descriptions`."""
        return cls(x, descriptions, np.eye(len(descriptions))[codes], "classes", examples)

    @property
    def codes(self) -> Indices:
        codes: Indices = self.targets.argmax(1)
        return codes

    def of_rows(self, rows: Array) -> Self:
        return replace(self, x=self.x[rows], targets=self.targets[rows])

    def of_tasks(self, tasks: Array) -> Self:
        """Only those tasks, and only the rows that say something about them."""
        targets = self.targets[:, tasks]
        rows = np.asarray(informative(targets, self.kind).any(1))
        return replace(self, x=self.x[rows], descriptions=self.descriptions[tasks], targets=targets[rows])

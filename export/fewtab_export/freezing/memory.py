"""What a frozen monitor carries from one reading to the next, packed into one float32 vector."""

import copy
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from fewtab_export.tracing import Trace


class Memory(dict[str, Any]):
    """Named values, which begin as `first`. The vector's first cell is a flag, so that zeros are a start."""

    def __init__(self, trace: Trace, first: Mapping[str, Any]) -> None:
        self._trace, self._first = trace, {name: np.asarray(value) for name, value in first.items()}
        ends = np.cumsum([1, *(value.size for value in self._first.values())]).tolist()
        cells = trace.input("memory", np.float32, (1, ends[-1]))[0]
        for (name, value), start, end in zip(self._first.items(), ends, ends[1:], strict=False):
            stored = cells[start:end].reshape(value.shape) if value.ndim else cells[start]
            held = np.where(cells[0] > 0, stored, value.astype(np.float32))
            self[name] = held > 0 if value.dtype == bool else held

    def change(self, when: Any, values: Mapping[str, Any]) -> None:
        for name, value in values.items():
            self[name] = np.where(when, value, self[name])

    def packed(self) -> Any:
        parts = (self._trace.value(self[name], np.float32).reshape([-1]) for name in self._first)
        return np.concatenate([np.ones(1, np.float32), *parts])[None]

    def copy(self) -> Self:
        return copy.copy(self)

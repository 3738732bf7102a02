"""A reading's cells by name, and the columns that say whether the machine runs."""

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from fewtab.arrays import Bools
from fewtab.cells import USUAL_CODES, Code, is_gap, meaning, truth
from fewtab.errors import InputError
from fewtab.names import Names, fold
from fewtab.schema import Frame

NO_ANSWER = {"", "unavailable", "unknown", "err", "error", "timeout", "i/o timeout", "bad"}  # not "off"
COMPARISONS = {
    ">=": operator.ge,
    "<=": operator.le,
    "!=": operator.ne,
    "==": operator.eq,
    ">": operator.gt,
    "<": operator.lt,
}
_COMPARISON = re.compile(f"({'|'.join(COMPARISONS)}) *(.+)")


def key_of(row: Any, name: str, names: Sequence[str] = ()) -> Any:
    """Where a row has a column, or None. An unnamed row is laid out like `names`, or by position."""
    if hasattr(row, "keys"):
        if name in row:
            return name
        keys = list(row.keys())
        found = Names(list(map(str, keys))).find(name)
        return None if found is None else keys[found]
    labels = names or list(map(str, range(len(row))))
    return Names(labels).find(name) if len(row) == len(labels) else None


def cell_of(row: Any, name: str, names: Sequence[str] = ()) -> Any:
    key = key_of(row, name, names)
    return None if key is None else row[key]


class Gate:
    """Tells whether the machine runs. Where a row does not say, it is as it was."""

    def __init__(self, only_when: Mapping[Any, Any] | None) -> None:
        self.conditions = dict(only_when or {})
        self.wanted = {str(name): _condition(name, value) for name, value in (only_when or {}).items()}
        self.unknown = dict.fromkeys(self.wanted)  # the columns with no value yet, or a bad cell last

    def is_open(self, row: Any, names: Sequence[str], before: bool) -> bool:
        answers = []
        for name, holds in self.wanted.items():
            value = _meaning(cell := cell_of(row, name, names))
            answer = None if value is None else holds(value)
            if not answer and value in USUAL_CODES:
                answer = None
            answers.append(answer)
            if answer is not None:
                self.unknown.pop(name, None)
            elif not is_gap(cell):
                self.unknown[name] = None
        return False not in answers and (before or None not in answers)

    def columns(self, frame: Frame) -> list[int]:
        names = Names(frame.names, frame.source)
        return [names.position(name, "only_when= (--only-when) names") for name in self.wanted]

    def open_rows(self, frame: Frame) -> Bools:
        rows = np.ones(frame.rows, bool)
        columns = [frame.values(position) for position in self.columns(frame)]
        for row, cells in enumerate(zip(*columns, strict=True)):
            rows[row] = self.is_open(dict(zip(self.wanted, cells, strict=True)), (), bool(rows[row - 1]))
        return rows


def _condition(name: object, value: Any) -> Callable[[Code], bool]:
    """A value to equal, or a comparison such as '>20'. A word is neither above nor below a number."""
    if not (isinstance(value, str) and (found := _COMPARISON.fullmatch(value.strip()))):
        return partial(operator.eq, _meaning(value))
    compare, wanted = COMPARISONS[found[1]], _meaning(found[2])
    if compare in (operator.eq, operator.ne):
        return lambda cell: bool(compare(cell, wanted))
    if not isinstance(wanted, float):
        raise InputError(
            f"only_when= (--only-when) compares '{name}' with '{found[2]}', which is not a number."
        )
    return lambda cell: isinstance(cell, float) and compare(cell, wanted)


def _meaning(cell: Any) -> Code | None:
    if is_gap(cell) or (isinstance(cell, str) and fold(cell) in NO_ANSWER):
        return None
    if isinstance(cell, float):
        return cell
    flag = truth(str(cell))
    return meaning(str(cell)) if flag is None else float(flag)

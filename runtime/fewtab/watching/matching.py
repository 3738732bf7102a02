"""Matching the cells of a stream's rows to the columns that a monitor knows."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from fewtab.errors import InputError
from fewtab.monitoring.monitor import Monitor
from fewtab.names import Names, fold


def matched(cells: dict[str, Any], wanted: tuple[str, ...]) -> dict[str, Any]:
    """The cells with each wanted name added, as a gap where a partial row lacks it."""
    keys = _keys(tuple(cells), wanted)
    if not any(keys):
        raise InputError(f"It has none of the monitor's columns, such as '{wanted[0]}'.")
    return cells | {name: cells[key] if key else None for name, key in zip(wanted, keys, strict=True)}


def require(cells: dict[str, Any], wanted: Sequence[str], source: str) -> None:
    """For a table, whose rows all have the same columns."""
    for name, key in zip(wanted, _keys(tuple(cells), tuple(wanted)), strict=True):
        if not key:
            spare = [key for key in cells if key not in wanted]
            raise Names(spare or list(cells), source).absent(name, "the monitor needs")


def needs_number(monitor: Monitor, key: str) -> bool:
    """Whether a word under this key would make the monitor refuse a row."""
    if not monitor.learned:
        return monitor.learner.holds_numbers(key)
    numeric = tuple(column.name for column in monitor.learned.schema.used if column.kind == "number")
    return any(_keys((key,), numeric))


@lru_cache(64)
def _keys(keys: tuple[str, ...], wanted: tuple[str, ...]) -> list[str | None]:
    """A name also matches the one key that ends in it, so 'flow' from a history finds 'data.flow'."""
    names, spare = Names(keys), [key for key in keys if key not in wanted]

    def find(name: str) -> str | None:
        if (position := names.find(name)) is not None and keys[position] in (name, *spare):
            return keys[position]
        nested = [key for key in spare if fold(key).endswith(f".{fold(name)}")]
        return nested[0] if len(nested) == 1 else None

    return list(map(find, wanted))

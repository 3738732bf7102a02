"""Finding columns: those that the user names in a setting, and those of a task in a new table."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from fewtab.cells import Codes
from fewtab.errors import InputError
from fewtab.names import Names, as_list
from fewtab.schema.column import Column

Chosen = str | int | Iterable[str | int] | None
Wanted = Literal["use", "categorical", "ignore"] | None
FITTED_ON = "the task was fitted on"


class Choices(NamedTuple):
    use: Chosen = None
    ignore: Chosen = ()
    categorical: Chosen = ()
    missing: Codes = ()
    real: Codes = ()

    def roles(self, names: Sequence[str], source: str) -> list[Wanted]:
        """What is asked for each column, if anything."""
        use = column_positions(self.use, names, source, "use= (--use) names")
        categorical = column_positions(self.categorical, names, source, "categorical= (--categorical) names")
        ignore = column_positions(self.ignore, names, source, "ignore= (--ignore) names")
        roles: list[Wanted] = ["ignore" if use else None] * len(names)
        for position in use or categorical:
            roles[position] = "categorical" if position in categorical else "use"
        for position in ignore:
            roles[position] = "ignore"
        return roles


def column_positions(chosen: Chosen, names: Sequence[str], source: str, need: str) -> set[int]:
    """The columns that a setting names, each by its name or else its position."""
    wanted = as_list(chosen)
    if not wanted:
        return set()
    index = Names(names, source)

    def position(name: str | int) -> int:
        counted = type(name) is int or isinstance(name, np.integer)
        if counted and 0 <= int(name) < len(names) and index.find(name) is None:
            return int(name)
        return index.position(name, need)

    return set(map(position, wanted))


def by_name(columns: Sequence[Column], names: list[str], source: str) -> dict[int, int]:
    """{position in the support: position in the table}. Only a column that is not used may be absent."""
    if names == [column.name for column in columns]:
        return by_position(columns, len(names), source)
    index, own, found = Names(names, source), {column.name for column in columns}, {}
    for position, column in enumerate(columns):
        at = None if column.kind in ("ignored", "timestamp") else index.find(column.name)
        if at is not None and (names[at] == column.name or names[at] not in own):  # 't' is not 'T' respelled
            found[position] = at
        elif column.used:
            spare = [name for name in names if name not in own]
            raise Names(spare or names, source).absent(column.name, FITTED_ON)
    return found


def by_position(columns: Sequence[Column], count: int, source: str) -> dict[int, int]:
    """The table has all the support's columns, or just the used ones."""
    for positions in (range(len(columns)), [p for p, column in enumerate(columns) if column.used]):
        if count == len(positions):
            return {position: at for at, position in enumerate(positions)}
    raise InputError(  # in the words that scikit-learn expects
        f"{source} has {count} features, but fewtab is expecting {len(columns)} features as input. "
        "Without names on both sides, columns are matched by position."
    )

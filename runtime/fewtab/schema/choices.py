"""What the user says about the columns. See docs/python.md."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from fewtab.cells import Codes
from fewtab.names import Names, as_list

Chosen = str | int | Iterable[str | int] | None
Wanted = Literal["use", "categorical", "ignore"] | None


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

"""Where a table has each of a task's columns: {position in the support: position in the table}.

Only a column that is not used may be absent.
"""

from collections.abc import Sequence

from fewtab.errors import InputError
from fewtab.names import Names
from fewtab.schema.column import Column

FITTED_ON = "the task was fitted on"


def by_name(columns: Sequence[Column], names: list[str], source: str) -> dict[int, int]:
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

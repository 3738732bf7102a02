"""Tasks' names and descriptions, from any form that they may take."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from fewtab.arrays import Floats
from fewtab.errors import InputError
from fewtab.names import Names
from fewtab.schema import Frame, Schema, as_frame

SOURCE = "descriptions"


class Described(NamedTuple):
    names: list[Any]
    values: Floats  # (T, W), with NaN for gaps
    source: str = SOURCE

    def checked(self) -> Self:
        """Refuse tasks that have no description, or that cannot be told apart."""
        if not self.names:
            raise InputError(f"{self.source} has no rows. Describe at least one task.")
        for task in np.flatnonzero(np.isnan(self.values).all(1)):
            raise InputError(f"{self.source} has an empty description for '{self.names[task]}'. Fill it in.")
        if twins := _first_twins([str(name) for name in self.names]):
            raise InputError(f"{self.source} describes '{self.names[twins[0]]}' twice. Remove or rename one.")
        if twins := _first_twins([row.tobytes() for row in np.nan_to_num(self.values, nan=np.inf) + 0.0]):
            raise InputError(
                f"{self.source} has duplicate descriptions: '{self.names[twins[0]]}' and "
                f"'{self.names[twins[1]]}' cannot be told apart. Merge them, or describe what differs."
            )
        return self

    def followed_by(self, old: "Described") -> "Described":
        """These tasks, then those of `old` that they do not name."""
        given = set(map(str, self.names))
        rest = [task for task, name in enumerate(old.names) if name not in given]
        names, values = [old.names[task] for task in rest], old.values[rest]
        return Described(self.names + names, np.vstack([self.values, values]), self.source).checked()


def read_descriptions(given: Any, schema: Schema, name_column: str) -> Described:
    """Tasks that have no names are numbered from 0."""
    if _maps_names(given, schema):
        for name, description in given.items():
            if not hasattr(description, "keys"):
                _check_width(f"The description of '{name}'", np.size(description), schema)
        return Described(list(given), schema.matrix(as_frame(list(given.values()), SOURCE))).checked()
    frame = as_frame(given, SOURCE)
    names: list[Any] = list(range(frame.rows))
    if not frame.named:
        _check_width("Each description", len(frame.names) if frame.rows else len(schema.names), schema)
    elif (column := _name_column(frame, schema, name_column)) is not None:
        names = read_names(frame, column)
    elif not callable(index := getattr(given, "index", names)):  # pandas keeps names in an index
        names = list(index)
    return Described(names, schema.matrix(frame), frame.source).checked()


def read_names(frame: Frame, column: int) -> list[Any]:
    """A file's names stay as they are written."""
    cells = frame.values(column) if frame.source == SOURCE else frame.texts(column)
    names = [cell.strip() if isinstance(cell, str) else cell for cell in cells]
    for row in (row for row, name in enumerate(names) if name is None or name == ""):
        raise InputError(f"{frame.cell(row, column)} is empty. Every task needs a name.")
    return names


def _maps_names(given: Any, schema: Schema) -> bool:
    """Whether `given` is like {"leak": [1, 0]}, and not a mapping of columns."""
    if not isinstance(given, Mapping) or hasattr(given, "source"):
        return False
    columns = Names(schema.names)
    return 2 * sum(columns.find(key) is not None for key in given) < len(schema.names)


def _check_width(subject: str, width: int, schema: Schema) -> None:
    if width != len(schema.names):
        raise InputError(
            f"{subject} has a width of {width}, but the model was trained on descriptions of width "
            f"{len(schema.names)}, with the columns from '{schema.names[0]}' to '{schema.names[-1]}'."
        )


def _name_column(frame: Frame, schema: Schema, trained: str) -> int | None:
    """The one that had the names in training, or else the first, unless it is part of the description."""
    known = Names([column.name for column in schema.columns])
    spare = [column for column, name in enumerate(frame.names) if known.find(name) is None]
    found = Names(frame.names, frame.source).find(trained)
    found = 0 if found is None and 0 in spare else found
    schema.locate(frame)  # a misspelt column is absent before it is spare
    for column in spare:
        if column != found and _holds_numbers(frame, column):
            raise InputError(
                f"{frame.source} is wider than the descriptions that the model was trained on, which had no "
                f"column '{frame.names[column]}'. Remove it, or train again with it."
            )
    return found


def _holds_numbers(frame: Frame, column: int) -> bool:
    values, stray = frame.numbers(column)
    return not (stray.any() or np.isnan(values).all())


def _first_twins(keys: Sequence[str | bytes]) -> tuple[int, int] | None:
    seen: dict[str | bytes, int] = {}
    return next(((seen[key], at) for at, key in enumerate(keys) if seen.setdefault(key, at) != at), None)

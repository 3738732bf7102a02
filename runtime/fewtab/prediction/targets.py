"""A table's target columns: finding them, reading them, and whether they hold numbers or classes."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from fewtab.arrays import Array, Bools, Floats
from fewtab.errors import InputError
from fewtab.names import Names, split_names
from fewtab.reading import Columns
from fewtab.reading.vocabulary import words
from fewtab.scaling import Scale
from fewtab.schema import as_frame
from fewtab.schema.cell_reader import CellReader
from fewtab.schema.column import are_quantities

MOST_NUMBERED_CLASSES = 10
STRAIGHT = 0.995  # the correlation of a calibration line
_WHOLE = re.compile(r"(0|-?[1-9][0-9]*)(?:\.0)?")
_CLASS_NAME = re.compile(r"\b(class|label|category|type|kind|code|fault|state|status|mode|grade|id)\b")


class Request(NamedTuple):
    """What the options ask for. `settings` may hold `bounds`, `class_weight` and `delay`."""

    targets: Sequence[str]
    task: str | None
    model: str | None
    choices: Mapping[str, Any]
    settings: Mapping[str, Any] = {}


def listed_names(wanted: Iterable[str], table: Columns) -> list[str]:
    """A name is split at commas only if no column has it whole."""
    index = Names(list(table), table.source)
    return [
        part
        for name in wanted
        for part in (split_names([name]) if index.find(name) is None else ()) or [name]
    ]


def find_columns(table: Columns, wanted: Iterable[str], option: str | None = None) -> list[str]:
    """The table's own spelling of each name. With no `option` to blame, one that it lacks is skipped."""
    names = list(table)
    index, parts = Names(names, table.source), listed_names(wanted, table)
    found = (index.position(part, f"{option} names") if option else index.find(part) for part in parts)
    return list(dict.fromkeys(names[at] for at in found if at is not None))


def own_targets(table: Columns, request: Request) -> list[str]:
    """Those of the targets that the table has."""
    return find_columns(table, request.targets)


def empty_targets(table: Columns, request: Request) -> Bools:
    """(rows, targets): where a target has no value."""
    targets = [
        _read_target(table, name, request) for name in find_columns(table, request.targets, "--target")
    ]
    return np.array(
        [~cells.astype(bool) if cells.dtype == object else np.isnan(cells) for cells in targets]
    ).T


def labelled_rows(table: Columns, request: Request) -> Columns:
    """The rows that have a value for some target."""
    names, empty = find_columns(table, request.targets, "--target"), empty_targets(table, request)
    for name in np.array(names)[empty.all(0)]:
        raise InputError(f"{table.source} has no row with a value in '{name}'. At least one is needed.")
    return table.take(np.flatnonzero(~empty.all(1)))


def _read_target(table: Columns, name: str, request: Request) -> Array:
    """Floats, or objects where the column cannot be numbers or the user says that it is not."""
    frame, cells = as_frame(table.select([name])), _cells(request)
    if request.task == "regression":
        return cells.numbers(frame, 0, "--task regression, --maximise and --minimise need numbers.")
    if request.task or name in find_columns(table, request.choices.get("categorical", ())):
        return cells.words(frame, 0)
    if table[name].dtype.kind == "M":
        raise InputError(f"{table.source}: '{name}' holds times. A target must hold numbers or classes.")
    values = cells.numbers_or_words(frame, 0)
    if values.dtype == object and are_quantities(set(values) - {None}):
        row = int(values.astype(bool).argmax())
        raise InputError(
            f"{frame.cell(row, 0)} holds '{values[row]}', a number with a unit that is unknown or not that "
            "of the other cells. Convert them and put the unit in the header, or pass --task classification "
            "if these are classes."
        )
    return values


def _cells(request: Request) -> CellReader:
    return CellReader(request.choices.get("missing"))


def class_labels(table: Columns, name: str, request: Request) -> Array:
    return _as_written(_cells(request).words(as_frame(table.select([name])), 0))


def holds_classes(table: Columns, name: str, request: Request) -> bool:
    values = _read_target(table, name, request)
    bounds = request.settings.get("bounds")
    is_bounded = name in find_columns(table, bounds) if isinstance(bounds, Mapping) else bounds is not None
    if values.dtype == object or request.task or table.unit(name) or is_bounded:
        return bool(values.dtype == object)
    others = [cells for other, cells in table.items() if other != name and cells.dtype.kind == "f"]
    return _look_like_classes(values) and (
        _CLASS_NAME.search(words(name)) is not None
        or not any(_are_standards(values, cells) for cells in others)
    )


def _look_like_classes(values: Floats) -> bool:
    """Both 0 and 1 and nothing else, or a few whole numbers that keep coming back."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if set(distinct) == {0, 1}:
        return True
    few = 2 <= len(distinct) <= MOST_NUMBERED_CLASSES
    return few and could_be_either(distinct) and bool(counts.min() >= 2 or counts.mean() >= 4)


def _are_standards(values: Floats, sensor: Floats) -> bool:
    """Whether the levels are a calibration's, repeated: a sensor rises or falls from each to the next.

    Classes are often numbered 1, 2, 3, so such levels must also lie on a straight line.
    """
    known = ~np.isnan(values + sensor) & np.isfinite(sensor)
    values, sensor, levels = values[known], sensor[known], np.unique(values[~np.isnan(values)])
    if len(set(values)) < len(levels) or set(levels) == {-1, 1}:
        return False
    ranges = np.array([(sensor[values == level].min(), sensor[values == level].max()) for level in levels])
    if not (ranges[1:, 0] > ranges[:-1, 1]).all() and not (ranges[1:, 1] < ranges[:-1, 0]).all():
        return False
    if len(set(sensor)) == len(sensor) and (np.diff(sensor) == 1).all():  # it only counts the rows
        return False
    is_numbering = levels[0] <= 1 and (np.diff(levels) == 1).all()
    pairs = Scale(np.c_[values, sensor]).standardise(np.c_[values, sensor])
    return not is_numbering or (len(levels) > 2 and abs(pairs.prod(1).mean()) > STRAIGHT)


def could_be_either(values: Array) -> bool:
    return values.dtype.kind == "f" and np.array_equal(values, values.round(), equal_nan=True)


def taken_as(name: str, classes: bool) -> str:
    if classes:
        return f"Taking '{name}' as classes (classification). For numbers, pass --task regression."
    return f"Taking '{name}' as numbers (regression). For classes, pass --task classification."


def _as_written(words: Array) -> Array:
    """Labels keep their spelling (01, yes), unless all are plain whole numbers, which then sort as such."""
    matches = {word: _WHOLE.fullmatch(word) for word in set(words) - {None}}
    whole = {word: int(match[1]) for word, match in matches.items() if match}
    return np.fromiter(map(whole.get, words), object) if len(whole) == len(matches) else words

"""From a table of rows and a table of descriptions to a Problem."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from fewtab.arrays import Floats
from fewtab.errors import InputError
from fewtab.limits import MAX_CLASSES
from fewtab.names import Names, fold
from fewtab.reading import Columns
from fewtab.schema import Choices, Frame, Schema, Support, as_frame, column_positions
from fewtab.zero_shot.descriptions import Described, read_names
from fewtab.zero_shot.targets import class_targets, column_targets, task_columns
from fewtab_train.zero_data.problem import Kind, Problem, informative

COLUMN_CHOICES = ("use", "ignore", "categorical")


class Tables(NamedTuple):
    problem: Problem
    tasks: list[str]  # those of the problem
    unused: list[str]  # described, but without rows
    rows: Schema
    descriptions: Schema
    target: str | None
    name_column: str


def read_problem(
    rows: Columns, descriptions: Columns, target: str | None, choices: Mapping[str, Any]
) -> Tables:
    """The classes are in `target`, or in the column that names the tasks. Else each task has a column."""
    for option in COLUMN_CHOICES:
        column_positions(choices.get(option), [*{**rows, **descriptions}], "Each table", f"--{option} names")
    key = (target and Names(list(descriptions), descriptions.source).find(target)) or 0
    name_column, frame = list(descriptions)[key], as_frame(rows)
    tasks, task_schema = _read_tasks(descriptions, key, choices)
    labels = _class_column(frame, target, name_column, tasks)
    columns = _task_columns(frame, tasks, choices) if labels is None else {0: labels}
    support = _learn(rows, [frame.names[column] for column in columns.values()], choices)
    if labels is None:
        targets = column_targets(frame, columns, support.schema, tasks)
        kind = _kind(targets, rows.source)
    else:
        targets = class_targets(frame, labels, support.schema, tasks)
        kind, target = "classes", frame.names[labels]
    examples = [*map(fold, support.schema.attributes)] == [*map(fold, task_schema.attributes)]
    used, names = np.asarray(informative(targets, kind).any(0)), np.array(tasks.names, object)
    problem = Problem(support.x, tasks.values, targets, kind, examples).of_tasks(used)
    return Tables(problem, [*names[used]], [*names[~used]], support.schema, task_schema, target, name_column)


def _read_tasks(table: Columns, key: int, choices: Mapping[str, Any]) -> tuple[Described, Schema]:
    """The column at position `key` has the names."""
    if table.rows > MAX_CLASSES:
        raise InputError(f"{table.source} describes {table.rows:,} tasks, and the limit is {MAX_CLASSES:,}.")
    name_column = list(table)[key]
    described = _learn(table, [name_column], choices)
    if all(len(column.categories) == table.rows for column in described.schema.used):
        raise InputError(
            f"{table.source} has only free text, which no two tasks share. Describe the tasks in "
            "columns of numbers, yes and no, or categories."
        )
    source = f"{table.source} (tasks named by '{name_column}')"
    return Described(read_names(as_frame(table), key), described.x, source).checked(), described.schema


def _class_column(frame: Frame, target: str | None, name_column: str, tasks: Described) -> int | None:
    """Both tables may have an 'id', so a column of the same name counts only if it names a task."""
    names = Names(frame.names, frame.source)
    if target:
        return names.position(target, "--target names")
    column = names.find(name_column)
    if column is None or set(map(fold, tasks.names)).isdisjoint(map(fold, set(frame.texts(column)))):
        return None
    return column


def _task_columns(frame: Frame, tasks: Described, choices: Mapping[str, Any]) -> dict[int, int]:
    columns = task_columns(frame, tasks)
    if not columns:
        raise InputError(
            f"{frame.source} has no column named after a task of {tasks.source}, such as "
            f"'{tasks.names[0]}'. If one column holds each row's class, name it with --target."
        )
    chosen = {fold(name) for key in COLUMN_CHOICES for name in choices.get(key, ())}
    for column in range(min(columns.values()), max(columns.values())):
        if column not in columns.values() and fold(frame.names[column]) not in chosen:
            raise InputError(
                f"'{frame.names[column]}' stands among the tasks' columns of {frame.source}, but has no "
                f"description in {tasks.source}. Describe it, or name it in --ignore or --use."
            )
    return columns


def _learn(table: Columns, without: list[str], choices: Mapping[str, Any]) -> Support:
    """The table's other columns. A choice of columns applies to whichever table has them."""
    others = [name for name in table if name not in without]
    if not others:
        raise InputError(f"{table.source} has no column to learn from besides '{without[0]}'.")
    names = Names(others, table.source)
    own = {key: [n for n in choices.get(key, ()) if names.find(n) is not None] for key in COLUMN_CHOICES}
    return Support.learn(table.select(others), Choices(**{**choices, **own}))


def _kind(targets: Floats, source: str) -> Kind:
    values = set(np.unique(targets[~np.isnan(targets)]).tolist())
    if len(values) < 2:
        raise InputError(f"The tasks' columns in {source} never vary, so there is nothing to learn.")
    return "relevance" if values == {0, 1} else "values"

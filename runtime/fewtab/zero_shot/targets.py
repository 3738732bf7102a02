"""Labelled rows as a rows-by-tasks matrix, for training and for examples on the device."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fewtab.arrays import Floats
from fewtab.cells import meaning, truth
from fewtab.errors import InputError
from fewtab.labels import read_labels
from fewtab.names import Names
from fewtab.schema import Frame, Schema
from fewtab.zero_shot.descriptions import Described


def class_targets(frame: Frame, column: int, schema: Schema, tasks: Described) -> Floats:
    """(N, T), one-hot. A row with no label is NaN throughout."""
    labels = read_labels(frame, column, schema).tolist()
    written = frame.texts(column)  # in a file, the labels 01 and 1 may be two classes
    labels = [
        None if label is None else str(text).strip() for label, text in zip(labels, written, strict=True)
    ]
    codes: dict[str | None, int] = {None: -1}
    index = _index(tasks.names)
    for label in dict.fromkeys(filter(None, labels)):
        if (code := index.get(label, index.get((meaning(label),)))) is None:
            raise InputError(
                f"{frame.cell(labels.index(label), column)} has the class '{label}', which has no "
                f"description in {tasks.source}. Describe it, or remove its rows."
            )
        codes[label] = code
    coded = np.array([codes[label] for label in labels], int)[:, None]
    return np.where(coded < 0, np.nan, coded == np.arange(len(tasks.names)))


def task_columns(frame: Frame, tasks: Described) -> dict[int, int]:
    """For each task that has a column of its name, that column."""
    columns = Names(frame.names, frame.source)
    found = {task: columns.find(name) for task, name in enumerate(tasks.names)}
    return {task: column for task, column in found.items() if column is not None}


def column_targets(frame: Frame, columns: dict[int, int], schema: Schema, tasks: Described) -> Floats:
    """(N, T), from one column for each task. Yes and no count as 1 and 0."""
    targets = np.full((frame.rows, len(tasks.names)), np.nan)
    for task, column in columns.items():
        cells = schema.cells.numbers_or_words(frame, column)
        if cells.dtype == object:
            truths = [truth(word) for word in cells]
            all_read = truths.count(None) == cells.tolist().count(None)
            cells = np.array(truths, float) if all_read else schema.cells.numbers(frame, column)
        targets[:, task] = cells
    return targets


def _index(names: Sequence[Any]) -> dict[object, int | None]:
    """Tasks by their exact name, and by what the name means where only one task has that meaning."""
    index: dict[object, int | None] = {}
    for task, name in enumerate(map(str, names)):
        alike = (meaning(name),)
        index[name], index[alike] = task, None if alike in index else task
    return index

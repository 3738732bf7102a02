"""A frozen task's input: one number for each column, with a category as its position."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fewtab.arrays import Floats
from fewtab.schema import Column, Schema
from fewtab_export.freezing.frozen import FreezingError

OTHER = -1.0  # the position of a category that the task has not seen


def refuse_recordings(schema: Schema) -> None:
    if schema.recordings:
        raise FreezingError(
            f"'{schema.recordings[0].name}' holds recordings, whose features only Python measures. "
            "Measure features on the device, and fit on those."
        )


def attributes(schema: Schema, x: Any) -> Any:
    """The schema's matrix (..., I), from its used columns (..., columns)."""
    if not any(column.categories for column in schema.used):
        return x
    codes = np.concatenate([np.arange(len(c.categories)) if c.categories else [np.nan] for c in schema.used])
    spread = x[..., schema.owners]
    return np.where(np.isnan(codes), spread, spread == codes)


def positions(schema: Schema, matrix: Floats) -> Floats:
    """The reverse of `attributes`."""
    rows = matrix[:, schema.first_attributes]
    for at, column in enumerate(schema.used):
        if column.categories:
            shares = matrix[:, schema.owners == at]
            rows[:, at] = np.where(shares.max(1) == 0, OTHER, shares @ np.arange(column.width))
    return rows


def table(schema: Schema, columns: Sequence[Column], rows: Floats) -> list[Any]:
    """Rows of a frozen task's input, as its runtime takes them."""
    cells = [
        {column.name: _cell(column, value) for column, value in zip(columns, row, strict=True)}
        for row in rows.tolist()
    ]
    return cells if schema.named else [[row.get(column.name) for column in schema.columns] for row in cells]


def _cell(column: Column, value: float) -> object:
    if np.isnan(value):
        return None
    if column.kind == "seconds":
        return np.datetime64(round(value * 1e6), "us")
    if not column.categories:
        return value
    return "not " + " or ".join(column.categories) if value == OTHER else column.categories[int(value)]

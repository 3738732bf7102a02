"""The schema of a task that has recordings."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, Self

import numpy as np

from fewtab.arrays import Array, Floats
from fewtab.cells import Codes, is_gap
from fewtab.names import Names, fold
from fewtab.recordings.features import STATISTICS
from fewtab.recordings.finding import cells_of, frame_of, is_recording, recording_columns
from fewtab.recordings.recording import Recording
from fewtab.recordings.tables import features_of, gathered, spelled_out
from fewtab.schema import Chosen, Encoded, Frame, Schema, Support
from fewtab.schema.matching import FITTED_ON, by_position

FLOOR = 1e-3  # of a feature's median. It is added before the logarithm is taken, so that silence has one.
_LEAST, _LARGEST_LOG = 1e-300, 709.0


class RecordedSchema(Schema):
    """Its `columns` are the table's own and then the features, whose attributes are their logarithms.

    `plain` reads a table that already has the features. `floors` has each one in use.
    """

    recordings: Sequence[Recording]

    def __init__(
        self, plain: Schema, named: bool, recordings: Sequence[Recording], floors: dict[str, float]
    ) -> None:
        super().__init__(plain.columns, named, plain.cells.missing.listed)
        self.plain, self.recordings, self.floors = plain, recordings, floors
        self._logged = np.searchsorted(self.owners, [self.names.index(name) for name in floors])
        self._floors = np.array([*floors.values()])
        self.features = frozenset(name for each in recordings for name in each.features)
        self.strengths = frozenset(name for name in floors if not name.endswith(STATISTICS[1:]))

    @classmethod
    def of(cls, support: Support, named: bool, recordings: Sequence[Recording]) -> Self:
        """From the support of a table with features."""
        plain, features = support.schema, {name for each in recordings for name in each.features}
        cells = {plain.columns[at].name: np.asarray(support.cells[at]) for at in plain.positions}
        floors = {name: _floor(values) for name, values in cells.items() if name in features}
        return cls(plain, named, recordings, floors)

    @property
    def left_out(self) -> dict[str, str]:
        recorded = {each.name for each in self.recordings}
        return {name: why for name, why in super().left_out.items() if name not in recorded}

    def spelled_out(self, chosen: Chosen) -> Chosen:
        return spelled_out(chosen, self.recordings, [column.name for column in self.columns])

    def frame(self, X: Any, real: Codes = None) -> Frame:
        """X with features. Where it has those and not their recording, they are taken as they are."""
        frame = frame_of([X] if self._is_one_row(X) else X, may_be_bare=len(self.inputs) == 1)
        if not frame.rows and not frame.names:
            return frame
        frame = self._as_learned(frame)
        names, columns = Names(frame.names, frame.source), dict[str, Floats]()
        for each in self.recordings:
            used = [name for name in each.features if name in self.floors]
            has_features = bool(used) and all(names.find(name) is not None for name in used)
            at = names.find(each.name)
            if has_features and at not in recording_columns(frame):
                continue
            if used or at is not None:
                columns |= features_of(
                    frame, names.position(each.name, FITTED_ON), each, self.cells.missing, real
                )
        return frame.with_columns(columns)

    def _is_one_row(self, X: Any) -> bool:
        """A column of recordings has one dimension more than a single one."""
        axes = {fold(each.name): each.axes for each in self.recordings}
        return type(X) is dict and any(
            isinstance(cell, str) or (is_recording(cell) and _dimensions(cell) == 1 + (axes[fold(key)] > 1))
            for key, cell in X.items()
            if fold(key) in axes
        )

    def _as_learned(self, frame: Frame) -> Frame:
        """With its recordings in single columns, and under the support's names if either has none."""
        inputs, names = self.inputs, Names(frame.names, frame.source)
        is_by_name = self.named and frame.named
        lacks_one = any(names.find(each.name) is None for each in self.recordings)
        if lacks_one if is_by_name else len(frame.names) != len(inputs):
            frame = gathered(frame, self.cells.missing.listed)
        if is_by_name:
            return frame
        by_position([column._replace(kind="number") for column in inputs], len(frame.names), frame.source)
        return Frame(frame.source, [column.name for column in inputs], frame.columns, frame.rows)

    def locate(self, frame: Frame) -> dict[int, int]:
        return self.plain.locate(frame)

    def matrix(self, X: Any) -> Floats:
        return X.x if type(X) is Encoded else self._with_logarithms(self.plain.matrix(self.frame(X)))

    def row(self, row: Any) -> Floats:
        """Of a row that already has the features."""
        return self._with_logarithms(self.plain.row(row))

    def encode(self, cells: Sequence[Array]) -> Floats:
        return self._with_logarithms(self.plain.encode(cells))

    def _with_logarithms(self, x: Floats) -> Floats:
        x = x.copy()
        x[..., self._logged] = np.log(np.maximum(x[..., self._logged], 0) + self._floors)
        return x

    def shown(self, name: str, attribute: Any) -> Any:
        if name not in self.floors or attribute is None:
            return attribute
        value = np.exp(np.minimum(attribute, _LARGEST_LOG)) - self.floors[name]
        return np.where(value < 1e-9 * self.floors[name], 0.0, value).tolist()  # silence, less the rounding

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"recordings": list(map(asdict, self.recordings)), "floors": self.floors}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        recordings = [Recording(**facts) for facts in data["recordings"]]
        return cls(Schema.from_json({**data, "named": True}), data["named"], recordings, data["floors"])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_json, (self.to_json(),)


def _dimensions(cells: Any) -> int:
    """Of nested lists or arrays, going by the first item that is no gap. Text ends the count at 0."""
    if getattr(cells, "ndim", 1) != 1 or not hasattr(cells, "__len__"):
        return int(np.ndim(cells))
    first = next((cell for cell in cells_of(cells) if hasattr(cell, "__len__") or not is_gap(cell)), None)
    return 0 if first is None or isinstance(first, str) else 1 + _dimensions(first)


def _floor(values: Floats) -> float:
    audible = values[values > 0]
    return max(FLOOR * float(np.median(audible)) if len(audible) else 0.0, _LEAST)

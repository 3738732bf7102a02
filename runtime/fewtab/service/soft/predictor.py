"""One saved predictor, applied to a stream's readings."""

import copy
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import fewtab
from fewtab.arrays import Floats
from fewtab.cells import USUAL_CODES, meaning, stands_far, truth
from fewtab.errors import InputError
from fewtab.monitor.events import Record
from fewtab.names import as_list
from fewtab.reading import read_numbers
from fewtab.sensors.times import stamp
from fewtab.service.feeder import matched

Cells = dict[str, Any]
Labelled = tuple[Cells, Mapping[str, Any]]  # a reading, and the values of some targets


class Predictor:
    """The file is only read. A reading at time t tells of the target at t + `delay`."""

    def __init__(self, path: Path) -> None:
        saved = fewtab.load(path)
        if getattr(saved, "kind", None) not in ("Regressor", "Classifier"):
            raise InputError(
                f"{path} holds a {type(saved).__name__}. Make a predictor with `fewtab fit --target COLUMN`."
            )
        if saved.schema_.recordings:
            raise InputError(
                f"{path} predicts from recordings, which `watch` cannot do. Use `fewtab predict`."
            )
        self._saved = self._current = saved
        self.columns, self.targets = saved.schema_.used, saved.responses_.names
        self.names, self.has_numbers = tuple(saved.schema_.names), saved.kind == "Regressor"
        self.delay, self.holds_values = saved.delay_, saved.is_joined_

    def inputs(self, cells: Cells) -> Cells:
        """Its columns of a reading, with a gap for each bad cell."""
        cells = matched(cells, self.names, "the predictor")
        return {
            column.name: self._number(at, cells[column.name])
            if column.kind == "number"
            else cells[column.name]
            for at, column in zip(self._saved.schema_.positions, self.columns, strict=True)
        }

    def _number(self, position: int, cell: Any) -> float | None:
        if not isinstance(cell, float | bool) or not math.isfinite(cell):
            return None
        return None if self._is_code(cell, self._saved.support_.cells[position]) else float(cell)

    def _is_code(self, value: float, known: Floats) -> bool:
        """Whether it stands for 'no reading', in a column with these values."""
        is_usual = value in USUAL_CODES and value not in as_list(self._saved.real)
        return value in self._saved.schema_.cells.missing or (
            is_usual and stands_far(value, known[~np.isnan(known)])
        )

    def predict(self, inputs: Cells, time: float | None, coverage: float) -> list[Record]:
        """A record for each target."""
        far = self._current.far_columns([inputs])[0]
        doubts = {
            "missing": [name for name, cell in inputs.items() if cell is None],
            "far_outside": [
                name for name, is_far in zip(self._current.schema_.names, far, strict=True) if is_far
            ],
        }
        when = {"for": None if time is None else stamp(time + self.delay)}
        answers = self._numbers(inputs, coverage) if self.has_numbers else self._classes(inputs)
        return [
            when | {"target": target} | answer | {key: names for key, names in doubts.items() if names}
            for target, answer in zip(self.targets, answers, strict=True)
        ]

    def _numbers(self, inputs: Cells, coverage: float) -> Iterator[Record]:
        """An end that is not bounded is None."""
        if not self._current.bundle_.offers("intervals"):
            return ({"value": value} for value in self._current.predict([inputs]).ravel().tolist())
        parts = np.reshape(self._current.predict_with_interval([inputs], coverage), (3, -1))
        rows = np.where(np.isfinite(parts), parts, np.array(None)).T.tolist()
        return ({"value": value, "low": low, "high": high, "coverage": coverage} for value, low, high in rows)

    def _classes(self, inputs: Cells) -> Iterator[Record]:
        every = self._current.predict_proba([inputs]), self._current.classes_
        chances, classes = ([part] if self._current.responses_.bare else part for part in every)
        for (probabilities,), labels in zip(chances, classes, strict=True):
            words = list(map(str, labels))
            shares = dict(zip(words, probabilities.round(6).tolist(), strict=True))
            yield {"value": words[probabilities.argmax()], "probabilities": shares}

    def read_value(self, target: str, text: str) -> float | str:
        """A lab value as a number, or as a class. 'yes' is the class that the predictor spells 'true'."""
        known = self._saved.responses_.cells[self.targets.index(target)]
        if not self.has_numbers:
            words = {truth(str(label)): str(label) for label in known if label is not None}
            return text if None in words else words.get(truth(text), text)
        (number,), _ = read_numbers([text], name=target)
        if not math.isfinite(number):
            raise InputError(f"'{text[:60]}' is not a number.")
        if self._is_code(number, known):
            raise InputError(f"{number:g} is a code for 'no reading'.")
        return float(number)

    def was_fitted_on(self, inputs: Cells, target: str, value: Any) -> bool:
        """A gap matches anything, since a value that was held in the log may not have been held here."""
        x, row = self._saved.support_.x, self._saved.schema_.matrix([inputs])
        labels = self._saved.responses_.cells[self.targets.index(target)]
        same = labels[(np.isclose(x, row, rtol=1e-12, atol=0) | np.isnan(x) | np.isnan(row)).all(1)]
        return any(meaning(str(label)) == meaning(str(value)) for label in same)

    def learn(self, rows: Sequence[Labelled]) -> None:
        """Predict from the saved rows and these."""
        self._current = self.fitted_with(rows) if rows else self._saved

    def fitted_with(self, rows: Sequence[Labelled]) -> Any:
        y = [[values.get(target) for target in self.targets] for _, values in rows]
        given = [value for (value,) in y] if self._saved.responses_.bare else y
        return copy.copy(self._saved).partial_fit([inputs for inputs, _ in rows], given)

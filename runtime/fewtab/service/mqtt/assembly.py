"""Rows from messages that each carry one value, or a part of a row."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import numpy as np

from fewtab.errors import InputError
from fewtab.limits import MAX_COLUMNS
from fewtab.reading import LineReader
from fewtab.reading.attendance import Attendance
from fewtab.reading.packing import pack
from fewtab.reading.series import Series, series_names
from fewtab.service.mqtt.cell_types import Typing
from fewtab.service.mqtt.payloads import Part, Payloads


def shared_levels(filters: Sequence[str]) -> int:
    """How many leading topic levels are the same for every message."""
    levels = zip(*(topic.split("/") for topic in filters), strict=False)
    return len(list(takewhile(lambda level: len(set(level)) == 1 and level[0] not in ("+", "#"), levels)))


class Assembler:
    """Holds each column's last value for `max_age` seconds, or for `change_age` if only changes are sent."""

    def __init__(
        self, reader: LineReader, shared: int, max_age: float, change_age: float = float("inf")
    ) -> None:
        self._reader, self._payloads, self._typing = reader, Payloads(reader, shared), Typing(reader)
        self._ages = max_age, change_age
        self._held: dict[Series, tuple[Any, float]] = {}  # with the time until which it holds
        self._names: dict[Series, str] = {}
        self._fresh: dict[Series, str] = {}  # the changes since the last row
        self._attendance: dict[Series, Attendance] = defaultdict(Attendance)
        self._rows = 0

    def read(self, topic: str, payload: bytes) -> list[Part]:
        """A message's parts, oldest first. One that cannot be read changes nothing."""
        parts = self._payloads.read(topic, payload)
        if len(set(self._held).union(*(part.texts for part in parts))) > MAX_COLUMNS:
            raise InputError(f"The message on '{topic}' is too large.")
        return parts

    def hold(self, part: Part, now: float) -> None:
        for series in part.withdrawn:
            self._held.pop(series, None)
            self._names.pop(series, None)
        if not part.texts.keys() <= self._names.keys():
            known = self._names if len(self._names) < MAX_COLUMNS else self._held
            self._names = series_names({**known, **part.texts}, self._reader.options.get("needs", ()))
        texts = {self._names[series]: text for series, text in part.texts.items()}
        cells = self._typing.cells(texts)
        until = now + self._ages[part.is_change]
        self._held |= {series: (cells[self._names[series]], until) for series in part.texts}

        if part.is_change:
            self._fresh |= {series: part.texts[series] for series in part.series}

    def row(self, now: float) -> dict[str, Any]:
        self._held = {series: held for series, held in self._held.items() if now <= held[1]}
        lost = self._lost()
        return {
            self._names[series]: None if series in lost else cell for series, (cell, _) in self._held.items()
        }

    def _lost(self) -> set[Series]:
        """The tags that have lost a record, by the same rule as in a file."""
        row, lost = np.array([self._rows]), set()
        for series in self._fresh.keys() | self._attendance.keys():
            values = pack([self._fresh[series]] if series in self._fresh else [])
            if self._attendance[series].lost(row[: len(values)], values, row)[0]:
                lost.add(series)
        self._rows, self._fresh = self._rows + 1, {}
        return lost

"""Typing a message's cells. The reader's rules take longer than judging them, so plain cells skip those."""

import re
from datetime import UTC, datetime
from typing import Any

from fewtab.reading import LineReader
from fewtab.reading.json_lines import Bare

_ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d{1,6})?(?:Z|[-+]\d\d:\d\d)?")


class Typing:
    """A cell is plain if it repeats the last, or if both are JSON numbers or ISO times."""

    def __init__(self, reader: LineReader) -> None:
        self._reader = reader
        self._last: dict[str, tuple[str, Any]] = {}  # text and value, as the reader last gave them
        self._plain: dict[str, type] = {}  # the columns in which the reader agreed with `_value`

    def cells(self, texts: dict[str, str]) -> dict[str, Any]:
        report = self._reader.report
        if texts.keys() == self._last.keys() and not report.calendar.parts:
            cells, codes = {}, report.conventions.codes.numbers
            for name, text in texts.items():
                if text == self._last[name][0]:
                    cells[name] = self._last[name][1]
                elif type(value := _value(text)) is self._plain.get(name) and value not in codes:
                    cells[name] = value
                else:
                    break
            else:
                return cells
        cells = dict(zip(texts, self._reader.typed(texts).values(), strict=False))
        self._last = {} if self._reader.doubts else {name: (texts[name], cells[name]) for name in cells}
        self._plain = {
            name: type(cell)
            for name, (text, cell) in self._last.items()
            if type(cell) in (float, datetime) and cell == _value(text) and not self._has_unit(name)
        }
        return cells

    def _has_unit(self, name: str) -> bool:
        return bool(self._reader.report.conventions.units.columns.get(name))


def _value(text: str) -> float | datetime | None:
    try:
        if type(text) is Bare:
            return number if (number := float(text)) - number == 0 else None
        if _ISO.fullmatch(text):
            time = datetime.fromisoformat(text)
            return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time
    except (ValueError, OverflowError):
        return None
    return None

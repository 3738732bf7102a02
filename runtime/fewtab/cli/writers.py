"""Tables on standard output, as CSV or JSON Lines, a chunk at a time."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from fewtab.cli.console import write

_NUMBER = r"[\d.,]*\d[\d.,]*(?:[eE][-+]?\d+)?"
_FORMULA = re.compile(rf"[=@\t\r]|[-+](?!{_NUMBER}$)")


class TableWriter:
    """Each call to `write` takes columns of equal length. The first also writes the header."""

    def __init__(self, as_json: bool) -> None:
        self._as_json, self._started = as_json, False

    def write(self, columns: Mapping[str, Sequence[Any]]) -> None:
        rows = list(zip(*columns.values(), strict=True))
        if self._as_json:
            for row in rows:
                write_record(dict(zip(columns, row, strict=True)))
            return
        if not self._started:
            rows.insert(0, tuple(columns))
        self._started = True
        write("".join(",".join(map(_csv_cell, row)) + "\n" for row in rows))


def write_record(record: Mapping[str, Any]) -> None:
    """One line of strict JSON, flushed at once. A number that is not finite becomes null."""
    write(json.dumps(_plain(record), ensure_ascii=False, default=str) + "\n")


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _csv_cell(value: Any) -> str:
    if not isinstance(value, str):
        return "" if value is None or value != value else f"{value:.7g}"
    if _FORMULA.match(value):
        value = "'" + value
    return '"' + value.replace('"', '""') + '"' if re.search('[,"\r\n]', value) else value

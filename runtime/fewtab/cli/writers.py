"""Tables on standard output, as CSV or JSON Lines. Work is done by column, since it sets the pace."""

import json
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from fewtab.arrays import Floats
from fewtab.cli.console import write

# A spreadsheet runs a cell that starts with = + - or @, unless it is a signed number or only dashes.
_FORMULA = re.compile(
    r"\0 *+(?:[=@\t\r]|[-+](?!(?:[\d., ']*+(?:[eE][-+]?\d+|%)?|-+|(?i:inf|infinity|nan))\0))"
)
_JSON_LITERALS = re.compile(r"(?:(?:-?(?:[1-9][0-9]*+|0)(?:\.[0-9]++)?(?:[eE][-+]?[0-9]++)?|true|false)\0)*+")
_json_string = json.JSONEncoder(ensure_ascii=False).encode


class Figures(NamedTuple):
    """A column of computed numbers, written to so many significant digits."""

    values: Floats
    digits: int = 7


Column = Figures | Sequence[str]


class TableWriter:
    """Each call to `write` takes columns of equal length. The first also writes the header."""

    def __init__(self, as_json: bool) -> None:
        self._as_json, self._started = as_json, False

    def write(self, columns: Mapping[str, Column]) -> None:
        if self._as_json:
            write(_json_lines(columns))
            return
        if not self._started:
            write(",".join(_csv_cells(list(columns))) + "\n")
            self._started = True
        write(_lines(map(",".join, zip(*map(_csv_cells, columns.values()), strict=True))))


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


def _lines(lines: Iterable[str]) -> str:
    return "\n".join([*lines, ""])


def _formatted(column: Figures) -> str:
    """One number to a line. A single formatting call is faster than one for each number."""
    return f"%.{column.digits}g\n" * len(column.values) % tuple(column.values.tolist())


def _csv_cells(column: Column) -> Sequence[str]:
    if isinstance(column, Figures):
        return _formatted(column).replace("nan", "").splitlines()
    joined = "\0".join(["", *column, ""])
    return _each(_csv_cell, column) if _needs_quotes(joined) or _FORMULA.search(joined) else column


def _csv_cell(text: str) -> str:
    if _FORMULA.match(f"\0{text}\0"):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _needs_quotes(text) else text


def _needs_quotes(text: str) -> bool:
    return "," in text or '"' in text or "\n" in text or "\r" in text


def _json_lines(columns: Mapping[str, Column]) -> str:
    keys = [_json_string(name).replace("%", "%%") for name in columns]
    line = "{" + ", ".join(f"{key}: %s" for key in keys) + "}"
    return _lines(map(line.__mod__, zip(*map(_json_cells, columns.values()), strict=True)))


def _json_cells(column: Column) -> Sequence[str]:
    if isinstance(column, Figures):
        finite = column._replace(values=np.where(np.isfinite(column.values), column.values, np.nan))
        return _formatted(finite).replace("nan", "null").splitlines()
    return column if _JSON_LITERALS.fullmatch("\0".join([*column, ""])) else _each(_json_cell, column)


def _json_cell(text: str) -> str:
    """A cell that JSON can hold as written stays as written, so 1.50 is a number and 007 is a string."""
    return text if _JSON_LITERALS.fullmatch(text + "\0") else _json_string(text or None)


def _each(convert: Callable[[str], str], texts: Sequence[str]) -> list[str]:
    converted = {text: convert(text) for text in set(texts)}
    return list(map(converted.__getitem__, texts))

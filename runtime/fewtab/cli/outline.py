"""Nested facts as text for a person: a line for each, and an aligned table for a list of records."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any


def outline(facts: Mapping[str, Any], indent: str = "") -> Iterator[str]:
    for key, value in facts.items():
        title = f"{indent}{key}:"
        if value and isinstance(value, Mapping):
            yield title
            yield from outline(value, indent + "  ")
        elif value and isinstance(value, list) and isinstance(value[0], Mapping):
            yield title
            yield from (f"{indent}  {line}" for line in _table(value))
        else:
            yield f"{title} {_text(value) or 'none'}"


def _table(records: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    keys = list(dict.fromkeys(key for record in records for key in record))
    rows = [keys, *([_text(record.get(key)) for key in keys] for record in records)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _text(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{key}={_text(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value))
    if isinstance(value, float):
        return f"{value:.12g}"
    return "" if value is None else " ".join(str(value).splitlines())

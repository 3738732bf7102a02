"""Rows from messages that each carry one value, or a part of a row."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from fewtab.errors import InputError
from fewtab.limits import MAX_COLUMNS, MAX_LINE_LENGTH
from fewtab.reading import LineReader, flatten
from fewtab.reading.json_lines import ObjectParser, as_text

_JSON = re.compile(r'[{"]|\[(?![A-Z])')  # but not a word such as [ERR]


def shared_levels(filters: Sequence[str]) -> int:
    """How many leading topic levels are the same for every message."""
    levels = zip(*(topic.split("/") for topic in filters), strict=False)
    return len(list(takewhile(lambda level: len(set(level)) == 1 and level[0] not in ("+", "#"), levels)))


class Assembler:
    """Holds each column's last value for `max_age` seconds.

    A column is named by its topic, less the first `shared` levels, and then by its place in the JSON.
    """

    def __init__(self, reader: LineReader, shared: int, max_age: float) -> None:
        self._reader, self._shared, self._max_age = reader, shared, max_age
        self._decode = ObjectParser(reader.report).decode
        self._held: dict[str, tuple[Any, float]] = {}

    def add(self, topic: str, payload: bytes, now: float) -> None:
        """Take in a message. One that cannot be read changes nothing."""
        texts = self._named(topic, payload)
        if len(payload) > MAX_LINE_LENGTH or len(self._held.keys() | texts.keys()) > MAX_COLUMNS:
            raise InputError(f"The message on '{topic}' is too large.")
        cells = self._reader.typed(as_text(texts))
        self._held |= {name: (cell, now) for name, cell in cells.items()}

    def _named(self, topic: str, payload: bytes) -> dict[str, Any]:
        levels = topic.split("/")
        prefix = ".".join(levels[self._shared :])
        try:
            text = payload[: MAX_LINE_LENGTH + 1].decode(errors="replace").strip()
            value = self._decode(text) if _JSON.match(text) else text
            cells = flatten(value, prefix if isinstance(value, dict) else prefix or levels[-1])
        except (ValueError, RecursionError) as error:
            raise InputError(f"The message on '{topic}' is neither one value nor JSON.") from error
        if not cells:
            raise InputError(f"The message on '{topic}' holds no value.")
        return {levels[-1] if name == "value" else name.removesuffix(".value"): cells[name] for name in cells}

    def row(self, now: float) -> dict[str, Any]:
        self._held = {name: held for name, held in self._held.items() if now - held[1] <= self._max_age}
        return {name: cell for name, (cell, _) in self._held.items()}

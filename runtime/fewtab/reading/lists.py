"""Text in a Python list or a data frame, read as it would be in a file."""

from collections.abc import Iterable

from fewtab.arrays import Array
from fewtab.reading.conventions import Conventions
from fewtab.reading.numbers import Reading
from fewtab.reading.options import Missing
from fewtab.reading.packing import Text, pack


def read_cells(texts: Iterable[str | None], missing: Missing = (), *, name: str = "") -> Array:
    """The array that a file's column of these cells would give."""
    return Conventions(missing, {}).column(name, _packed(texts))


def read_numbers(texts: Iterable[str | None], missing: Missing = (), *, name: str = "") -> Reading:
    """The cells as numbers, and which of them are neither numbers nor missing."""
    return Conventions(missing, {}).numbers(name, _packed(texts))


def read_times(texts: Iterable[str | None], missing: Missing = (), *, name: str = "") -> Reading:
    """The cells as times, and which of them are neither times nor missing."""
    return Conventions(missing, {}).times(name, _packed(texts))


def _packed(texts: Iterable[str | None]) -> Text:
    return [pack(text or "" for text in texts)]

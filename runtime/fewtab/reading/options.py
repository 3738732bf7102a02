"""The settings that decide how a table is read, where the file itself leaves a doubt."""

from collections.abc import Sequence
from typing import TypedDict

Missing = str | float | Sequence[str | float]


class Options(TypedDict, total=False):
    """Each is worked out from the file when it is absent or None."""

    separator: str | None  # one character, "tab" or "space"
    decimal: str | None  # "." or ","
    header: int | None  # the line that holds the names, counted from 1; 0 for none
    dates: str | None  # "dmy", "mdy" or "ymd"
    encoding: str | None
    sheet: str | None

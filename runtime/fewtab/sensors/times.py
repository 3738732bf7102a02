"""A log's times: which column has them, their seconds, and spans such as '10m'."""

import math
import re
from datetime import UTC, datetime, timedelta
from numbers import Real
from typing import Any

import numpy as np

from fewtab.arrays import Floats
from fewtab.cells import is_gap
from fewtab.errors import InputError
from fewtab.schema import Frame, column_positions
from fewtab.schema.frame import NUMERIC
from fewtab.sensors.roles import frame_roles
from fewtab.timelines import SAMPLED, UNIX, counted_seconds, moving, unix_seconds

UNITS = {"ms": 1e-3, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
DAY = UNITS["d"]
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def clock_column(frame: Frame, chosen: str | int | None) -> int | None:
    """The chosen column, or else the first that moves: of times, then of numbers named like a clock."""
    if chosen is not None:
        return column_positions(chosen, frame.names, frame.source, "time= (--time) names").pop()
    dated = [p for p in range(len(frame.names)) if frame.block is None and frame.holds_times(p)]
    numbered = [position for position, role in frame_roles(frame).items() if role == "clock"]
    if len(clocks := dated + numbered) < 2:
        return next(iter(clocks), None)
    return moving({position: len({*frame.array(position)[:SAMPLED].tolist()}) for position in clocks})


def seconds_of(frame: Frame, position: int) -> Floats:
    """NaN where there is no time."""
    if frame.array(position).dtype.kind in NUMERIC or not frame.holds_times(position):
        return counted_seconds(frame.numbers(position)[0])
    return unix_seconds(frame.times(position)[0].astype("M8[us]"))


def to_seconds(time: Any) -> float | None:
    """A datetime, its text, or a number: seconds, or Unix time in milli-, micro- or nanoseconds."""
    if is_gap(time):
        return None
    if isinstance(time, datetime):
        return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
    if isinstance(time, Real) and math.isfinite(seconds := float(time)):
        while seconds >= UNIX[1]:
            seconds /= 1000
        return seconds
    if isinstance(time, np.datetime64):
        return float((time - np.datetime64(0, "s")) / np.timedelta64(1, "s"))
    from fewtab.reading import read_times

    times, stray = read_times([str(time)], name="time")
    if stray[0]:
        raise InputError(f"'{str(time)[:60]}' is not a time. Write it like 2025-01-31 12:00:00.")
    return to_seconds(times[0])


def stamp(seconds: float | None) -> str | float | None:
    """A time as events show it."""
    if seconds is None or not UNIX[0] <= seconds < UNIX[1]:
        return seconds
    return (EPOCH + timedelta(seconds=round(seconds, 3))).replace(tzinfo=None).isoformat()


def span_seconds(span: str | timedelta, may_be_zero: bool = False) -> float:
    if isinstance(span, timedelta):
        seconds = span.total_seconds()
    else:
        found = re.fullmatch(rf"(\d+\.?\d*|\.\d+) ?({'|'.join(UNITS)})", str(span).strip().lower())
        seconds = float(found[1]) * UNITS[found[2]] if found else -1.0
    if seconds < 0 or not (seconds or may_be_zero):
        raise InputError(f"'{span}' is not a span of time. Write it like 500ms, 30s, 10m, 2h or 7d.")
    return seconds


def span_in_words(seconds: float) -> str:
    """As `span_seconds` reads it."""
    unit = next((name for name in ("d", "h", "min") if seconds >= 2 * UNITS[name]), "s")
    return f"{seconds / UNITS[unit]:.4g} {unit}"

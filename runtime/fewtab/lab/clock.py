"""The times of a log's rows or a lab's samples, and bringing the two onto one clock."""

import re
import warnings
from typing import Any

import numpy as np

from fewtab.arrays import Floats, Indices
from fewtab.cells import any_number
from fewtab.errors import InputError
from fewtab.identity import Notice
from fewtab.reading import Columns, read_times
from fewtab.reading.calendar import TIME_OF_DAY
from fewtab.schema import Frame, as_response_frame
from fewtab.sensors.times import DAY, clock_column, seconds_of
from fewtab.timelines import UNIX, unix_seconds

_SAMPLED = re.compile(r"(?i)sampl|taken|drawn|collect")
_ZONE = re.compile(r"(?i):\d\d(?:[.,]\d+)? ?(?:[ap]m ?)?(?=[-+zug])(?:z|utc|gmt)?(?:([-+]\d\d?):?(\d\d)?)?$")


class Clock:
    """A table's `frame`, and the `seconds` of its rows, from the column `name`.

    The table may be just a column of times, or have them as pandas' index, or as dates beside times of day.
    """

    def __init__(self, table: Any, source: str) -> None:
        self.frame, is_bare = as_response_frame(table, source)
        frame, index = self.frame, getattr(table, "index", None)
        indexed = {"": index} if hasattr(index, "tz") else {}
        own = {
            name: cells for name, cells in zip(frame.names, frame.columns, strict=True) if _is_plain(cells)
        }
        columns = own | indexed if is_bare else indexed | own
        # The first that moves is taken: one with hours before a date, and the sampling's before the result's.
        names = sorted(columns, key=lambda name: (_holds_days(columns[name]), not _SAMPLED.search(name)))
        is_file = isinstance(table, Columns)
        clocks = [name for name, cells in columns.items() if not is_file and _are_times_of_day(cells)]
        plain = {name: _in_utc(columns[name]) for name in names if name not in clocks}
        times = Frame(frame.source, list(plain), list(plain.values()), frame.rows)
        times = as_response_frame(table.select(names))[0] if is_file else times
        if (at := clock_column(times, None)) is None and not (is_bare and plain):
            raise InputError(
                f"{frame.source} has no column of times, so lab values cannot be joined to a log by it. "
                "Give each row its date and time, like 2025-01-31 12:00."
            )
        self.name, self.seconds = times.names[at or 0], seconds_of(times, at or 0)
        if clocks and are_dates(self.seconds):
            texts = Frame(source, None, [columns[clocks[0]]], frame.rows).texts(0)
            self.name = clocks[0]
            self.seconds = self.seconds + unix_seconds(read_times([f"1970-01-01 {t}" for t in texts])[0])
        self._written = table.cells(self.name) if is_file else _cells(columns[self.name])
        # A long table's times, and numpy's, may have had a zone before they were turned into UTC.
        is_long = is_file and (table.report.records or table.report.notes.get("long format"))
        self._may_be_utc = bool(is_long) or (
            isinstance(self._written, np.ndarray) and self._written.dtype.kind == "M"
        )

    def offsets(self, rows: Indices) -> Floats:
        """The seconds by which these rows' zones are ahead of UTC. NaN where none is written."""
        return np.array([zone_offset(self._written[row]) for row in rows.tolist()])

    def seconds_for(self, log: "Clock") -> Floats:
        """These samples' times by the log's clock. If only one of the two has zones, they hold for both."""
        timed, order = (np.flatnonzero(~np.isnan(each.seconds)) for each in (self, log))
        if not (len(timed) and len(order)):
            return self.seconds
        order, seconds = order[log.seconds[order].argsort()], self.seconds[timed]

        def logs_offsets(moments: Floats) -> Floats:
            return log.offsets(order[log.seconds[order].searchsorted(moments).clip(max=len(order) - 1)])

        own, logs = self.offsets(timed), logs_offsets(seconds)
        if np.isnan(own).all() == np.isnan(logs).all():
            return self.seconds
        without, other = (self, log) if np.isnan(own).all() else (log, self)
        zones = logs_offsets(seconds - np.nan_to_num(logs)) if without is self else own
        zone = f"that of {other.frame.source} (UTC{np.nanmedian(zones) / 3600:+g})"
        message = f"No zone is known for {without.frame.source}, so it is taken to be"
        warnings.warn(f"{message} {'UTC' if without._may_be_utc else zone}.", Notice, stacklevel=3)
        shifted = self.seconds.copy()
        shifted[timed] += 0 if without._may_be_utc else np.nan_to_num(-zones if without is self else zones)
        return shifted


def are_dates(seconds: Floats) -> bool:
    return not (seconds[~np.isnan(seconds)] % DAY).any()


def _cells(column: Any) -> Any:
    """What gives a cell for a position."""
    return getattr(column, "iloc", column)


def _is_plain(column: Any) -> bool:
    """Whether it holds no recordings."""
    return not len(column) or np.ndim(_cells(column)[0]) == 0


def _holds_days(column: Any) -> bool:
    is_times = getattr(getattr(column, "dtype", None), "kind", "") == "M"
    return is_times and are_dates(unix_seconds(np.asarray(_in_utc(column))))


def _are_times_of_day(column: Any) -> bool:
    return any(re.fullmatch(TIME_OF_DAY, str(_cells(column)[row])) for row in range(min(len(column), 5)))


def _in_utc(column: Any) -> Any:
    """numpy would make an object of each of pandas' times that has a zone."""
    return column.to_numpy("M8[us]") if getattr(getattr(column, "dtype", None), "tz", None) else column


def zone_offset(cell: object) -> float:
    """The seconds by which a time's zone is ahead of UTC: 0 for Unix time, and NaN if none is written."""
    text = cell.decode() if isinstance(cell, bytes) else str(cell)
    if zone := _ZONE.search(text):
        return int(zone[1] or 0) * 3600 + int((zone[1] or "+")[0] + (zone[2] or "0")) * 60
    return 0 if (any_number(text) or 0) >= UNIX[0] else np.nan

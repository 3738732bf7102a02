"""The pace at which a machine's readings come."""

import math
from collections import deque
from collections.abc import Iterable

from fewtab.sensors.times import DAY
from fewtab.timelines import UNIX

SERIAL_1970 = 25_569
INTERVALS = 32
LEAST_GAP, GAP_FACTOR = 5.0, 5  # a gap lasts at least this many seconds, and this many usual intervals


class Clock:
    """Follows the usual interval between readings."""

    def __init__(self, last: float | None = None, intervals: Iterable[float] = ()) -> None:
        self.last, self.intervals = last, deque(intervals, INTERVALS)

    @property
    def interval(self) -> float:
        return sorted(self.intervals)[len(self.intervals) // 2] if self.intervals else 0.0

    @property
    def patience(self) -> float | None:
        """The longest wait that is not a gap. One earlier gap does not stretch it."""
        if not self.intervals:
            return None
        return max(LEAST_GAP, GAP_FACTOR * sorted(self.intervals)[-min(2, len(self.intervals))])

    def tick(self, now: float | None) -> float:
        """The seconds since the last reading if they are a gap, or negative if time went back; else 0."""
        last, self.last = self.last, self.last if now is None else now
        if now is None or last is None or now == last:
            return 0.0
        if now > UNIX[0] and abs(now / DAY + SERIAL_1970 - last) < 365:  # 0.1.0 kept serial dates as numbers
            last = (last - SERIAL_1970) * DAY
            self.intervals = deque((days * DAY for days in self.intervals), INTERVALS)
        waited = now - last
        gap = abs(waited) > LEAST_GAP and abs(waited) > (self.patience or math.inf)
        if waited > 0:
            self.intervals.append(waited)
        return waited if gap else 0.0

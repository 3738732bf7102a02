"""How a monitor did on a labelled log: faults caught, delays and false alarms."""

from statistics import median

from fewtab.monitor.clock import Clock
from fewtab.monitor.events import Record
from fewtab.monitor.judge import Reading

DAY = 86400


class Tally:
    """A fault is a run of faulty rows. A false alarm is one that begins on a healthy row.

    `every` gives the seconds between the rows of a log without times.
    """

    def __init__(self, every: float | None = None) -> None:
        self._every, self._clock, self._rows = every, Clock(), 0
        self._began: tuple[int, float | None] | None = None  # of a fault that is not caught yet
        self._faulty = self._alarm = False
        self._faults = self._false_alarms = self._healthy = self._healthy_in_alarm = 0
        self._healthy_seconds = 0.0
        self._delays: list[int] = []
        self._delay_seconds: list[float] = []

    def add(self, reading: Reading, time: float | None, faulty: bool) -> None:
        self._rows += 1
        time = self._rows * self._every if time is None and self._every else time
        last, gap = self._clock.last, self._clock.tick(time)
        if reading.state == "learning":
            return
        if faulty:
            self._add_faulty(reading, time)
        else:
            self._false_alarms += reading.alarm and not self._alarm
            self._healthy += reading.state != "off"
            self._healthy_in_alarm += reading.alarm
            if time is not None and last is not None and not gap:
                self._healthy_seconds += max(time - last, 0.0)
        self._faulty, self._alarm = faulty, reading.alarm

    def _add_faulty(self, reading: Reading, time: float | None) -> None:
        if not self._faulty:
            self._faults, self._began = self._faults + 1, (self._rows, time)
        if reading.alarm and self._began:
            (row, began), self._began = self._began, None
            self._delays.append(self._rows - row)
            if time is not None and began is not None:
                self._delay_seconds.append(time - began)

    def totals(self) -> Record:
        days = self._healthy_seconds / DAY
        return {
            "event": "totals",
            "faults": self._faults,
            "caught": len(self._delays),
            "median_delay_rows": median(self._delays) if self._delays else None,
            "median_delay_seconds": median(self._delay_seconds) if self._delay_seconds else None,
            "false_alarms": self._false_alarms,
            "false_alarms_a_day": round(self._false_alarms / days, 3) if days else None,
            "healthy_rows": self._healthy,
            "healthy_rows_in_alarm": self._healthy_in_alarm,
        }

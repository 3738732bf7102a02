"""The latest readings, kept on disk so that a lab value that comes hours later still finds its own."""

import json
import time
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from fewtab.lab.past import PATIENCE, SAME_TIME, USUAL_WAITS, waits

FILE_BYTES = 8_000_000  # in each of two files
RECENT = 100  # values of a sensor, from which its usual wait is found


class Held:
    """Fills a sensor's gap with its last value, for as long as a join with lab values does."""

    def __init__(self) -> None:
        self._times = defaultdict[str, deque[float]](lambda: deque(maxlen=RECENT))
        self._last: dict[str, Any] = {}

    def fill(self, moment: float, cells: Mapping[str, Any]) -> dict[str, Any]:
        for name, cell in cells.items():
            times = self._times[name]
            if cell is not None:
                self._last[name] = cell
                times.append(moment)
            elif (
                times and abs(moment - times[-1]) > PATIENCE * waits(np.sort(times), USUAL_WAITS) + SAME_TIME
            ):
                self._last[name] = None
        return {name: self._last.get(name) for name in cells}


class Past:
    """A line for each reading, with its time and then its cells. A full file replaces the one before it."""

    def __init__(self, path: Path, is_new: bool = False) -> None:
        self._files = path.with_name(f"{path.name}.1"), path
        for left in self._files * is_new:  # by a state that has been removed
            left.unlink(missing_ok=True)
        self.latest: float | None = None
        with suppress(FileNotFoundError), path.open("rb") as file:
            file.seek(max(path.stat().st_size - FILE_BYTES // 16, 0))
            self.latest = next(filter(None, map(_time_of, file.read().split(b"\n")[:0:-1])), None)

    def add(self, moment: float, cells: Mapping[str, Any]) -> None:
        """Each line begins with a line break, so that one cut short by a crash spoils no other."""
        self.latest, (older, newer) = moment, self._files
        with suppress(OSError):  # on a full disk, a lab value for this time is refused
            if newer.exists() and newer.stat().st_size > FILE_BYTES:
                newer.replace(older)
            with newer.open("ab") as file:
                file.write(f"\n{moment!r}\t{json.dumps(cells, default=str, separators=(',', ':'))}".encode())

    def idle_seconds(self) -> float:
        """Since the last reading was added."""
        return time.time() - self._files[1].stat().st_mtime if self._files[1].exists() else np.inf

    def readings(self, moments: Sequence[float]) -> Iterator[tuple[float, dict[str, Any]] | None]:
        """For each moment, the time and the cells of the last reading at or before it."""
        lines = [line for path in self._files if path.exists() for line in path.read_bytes().split(b"\n")]
        times = np.array(list(map(_time_of, lines)), float)
        order = np.argsort(times, kind="stable")
        for place in np.searchsorted(times[order], np.add(moments, SAME_TIME), "right").tolist():
            line = order[place - 1] if place else None
            yield None if line is None else (float(times[line]), json.loads(lines[line].partition(b"\t")[2]))


def _time_of(line: bytes) -> float | None:
    try:
        return float(line.partition(b"\t")[0]) if line.endswith(b"}") and b"\0" not in line else None
    except ValueError:
        return None

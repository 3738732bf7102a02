"""One operating mode of a machine: its first rows, and the healthy running that it has learned since."""

from collections import deque
from collections.abc import Mapping

import numpy as np

from fewtab.arrays import Array, Bools, Floats
from fewtab.model.bundle import Bundle
from fewtab.monitor.baseline import Baseline
from fewtab.monitor.rows import BLOCK, most_rows
from fewtab.monitor.stepper import Stepper
from fewtab.monitor.stretch import Stretch

MOST_WAITING = 8  # the latest healthy blocks, which are learned at the next encoding
# Healthy readings between two encodings, as a share of the rows that one takes: little while they are few.
PATIENCE_ROWS, PATIENCE = (400, 1500), (0.3, 1.0)


class Mode:
    """`rows` (N, I) are healthy, in raw units and time order. An empty row marks a break in time.

    Healthy readings gather into blocks. Now and then these join the rows, and all are encoded again.
    """

    def __init__(
        self, bundle: Bundle, rows: Floats, sensors: Bools, saved: Mapping[str, Array] | None = None
    ) -> None:
        self.rows, self._bundle, self.baseline = rows, bundle, Baseline(Stretch(rows, sensors))
        saved, none = saved or {}, np.empty((0, BLOCK, rows.shape[1]))
        self.added: Floats = saved.get("added", none)  # (blocks, BLOCK, I)
        self._waiting = deque(saved.get("waiting", none), MOST_WAITING)
        self._latest: list[Floats] = list(saved.get("latest", ()))  # too recent to be trusted yet
        self._healthy = int(saved.get("healthy", 0))  # readings since the last encoding
        self._encode()

    def learn(self, x: Floats) -> None:
        """Take a reading that was judged healthy."""
        self._latest.append(x)
        if len(self._latest) < 2 * BLOCK:
            return
        block, self._latest = (
            self.baseline.within_bounds(np.array(self._latest[:BLOCK])),
            self._latest[BLOCK:],
        )
        self._waiting.append(block)
        self._healthy += BLOCK
        rows = len(self.stepper.stretch.rows)
        if self._healthy < rows * np.interp(rows, PATIENCE_ROWS, PATIENCE):
            return
        self.added = np.concatenate([self.added, self._waiting])
        while len(self.added) > most_rows(len(x)) // BLOCK // 2:  # older times are kept ever more thinly
            self.added = np.delete(self.added, slice(1, len(self.added) // 2 + 1, 2), 0)
        self._waiting.clear()
        self._healthy = 0
        self._encode()
        for reading in self._latest:
            self.stepper.read(reading)

    def distrust(self) -> None:
        """A fault has shown itself, and may have begun before."""
        self._latest.clear()

    def _encode(self) -> None:
        stretch = self.baseline.stretch
        if len(self.added):
            broken = np.pad(self.added, ((0, 0), (1, 0), (0, 0)), constant_values=np.nan)
            stretch = Stretch(np.vstack([self.rows, *broken]), stretch.sensors)
        self.stepper = Stepper(self._bundle, stretch)

    def saved(self) -> dict[str, Array]:
        blocks = {"added": self.added, "waiting": np.array(self._waiting), "latest": np.array(self._latest)}
        return blocks | {"healthy": np.array(self._healthy)}

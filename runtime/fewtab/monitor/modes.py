"""The modes of one machine, and which of them it is in."""

import numpy as np

from fewtab.arrays import Floats
from fewtab.errors import InputError
from fewtab.monitor.mode import Mode, Setup
from fewtab.monitor.rows import thin
from fewtab.scaling import Scale

MOST_MODES = 12
SWITCH = 10.0  # the log likelihood ratio, summed over readings, at which another mode takes over
BORROWED = 512  # learning rows that a taught mode starts from


class Modes:
    """`all` maps the id of the event that taught each mode to it. The learned mode has id 0."""

    def __init__(self, rows: Floats, setup: Setup) -> None:
        self.setup, self.all = setup, {0: Mode(rows, setup)}
        self.taught: dict[int, Floats] = {}
        self.select(0)

    def select(self, id: int) -> None:
        self.id, self.current = id, self.all[id]
        self.leads = np.zeros(len(self.all))

    def follow(self, x: Floats, in_alarm: bool) -> None:
        """Switch to the mode that explains the latest readings clearly better, by a CUSUM test."""
        if len(self.all) == 1:
            return
        misfits = {id: mode.misfit(x) for id, mode in self.all.items()}
        self.leads = np.maximum(self.leads + misfits[self.id] - np.array(list(misfits.values())), 0)
        if self.leads.max() > SWITCH:
            self.select(list(self.all)[self.leads.argmax()])
            self.current.interrupt()
            if not in_alarm and self.current.chart.flagged.any():  # it was left during an earlier alarm
                self.current.chart.restart()

    def add(self, id: int, sample: Floats) -> None:
        """A few readings cannot show a mode's whole range, so the learning rows are moved to join them."""
        if len(self.all) >= MOST_MODES:
            raise InputError(f"A monitor holds up to {MOST_MODES} modes. Undo one, or learn afresh.")
        learned = self.all[0]
        centre = Scale(learned.rows).centre
        shift = _centre(sample, learned.rows) - centre
        nearer = np.array([learned.misfit(x) - learned.misfit(x - shift) for x in sample])
        own = sample[nearer >= min(-1, nearer.max())]  # without the old mode's readings at the event's edges
        moved = thin(learned.rows, BORROWED) - centre + _centre(own, learned.rows)
        self.all[id] = Mode(np.vstack([moved, shift * np.nan, own]), self.setup)
        self.taught[id] = sample
        self.select(self.id)

    def remove(self, id: int) -> None:
        del self.all[id], self.taught[id]
        self.select(0 if self.id == id else self.id)


def _centre(rows: Floats, others: Floats) -> Floats:
    """The mean of each column, taken from `others` where it is empty."""
    return np.asarray(np.where(np.isnan(rows).all(0), Scale(others).centre, Scale(rows).centre))

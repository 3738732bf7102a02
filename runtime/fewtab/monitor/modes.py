"""The modes of one machine, and which of them it is in."""

from collections.abc import Mapping

import numpy as np

from fewtab.arrays import Array, Floats
from fewtab.errors import InputError
from fewtab.model.bundle import Bundle
from fewtab.monitor.mode import Mode
from fewtab.monitor.rows import thin
from fewtab.scaling import Scale

MOST_MODES = 12
SWITCH = 10.0  # the log likelihood ratio, summed over readings, at which another mode takes over
KNOWN = 2.0  # standard deviations within which a taught mode's other columns are only at a usual load
FITS = 4.0  # in an alarm, a mode gains only while a reading's misfit in it is less than this above the usual
BORROWED = 512  # learning rows that a taught mode starts from


class Modes:
    """`all` maps the id of the event that taught each mode to it. The learned mode has id 0."""

    def __init__(self, bundle: Bundle, learned: Mode) -> None:
        self.bundle, self.all = bundle, {0: learned}
        self.taught: dict[int, Floats] = {}
        self.select(0)

    def select(self, id: int) -> None:
        self.id, self.current = id, self.all[id]
        self.leads = np.zeros(len(self.all))

    def follow(self, x: Floats, in_alarm: bool) -> Mode:
        """The mode that explains the latest readings clearly best, by a CUSUM test."""
        if len(self.all) == 1:
            return self.current
        misfits = np.array([mode.baseline.misfit(x) for mode in self.all.values()])
        rival = misfits[list(self.all).index(self.id)]
        if in_alarm:  # or a fault between two modes would hide in the switches
            rival = np.minimum(rival, [mode.baseline.usual_misfit + FITS for mode in self.all.values()])
        self.leads = np.maximum(self.leads + rival - misfits, 0)
        if self.leads.max() > SWITCH:
            self.current.distrust()
            self.select(list(self.all)[self.leads.argmax()])
            self.current.stepper.forget()
        return self.current

    def add(self, id: int, sample: Floats, saved: Mapping[str, Array] | None = None) -> None:
        """A few readings cannot show a mode's whole range, so the learning rows are moved to join them."""
        if len(self.all.keys() - {id}) >= MOST_MODES:
            raise InputError(f"A monitor holds up to {MOST_MODES} modes. Undo one, or learn afresh.")
        rows, learned = self.all[0].rows, self.all[0].baseline
        centre = Scale(rows).centre
        shift = _centre(sample, rows) - centre
        nearer = np.array([learned.misfit(x) - learned.misfit(x - shift) for x in sample])
        own = sample[nearer >= min(-1, nearer.max())]  # without the old mode's readings at the event's edges
        shift, offset = _centre(own, rows) - centre, learned.offset(own)
        is_known = (np.abs(shift - offset) <= KNOWN * learned.stretch.spread).all()
        moved = thin(rows, BORROWED) + (offset if offset.any() and is_known else shift)
        resting = learned.stuck(sample)
        for part in (moved, own):
            part[:, resting] = np.where(np.isnan(part), np.nan, sample[-1])[:, resting]
        self.all[id] = Mode(
            self.bundle, np.vstack([moved, shift * np.nan, own]), learned.stretch.sensors, saved
        )
        self.taught[id] = sample
        self.select(self.id)

    def remove(self, id: int) -> None:
        del self.all[id], self.taught[id]
        if self.id == id:
            self.all[0].stepper.forget()
        self.select(0 if self.id == id else self.id)


def _centre(rows: Floats, others: Floats) -> Floats:
    """The mean of each column, taken from `others` where it is empty."""
    return np.asarray(np.where(np.isnan(rows).all(0), Scale(others).centre, Scale(rows).centre))

"""How much more evidence each sensor needs than the network's threshold asks, from how it has behaved."""

import numpy as np

from fewtab.arrays import Array, Floats
from fewtab.monitor.findings import CAUSES, FIRST_CAUSE, TROUBLE

EVERY = 7  # readings, of which one is looked at
# Unease is a sensor's healthy log-odds above CALM, times a gain, averaged over so many readings.
CALM, UNEASE_GAIN, UNEASE_READINGS = -5.7, 2.0, 400
LEAD_UP = 16  # readings before an event, whose unease is taken back
MOST_UNEASE, MOST_FOR_DRIFT = 2.5, 1.5
# A smooth sensor often settles at a new level. While its log-odds are above SUSPECT in trouble, its doubt
# rises towards this over so many readings. It does not for the causes that are no new level.
MOST_DOUBT, DOUBT_READINGS, SUSPECT = 4.5, 150, -1.5
MAY_SETTLE = np.array([cause not in ("stuck", "changed cycle") for cause in CAUSES])


class Allowance:
    """Each column's `unease` and `doubt`, in log-odds.

    Unease is how suspect its healthy running looks, and doubt how far its trouble may be only a new level.
    """

    def __init__(self, unease: Floats, doubt: Floats) -> None:
        self.unease, self.doubt = unease, doubt

    def for_alarm(self) -> Floats:
        return np.maximum(self.unease, self.doubt)

    def for_drift(self) -> Floats:
        return np.minimum(self.unease, MOST_FOR_DRIFT)

    def may_have_settled(self, column: int) -> bool:
        return bool(self.doubt[column] > MOST_FOR_DRIFT)

    def note_health(self, findings: Array) -> None:
        odds = findings[:, TROUBLE]
        felt = (UNEASE_GAIN * (odds - CALM)).clip(0, MOST_UNEASE)
        pace = (odds < 0) * (EVERY / UNEASE_READINGS)  # or it would keep up with a mounting fault
        self.unease = self.unease + (felt - self.unease) * pace
        self.doubt = self.doubt * (1 - EVERY / DOUBT_READINGS)

    def note_onset(self) -> None:
        self.unease = np.maximum(self.unease - MOST_UNEASE * LEAD_UP / UNEASE_READINGS, 0)

    def note_trouble(self, findings: Array, smoothness: Floats) -> None:
        causes = findings[:, FIRST_CAUSE:].argmax(1)  # `like` lets `fewtab freeze` trace the look-up
        may_settle = np.asarray(MAY_SETTLE, like=causes)[causes] & (findings[:, TROUBLE] > SUSPECT)
        rise = np.maximum(MOST_DOUBT * smoothness * may_settle - self.doubt, 0)
        self.doubt = self.doubt + rise * (EVERY / DOUBT_READINGS)

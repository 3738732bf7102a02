"""A control chart: running averages of each channel at several time scales, and a baseline for drift.

Each sensor has three channels: its level, its relation to the other columns, and its roughness, which is
the size of its step from the reading before.
"""

import numpy as np

from fewtab.arrays import Bools, Floats
from fewtab.monitor.thresholds import FOLLOWED, RATES, WHITE, Thresholds, advance

LEVEL, RELATION, ROUGHNESS = range(3)
DRIFT_PACE = 0.005  # spreads a reading: a baseline can follow no faster
FOLLOW = 1 / 36  # the share of its lag that a baseline makes up at each reading
WARY = 0.35  # the share of its pace that a baseline keeps while a step may be under way
JUMPED, BACK = 3.0, 1.0  # even a wandering sensor, once it jumps this far, is out until it is this near
TIGHTEST = 6.0  # a close relation follows drift up to this many times faster, in its own spreads
DRIFT_SLACK, SCAR_SLACK, MOST_SLACK = 0.4, 0.1, 4.0  # what limits gain from drift and from a recent fault
STEADY = 0.3  # a baseline within this many spreads has not drifted
HASTE = 4  # what each spread of slack adds to a baseline's pace, as a multiple of it
NOTICED = 1.0, 4.0  # drift is reported where it would have raised an alarm, but within this range of spreads
SCAR_GROWTH, SCAR_HEALING = 0.5, 0.003  # each reading, so that a single spike leaves next to none
PROBATION = 150  # readings after a break in which a fault may show again


class Chart:
    """`sensor_units` (C,) is a sensor's own spread in each channel's units, and 0 where none may drift."""

    STORED = ("averages", "baseline", "scar", "flagged", "jumped", "drifting", "probation")

    def __init__(self, thresholds: Thresholds, sensor_units: Floats, drift_limit: float) -> None:
        self._raised, self._held, self.wander = thresholds
        channels = len(self.wander)
        self._sensors = channels // 3
        self._pace = DRIFT_PACE * self.wander * np.minimum(sensor_units, TIGHTEST)
        self._reach = drift_limit * sensor_units
        self._noticed = np.clip(self._raised[-1], *NOTICED)
        self._floor = np.repeat([0, 0, -np.inf], self._sensors)  # a sensor may be smoother than it was
        self.averages = np.zeros((len(RATES), channels))
        self.baseline = np.zeros(channels)
        self.scar = np.zeros(channels)  # the size of a recent fault
        self.probation = np.zeros(channels)  # readings for which a baseline must still stand
        self.flagged: Bools = np.zeros(channels, bool)
        self.jumped: Bools = np.zeros(channels, bool)
        self.drifting: Bools = np.zeros(channels, bool)
        self._excess = np.zeros_like(self.averages)

    def restart(self) -> None:
        """Forget the averages. A fault must then show itself again, and is not absorbed meanwhile."""
        self.averages[:] = self.baseline
        self.probation[self.flagged] = PROBATION

    def step(self, values: Floats, doubt: Floats) -> float:
        """Take one reading. The score is the largest share of its limit that any average has reached."""
        advance(self.averages, values)
        size = self._measure()
        troubled = np.count_nonzero(self.flagged)
        if troubled:
            size = self._forget_ended_faults(size)
        slack = self._slack()
        allowance = slack + doubt
        shares = size / (self._raised + allowance)
        score = float(np.maximum.reduce(shares, None))
        if troubled or score > 1:
            self._flag(shares.max(0) > 1, size - allowance, size[-1])
        self._follow(size[FOLLOWED], slack)
        self.drifting = np.abs(self.baseline) * (1 + self.drifting) > self._noticed + doubt
        return score

    def _measure(self) -> Floats:
        """How far each average is outside the span from the learned level to the drifted one."""
        low, high = np.minimum(self.baseline, self._floor), np.maximum(self.baseline, 0.0)
        self._excess = self.averages - np.minimum(np.maximum(self.averages, low), high)
        return np.asarray(np.abs(self._excess))

    def _forget_ended_faults(self, size: Floats) -> Floats:
        """Restart the slow averages from a faster one, once that is clearly nearer to normal."""
        for scale in range(1, len(RATES)):
            ended = size[scale] - size[scale - 1] > self._held[scale - 1]
            if np.count_nonzero(ended):
                faster = self.averages[scale - 1]
                if scale == 1:  # one ordinary reading is no average: its noise would raise the slow ones
                    faster = faster - self._excess[0] * (size[0] < self._held[0])
                self.averages[scale:, ended] = faster[ended]
                size = self._measure()
        return size

    def _slack(self) -> Floats:
        """A channel that has drifted will go on moving, and after a fault none comes back exactly."""
        drifted = np.maximum(np.abs(self.baseline) - STEADY, 0.0)
        return np.minimum(DRIFT_SLACK * drifted + SCAR_SLACK * self.scar, MOST_SLACK)

    def _flag(self, raised: Bools, beyond: Floats, sustained: Floats) -> None:
        levels, jumps = slice(self._sensors), raised[-self._sensors :]
        out = beyond[0, levels]
        self.jumped[levels] = np.where(jumps, out > JUMPED, self.jumped[levels] & (out > BACK))
        self.flagged = raised | self.jumped | (self.flagged & (beyond > self._held).any(0))
        growth = np.minimum(sustained, MOST_SLACK / SCAR_SLACK) - self.scar
        self.scar += np.minimum(np.maximum(growth, 0.0), SCAR_GROWTH) * self.flagged

    def _follow(self, size: Floats, slack: Floats) -> None:
        """Move the baselines after slow change. A flagged channel's stays, so a fault is never absorbed."""
        standing = np.logical_or(self.flagged, self.probation)
        free = ~standing
        if np.count_nonzero(standing):  # one faulty sensor moves every relation
            free[self._sensors :] = False
            self.probation = np.maximum(self.probation - 1, 0)
        suspect = size > 0.9 * (self._held[FOLLOWED] + slack)
        pace = self._pace * (1 + HASTE * slack) * np.where(suspect, WARY, 1.0) * free
        move = np.minimum(np.maximum(FOLLOW * (self.averages[FOLLOWED] - self.baseline), -pace), pace)
        self.baseline = np.minimum(np.maximum(self.baseline + move, -self._reach), self._reach)
        self.scar *= 1 - SCAR_HEALING * free

    def evidence(self) -> Floats:
        """Each channel's most telling excess (3, W), signed, and faded where it could be noise."""
        faded = self._excess / WHITE * np.minimum((self._excess / self._held) ** 2 + self.jumped, 1)
        best = np.abs(faded).argmax(0)
        return np.asarray(faded[best, np.arange(len(best))].reshape(3, -1))

"""What the first healthy rows say for good. Later learning never moves it, so it bounds that learning."""

from functools import cached_property

import numpy as np

from fewtab.arrays import Bools, Floats
from fewtab.monitor.rows import BLOCK
from fewtab.monitor.stretch import Stretch, roughness_of
from fewtab.scaling import Scale

USUAL_DRIFT_LIMIT = 15.0  # standard deviations
# Far is so many ranges' widths at so many rows, and fewer at more.
FAR_WIDTHS, FAR_ROWS, FAR_POWER = 3.5, 400, 0.45
WARMING = (0.9, 0.98), (1, 5)  # a sensor that ran one way throughout may go up to 5 times as far that way
# A smooth sensor's rows repeat each other. With fewer independent looks, far is up to so much farther.
ENOUGH_LOOKS, MOST_WIDENING = 8.0, 4.0
# A residual is steady if it is rough, and if its mean size is near the 0.8 deviations of even noise.
STEADY_ROUGHNESS, STEADY_SIZE = ((0.4, 0.7), (0, 1)), ((0.68, 0.74), (0, 1))
STRAY = 8.0  # a block's mean is learned up to this many times as far out as those of the first rows were
FAINT = 3.0  # a kind of sign with this much evidence has half a say in a signature
MOVED, MOST_MOVED = 4.0, 8  # a sensor has moved at so many times its wander; so many are looked for
RESTING = 4.0  # how much likelier, in nats, a reading is in a mode where a sensor has just that value
STILL = 12  # equal readings that count as stuck in a signature


class Baseline:
    """W sensors have 2W residuals from straight lines: their levels, and their relations to the others."""

    def __init__(self, stretch: Stretch) -> None:
        self.stretch, self._watched = stretch, np.flatnonzero(stretch.sensors)

    def far_bounds(self, drift_limit: float) -> tuple[Floats, Floats]:
        """Each column's values beyond which it is far outside all that was learned."""
        stretch, share = self.stretch, drift_limit / USUAL_DRIFT_LIMIT
        ends = np.nan_to_num(
            stretch.standardise(np.array([np.fmin.reduce(stretch.rows), np.fmax.reduce(stretch.rows)]))
        )
        width, ends = ends[1] - ends[0], np.abs(ends)
        widths = np.where(
            stretch.varies, FAR_WIDTHS * (FAR_ROWS / len(stretch.rows)) ** FAR_POWER * width, np.inf
        )
        reach, z = np.clip(drift_limit, ends + share * width / 2, ends + share * widths), stretch.linear.rows
        trend = (
            z.T @ np.linspace(-(3**0.5), 3**0.5, len(z)) / len(z) * [[-1], [1]]
        )  # its correlation with time
        looks = np.where(stretch.varies, stretch.roughness * len(z), np.inf)
        widening = np.sqrt(ENOUGH_LOOKS / looks.clip(ENOUGH_LOOKS / MOST_WIDENING**2, ENOUGH_LOOKS))
        with np.errstate(over="ignore"):
            low, high = reach * np.maximum(np.interp(trend, *WARMING), widening) * stretch.spread
            return stretch.centre - low, stretch.centre + high

    def within_bounds(self, block: Floats) -> Floats:
        """The block with gaps in place of each sensor that has strayed too far to be learned."""
        residuals = self._residuals(block)
        strayed = np.abs(residuals.sum(0)) > STRAY * self._wander * len(residuals)
        kept = block.copy()
        kept[:, self._watched[strayed.reshape(2, -1).any(0)]] = np.nan
        return kept

    def misfit(self, x: Floats) -> float:
        """How unlikely a reading is, on a scale that all of a machine's modes share."""
        z, (precision, log_volume) = (
            self.stretch.complete(self.stretch.standardise(x)[None])[0],
            self._density,
        )
        return float(z @ precision @ z / 2 + log_volume)

    @cached_property
    def usual_misfit(self) -> float:
        return float(self.stretch.varies.sum() / 2 + self._density[1])

    @cached_property
    def smoothness(self) -> Floats:
        """Near 1 for each column (I,) that wanders smoothly, and that the others do not pin down either."""
        smoothness = np.zeros(len(self.stretch.centre))
        smoothness[self._watched] = 1 - roughness_of(self._own).reshape(2, -1).max(0)
        return smoothness

    @cached_property
    def steadiness(self) -> Floats:
        """Up to 1, for each column (I,) whose level, or relation to the others, showed only even noise."""
        size = np.abs(self._own - self._own.mean(0)).mean(0) / self._unit
        even = np.interp(roughness_of(self._own), *STEADY_ROUGHNESS) * np.interp(size, *STEADY_SIZE)
        steadiness = np.zeros(len(self.stretch.centre))
        steadiness[self._watched] = even.reshape(2, -1).max(0)
        return steadiness

    def offset(self, rows: Floats) -> Floats:
        """How far each sensor that has clearly moved is from what the others suggest. The rest have 0."""
        others, sensors = rows.copy(), len(self._watched)
        for _ in range(min(sensors - 1, MOST_MOVED)):
            signs = (np.abs(self._residuals(others).mean(0)) / self._wander).reshape(2, -1).max(0)
            if (signs := signs * ~np.isnan(others[:, self._watched]).all(0)).max() < MOVED:
                z = self.stretch.standardise(rows) - self.stretch.complete(self.stretch.standardise(others))
                return np.asarray(np.nan_to_num(Scale(z).centre) * self.stretch.spread)
            others[:, self._watched[signs.argmax()]] = np.nan
        return np.zeros(rows.shape[1])

    def signature(self, rows: Floats) -> Floats:
        """Which sensors are out in an alarm's readings, and which way, whatever the size.

        It is (4W,): levels, relations, roughness, and being stuck. No network is asked, so a taught fault is
        known under any model.
        """
        residuals, sensors = self._residuals(rows), len(self._watched)
        mean = residuals.sum(0) / max(len(residuals), 1)
        chance = np.maximum(self._wander, self._unit / len(rows) ** 0.5)
        offsets = mean / np.maximum(self._wander, self._unit / 8) * np.minimum((mean / (4 * chance)) ** 2, 1)
        steps = np.abs(np.diff(residuals[:, :sensors], axis=0))
        rough = np.maximum(steps.sum(0) / max(len(steps), STILL) / self._roughness - 1.5, 0) * 8
        kinds = np.vstack([offsets.reshape(2, -1), rough])
        kinds /= np.linalg.norm(kinds, axis=1, keepdims=True) + FAINT
        stuck = self.stuck(rows)[self._watched]
        return np.concatenate([unit_length(kinds.ravel()) * (not stuck.any()), stuck])

    def stuck(self, rows: Floats) -> Bools:
        """The columns (I,) that stand still at the end of these rows, and seldom did."""
        return np.asarray((len(rows) >= STILL) & (rows[-STILL:] == rows[-1]).all(0) & self._restless)

    def _residuals(self, rows: Floats) -> Floats:
        stretch, precision = self.stretch, self.stretch.linear.precision
        z = stretch.complete(stretch.standardise(rows[~np.isnan(rows).all(1)]))
        levels = z[:, stretch.sensors] - z[:, ~stretch.sensors] @ stretch.linear.slopes
        return np.hstack([levels, (z @ (precision / precision.diagonal()))[:, self._watched]])

    @cached_property
    def _own(self) -> Floats:
        return self._residuals(self.stretch.rows)

    @cached_property
    def _unit(self) -> Floats:
        return np.where(np.tile(self.stretch.varies[self._watched], 2), self._own.std(0).clip(1e-3), 1.0)

    @cached_property
    def _roughness(self) -> Floats:
        return np.asarray(np.abs(np.diff(self._own[:, : len(self._watched)], axis=0)).mean(0) + 0.01)

    @cached_property
    def _restless(self) -> Bools:
        return np.asarray((np.diff(self.stretch.rows, axis=0) != 0).mean(0) > 0.5)

    @cached_property
    def _wander(self) -> Floats:
        """How much the residuals' means vary from block to block."""
        blocks = np.array_split(self._own, min(max(len(self._own) // BLOCK, 6), len(self._own)))
        spread = np.array([block.mean(0) for block in blocks]).std(0)
        by_chance = self._unit / len(blocks[0]) ** 0.5
        return np.where(np.tile(self.stretch.varies[self._watched], 2), np.maximum(spread, by_chance), 1.0)

    @cached_property
    def _density(self) -> tuple[Floats, float]:
        """A Gaussian, widened along the sensors that wander, since where they are says little of the mode."""
        extra = 1.0 * ~self.stretch.varies
        extra[self._watched] += (2.5 * self._wander[len(self._watched) :]) ** 2
        precision = np.linalg.inv(np.linalg.inv(self.stretch.linear.precision) + np.diag(extra)).astype(
            np.float64
        )
        widths = np.where(self.stretch.varies, np.log(self.stretch.spread), -RESTING)
        return precision, widths.sum() - np.linalg.slogdet(precision)[1] / 2


def unit_length(vector: Floats) -> Floats:
    return vector / max(float(np.sqrt(vector @ vector)), 1e-12)

"""One operating mode of a machine: what was learned from its rows, and its chart."""

from typing import NamedTuple

import numpy as np

from fewtab.arrays import Array, Bools, Floats
from fewtab.model.bundle import Bundle
from fewtab.monitor.chart import Chart
from fewtab.monitor.curves import find_curves
from fewtab.monitor.familiar import Familiar
from fewtab.monitor.lines import FINEST, Lines, root_mean_square
from fewtab.monitor.thresholds import FOLLOWED, RATES, learn_thresholds
from fewtab.scaling import Scale

REACH = 1e6  # readings are held within this many spreads
CONSTANT_MOVED = 20.0  # any move in a constant column counts as this many spreads
STRIDE = 20.0  # spreads by which one reading may pull the recent average, so that a spike casts no doubt
ROUGH_SKEW = 1.9  # the sizes of steps have a long upper tail, so their limits are this much wider
DOUBT = 2.0  # standard errors of the expectation that are added to a limit


class Setup(NamedTuple):
    """What all modes of one monitor share. `context` marks the columns that are never judged."""

    bundle: Bundle
    context: Bools
    tolerance: float
    drift_limit: float


class Mode:
    """`rows` (N, I) are healthy, in raw units and time order. An empty row marks a break in time."""

    def __init__(self, rows: Floats, setup: Setup) -> None:
        self.rows, self._context = rows, setup.context
        self._learn_scale(rows)
        present = ~np.isnan(rows).all(1)
        z = self._standardise(rows[present])
        self._lines = Lines(z, setup.context)
        self.curves = list(find_curves(setup.bundle, z, setup.context, self._lines))
        residuals = np.full((len(rows), len(self._lines.targets)), np.nan)
        residuals[present] = self._lines.held_out
        for curves in self.curves:
            residuals[np.ix_(present, curves.places)] = curves.held_out
        self.chart = self._learn_chart(residuals, setup)
        self._learn_density()
        complete = np.where(np.isnan(z), 0.0, z)
        self._familiar = Familiar(complete[:, setup.context]) if setup.context.any() else None
        self._recent, self._previous = np.zeros(z.shape[1]), np.full(self._sensors, np.nan)

    def _learn_scale(self, rows: Floats) -> None:
        scale = Scale(rows)
        self.varies, self._centre = scale.varies, np.nan_to_num(scale.centre)
        self._spread = np.where(self.varies, scale.spread, np.maximum(np.abs(self._centre) * 1e-12, 1e-300))
        with np.errstate(over="ignore"):
            reach = self._spread * np.where(self.varies, REACH, CONSTANT_MOVED)
            self._lowest, self._highest = self._centre - reach, self._centre + reach

    def _learn_chart(self, residuals: Floats, setup: Setup) -> Chart:
        self._sensors = sensors = residuals.shape[1] // 2
        varies = self.varies[self._lines.targets]
        roughness = np.abs(np.diff(residuals[:, :sensors], axis=0, prepend=np.nan))
        typical = np.nansum(roughness, 0) / np.maximum((~np.isnan(roughness)).sum(0), 1)
        self._zero = np.concatenate([np.zeros(2 * sensors), typical])
        channels = np.hstack([residuals, roughness]) - self._zero
        self._unit = np.where(np.tile(varies[:sensors], 3), root_mean_square(channels).clip(FINEST), 1.0)
        skew = np.repeat([1, 1, ROUGH_SKEW], sensors)
        sensor_units = np.concatenate([varies / self._unit[: 2 * sensors], np.zeros(sensors)])
        thresholds = learn_thresholds(channels / self._unit, skew, setup.tolerance)
        return Chart(thresholds, sensor_units, setup.drift_limit)

    def _learn_density(self) -> None:
        """A Gaussian, widened along the sensors that wander, since where they are says little of the mode."""
        relations = slice(self._sensors, 2 * self._sensors)
        extra = 1.0 * ~self.varies
        extra[~self._context] += (np.minimum(self.chart.wander - 1, 2) * self._unit)[relations] ** 2
        self._precision = np.linalg.inv(np.linalg.inv(self._lines.model.precision) + np.diag(extra))
        self._log_volume = np.log(self._spread[self.varies]).sum() - np.linalg.slogdet(self._precision)[1] / 2

    def _standardise(self, x: Floats) -> Floats:
        return np.asarray(
            (np.minimum(np.maximum(x, self._lowest), self._highest) - self._centre) / self._spread
        )

    def _complete(self, x: Floats) -> tuple[Floats, Bools | None]:
        """The standardised reading with its gaps filled, and where they were."""
        z = self._standardise(x)
        gaps = z != z
        return (self._lines.model.complete(z[None])[0], gaps) if np.count_nonzero(gaps) else (z, None)

    def misfit(self, x: Floats) -> float:
        """How unlikely a reading is in this mode, on a scale that all modes share."""
        z = self._complete(x)[0]
        return float(z @ self._precision @ z / 2 + self._log_volume)

    def read(self, x: Floats) -> float | None:
        """Take a reading into the chart and give its score, or None if its context is unfamiliar."""
        z, gaps = self._complete(x)
        if self._familiar is not None and z[self._context] not in self._familiar:
            self.interrupt()
            return None
        self._recent += RATES[FOLLOWED, 0] * np.minimum(np.maximum(z - self._recent, -STRIDE), STRIDE)
        residuals, doubt = self._lines.residuals(z), self._lines.doubt(self._recent)
        for curves in self.curves:
            residuals[curves.places] = curves.residuals(z if gaps is None else np.where(gaps, np.nan, z))
            doubt[curves.places] = 0
        if gaps is not None:
            residuals[gaps[self._lines.targets]] = np.nan
        levels = residuals[: self._sensors]
        values = np.concatenate([residuals, np.abs(levels - self._previous)])
        self._previous = levels
        doubt = np.concatenate([DOUBT * doubt, np.zeros(self._sensors)])
        return self.chart.step((values - self._zero) / self._unit, doubt / self._unit)

    def interrupt(self) -> None:
        """The next reading does not follow on from the last."""
        self._previous = np.full(self._sensors, np.nan)

    def state(self) -> dict[str, Array]:
        chart = {name: getattr(self.chart, name) for name in Chart.STORED}
        return {"recent": self._recent, "previous": self._previous, **chart}

    def restore(self, state: dict[str, Array]) -> None:
        self._recent, self._previous = state["recent"].copy(), state["previous"].copy()
        for name in state.keys() & Chart.STORED:
            setattr(self.chart, name, state[name].copy())

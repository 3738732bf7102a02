"""Where the healthy rows lie: their ranges and correlations, and the nearest of them."""

import numpy as np

from fewtab.arrays import Bools, Floats
from fewtab.detector.distances import Neighbours, Ranges, SensorwiseNeighbours
from fewtab.scaling import Scale
from fewtab.sensors.linear import LinearModel

_RIDGE_ROWS = 0.3  # no direction has less variance than this over N
_ROUNDING = 1e-14


class HealthyRows:
    """Works on deviations: standardised sensors, with gaps filled and the context's linear effect removed."""

    def __init__(self, x: Floats, sensors: Bools) -> None:
        self._scale = Scale(x)
        self._sensors, self._context = np.flatnonzero(sensors), np.flatnonzero(~sensors)
        self._learn_constants(x[:, sensors])
        self._linear = LinearModel(self._scale.standardise(x), sensors, self._scale.varies, _RIDGE_ROWS)
        z, missing, self._count = self._linear.rows, np.isnan(x), len(x)
        precision = self._linear.precision[np.ix_(sensors, sensors)]
        self.whitener = np.linalg.cholesky(precision).astype(np.float64)
        self._to_residuals = precision / np.sqrt(precision.diagonal())
        self.rows: Floats = z[:, sensors] - z[:, self._context] @ self._linear.slopes
        self.ranges = Ranges(np.where(missing[:, sensors], np.nan, self.rows), self._scale.varies[sensors])
        self.neighbours, self.sensorwise = (
            Neighbours(self.rows, self.whitener),
            SensorwiseNeighbours(self.rows),
        )

    def _learn_constants(self, readings: Floats) -> None:
        """A constant has no scale. A move counts as it would in a flag that was set once in as many rows."""
        constant, value = ~self._scale.varies[self._sensors], self._scale.lowest[self._sensors]
        self._floor = np.where(constant, value - _ROUNDING * np.abs(value), np.nan)
        self._ceiling = np.where(constant, value + _ROUNDING * np.abs(value), np.nan)
        self._move = np.sqrt(np.count_nonzero(~np.isnan(readings), axis=0))

    def linear_residuals(self, deviations: Floats) -> Floats:
        """Each sensor's error, in spreads, when a straight line predicts it from the others."""
        residuals: Floats = np.abs(deviations @ self._to_residuals)
        return residuals

    def moves(self, readings: Floats) -> Floats:
        """The deviation of each sensor that was constant and has moved, and 0 elsewhere."""
        moves: Floats = ((readings < self._floor) | (readings > self._ceiling)) * self._move
        return moves

    def deviations(self, q: Floats) -> Floats:
        """Rows (M, I) as (M, sensors), less their `moves`. The stranger the context, the less they count."""
        z = self._linear.complete(self._scale.standardise(q))
        if not len(self._context):
            return z
        context = z[:, self._context]
        doubt = np.sqrt(1 + np.vecdot(context @ self._linear.context_precision, context) / self._count)
        deviations: Floats = (z[:, self._sensors] - context @ self._linear.slopes) / doubt[:, None]
        return deviations

"""Standardisation on the support set, in float64. Training and the runtime both use it."""

import numpy as np

from fewtab.arrays import Floats

REACH = 1e15  # queries are held within this many standard deviations, which float32 can still square
_ROUNDING = 4e-15  # a column whose range is this small a share of its size is constant
LARGEST = np.finfo(np.float64).max / 2


class Scale:
    """The centre and spread of each column of `values` (..., N, I), ignoring NaN; each is (..., I).

    A constant or empty column does not vary: its spread is 1, and it standardises to 0.
    """

    def __init__(self, values: Floats) -> None:
        observed = ~np.isnan(values)
        count = np.maximum(observed.sum(-2), 1)
        self.lowest = np.fmin.reduce(values, -2)  # NaN for an empty column
        self.highest = np.fmax.reduce(values, -2)
        size = np.fmax(np.maximum(-self.lowest, self.highest), 1e-300)
        unit = np.ldexp(0.5, np.frexp(size)[1])  # a power of two, so that 1e300 can be squared
        small = np.where(observed, values / unit[..., None, :], 0.0)
        mean = small.sum(-2) / count
        deviation = (small - mean[..., None, :]) * observed
        self.varies = self.highest / unit - self.lowest / unit > _ROUNDING
        self.centre = np.where(self.lowest == self.highest, self.lowest, mean * unit)
        self.spread = np.where(self.varies, np.sqrt((deviation * deviation).sum(-2) / count) * unit, 1.0)
        reach = np.minimum(self.spread, LARGEST / REACH) * (REACH * self.varies)
        self._centre, self._spread = self.centre[..., None, :], self.spread[..., None, :]
        self._floor, self._ceiling = self._centre - reach[..., None, :], self._centre + reach[..., None, :]

    def standardise(self, values: Floats) -> Floats:
        """Rows (..., M, I) in standard deviations from the centre, at most REACH. NaN stays NaN."""
        return standardise_within(values, self._floor, self._ceiling, self._centre, self._spread)


def z_scores(values: Floats) -> Floats:
    """Rows (N, I) on their own scale, with 0 in the gaps."""
    return np.nan_to_num(Scale(values).standardise(values))


def standardise_within(
    values: Floats, floor: Floats, ceiling: Floats, centre: Floats, spread: Floats
) -> Floats:
    """Clips first, so that nothing overflows."""
    scaled: Floats = np.maximum(values, floor)
    np.minimum(scaled, ceiling, out=scaled)
    scaled -= centre
    scaled /= spread
    return scaled

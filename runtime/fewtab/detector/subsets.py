"""Parts of the healthy rows: blocks in time order to hold out, and fewer rows that stand for many."""

from collections.abc import Iterator

import numpy as np

from fewtab.arrays import Array, Floats
from fewtab.scaling import Scale, z_scores

BLOCKS = 3
_STANDARD_ERRORS = 3.0  # a weaker correlation between neighbouring rows may be chance


def held_out_blocks(x: Floats, count: int = BLOCKS) -> Iterator[tuple[Floats, Floats]]:
    """Each block of consecutive rows in turn, as (the other rows, the block). None for a single row."""
    blocks = np.array_split(x, min(count, len(x)))
    for index, block in enumerate(blocks if len(x) > 1 else ()):
        yield np.concatenate(blocks[:index] + blocks[index + 1 :]), block


def drift(x: Floats) -> float:
    """How much of a machine's range consecutive rows may have missed: 0 if shuffled, near 1 on a ramp.

    The blocks' means of a standardised column have a variance of about (BLOCKS - 1) / N, with its effective
    row count for N. This is the root of the largest excess, discounted for a longer log.
    """
    z, rows = z_scores(x), len(x)
    correlated = np.vecdot(z[1:].T, z[:-1].T) > _STANDARD_ERRORS * np.sqrt(rows)
    if not correlated.any():
        return 0.0
    means = np.array([block.mean(0) for block in np.array_split(z[:, correlated], BLOCKS)])
    excess = (means**2).mean(0).max() - (BLOCKS - 1) / rows
    return float(np.sqrt(max(excess, 0)) * min((80 / rows) ** 0.5, 1))


def representative_rows(x: Floats, most: int) -> Floats:
    """At most `most` rows, evenly spaced from the most central to the most extreme, whatever their order."""
    if len(x) <= most:
        return x
    z = Scale(x).standardise(x)
    reach = np.nansum((z + 0.1) ** 2, 1).round(6)  # off centre, so that mirror images do not tie
    return x[evenly_spaced(np.argsort(reach, kind="stable"), most)]


def evenly_spaced(rows: Array, most: int) -> Array:
    if len(rows) <= most:
        return rows
    return rows[((np.arange(most) + 0.5) * (len(rows) / most)).astype(np.intp)]

"""What the network expects of a sensor, for the relations that a straight line fits badly."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from fewtab.arrays import Bools, Floats, Indices
from fewtab.detector.relations import Relations
from fewtab.model.bundle import Bundle
from fewtab.monitor.lines import FINEST, FOLDS, Lines, root_mean_square
from fewtab.sensors.blocks import held_out_blocks

ROWS = 128  # of support; the time for each reading grows with them
MOST_CURVES = 16
MOST_COLUMNS = 64  # in a wider table, so few rows cannot show a curve
BETTER = 0.75  # the network takes over where its held-out error is below this share of the line's

Learn = Callable[[Floats, Indices], Relations]


class Curves:
    """Stands in for the residuals of `Lines` at `places`. `held_out` has those of the learning rows z."""

    def __init__(self, learn: Learn, z: Floats, places: Indices, columns: Indices, held: Floats) -> None:
        self.places, self._columns, self._relations = places, columns, learn(z, columns)
        errors, spreads = held
        self._usual = np.quantile(np.minimum(spreads, 1 / FINEST), 0.75, axis=0)
        self.held_out = self._trusted(errors, spreads)

    def residuals(self, z: Floats) -> Floats:
        mean, spread = self._relations.expect(z[None])
        return self._trusted(z[self._columns] - mean[0], spread[0])

    def _trusted(self, errors: Floats, spreads: Floats) -> Floats:
        """Errors fade where the network is less sure than usual, as it is outside the learned range."""
        return np.asarray(errors * np.minimum(self._usual / spreads, 1.0) ** 2)


def find_curves(bundle: Bundle, z: Floats, context: Bools, lines: Lines) -> Iterator[Curves]:
    """The levels, given the context, and then the relations, at which the network beats the lines."""
    if not 1 < z.shape[1] <= MOST_COLUMNS:
        return
    apart = np.arange(len(context))
    levels, relations = np.split(np.arange(len(lines.targets)), 2)
    groups = [(levels, np.where(context, apart, -1))] if context.any() else []
    folds = list(held_out_blocks(z, FOLDS))
    for places, owners in [*groups, (relations, apart)]:
        learn: Learn = partial(Relations, bundle, owners=owners, most_rows=ROWS)
        for trial in (folds[-1:], folds):  # one fold rules out most at a fifth of the cost
            if len(places):
                held = np.hstack([_held_out(learn, *fold, lines.targets[places]) for fold in trial])
                kept = _better(held[0], lines.held_out[-held.shape[1] :, places])
                places, held = places[kept], held[..., kept]
        if len(places):
            yield Curves(learn, z, places, lines.targets[places], held)


def _held_out(learn: Learn, others: Floats, block: Floats, columns: Indices) -> Floats:
    """The errors and spreads (2, rows of the block, columns)."""
    mean, spread = learn(others, columns).expect(block)
    return np.array([block[:, columns] - mean, spread])


def _better(errors: Floats, of_lines: Floats) -> Indices:
    ratios = (root_mean_square(errors) + FINEST) / (root_mean_square(of_lines) + FINEST)
    best = np.argsort(ratios, kind="stable")[:MOST_CURVES]
    return best[ratios[best] < BETTER]

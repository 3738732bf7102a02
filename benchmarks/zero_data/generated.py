"""Small generated data with the arrays of the real files, for the quick mode."""

from collections.abc import Callable

import numpy as np

from fewtab.arrays import Array


def characters() -> dict[str, Array]:
    """Random bitmaps, enlarged and speckled."""
    rng = np.random.default_rng(0)
    small, y = rng.random((14, 3, 2)).round(1), np.repeat(np.arange(14), 20)
    large = small.repeat(2, 1).repeat(2, 2)
    return {
        "X": large[y] + rng.normal(0, 0.1, (len(y), 6, 4)),
        "y": y,
        "desc_7x5": small,
        "desc_20x16": large,
    }


def drugs() -> dict[str, Array]:
    """Affinity is a molecule's own potency plus its fit to the protein."""
    rng = np.random.default_rng(0)
    molecules, proteins = rng.normal(size=(40, 3)), rng.normal(size=(14, 2))
    affinity = molecules[:, :1] / 2 + molecules[:, 1:] @ proteins.T
    affinity[rng.random(affinity.shape) < 0.2] = np.nan
    return {
        "affinity": affinity,
        "active": np.where(np.isnan(affinity), -1, affinity > 0.5),
        "morgan512": molecules @ rng.normal(size=(3, 16)) > 0,
        "physchem": molecules,
        "dipeptide400": proteins,
        "sequence_group": np.arange(len(proteins)),
    }


def faults() -> dict[str, Array]:
    """Each attribute of a fault shifts some sensors."""
    rng = np.random.default_rng(0)
    attributes, y = np.arange(1, 16)[:, None] >> np.arange(4) & 1, np.repeat(np.arange(15), 32)
    readings = 3 * attributes[y] @ rng.normal(size=(4, 6)) + rng.normal(size=(len(y), 6))
    return {"X": readings, "y": y, "desc": attributes, "X_normal": rng.normal(size=(50, 6))}


GENERATORS: dict[str, Callable[[], dict[str, Array]]] = {
    "alphadigits": characters,
    "uci_letters": characters,
    "kiba": drugs,
    "tep_attributes": faults,
}

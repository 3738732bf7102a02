"""The classification data as Problems, and their splits into training classes and new ones."""

import numpy as np

from benchmarks.zero_data.edges import edge_histograms
from benchmarks.zero_data.study import Study
from fewtab.arrays import Array, Floats, Indices
from fewtab_train.zero_data.problem import Problem

NEW_CLASSES = 6


def _flat(images: Array) -> Floats:
    return images.reshape(len(images), -1).astype(float)


def alphadigits(study: Study) -> dict[str, Problem]:
    """Handwritten characters, described by a printed one, in three forms."""
    data = study.load("alphadigits")
    pixels, y, large = _flat(data["X"]), data["y"], data["desc_20x16"]
    return {
        "Pixels, 7x5": Problem.of_classes(pixels, y, _flat(data["desc_7x5"])),
        "Pixels, 20x16": Problem.of_classes(pixels, y, _flat(large), examples=True),
        "Edges, 20x16": Problem.of_classes(
            edge_histograms(data["X"]), y, edge_histograms(large), examples=True
        ),
    }


def letters(study: Study) -> Problem:
    """16 statistics of a printed letter's image. The first 1,500 rows have about 58 of each."""
    data = study.load("uci_letters")
    return Problem.of_classes(_flat(data["X"][:1500]), data["y"][:1500], _flat(data["desc_7x5"]))


def split(problem: Problem, seed: int, new: int = NEW_CLASSES) -> tuple[Indices, Indices]:
    """The training classes, in a random order, and the new ones."""
    order = np.random.default_rng(seed).permutation(len(problem.descriptions))
    return order[new:], order[:new]

"""From zero shots to a few: what the few-shot model makes of labelled rows, joined with the scores.

The rows also decide how far each side is believed. The scores never saw them, and the few-shot model is
tested on them by cross-validation. Each weight is its posterior mean over WEIGHTS.
"""

import numpy as np

from fewtab.arrays import Floats, Indices
from fewtab.model.bundle import Bundle
from fewtab.model.task import ClassificationTask, RegressionTask

WEIGHTS = np.array([0.0, 0.25, 0.5, 1.0])
DESCRIPTION_PRIOR, FEW_SHOT_PRIOR = np.log([0.05, 0.25, 0.55, 0.15]), np.log([0.1, 0.1, 0.2, 0.6])
FOLDS = 4
SMALLEST = 1e-30


def log_softmax(scores: Floats) -> Floats:
    shifted = scores - scores.max(-1, keepdims=True)
    result: Floats = shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))
    return result


def turns(codes: Indices) -> Indices:
    """Each row's place among the rows of its class."""
    order, places = codes.argsort(kind="stable"), np.empty_like(codes)
    places[order] = np.arange(len(codes)) - codes[order].searchsorted(codes[order])
    return places


def _canonical(x: Floats, y: Floats | Indices) -> Indices:
    """An order of the rows that does not depend on the one they came in, so that the folds do not."""
    return np.lexsort([y, *x.T])


class _Product:
    """The product of the descriptions' and the few-shot model's probabilities, each to a power."""

    def __init__(self, bundle: Bundle, x: Floats, codes: Indices, scores: Floats) -> None:
        bundle.require("classify")
        order, classes = _canonical(x, codes), scores.shape[1]
        x, codes, scores = x[order], codes[order], scores[order]
        self._task = ClassificationTask(bundle, x, codes, classes)
        held_out = np.zeros_like(scores)
        folds = np.where(np.bincount(codes)[codes] > 1, turns(codes) % FOLDS, -1)
        for held in (folds == fold for fold in range(folds.max() + 1)):
            task = ClassificationTask(bundle, x[~held], codes[~held], classes)
            held_out[held] = np.log(task.probabilities(x[held]) + SMALLEST)
        # Examples are often picked to show each class alike, so how common a class is tells nothing here.
        scores = scores - scores.mean(0)
        mixed = np.multiply.outer(WEIGHTS, scores)[:, None] + np.multiply.outer(WEIGHTS, held_out)
        evidence = log_softmax(mixed)[..., np.arange(len(x)), codes].sum(-1)
        posterior = np.exp(log_softmax((evidence + DESCRIPTION_PRIOR[:, None] + FEW_SHOT_PRIOR).ravel()))
        self._described, self._few = (
            posterior.reshape(evidence.shape).sum(axis) @ WEIGHTS for axis in (1, 0)
        )

    def log_probabilities(self, q: Floats, scores: Floats) -> Floats:
        few = np.log(self._task.probabilities(q) + SMALLEST)
        return log_softmax(self._described * scores + self._few * few)


class ClassExamples:
    """The classes that have examples share out their probability anew. The other classes keep theirs."""

    def __init__(self, bundle: Bundle, x: Floats, targets: Floats, scores: Floats) -> None:
        self._classes, codes = np.unique(targets.argmax(1), return_inverse=True)
        self._product = _Product(bundle, x, codes, scores[:, self._classes])

    def revise(self, q: Floats, scores: Floats) -> None:
        own = scores[:, self._classes]
        scores[:, self._classes] += self._product.log_probabilities(q, own) - log_softmax(own)


class RelevanceExamples:
    """For one task whose examples are of both kinds."""

    def __init__(self, bundle: Bundle, x: Floats, relevant: Floats, scores: Floats) -> None:
        self._product = _Product(bundle, x, relevant.astype(np.intp), np.outer(scores, [0, 1]))

    def revise(self, q: Floats, scores: Floats) -> None:
        scores[:] = self._product.log_probabilities(q, np.outer(scores, [0, 1])) @ [-1, 1]


class ValueExamples:
    """For one task. The few-shot model learns the score's error, with the score as one more attribute."""

    def __init__(self, bundle: Bundle, x: Floats, values: Floats, scores: Floats) -> None:
        bundle.require("regress")
        order = _canonical(x, values)
        x, errors = np.column_stack([x, scores])[order], (values - scores)[order, None]
        self._task = RegressionTask(bundle, x, errors)
        held_out, folds = np.zeros_like(errors), np.arange(len(x)) % FOLDS
        for held in (folds == fold for fold in range(min(FOLDS, len(x)) if len(x) > 1 else 0)):
            held_out[held] = RegressionTask(bundle, x[~held], errors[~held]).mean(x[held])
        evidence = -len(x) / 2 * np.log(((errors - WEIGHTS * held_out) ** 2).sum(0) + 1e-300)
        caution = len(x) ** 2 / (len(x) ** 2 + 2)  # the error of one or two rows is mostly chance
        self._share = caution * np.exp(log_softmax(evidence + FEW_SHOT_PRIOR)) @ WEIGHTS

    def revise(self, q: Floats, scores: Floats) -> None:
        scores += self._share * self._task.mean(np.column_stack([q, scores]))[:, 0]

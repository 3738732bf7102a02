"""From zero shots to a few: what the few-shot model makes of labelled rows, joined with the scores."""

import numpy as np

from fewtab.arrays import Floats, Indices
from fewtab.bundle import Bundle
from fewtab.task import ClassificationTask, RegressionTask

TRUSTS = np.array([0.0, 0.25, 0.5, 1.0])  # how far a description's scores may deserve to be believed
TRUST_PRIOR = np.array([0.05, 0.1, 0.25, 0.6])
POWER, HALVING_ROWS = 0.5, 16  # rows partly repeat what the description says; so many a class halve its power
SMALLEST = 1e-30


def log_softmax(scores: Floats) -> Floats:
    shifted = scores - scores.max(-1, keepdims=True)
    result: Floats = shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))
    return result


class _Product:
    """The product of two opinions on the classes: the few-shot model's, and the descriptions' to a power."""

    def __init__(self, bundle: Bundle, x: Floats, codes: Indices, scores: Floats) -> None:
        bundle.require("classify")
        self._task = ClassificationTask(bundle, x, codes, scores.shape[1])
        # The scores never saw these rows, so the rows are a fair test of them.
        evidence = log_softmax(TRUSTS[:, None, None] * scores)[:, np.arange(len(x)), codes].sum(1)
        trust = np.exp(log_softmax(evidence + np.log(TRUST_PRIOR))) @ TRUSTS
        self._power = trust * POWER / (1 + len(x) / scores.shape[1] / HALVING_ROWS)

    def log_probabilities(self, q: Floats, scores: Floats) -> Floats:
        return log_softmax(self._power * scores + np.log(self._task.probabilities(q) + SMALLEST))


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
        self._task = RegressionTask(bundle, np.column_stack([x, scores]), (values - scores)[:, None])
        self._share = len(x) ** 2 / (len(x) ** 2 + 2)  # the error of one or two rows is mostly chance

    def revise(self, q: Floats, scores: Floats) -> None:
        scores += self._share * self._task.mean(np.column_stack([q, scores]))[:, 0]

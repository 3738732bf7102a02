"""Predicting classes from a few rows."""

import sys
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from fewtab.arrays import Array, Floats, Indices
from fewtab.cells import Codes
from fewtab.labels import Classes, ClassWeight, class_weights, read_labels, weighted
from fewtab.model.bundle import Model
from fewtab.model.task import ClassificationTask
from fewtab.recordings import SampleRate
from fewtab.schema import Choices, Chosen, Frame, Schema
from fewtab.supervised import Follow, Supervised

LEAST_DOUBT, DOUBT_POWER = 0.02, 1.5  # of the chance that two draws disagree, which weighs a row in `suggest`


class HeldOutClasses(NamedTuple):
    """Each support row of one label column as predicted without it; NaN where there is no answer."""

    classes: Array  # (K,)
    observed: Indices  # (N,), an index into classes, or -1 where the row has no label
    probabilities: Floats  # (N, K)
    baseline: Floats  # (N, K), the shares of the classes among the other rows


class Classifier(Supervised):
    """Predicts labels of any type. With a 2-D y, `classes_` and `predict_proba` give a list, one per column.

    `class_weight` multiplies each class's probability: "balanced", or a mapping from labels to weights.

    >>> classifier = Classifier().fit([[1.0], [1.2], [8.0], [8.5]], ["idle", "idle", "run", "run"])
    >>> classifier.predict([[7.7]]).tolist()
    ['run']
    """

    kind, capability = "Classifier", "classify"

    def __init__(
        self,
        model: Model = None,
        *,
        class_weight: ClassWeight = None,
        use: Chosen = None,
        ignore: Chosen = (),
        categorical: Chosen = (),
        missing: Codes = (),
        real: Codes = (),
        sample_rate: SampleRate = None,
    ) -> None:
        choices = Choices(use, ignore, categorical, missing, real)
        super().__init__(model, sample_rate=sample_rate, **choices._asdict())
        self.class_weight = class_weight

    def _read_response(self, frame: Frame, column: int, schema: Schema) -> Array:
        return read_labels(frame, column, schema)

    def _learn(self) -> None:
        names, cells = self.responses_.names, self.responses_.cells
        self._classes = [Classes(name, labels) for name, labels in zip(names, cells, strict=True)]
        self._codes = [classes.codes(labels) for classes, labels in zip(self._classes, cells, strict=True)]
        self._require_values(np.array(self._codes).T >= 0)
        self._class_weights = class_weights(self.class_weight, self._classes, self._codes)
        self.class_weight_ = self._each(self._class_weights)
        self.tasks_ = [
            ClassificationTask(
                self.bundle_, self.support_.x[codes >= 0], codes[codes >= 0], len(classes.labels), len(names)
            )
            for classes, codes in zip(self._classes, self._codes, strict=True)
        ]
        self.classes_ = self._each([classes.labels for classes in self._classes])

    def partial_fit(self, X: Any, y: Any = None, classes: Any = None) -> Self:
        """Add rows, which may bring new classes. scikit-learn's `classes` is not needed, and is ignored."""
        return super().partial_fit(X, y)

    def _each(self, results: list[Any]) -> Any:
        return results[0] if self.responses_.bare else results

    def _probabilities(self, X: Any) -> list[Floats]:
        queries = self.schema_.matrix(X)
        return [self._chances(at, queries) for at in range(len(self.tasks_))]

    def _chances(self, column: int, queries: Floats) -> Floats:
        chances: Floats = self.tasks_[column].probabilities(queries)
        return chances if self.class_weight is None else weighted(chances, self._class_weights[column])

    def predict_proba(self, X: Any) -> Any:
        """The probabilities (M, K), in the order of `classes_`."""
        return self._each(self._probabilities(X))

    def predict(self, X: Any) -> Array:
        """The likeliest labels, shaped like y."""
        pairs = zip(self._probabilities(X), self._classes, strict=True)
        columns: list[Array] = [classes.labels[chances.argmax(1)] for chances, classes in pairs]
        if self.responses_.bare:
            return columns[0]
        mixed = len({column.dtype.kind for column in columns}) > 1
        return np.stack(columns, 1, dtype=object if mixed else None)

    def explain(self, X: Any) -> Any:
        """Each column's contribution to each class's probability."""
        from fewtab.contributions import Contributions, shapley_values

        queries, schema = self.schema_.matrix(X), self.schema_
        found = [
            shapley_values(partial(self._chances, at), self.support_.x[codes >= 0], queries, schema.owners)
            for at, codes in enumerate(self._codes)
        ]
        return self._each([Contributions(*parts, list(schema.names)) for parts in found])

    def _doubt(self, q: Floats) -> Floats:
        agreement = np.mean([np.square(task.probabilities(q)).sum(1) for task in self.tasks_], 0)
        return np.asarray((1 + LEAST_DOUBT - agreement) ** DOUBT_POWER)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of labelled rows in which every label given is predicted."""
        predicted = np.array([chances.argmax(1) for chances in self._probabilities(X)])
        truths = self._truths(y, predicted.shape[1])
        codes = [classes.codes(labels) for classes, labels in zip(self._classes, truths, strict=True)]
        gaps = np.array([[label is None for label in labels] for labels in truths], bool)
        weights = self._weights(sample_weight, predicted.shape[1]) * ~gaps.all(0)
        right = ((predicted == codes) | gaps).all(0)
        return float(np.average(right, weights=weights)) if weights.any() else np.nan

    def leave_one_out(self, follow: Follow = iter) -> list[HeldOutClasses]:
        """For each label column, predict each support row from a new fit on the others.

        Past 64 rows, folds stand in. A class that the other rows lack has probability 0.
        """
        each = zip(self._classes, self._codes, self._class_weights, strict=True)
        return [self._held_out(classes.labels, codes, weights, follow) for classes, codes, weights in each]

    def _held_out(self, classes: Array, codes: Indices, weights: Floats, follow: Follow) -> HeldOutClasses:
        result = HeldOutClasses(classes, codes, *np.full((2, len(codes), len(classes)), np.nan))
        by_class = np.argsort(codes, kind="stable")  # so that the folds share out each class
        labelled = by_class[codes[by_class] >= 0]
        for fold in follow(self._folds(labelled)):
            kept, held = labelled[~fold], labelled[fold]
            present, kept_codes = np.unique(codes[kept], return_inverse=True)
            x = self.matrix_from(kept)
            task = ClassificationTask(self.bundle_, x[kept], kept_codes, len(present))
            result.probabilities[held] = 0
            result.probabilities[np.ix_(held, present)] = weighted(
                task.probabilities(x[held]), weights[present]
            )
            del task  # before the next takes as much memory
            result.baseline[held] = np.bincount(codes[kept], minlength=len(classes)) / len(kept)
        return result

    @property
    def attribute_vectors_(self) -> Any:
        """The latent vectors V, for each of `schema_.attributes`."""
        return self._each([task.attribute_vectors for task in self.tasks_])

    @property
    def response_vectors_(self) -> Any:
        """The latent vectors C."""
        return self._each([task.response_vectors for task in self.tasks_])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags = sys.modules["sklearn.utils"].ClassifierTags()
        return tags

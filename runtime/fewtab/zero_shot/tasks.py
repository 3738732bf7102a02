"""Described tasks, encoded once and ready to score rows."""

from collections.abc import Iterator
from copy import copy
from typing import Any, Self

import numpy as np

from fewtab.arrays import Array, Floats, Indices
from fewtab.errors import InputError
from fewtab.model.bundle import Bundle, Model, open_bundle
from fewtab.schema import Frame, as_response_frame
from fewtab.schema.responses import Responses
from fewtab.zero_shot.descriptions import Described
from fewtab.zero_shot.examples import ClassExamples, RelevanceExamples, ValueExamples, log_softmax
from fewtab.zero_shot.scorer import TaskScorer
from fewtab.zero_shot.targets import class_targets, column_targets, task_columns

Revision = tuple[slice | int, ClassExamples | RelevanceExamples | ValueExamples]  # of those tasks' scores


class Tasks:
    """Made by `ZeroShot.describe`. It never changes, so threads may share it."""

    def __init__(self, scorer: TaskScorer, described: Described) -> None:
        self._scorer, self._described = scorer, described
        self._state = scorer.encode(described.values)
        self._revisions: list[Revision] = []
        self.names: Array = np.fromiter(described.names, object, len(described.names))

    def score(self, X: Any) -> Floats:
        """(rows, tasks): the logits of classes, the log-odds of relevance, or the predicted values."""
        q = self._scorer.row_schema.matrix(X)
        scores = self._scorer.scores(self._state, q, len(self.names))
        for tasks, examples in self._revisions if len(q) else ():
            examples.revise(q, scores[:, tasks])
        return scores

    def predict_proba(self, X: Any) -> Floats:
        """(rows, tasks): the probability of each class, or that the row is relevant to each task."""
        if self._scorer.kind == "values":
            raise InputError("This model predicts real values, which have no probabilities. Use score.")
        scores = self.score(X)
        return np.exp(log_softmax(scores) if self._scorer.kind == "classes" else -np.logaddexp(0, -scores))

    def classify(self, X: Any) -> Array:
        """For each row, the name of the task that scores highest."""
        names: Array = self.names[self.score(X).argmax(1)]
        return names

    def rank(self, X: Any) -> Indices:
        """(rows, tasks): in each task's column, the rows' positions in X from the best to the worst."""
        scores = self.score(X)
        if self._scorer.kind == "classes" and len(self.names) > 1:
            scores = log_softmax(scores)
        return np.argsort(-scores, axis=0, kind="stable")

    def with_examples(self, X: Any, y: Any, model: Model = None) -> Self:
        """These tasks, also informed by labelled rows, which the few-shot `model` learns from.

        y has each row's class, or else a column for each task that has examples. They replace earlier ones.
        """
        x, frame = self._scorer.row_schema.matrix(X), as_response_frame(y)
        Responses.check_size(frame[0], len(x))
        targets, scores = self._targets(*frame), self._scorer.scores(self._state, x, len(self.names))
        informed = copy(self)
        informed._revisions = list(self._learn(open_bundle(model), x, targets, scores))
        return informed

    def _targets(self, frame: Frame, bare: bool) -> Floats:
        schema, tasks = self._scorer.row_schema, self._described
        width = 1 if self._scorer.kind == "classes" else len(self.names)
        by_name = frame.named and not bare and self._scorer.kind != "classes"
        if not by_name and len(frame.names) != width:
            raise InputError(f"{frame.source} has {len(frame.names)} column(s), and must have {width}.")
        if self._scorer.kind == "classes":
            return class_targets(frame, 0, schema, tasks)
        columns = task_columns(frame, tasks) if by_name else {task: task for task in range(width)}
        for column in sorted(set(range(len(frame.names))) - set(columns.values())):
            raise InputError(f"The task '{frame.names[column]}' has no description in {tasks.source}.")
        targets = column_targets(frame, columns, schema, tasks)
        if self._scorer.kind == "relevance":
            for row, task in np.argwhere(~np.isnan(targets) & (targets != 0) & (targets != 1)):
                raise InputError(f"{frame.cell(row, columns[task])} must be 1 (relevant), 0 or empty.")
        return targets

    def _learn(self, bundle: Bundle, x: Floats, targets: Floats, scores: Floats) -> Iterator[Revision]:
        known = ~np.isnan(targets)
        if self._scorer.kind == "classes":
            if (rows := known[:, 0]).any():
                yield slice(None), ClassExamples(bundle, x[rows], targets[rows], scores[rows])
            return
        for task, rows in enumerate(known.T):
            examples = bundle, x[rows], targets[rows, task], scores[rows, task]
            if self._scorer.kind == "values" and rows.any():
                yield task, ValueExamples(*examples)
            elif len(set(targets[rows, task])) == 2:
                yield task, RelevanceExamples(*examples)

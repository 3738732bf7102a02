"""The public face of a zero-shot bundle."""

import os
from typing import Any

from fewtab.arrays import Array, Floats, Indices
from fewtab.model.bundle import Bundle, open_bundle
from fewtab.zero_shot.descriptions import read_descriptions
from fewtab.zero_shot.scorer import TaskScorer
from fewtab.zero_shot.tasks import Tasks


class ZeroShot:
    """Scores rows for tasks that have a description and no examples, with a bundle from `fewtab export`.

    `descriptions` is a table with a row for each task, or a mapping from each task's name to its description.
    With `with_old`, the training tasks follow the given ones. Each call encodes the descriptions; to score
    many rows one by one, keep what `describe` returns. Its methods are those below, without `descriptions`.
    """

    def __init__(self, bundle: str | os.PathLike[str] | Bundle) -> None:
        self._scorer = TaskScorer(open_bundle(bundle))
        self.kind: str = self._scorer.kind  # "classes", "relevance" or "values"
        self.target: str | None = self._scorer.target  # the column that held the classes
        self.old_tasks: list[str] = list(self._scorer.old.names)

    def describe(self, descriptions: Any, *, with_old: bool = False) -> Tasks:
        scorer = self._scorer
        described = read_descriptions(descriptions, scorer.task_schema, scorer.name_column)
        return Tasks(scorer, described.followed_by(scorer.old) if with_old else described)

    def score(self, X: Any, descriptions: Any, *, with_old: bool = False) -> Floats:
        return self.describe(descriptions, with_old=with_old).score(X)

    def predict_proba(self, X: Any, descriptions: Any, *, with_old: bool = False) -> Floats:
        return self.describe(descriptions, with_old=with_old).predict_proba(X)

    def classify(self, X: Any, descriptions: Any, *, with_old: bool = False) -> Array:
        return self.describe(descriptions, with_old=with_old).classify(X)

    def rank(self, X: Any, descriptions: Any, *, with_old: bool = False) -> Indices:
        return self.describe(descriptions, with_old=with_old).rank(X)

    def __reduce__(self) -> tuple[Any, ...]:
        return ZeroShot, (self._scorer.bundle.source,)

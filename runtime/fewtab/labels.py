"""Class labels of any type, and their codes 0..K-1."""

import warnings
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np

from fewtab.arrays import Array, Floats, Indices
from fewtab.cells import meaning
from fewtab.errors import InputError
from fewtab.identity import Notice
from fewtab.limits import MAX_CLASSES
from fewtab.names import fold
from fewtab.schema import Frame, Schema
from fewtab.schema.column import commonest_spelling

MAX_LONE_FRACTIONS = 30  # past this many classes of one row each, fractions are measurements

ClassWeight = str | Mapping[Any, float] | None


def read_labels(frame: Frame, column: int, schema: Schema) -> Array:
    """An object array of labels, with None where a row has none. 'None' and 'NA' may well be labels."""
    labels, missing = frame.values(column), schema.cells.missing

    def is_absent(label: Any) -> bool:
        return label in missing or (isinstance(label, str) and not label.strip())

    distinct = set(labels)
    if infinite := (distinct & {np.inf, -np.inf}).difference(missing.listed):
        raise InputError(f"{frame.cell(min(map(labels.index, infinite)), column)} is infinite. Correct it.")
    absent = set(filter(is_absent, distinct))
    return np.fromiter((None if label in absent else label for label in labels), object, len(labels))


class Classes:
    """The classes of one column of labels, sorted. Text is matched despite letter case and stray spaces."""

    def __init__(self, name: str, labels: Array) -> None:
        groups: dict[Hashable, Counter[Any]] = {}
        for label, count in Counter(labels.tolist()).items():
            if label is not None:
                groups.setdefault(_key(label), Counter())[label] = count
        _check_classes(name, groups)
        classes = sorted((_spelling(name, group) for group in groups.values()), key=_rank)
        self._codes = {_key(label): code for code, label in enumerate(classes)}
        self.labels = _typed(classes)

    def codes(self, labels: Array) -> Indices:
        """-1 for a gap or an unknown label."""
        codes = {label: self._codes.get(_key(label), -1) for label in set(labels.tolist())}
        return np.fromiter(map(codes.get, labels.tolist()), np.intp, len(labels))


def class_weights(wanted: ClassWeight, columns: Sequence[Classes], codes: Sequence[Indices]) -> list[Floats]:
    """For each column of labels, a weight for each class. A class that a mapping lacks weighs 1."""
    if wanted is None:
        return [np.ones(len(classes.labels)) for classes in columns]
    if isinstance(wanted, str) and wanted == "balanced":
        counts = [np.bincount(each[each >= 0]) for each in codes]
        return [count.mean() / count for count in counts]
    if not isinstance(wanted, Mapping) or not all(map(_is_weight, wanted.values())):
        raise InputError(
            f"class_weight is {wanted!r}. Give 'balanced', or weights above 0 such as {{'fault': 5}}."
        )
    given = {_as_saved(label): float(weight) for label, weight in wanted.items()}
    labels = [list(map(_as_saved, classes.labels)) for classes in columns]
    known = {label for each in labels for label in each}
    for label in wanted if known - given.keys() else ():  # with all weighted, more classes may yet come
        if _as_saved(label) not in known:
            raise InputError(f"class_weight= (--class-weight) names '{label}', which is not a class of y.")
    return [np.array([given.get(label, 1.0) for label in each]) for each in labels]


def weighted(probabilities: Floats, weights: Floats) -> Floats:
    odds = probabilities * (weights / weights.max())
    shares: Floats = odds / odds.sum(1, keepdims=True)
    return shares


def _as_saved(label: object) -> Hashable:
    """A saved task's weights are under text. As in Python, True is 1."""
    return {"true": 1, "false": 0}.get(fold(label), meaning(str(label)))


def _is_weight(weight: object) -> bool:
    return isinstance(weight, Real) and 0 < float(weight) < np.inf


def _check_classes(name: str, groups: dict[Hashable, Counter[Any]]) -> None:
    advice = "To predict a number, use Regressor."
    if len(groups) > MAX_CLASSES:
        raise InputError(f"'{name}' has {len(groups):,} classes, and the limit is {MAX_CLASSES:,}. {advice}")
    lone = [key for key, group in groups.items() if group.total() == 1]
    fractions = any(isinstance(key, float | np.floating) and key % 1 for key in lone)
    if fractions and len(lone) > MAX_LONE_FRACTIONS:
        raise InputError(f"'{name}' looks continuous: {len(lone)} of its numbers occur only once. {advice}")


def _key(label: Hashable) -> Hashable:
    return fold(label) if isinstance(label, str) else label


def _spelling(name: str, spellings: Counter[Any]) -> Any:
    if len(spellings) == 1:
        return next(iter(spellings))
    tidy = Counter(" ".join(label.split()) for label in spellings.elements())
    chosen = commonest_spelling(tidy)
    if len(tidy) > 1:
        message = f"In '{name}', the labels {sorted(tidy)} are taken as one class, '{chosen}'."
        warnings.warn(message, Notice, stacklevel=2)
    return chosen


def _rank(label: object) -> tuple[Any, ...]:
    return (0, label) if isinstance(label, Real) else (1, type(label).__name__, str(label))


def _typed(classes: list[Any]) -> Array:
    """An array of numpy's own type for the labels where one holds them unchanged, or else of objects."""
    plain = bool, int, float, str, bytes
    if all(type(label) in plain or isinstance(label, np.generic) for label in classes):
        with suppress(TypeError):  # numpy has no common type
            if list(typed := np.array(classes)) == classes:
                return typed
    return np.fromiter(classes, object, len(classes))

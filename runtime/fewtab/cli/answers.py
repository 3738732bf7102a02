"""The columns that each kind of estimator adds to a query."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from fewtab.arrays import Bools, Floats
from fewtab.cli.writers import DIGITS, Figures, Output, Texts
from fewtab.plotting.predictions import Panel
from fewtab.prediction.queries import Query
from fewtab.reading import Columns
from fewtab.scaling import Scale
from fewtab.schema import Encoded

if TYPE_CHECKING:
    from fewtab import Classifier, Detector, Regressor
    from fewtab.contributions import Contributions

ENDINGS = {"predicted": "", "low": "_low", "high": "_high"}


class Answer(NamedTuple):
    """The columns for one target, of which the first has its name, and what a plot shows of them."""

    columns: dict[str, Output]
    panel: Panel
    reasons: Panel | None = None


def answer(estimators: Sequence[Any], query: Query, coverage: float, explain: bool = False) -> list[Answer]:
    answers: list[Answer] = []
    for estimator, rows in zip(estimators, query.inputs, strict=True):
        if estimator.kind == "Detector":
            return [_alarms(estimator, rows)]
        is_numbers = estimator.kind == "Regressor"
        own = list(_numbers(estimator, rows, coverage) if is_numbers else _classes(estimator, rows))
        if explain:
            own = list(map(_explained, own, _contributions(estimator, rows)))
        answers += [_blanked(one, rows.is_empty) for one in own] if isinstance(rows, Encoded) else own
    return answers


def _contributions(estimator: Any, rows: Any) -> Iterator["Contributions"]:
    """For each target: those to its number, or to the probability of each row's likeliest class."""
    found = estimator.explain(rows)
    if estimator.kind == "Regressor":
        shares = np.atleast_3d(found.contributions)
        for at, base in enumerate(np.atleast_1d(found.base)):
            yield found._replace(base=np.full(len(shares), base), contributions=shares[..., at])
        return
    every = found, estimator.predict_proba(rows)
    for why, chances in zip(*([part] if estimator.responses_.bare else part for part in every), strict=True):
        best = chances.argmax(1)
        yield why._replace(
            base=why.base[best], contributions=why.contributions[np.arange(len(best)), :, best]
        )


def _explained(answer: Answer, why: "Contributions") -> Answer:
    name, first = answer.panel.name, next(iter(answer.columns.values()))
    shares = dict(zip(why.columns, why.contributions.T, strict=True))
    added: dict[str, Output] = {
        f"{name}_base": Figures(why.base, first.digits if isinstance(first, Figures) else DIGITS)
    }
    added |= {f"{name}_from_{column}": Figures(values) for column, values in shares.items()}
    subject = name if isinstance(first, Figures) else f"the probability of the likeliest {name}"
    return Answer(answer.columns | added, answer.panel, Panel("contributions", subject, shares))


def _blanked(answer: Answer, rows: Bools) -> Answer:
    """With nothing in these rows, for which a log has no reading."""

    def blank(panel: Panel) -> Panel:
        return panel._replace(
            curves={key: np.where(rows, np.nan, curve) for key, curve in panel.curves.items()}
        )

    columns: dict[str, Output] = {
        name: column._replace(
            values=np.where(rows, np.nan if isinstance(column, Figures) else b"", column.values)
        )
        for name, column in answer.columns.items()
    }
    return Answer(columns, blank(answer.panel), answer.reasons and blank(answer.reasons))


def named(flags: Bools, names: Sequence[str]) -> Texts:
    """For each row of flags (M, names), the names that are set."""
    cells = [""] * len(flags)
    rows = np.flatnonzero(flags.any(1))
    for row, pattern in zip(rows.tolist(), flags[rows].tolist(), strict=True):
        cells[row] = "; ".join(compress(names, pattern))
    return Texts.of(cells)


def _numbers(regressor: "Regressor", query: Any, coverage: float) -> Iterator[Answer]:
    names = regressor.responses_.names
    parts = (
        regressor.predict_with_interval(query, coverage)
        if has_intervals(regressor)
        else [regressor.predict(query)]
    )
    for at, (name, support) in enumerate(zip(names, regressor.responses_.cells, strict=True)):
        curves = {key: part.reshape(-1, len(names))[:, at] for key, part in zip(ENDINGS, parts, strict=False)}
        digits = digits_for(support)
        columns: dict[str, Output] = {name + ENDINGS[key]: Figures(curves[key], digits) for key in curves}
        yield Answer(columns, Panel("numbers", name, curves))


def has_intervals(regressor: "Regressor") -> bool:
    return regressor.bundle_.offers("intervals")


def digits_for(support: Floats) -> int:
    """Enough to resolve a hundred-thousandth of the spread, which for 1.7e9 + 0..9 takes more than usual."""
    scale = Scale(support[:, None])
    if not scale.varies[0]:
        return 15
    return int(np.clip(5 + math.log10(abs(scale.centre[0]) / scale.spread[0] + 1) + 1, DIGITS, 17))


def _classes(classifier: "Classifier", query: Any) -> Iterator[Answer]:
    every = classifier.predict_proba(query), classifier.classes_
    chances, classes = ([part] if classifier.responses_.bare else part for part in every)
    for name, probabilities, labels in zip(classifier.responses_.names, chances, classes, strict=True):
        curves = dict(zip(map(str, labels), probabilities.T, strict=True))
        details = {f"{name}_p_{word}": Figures(values) for word, values in curves.items()}
        yield Answer({name: likeliest(labels, probabilities), **details}, Panel("classes", name, curves))


def likeliest(classes: Iterable[object], probabilities: Floats) -> Texts:
    """Words stay text in JSON, unless the classes are true and false."""
    classes = list(classes)
    is_text = any(isinstance(label, str) and label not in ("true", "false") for label in classes)
    return Texts(Texts.of(list(map(str, classes))).values[probabilities.argmax(1)], is_text)


def _alarms(detector: "Detector", query: Columns) -> Answer:
    found = detector.explain(query)
    sensors, details = [""] * query.rows, [""] * query.rows
    for row in np.flatnonzero(found.anomaly).tolist():
        sensors[row] = "; ".join(found.sensors[at] for at in found.blamed(row))
        details[row] = found.in_words(row)
    columns: dict[str, Output] = {
        "anomaly": Texts(np.where(found.anomaly, b"true", b"false"), is_text=False),
        "score": Figures(found.score),
        "p_value": Figures(found.p_value),
        "sensors": Texts.of(sensors),
        "explanation": Texts.of(details),
    }
    return Answer(
        columns, Panel("alarms", "anomaly", {"score": found.score, "anomaly": found.anomaly.astype(float)})
    )

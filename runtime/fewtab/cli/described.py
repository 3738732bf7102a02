"""`fewtab predict BUNDLE QUERY --descriptions FILE`."""

from collections.abc import Iterable

import numpy as np

from fewtab.cells import Codes
from fewtab.cli.answers import digits_for, likeliest
from fewtab.cli.results import beside_query
from fewtab.cli.writers import Figures, Output, TableWriter
from fewtab.errors import InputError
from fewtab.names import Names
from fewtab.reading import Columns, Options, read_chunks, read_table
from fewtab.zero_shot import Tasks, ZeroShot


def predict_described(
    bundle: str,
    query: str,
    descriptions: str,
    *,
    support: str | None,
    target: str | None,
    model: str | None,
    with_old: bool,
    rank: str | None,
    missing: Codes,
    reading: Options,
    as_json: bool,
) -> None:
    """Write the query with each task's answer. `support` has labelled rows, for the few-shot `model`."""

    def read(path: str) -> Columns:
        return read_table(path, missing, defer=True, **reading)

    zero_shot = ZeroShot(bundle)
    tasks, target = zero_shot.describe(read(descriptions), with_old=with_old), target or zero_shot.target
    if zero_shot.kind != "classes" and target:
        raise InputError(f"{bundle} has a column for each task, and no classes. Leave out --target.")
    if support:
        examples = read(support)
        tasks = tasks.with_examples(examples, _labels(examples, tasks, target), model)
    chunks: Iterable[Columns]
    if rank is None:
        chunks = read_chunks(query, missing, **reading)
    else:
        task = Names(list(map(str, tasks.names)), "The result").position(rank, "--rank names")
        table = read(query)
        chunks = [table.take(tasks.rank(table)[:, task])]
    writer = TableWriter(as_json)
    for chunk in chunks:
        writer.write(beside_query(chunk, _answers(tasks, chunk, zero_shot.kind, target)))


def _labels(examples: Columns, tasks: Tasks, target: str | None) -> Columns:
    names, index = list(examples), Names(list(examples), examples.source)
    if target:
        return examples.select([names[index.position(target, "must hold the examples' classes")]])
    found = [index.find(task) for task in tasks.names]
    if set(found) == {None}:
        raise index.absent(tasks.names[0], "would hold that task's examples")
    return examples.select(names[column] for column in found if column is not None)


def _answers(tasks: Tasks, query: Columns, kind: str, target: str | None) -> dict[str, Output]:
    names = np.array(list(map(str, tasks.names)), object)
    if kind == "values":
        scores = tasks.score(query)
        digits = digits_for(scores.ravel()) if scores.size else 0
        return {name: Figures(values, digits) for name, values in zip(names, scores.T, strict=True)}
    probabilities = tasks.predict_proba(query)
    columns = dict(zip(names, map(Figures, probabilities.T), strict=True))
    if not target:
        return {**columns}
    details = {f"{target}_p_{name}": column for name, column in columns.items()}
    return {target: likeliest(tasks.names, probabilities), **details}

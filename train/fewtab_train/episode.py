"""Draws one episode from one table, and scales many into a batch with the runtime's own code."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator

from fewtab.arrays import Array, Bools, Floats, Indices
from fewtab.model.inputs import Inputs, class_responses, numeric_responses
from fewtab.scaling import Scale
from fewtab_train.batch import Batch, Queries, Support
from fewtab_train.pool import Prepared


class Shape(NamedTuple):
    rows: int  # N
    queries: int  # M
    attributes: int  # I; a narrower table is padded with constant columns, which the networks mask
    responses: int = 1  # J
    classes: int = 1  # K


class Episode(NamedTuple):
    x: Floats  # (N + M, I): the support rows, then the queries
    y: Floats  # (N + M, J): numbers of unit variance over the whole table, or class codes
    allowed: Bools  # (J, I)


def numeric_episode(
    rng: Generator, table: Prepared, shape: Shape, responses: Indices, rows: Indices
) -> Episode:
    """Predict the columns `responses` from the other columns."""
    others = np.ones(table.width, bool)
    others[responses] = False
    cells = table.cells[rows]
    x = _attributes(cells, rng.permutation(np.flatnonzero(others)), shape)
    return Episode(x, cells[:, responses], np.ones((shape.responses, shape.attributes), bool))


def sensor_episode(
    rng: Generator, table: Prepared, shape: Shape, responses: Indices, rows: Indices
) -> Episode:
    """Predict some of the attributes, each from all the others, as a detector does."""
    columns = np.array(list(dict.fromkeys([*responses, *rng.permutation(table.width)])))
    cells = table.cells[rows]
    allowed = np.resize(columns, shape.attributes) != responses[:, None]
    return Episode(_attributes(cells, columns, shape), cells[:, responses], allowed)


def class_episode(rng: Generator, table: Prepared, shape: Shape, column: int, balanced: bool) -> Episode:
    """Tell K classes of a column apart. Each has a support row, and the queries share their proportions."""
    known = table.class_responses[column]
    classes = [
        rng.permutation(known[index]) for index in np.resize(rng.permutation(len(known)), shape.classes)
    ]
    if balanced:
        codes = np.arange(shape.rows + shape.queries) % shape.classes
    else:
        shares = rng.dirichlet(np.full(shape.classes, 1.5))
        codes = np.searchsorted(shares.cumsum()[:-1], rng.random(shape.rows + shape.queries))
        codes[: shape.classes] = np.arange(shape.classes)
    rows = np.empty(len(codes), np.intp)
    for code, members in enumerate(classes):
        places = np.flatnonzero(codes == code)
        support = np.searchsorted(places, shape.rows)
        rows[places] = _apart(members, int(support), len(places) - int(support))
    x = _attributes(table.cells[rows], rng.permutation(np.flatnonzero(table.origin != column)), shape)
    return Episode(x, codes[:, None].astype(np.float64), np.ones((1, shape.attributes), bool))


def random_rows(rng: Generator, table: Prepared, shape: Shape) -> Indices:
    return _apart(rng.permutation(table.rows), shape.rows, shape.queries)


def consecutive_rows(rng: Generator, table: Prepared, shape: Shape, order: Indices) -> Indices:
    """A run of rows in `order` as the support, and queries from anywhere else."""
    start = int(rng.integers(max(table.rows - shape.rows, 1)))
    run = slice(start, start + shape.rows)
    return _apart(
        np.concatenate([order[run], rng.permutation(np.delete(order, run))]), shape.rows, shape.queries
    )


def stack(episodes: Sequence[Episode], shape: Shape) -> Batch:
    x, y, allowed = (np.stack(field) for field in zip(*episodes, strict=True))
    support, queries = slice(shape.rows), slice(shape.rows, None)
    if shape.classes > 1:
        responses = class_responses(y[..., 0], shape.classes)
        unit, scored = np.ones((len(y), 1)), np.ones((len(y), 1), bool)
    else:
        scale = Scale(y[:, support])
        responses = numeric_responses(scale, y)
        unit, scored = scale.spread, scale.varies & (scale.spread > 1e-3)
    truth = responses[:, :, queries].swapaxes(-1, -2)
    truth_mask = scored[..., None] & ~np.isnan(truth[:, :, 0])
    inputs = Inputs(x[:, support])
    return Batch(
        Support(
            **{name: _tensor(a) for name, a in inputs.support(responses[:, :, support], allowed).items()}
        ),
        Queries(**{name: _tensor(a) for name, a in inputs.queries(x[:, queries]).items()}),
        _tensor(np.where(truth_mask[:, :, None], truth, 0.0)),
        _tensor(truth_mask),
        _tensor(unit),
    )


def _apart(rows: Indices, support: int, queries: int) -> Indices:
    """Support rows, then queries that are none of them. Rows repeat where there are too few."""
    if len(rows) >= support + queries:
        return rows[: support + queries]
    split = max(min(support, len(rows) - 2), 1)
    return np.concatenate([np.resize(rows[:split], support), np.resize(rows[split:], queries)])


def _attributes(cells: Floats, columns: Indices, shape: Shape) -> Floats:
    x = np.zeros((len(cells), shape.attributes))
    x[:, : len(columns)] = cells[:, columns[: shape.attributes]]
    return x


def _tensor(array: Array) -> torch.Tensor:
    return torch.from_numpy(np.ascontiguousarray(array, np.float32))

"""Support and query sets as the paper draws them, from tables that are already standardised."""

from collections.abc import Sequence

import numpy as np
import torch

from fewtab.arrays import Array, Bools, Floats, Indices
from fewtab_train.batch import Batch, Queries, Support

SUPPORT_ROWS, QUERY_ROWS = 3, 29


class Episodes:
    """Draws one episode from each table at once. A table's own response is its last column."""

    def __init__(self, tables: Sequence[Floats], classify: bool = False) -> None:
        self.classify = classify
        self.rows, self.columns = np.array([table.shape for table in tables]).T
        self.cells = np.zeros((len(tables), self.rows.max(), self.columns.max()), np.float32)
        for padded, table in zip(self.cells, tables, strict=True):
            padded[: len(table), : table.shape[1]] = table[:, ::-1]  # the response comes first

    def for_training(self, rng: np.random.Generator, resample: bool = True) -> Batch:
        """Algorithm 1, which draws the support and the queries independently."""
        support, queries = (
            shuffled(self.rows, rng)[:, :SUPPORT_ROWS],
            shuffled(self.rows, rng)[:, :QUERY_ROWS],
        )
        return self._batch(support, queries, self._resampled(rng) if resample else self._in_order())

    def for_scoring(self, rng: np.random.Generator, support_rows: int = SUPPORT_ROWS) -> Batch:
        """No query is a support row, so a short table has fewer queries."""
        rows = shuffled(self.rows, rng)
        return self._batch(rows[:, :support_rows], rows[:, support_rows:][:, :QUERY_ROWS], self._in_order())

    def _resampled(self, rng: np.random.Generator) -> Indices:
        """A random response and random attributes, at most as many as one random table has."""
        return shuffled(self.columns, rng)[:, : rng.choice(self.columns)]

    def _in_order(self) -> Indices:
        return np.tile(np.arange(self.columns.max()), (len(self.columns), 1))

    def _batch(self, support: Indices, queries: Indices, columns: Indices) -> Batch:
        tasks = np.arange(len(self.cells))[:, None, None]
        return make_batch(
            self.cells[tasks, support[:, :, None], columns[:, None]],
            self.cells[tasks, queries[:, :, None], columns[:, None]],
            attributes=columns[:, 1:] < self.columns[:, None],
            scored=queries < self.rows[:, None],
            classify=self.classify,
        )


def shuffled(counts: Indices, rng: np.random.Generator) -> Indices:
    """For each count, range(count) in a random order, followed by larger numbers as padding."""
    padding = np.arange(counts.max()) >= counts[:, None]
    return (rng.random(padding.shape, np.float32) + 2 * padding.astype(np.float32)).argsort(-1)


def make_batch(support: Array, queries: Array, attributes: Bools, scored: Bools, classify: bool) -> Batch:
    """From rows (B, N, 1 + I) and (B, M, 1 + I) that start with the response, and masks (B, I) and (B, M)."""

    def tensor(array: Array) -> torch.Tensor:
        return torch.from_numpy(np.ascontiguousarray(array, np.float32))

    def response(rows: Array) -> torch.Tensor:
        y = rows[:, None, :, :1]
        return tensor(np.concatenate([y <= 0, y > 0], -1) if classify else y)  # above the mean or not

    x, y, q = tensor(support[..., 1:]), response(support), tensor(queries[..., 1:].mT)
    return Batch(
        Support(x, torch.zeros_like(x), tensor(attributes[:, None]), y, torch.ones(y.shape[:-1])),
        Queries(q, torch.zeros_like(q)),
        truth=response(queries).mT,
        truth_mask=tensor(scored[:, None]),
        unit=torch.ones(len(x), 1),
    )

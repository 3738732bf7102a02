"""Holds out tables for validation. The choice does not depend on the seed, so runs can be compared."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fewtab_train.table import Table

LEAST_HELD_ROWS = 4


def split_tables(tables: Sequence[Table], share: float) -> tuple[list[Table], list[Table]]:
    """Training and validation tables, by whole families. A lone family gives a quarter of its rows."""
    families = sorted(
        {table.family for table in tables}, key=lambda name: hashlib.sha256(name.encode()).digest()
    )
    if len(families) == 1:
        parts = [_split_rows(table) for table in tables]
        return [kept for kept, _ in parts], [held for _, held in parts]
    held = set(families[: min(max(round(share * len(families)), 1), len(families) - 1)])
    return [t for t in tables if t.family not in held], [t for t in tables if t.family in held]


def _split_rows(table: Table) -> tuple[Table, Table]:
    values = table.values if table.ordered else np.random.default_rng(0).permutation(table.values)
    cut = len(values) - max(len(values) // 4, LEAST_HELD_ROWS)
    return replace(table, values=values[:cut]), replace(table, values=values[cut:])

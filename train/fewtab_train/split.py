"""Holds out tables for validation. The choice does not depend on the seed, so runs can be compared."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fewtab.errors import InputError
from fewtab_train.pool import Prepared
from fewtab_train.table import Table

ENOUGH_HELD_ROWS = 40


def split_families(tables: Sequence[Table], share: float) -> tuple[list[Table], list[Table]]:
    """Training and validation tables, by whole families. A lone family gives some of its rows."""
    families = sorted({t.family for t in tables}, key=lambda name: hashlib.sha256(name.encode()).digest())
    if len(families) == 1:
        training, held_out = map(list, zip(*map(_split_rows, tables), strict=True))
        return training, held_out
    held = set(families[: min(max(round(share * len(families)), 1), len(families) - 1)])
    return [t for t in tables if t.family not in held], [t for t in tables if t.family in held]


def split_tables(tables: Sequence[Table], share: float) -> tuple[list[Table], list[Table]]:
    """The same, where each side must have something to predict."""
    training, held_out = split_families(tables, share)
    for part, purpose in ((training, "train"), (held_out, "validate")):
        if part and not any(map(_has_a_response, part)):
            raise InputError(
                f"Too little of {part[0].name} is left to {purpose} on: that takes a numeric response that "
                "varies, or two classes of four rows. Give more rows or more tables."
            )
    return training, held_out


def _split_rows(table: Table) -> tuple[Table, Table]:
    """Hold out a quarter of the rows, or up to half of a short table's."""
    values = table.values if table.ordered else np.random.default_rng(0).permutation(table.values)
    cut = len(values) - max(len(values) // 4, min(len(values) // 2, ENOUGH_HELD_ROWS))
    first, last = (
        replace(table, values=values[part], faulty=None if table.faulty is None else table.faulty[part])
        for part in (slice(cut), slice(cut, None))
    )
    return first, last


def _has_a_response(table: Table) -> bool:
    prepared = Prepared(table)
    return bool(len(prepared.numeric_responses) or prepared.class_responses)

"""A table to draw episodes from."""

from dataclasses import dataclass

from fewtab.arrays import Bools, Floats


@dataclass(frozen=True)
class Table:
    name: str
    values: Floats  # (rows, columns) in raw units, NaN where missing; a categorical column holds class codes
    categorical: frozenset[int] = frozenset()  # positions of the categorical columns
    response: int | None = None  # the only column that may be a response; None lets any be one
    family: str = ""  # tables of one family are never split between training and validation
    ordered: bool = False  # rows are in time order, as in a machine's log
    digest: str = ""  # identifies the source file's content; empty for a generated table
    generated: bool = False
    faulty: Bools | None = None  # which rows are labelled as faults, in a log that keeps them

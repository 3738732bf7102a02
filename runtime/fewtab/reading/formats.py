"""Workbooks, Parquet and ARFF, through the libraries of the `formats` extra."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np

from fewtab.errors import FewtabError, InputError, needs_extra
from fewtab.reading.delimited import delimited_grids
from fewtab.reading.names import check_width, unique_names
from fewtab.reading.options import Options
from fewtab.reading.packing import Cells, pack
from fewtab.reading.table import Grid, Report

BATCH_CELLS = 500_000
ARFF_TYPES = re.compile(r"""^(\s*@attribute\s+(?:'[^']*'|"[^"]*"|\S+))\s+(integer|date)\b.*""", re.I | re.M)


def workbook_grids(file: BinaryIO, report: Report, options: Options) -> Iterator[Grid]:
    """The named sheet or the first that holds anything, whose titles and footers are found as in text."""
    with needs_extra("formats", f"Reading {report.source}"):
        from python_calamine import CalamineWorkbook
    report.format, report.unit = "workbook", "row"
    with _library_errors(report):
        book = CalamineWorkbook.from_filelike(file)
        wanted = options.get("sheet")
        if wanted is not None and wanted not in book.sheet_names:
            raise InputError(
                f"{report.source} has no sheet '{wanted}'. It has: {', '.join(book.sheet_names)}."
            )
        names = book.sheet_names if wanted is None else [wanted]
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        sheet = next((sheet for sheet in sheets if sheet.start), None)
    if sheet is None or sheet.start is None:
        raise InputError(f"{report.source} is empty. It needs a header and rows of data.")
    check_width(sheet.width, report.source)
    report.sheet = sheet.name
    text = io.StringIO()
    text.write("\n" * sheet.start[0])
    rows = ([_spell(value, report).replace("\n", " ") for value in row] for row in sheet.to_python())
    csv.writer(text, lineterminator="\n").writerows(rows)
    yield from delimited_grids(
        iter([text.getvalue().replace("\r", "")]), report, {**options, "separator": ","}
    )


def parquet_grids(file: BinaryIO, report: Report) -> Iterator[Grid]:
    with needs_extra("formats", f"Reading {report.source}"):
        from pyarrow.parquet import ParquetFile
    report.format, report.unit = "Parquet", "row"
    with _library_errors(report):
        parquet, row = ParquetFile(file), 1
        names = unique_names(parquet.schema_arrow.names, report.source)
        if not parquet.metadata.num_rows:
            yield Grid.of(names, [pack([])] * len(names), np.arange(0))
        for batch in parquet.iter_batches(BATCH_CELLS // max(len(names), 1), use_threads=False):
            columns = [_arrow_cells(column, report) for column in batch.columns]
            yield Grid.of(names, columns, row + np.arange(len(batch)))
            row += len(batch)


def arff_grids(blocks: Iterator[str], report: Report) -> Iterator[Grid]:
    with needs_extra("formats", f"Reading {report.source}"):
        import arff
    report.format, report.unit = "ARFF", "row"
    with _library_errors(report):
        # The library cuts the decimals off an "integer" and knows no dates.
        types = {"integer": "real", "date": "string"}
        data = arff.loads(
            ARFF_TYPES.sub(lambda found: f"{found[1]} {types[found[2].lower()]}", "".join(blocks))
        )
    names = unique_names((name for name, _ in data["attributes"]), report.source)
    columns = [pack(_spell(row[at], report) for row in data["data"]) for at in range(len(names))]
    yield Grid.of(names, columns, 1 + np.arange(len(data["data"])))


def _arrow_cells(column: Any, report: Report) -> Cells:
    from pyarrow import types

    if types.is_nested(column.type) or types.is_binary(column.type):
        return pack(_spell(value, report) for value in column.to_pylist())
    cells = pack(column.cast("string").fill_null("").to_pylist())
    if report.conventions.decimal.given == "," and (
        types.is_floating(column.type) or types.is_decimal(column.type)
    ):
        return np.strings.replace(cells, b".", b",")
    return cells


def _spell(value: object, report: Report) -> str:
    """A stored value as text that reads back as itself."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", report.conventions.decimal.given or ".")
    return "" if value is None else str(value)


@contextmanager
def _library_errors(report: Report) -> Iterator[None]:
    try:
        yield
    except FewtabError:
        raise
    except Exception as error:  # each library has its own, and a damaged file can raise any
        cause = " ".join(str(error).split()).rstrip(".")
        raise InputError(
            f"{report.source} is not a readable {report.format} file: {cause}. Save it again."
        ) from None

"""Reading tables as people save them.

bytes -> decoding -> layout (separator, header, footer) -> grids of text -> conventions -> Columns
"""

from fewtab.reading.cells import is_missing, parse_boolean, parse_number
from fewtab.reading.files import read_chunks, read_table
from fewtab.reading.json_lines import flatten
from fewtab.reading.lists import read_cells, read_numbers, read_times
from fewtab.reading.live import LineReader, Row
from fewtab.reading.options import Missing, Options
from fewtab.reading.table import Columns

__all__ = [
    "Columns",
    "LineReader",
    "Missing",
    "Options",
    "Row",
    "flatten",
    "is_missing",
    "parse_boolean",
    "parse_number",
    "read_cells",
    "read_chunks",
    "read_numbers",
    "read_table",
    "read_times",
]

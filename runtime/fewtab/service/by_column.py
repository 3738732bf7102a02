"""Reading a file in which one column names each row's machine."""

from typing import Unpack

from fewtab.cells import Codes
from fewtab.errors import InputError
from fewtab.names import Names
from fewtab.reading import Columns, LineReader, Options, Row
from fewtab.service.streams import MACHINE


class ByColumn(LineReader):
    """Moves that column to the key MACHINE, as it was written: 007 and 7 are two machines."""

    def __init__(self, by: str, source: str, missing: Codes = (), **options: Unpack[Options]) -> None:
        super().__init__(source, missing, **options)
        self._by = by

    def _convert(self, table: Columns) -> list[Row]:
        rows, names = super()._convert(table), Names(list(table), self.source)
        if (position := names.find(self._by)) is None:
            if rows and (self.names or self.arranger.has_rearranged):  # a later JSON line may have it
                raise self._absent(names)
            return rows
        column = list(table)[position]
        self.doubts.pop(column, None)
        for row, machine in zip(rows, table.text(column), strict=True):
            del row.cells[column]
            row.cells[MACHINE] = machine
        return rows

    def _absent(self, names: Names) -> InputError:
        if self.arranger.has_rearranged and not self.arranger.is_backwards:
            return InputError(
                f"{self.source} is a log of tags, and --by needs a column for each sensor. Export it so, "
                "or pass --tags none if each row is a whole reading."
            )
        return names.absent(self._by, "--by names")

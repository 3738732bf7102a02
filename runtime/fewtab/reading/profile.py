"""What a table's data rows look like, learned from the top of a file that may hold other text too."""

import re
from collections import Counter, defaultdict

from fewtab.reading.cells import Codes
from fewtab.reading.kinds import GAP, VALUE, WORD, is_prose, is_remark, is_units, kinds_of
from fewtab.reading.records import Record
from fewtab.reading.times import match_time

TOTAL = re.compile(r"((grand|sub) ?)?totals?|sum|summe|gesamt|totaal|totale", re.IGNORECASE)
STATISTIC = re.compile(
    r"mean|average|avg|median|min(imum)?|max(imum)?|count|std|st ?dev|mittelwert", re.IGNORECASE
)


class Profile:
    """Rows of one width with words in the same places are alike. The data is the group with most values.

    `members` are the indices of that group's rows, and `typed` the columns in which they hold values.
    """

    def __init__(self, records: list[Record], codes: Codes) -> None:
        self._codes = codes
        self.lines, rows = [record.line for record in records], [record.cells for record in records]
        self.rows, self.kinds = rows, [self.kinds_of(cells) for cells in rows]
        groups: dict[str, list[int]] = defaultdict(list)
        for at, kinds in enumerate(self.kinds):
            if VALUE in kinds and not is_remark(rows[at]):
                groups[kinds.replace(VALUE, GAP)].append(at)
        by_width: dict[int, list[int]] = defaultdict(list)  # for a table of words alone
        for at, cells in enumerate(rows):
            by_width[len(cells)].append(at)
        self.members = max(
            reversed((groups or by_width).values()),
            key=lambda group: sum(self.kinds[at].count(VALUE if groups else WORD) for at in group),
        )
        kinds_by_column = zip(*{self.kinds[at] for at in self.members}, strict=True)
        self.typed = [column for column, kinds in enumerate(kinds_by_column) if VALUE in kinds]
        self.data_rows = len(self.members) if self.typed else 0
        self._is_log = all(match_time(rows[at][0]) for at in self.members[:5])
        columns = zip(*(rows[at] for at in self.members), strict=True)
        filled = [len(cells) - cells.count("") for cells in columns]
        self.used = [column for column, count in enumerate(filled) if count]
        # A row may leave out its last cells only where these are mostly empty.
        self.least = 1 + max((at for at in self.used if 2 * filled[at] >= len(self.members)), default=0)

    def kinds_of(self, cells: list[str]) -> str:
        if self._codes.words:
            cells = [
                "" if cell.lower() in self._codes.words and kinds_of([cell]) == WORD else cell
                for cell in cells
            ]
        return kinds_of(cells)

    def in_typed(self, kinds: str) -> str:
        """The kinds of a row's cells in the typed columns, without the gaps."""
        return "".join([kinds[column] for column in self.typed if column < len(kinds)]).replace(GAP, "")

    def is_data(self, at: int) -> bool:
        """A stray word does not stop a row from being data: its column must show it."""
        cells, typed = self.rows[at], self.in_typed(self.kinds[at])
        if len(cells) < self.least or is_remark(cells) or not any(cell.strip("-=_# ") for cell in cells):
            return False
        if self._is_caption(cells):
            return False
        if typed.startswith(VALUE) or typed.count(VALUE) >= typed.count(WORD):
            return True
        return VALUE in typed and len(self.words(at)) == 1 and not is_units(cells)

    def words(self, at: int) -> set[str]:
        return {cell for cell, kind in zip(self.rows[at], self.kinds[at], strict=True) if kind == WORD}

    def _is_caption(self, cells: list[str]) -> bool:
        """A word where a log has its time: "Offset,0,0" says something about the columns, and is no reading."""
        return self._is_log and self.kinds_of(cells[:1]) == WORD and not re.search(r"\d", cells[0])

    def could_be_header(self, at: int) -> bool:
        cells, kinds = self.rows[at], self.kinds[at]
        filled, whole = len(cells) - cells.count(""), len(cells) >= self.least
        if is_remark(cells) and not (whole and cells[0].startswith("#")):
            return False
        wordy = kinds.count(WORD) > kinds.count(VALUE) or self._is_caption(cells)
        return wordy and 2 * filled >= len(self.used) and (whole or filled > 1)

    def recurs(self, at: int) -> bool:
        """Whether a word of this row comes again in its column, in a row of data, as categories do."""
        cells = self.rows[at]
        words = [column for column, kind in enumerate(self.kinds[at]) if kind == WORD]
        others = (
            row for other, row in enumerate(self.rows) if other > at and self.is_data(other) and row != cells
        )
        return any(row[column] == cells[column] for row in others for column in words if column < len(row))

    def is_footer(self, cells: list[str]) -> bool:
        """Whether a row at the end of the file is a note or a summary."""
        kinds = self.kinds_of(cells)
        column, first = next((at, cell) for at, cell in enumerate(cells) if cell)
        label, typed = first.rstrip(":. "), self.in_typed(kinds)
        if TOTAL.fullmatch(label) or STATISTIC.fullmatch(label):
            seen = Counter(row[column] for row in self.rows if column < len(row))
            are_names = (
                len(seen) > 5 and max(seen.values()) == 1
            )  # and not classes, of which one is "average"
            if column in self.typed or are_names or (TOTAL.fullmatch(label) and seen[first] <= 1):
                return len(cells) > 1
        if self._is_caption(cells):
            return True
        if kinds[column] == VALUE or not is_prose(first):
            return False
        if len(cells) < self.least:
            return is_remark(cells) or column in self.typed or VALUE not in typed
        unlike = column in self.typed or first.count(" ") > max(
            self.rows[at][column].count(" ") for at in self.members
        )
        padded_note = len(self.used) > 1 and sum(map(bool, cells)) == 1 and unlike
        return is_remark(cells) or (padded_note and kinds[column] == WORD and column <= self.used[0])

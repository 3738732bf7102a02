"""A file's decimal mark and order of dates, learned from its cells, and its columns read under them."""

from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from fewtab.arrays import Array
from fewtab.errors import InputError
from fewtab.reading.cells import BOOLEANS, Codes, parse_number
from fewtab.reading.numbers import Reading, number_readings
from fewtab.reading.options import Missing, Options
from fewtab.reading.packing import Text, batches, distinct, joined
from fewtab.reading.times import crosses_midnight, match_time, time_readings


class AmbiguityError(InputError):
    """A column reads in two ways. `row` is the first on which they differ."""

    def __init__(self, message: str, row: int) -> None:
        super().__init__(message)
        self.row = row


@dataclass
class Choice:
    """One convention. A column keeps the answer that it first got, so that all its chunks read alike."""

    option: str
    given: str | None
    shared: bool = True  # whether what one column proves holds for the others
    shown: set[str] = field(default_factory=set)  # what columns have proved
    columns: dict[str, str] = field(default_factory=dict)

    def choose(
        self, name: str, text: Text, readings: dict[str, Reading], default: str | None = None
    ) -> Reading:
        """The reading that fits most cells, else the one that other columns proved, else the default."""
        if known := self.given or self.columns.get(name):
            return readings[known]
        strays = {key: np.count_nonzero(reading.stray) for key, reading in readings.items()}
        fitting = {key: readings[key] for key in readings if strays[key] == min(strays.values())}
        choice, proved = next(iter(fitting)), len(fitting) == 1
        if not proved:
            if (row := _first_difference(list(fitting.values()))) is None:
                return fitting[choice]
            if self.shared and len(shown := self.shown & fitting.keys()) == 1:
                choice = shown.pop()
            elif default:
                choice = default
            else:
                raise self._ambiguity(name, joined(text)[row].decode(), fitting, row)
        if strays[choice] == 0:
            self.columns[name] = choice
            self.shown.update([choice] if proved else [])
        return fitting[choice]

    def _ambiguity(self, name: str, text: str, readings: dict[str, Reading], row: int) -> AmbiguityError:
        ways = [f"{_show(each.values[row])} (--{self.option} {key})" for key, each in readings.items()]
        column = f" in column '{name}'" if name else ""
        message = f"'{text}'{column} is ambiguous: it could be {' or '.join(ways)}."
        return AmbiguityError(f"{message} Say which ({self.option}= in read_table).", row)


def _first_difference(readings: list[Reading]) -> int | None:
    first, *others = (reading.values for reading in readings)
    for values in others:
        differ = (values != first) & ~(np.isnan(values) & np.isnan(first))
        if differ.any():
            return int(differ.argmax())
    return None


def _has_thousands_comma(point: Reading, comma: Reading) -> bool:
    equally_good = np.count_nonzero(point.stray) == np.count_nonzero(comma.stray)
    return bool(equally_good and (abs(point.values) > abs(comma.values)).any())


def _show(value: np.generic) -> str:
    return str(value.astype("M8[D]")) if isinstance(value, np.datetime64) else f"{value:.15g}"


class Conventions:
    """Turns columns of text into arrays. Each column teaches it something about the others."""

    def __init__(self, missing: Missing, options: Options) -> None:
        self.codes = Codes(missing)
        self.decimal = Choice("decimal", options.get("decimal"), shared=False)
        self.dates = Choice("dates", options.get("dates"))
        self.separator: str | None = None  # of the file; None where numbers were stored as numbers

    def set_separator(self, separator: str) -> None:
        """In delimited text, one program has written all the numbers, in one way."""
        self.separator, self.decimal.shared = separator, True

    def convert(self, columns: dict[str, Text]) -> tuple[dict[str, Array], dict[str, AmbiguityError]]:
        """Every column as the kind that all its cells fit. An ambiguous one stays text, with its doubt."""
        arrays, doubts = {}, {}
        for name, text in columns.items():
            with suppress(AmbiguityError):
                arrays[name] = self.column(name, text, assume=False)
        for name in [name for name in columns if name not in arrays]:
            try:
                arrays[name] = self.column(name, columns[name])
            except AmbiguityError as doubt:
                arrays[name], doubts[name] = self.labels(columns[name]), doubt.with_traceback(None)
        return {name: arrays[name] for name in columns}, doubts

    def column(self, name: str, text: Text, assume: bool = True) -> Array:
        first = self._first_filled(text)
        if parse_number(first) is not None or parse_number(first, ",") is not None:
            reading = self.numbers(name, text, assume)
        elif match_time(first):
            reading = self.times(name, text)
        elif first.lower() in BOOLEANS and (flags := self._booleans(text)) is not None:
            return flags
        else:
            return self.labels(text)
        return self.labels(text) if reading.stray.any() else reading.values

    def numbers(self, name: str, text: Text, assume: bool = True) -> Reading:
        """1.234 has a decimal point unless the file has decimal commas or semicolons.

        Without `assume` it is ambiguous, since a column that is still to be read may show such commas.
        """
        readings = number_readings(text, self.codes)
        point, comma = readings["."], readings[","]
        if self.separator == ";" or _has_thousands_comma(point, comma):
            return self.decimal.choose(name, text, readings)
        if self.separator is None:  # 1.234 may be a stored number, or text like that of other columns
            assume = assume and "," not in self.decimal.shown
        return self.decimal.choose(name, text, readings, "." if assume else None)

    def times(self, name: str, text: Text) -> Reading:
        readings = time_readings(joined(text), self.codes)
        try:
            return self.dates.choose(name, text, readings)
        except AmbiguityError:
            running = [key for key, each in readings.items() if crosses_midnight(each.values)]
            if len(running) != 1 or readings[running[0]].stray.any():
                raise
            return self.dates.choose(name, text, {running[0]: readings[running[0]]})

    def labels(self, text: Text) -> Array:
        texts, index = distinct(joined(text))
        labels = np.fromiter(texts, object, len(texts))
        labels[self.codes.gaps(texts, label=True)] = None
        return labels[index]

    def _first_filled(self, text: Text) -> str:
        for cells in chain([text[0][:8]], batches(text)):
            texts = distinct(cells)[0]
            if not (gaps := self.codes.gaps(texts)).all():
                return texts[gaps.argmin()]
        return "0"  # an empty column is one of numbers

    def _booleans(self, text: Text) -> Array | None:
        texts, index = distinct(joined(text))
        gaps = self.codes.gaps(texts, label=True)
        words = {cell.lower() for cell, gap in zip(texts, gaps, strict=True) if not gap}
        letters = {word for word in words if len(word) == 1}  # N alone may be north, F female
        if not words <= BOOLEANS.keys() or letters not in (set(), {"y", "n"}, {"t", "f"}):
            return None
        flags = np.array([BOOLEANS.get(cell.lower(), False) for cell in texts])
        return (np.where(gaps, np.nan, flags) if gaps.any() else flags)[index]

"""Readings from a file, a pipe or standard input."""

import os
import select
import stat
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from fewtab.cells import Codes
from fewtab.errors import InputError
from fewtab.reading import LineReader, Options, Row
from fewtab.reading.decoding import file_encoding
from fewtab.reading.files import WORKBOOKS
from fewtab.service.settings import Settings
from fewtab.storage import MAGIC

CHUNK = 1 << 16
NOT_LINES = (*WORKBOOKS, b"PAR1", b"\x1f\x8b", MAGIC)  # also Parquet, gzip and a saved task
HEAD = 1 << 16  # bytes by which a file is known again; they must reach past the widest header

MACHINE = ""  # the key of a row's cells under which it names its machine, where there are many

NewReader = Callable[..., LineReader]


class Feed(Protocol):
    """Where one machine's rows come from."""

    name: str
    live: bool  # whether readings come as they happen
    reader: LineReader


class Source(Protocol):
    name: str
    live: bool
    lost: list[str]  # where rows are gone for good, in words; whoever reports one removes it

    @property
    def is_behind(self) -> bool:
        """Whether the last poll's rows may have waited long."""

    @property
    def count(self) -> int | None:
        """The rows dealt with in all runs, where machines share a file that a restart reads again."""

    def feed(self, machine: str, settings: Settings, missing: Codes, needs: Sequence[str]) -> Feed:
        """That of a machine with these codes for no reading, which needs these columns."""

    def poll(self, timeout: float) -> list[Row] | None:
        """The rows that came within the timeout, or None at the end."""

    def heard_until(self) -> float:
        """The time on the monotonic clock up to which all that came has been given out."""

    def judged(self, row: Row) -> None:
        """This row has been dealt with."""

    def bookmark(self) -> dict[str, Any]:
        """What lets a later run carry on after the last such row."""


class Stream:
    """A file or a pipe, read to its end."""

    def __init__(self, path: str, missing: Codes, options: Options, reader: NewReader = LineReader) -> None:
        self._new_reader = reader
        self.name = "standard input" if path == "-" else path
        self._settings = missing, options
        self.lost: list[str] = []
        self.is_behind = False
        self._open(sys.stdin.fileno() if path == "-" else path)
        self.live = not stat.S_ISREG(os.fstat(self._file.fileno()).st_mode)
        self._ended, self._waited = False, 0.0
        if not self.live and os.pread(self._file.fileno(), HEAD, 0).startswith(NOT_LINES):
            raise InputError(f"{self.name} is not CSV or JSON Lines. Save or unpack it as one of those.")

    def _open(self, where: int | str) -> None:
        self._file = open(where, "rb", buffering=0, closefd=isinstance(where, str))  # noqa: SIM115
        missing, options = self._settings
        if not options.get("encoding") and stat.S_ISREG(os.fstat(self._file.fileno()).st_mode):
            with open(self._file.fileno(), "rb", closefd=False) as file:
                found = file_encoding(file)
            options = options if found == "utf_8" else {**options, "encoding": found}
        self.reader = self._new_reader(self.name, missing, **options)

    @property
    def count(self) -> int | None:
        return None

    def feed(self, machine: str, settings: Settings, missing: Codes, needs: Sequence[str]) -> Feed:
        return self

    def heard_until(self) -> float:
        return time.monotonic()

    def poll(self, timeout: float) -> list[Row] | None:
        """Short waits add up to a pause, so that a busy pipe does not hold rows back for ever."""
        if self._ended:
            return self.reader.close() if self.reader.has_more else None
        began = time.monotonic()
        if self.reader.has_more or not select.select([self._file], [], [], max(timeout - self._waited, 0))[0]:
            self._waited = 0.0
            return self.reader.flush()
        self._waited += time.monotonic() - began
        if data := self._read():
            return self.reader.feed(data)
        self._ended = True
        self._file.close()
        return self.reader.close()

    def _read(self) -> bytes:
        data = self._file.read(CHUNK)
        self.is_behind = len(data) == CHUNK
        return data

    def judged(self, row: Row) -> None:
        """A pipe cannot be read again."""

    def bookmark(self) -> dict[str, Any]:
        return {}

"""Readings from a file, a growing file, a pipe or standard input."""

import os
import select
import stat
import sys
import time
import zlib
from pathlib import Path
from typing import Any, Protocol

from fewtab.cells import Codes
from fewtab.errors import InputError
from fewtab.reading import LineReader, Options, Row
from fewtab.reading.decoding import file_encoding
from fewtab.reading.files import WORKBOOKS
from fewtab.storage import MAGIC

CHUNK = 1 << 16
NOT_LINES = (*WORKBOOKS, b"PAR1", b"\x1f\x8b", MAGIC)  # also Parquet, gzip and a saved task
HEAD = 1 << 16  # bytes by which a file is known again; they must reach past the widest header


class Source(Protocol):
    name: str
    live: bool  # whether readings come as they happen
    reader: LineReader

    def poll(self, timeout: float) -> list[Row] | None:
        """The rows that came within the timeout, or None at the end."""

    def bookmark(self, line: int) -> dict[str, Any]:
        """What lets a later run carry on after this line."""


class Stream:
    """A file or a pipe, read to its end."""

    def __init__(self, path: str, missing: Codes, options: Options) -> None:
        self.name = "standard input" if path == "-" else path
        self._settings = missing, options
        self._open(sys.stdin.fileno() if path == "-" else path)
        self.live = not stat.S_ISREG(os.fstat(self._file.fileno()).st_mode)
        self._ended = False
        if not self.live and os.pread(self._file.fileno(), HEAD, 0).startswith(NOT_LINES):
            raise InputError(f"{self.name} is not CSV or JSON Lines. Save or unpack it as one of those.")

    def _open(self, where: int | str) -> None:
        self._file = open(where, "rb", buffering=0, closefd=isinstance(where, str))  # noqa: SIM115
        missing, options = self._settings
        if not options.get("encoding") and stat.S_ISREG(os.fstat(self._file.fileno()).st_mode):
            with open(self._file.fileno(), "rb", closefd=False) as file:
                found = file_encoding(file)
            options = options if found == "utf_8" else {**options, "encoding": found}
        self.reader = LineReader(self.name, missing, **options)

    def poll(self, timeout: float) -> list[Row] | None:
        if self._ended:
            return None
        if not select.select([self._file], [], [], timeout)[0]:
            return self.reader.flush()
        if data := self._file.read(CHUNK):
            return self.reader.feed(data)
        self._ended = True
        self._file.close()
        return self.reader.close()

    def bookmark(self, line: int) -> dict[str, Any]:
        return {}


class GrowingFile(Stream):
    """Waits for more at the end, and starts again when the file is replaced or cut short."""

    def __init__(self, path: str, missing: Codes, options: Options, bookmark: dict[str, Any]) -> None:
        super().__init__(path, missing, options)
        self.live = True
        self._know(os.pread(self._file.fileno(), HEAD, 0))
        known = bookmark and zlib.crc32(self._head[: bookmark["bytes"]]) == bookmark["head"]
        self._seen: int = bookmark["line"] if known else 0

    def _know(self, head: bytes) -> None:
        self._head, self._mark = head, {"bytes": len(head), "head": zlib.crc32(head)}

    def poll(self, timeout: float) -> list[Row]:
        head = os.pread(self._file.fileno(), HEAD, 0)
        if not head.startswith(self._head) or os.fstat(self._file.fileno()).st_size < self._file.tell():
            return self._start_again()
        self._know(head)
        if data := self._file.read(CHUNK):
            return self._unseen(self.reader.feed(data))
        if rows := self.reader.flush():
            return self._unseen(rows)
        if self._replaced():
            return self._start_again()
        time.sleep(timeout)
        return []

    def _unseen(self, rows: list[Row]) -> list[Row]:
        return [row for row in rows if row.line > self._seen]

    def _replaced(self) -> bool:
        try:
            return not os.path.samestat(Path(self.name).stat(), os.fstat(self._file.fileno()))
        except FileNotFoundError:  # rotated away, and the new one is not there yet
            return False

    def _start_again(self) -> list[Row]:
        self._file.close()
        self._open(self.name)
        self._head, self._seen = b"", 0
        return []

    def bookmark(self, line: int) -> dict[str, Any]:
        return {"line": line, **self._mark}

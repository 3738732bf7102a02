"""Following a growing file through rotations and restarts, so that each of its rows is read once."""

import glob
import os
import time
import zlib
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from fewtab.cells import Codes
from fewtab.errors import InputError
from fewtab.reading import LineReader, Options, Row
from fewtab.service.streams import HEAD, NOT_LINES, NewReader, Stream

Bookmark = dict[str, Any]


class GrowingFile(Stream):
    """A bookmark knows a file by its first bytes, and has its columns' names and the last line judged.

    Where the file at the path is no longer that one, the rest of the old one is looked for beside it.
    """

    def __init__(
        self, path: str, missing: Codes, options: Options, bookmark: Bookmark, reader: NewReader = LineReader
    ) -> None:
        super().__init__(path, missing, options, reader)
        self.live, self._path = True, Path(path)
        self._mark: Bookmark = dict(bookmark)
        self._last: Row | None = None
        self._head = b""
        self.reader.report.conventions.dates.columns |= bookmark.get("dates", {})
        self._resume(drained=False)

    def poll(self, timeout: float) -> list[Row]:
        head = os.pread(self._file.fileno(), HEAD, 0)
        is_cut = not head.startswith(self._head) or os.fstat(self._file.fileno()).st_size < self._file.tell()
        if not is_cut:
            self._head = head
            if data := self._read():
                return self._unseen(self.reader.feed(data))
            if rows := self.reader.flush():
                return self._unseen(rows)
            if self.reader.arranger.is_backwards:
                raise InputError(
                    f"{self.name} has its newest row first, so it cannot be followed. Leave out --follow."
                )
        if not (self._older or self._has_successor(is_cut)):
            self._wait(timeout)
            return []
        if not is_cut and not self._continues(self._path) and (rows := self._unseen(self.reader.close())):
            return rows  # a last line without its end
        held = self.reader.arranger.held
        if self._older:
            self._begin(self._older.pop(0), 0)
        else:
            self._resume(drained=not is_cut)
        self.reader.arranger.held = held  # a tag keeps its value into the next file
        return []

    def _wait(self, seconds: float) -> None:
        time.sleep(seconds)

    def judged(self, row: Row) -> None:
        self._last = row

    def bookmark(self) -> Bookmark:
        if self._last:
            file: Bookmark = {
                "bytes": len(self._head),
                "head": zlib.crc32(self._head),
                "names": self.reader.names,
            }
            file["dates"] = dict(self.reader.report.conventions.dates.columns)  # 01/03 may come after 28/02
            self._mark = file | {"line": self._last.line, "row": _fingerprint(self._last)}
        return self._mark

    def _unseen(self, rows: list[Row]) -> list[Row]:
        return [row for row in rows if row.line > self._seen]

    def _has_successor(self, is_cut: bool) -> bool:
        """Whether the path has other content. A file that only has our first bytes so far may be a copy."""
        try:
            with self._path.open("rb") as file:
                head, same = (
                    file.read(HEAD),
                    os.path.samestat(os.fstat(file.fileno()), os.fstat(self._file.fileno())),
                )
        except FileNotFoundError:  # rotated away, and the new one is not there yet
            return False
        return (is_cut or not same) and not (len(head) < len(self._head) and self._head.startswith(head))

    def _continues(self, path: Path) -> bool:
        """Whether the file begins as the bookmark's did."""
        mark = self.bookmark()
        return bool(mark) and zlib.crc32(_start_of(path)[: mark["bytes"]]) == mark["head"]

    def _resume(self, drained: bool) -> None:
        """Find where the bookmark is now. `drained` says that its file was read to the end."""
        mark = self.bookmark()
        self._older: list[Path] = []  # the files to read next, the last of which is at the path
        if self._continues(self._path):
            return self._begin(self._path, mark["line"])
        if line := self._line_with(mark.get("row")):  # a copy that has dropped its oldest rows
            return self._begin(self._path, line)
        if not mark:
            return self._begin(self._path, 0)
        rotated = sorted(self._rotated(), key=lambda path: path.stat().st_mtime_ns)
        if not (known := list(filter(self._continues, rotated))):
            if not drained:
                gone = f"Any rows after line {mark['line']} are gone."
                self.lost.append(f"{self.name} was cut short or replaced. {gone}")
            return self._begin(self._path, 0)
        later = rotated[rotated.index(known[-1]) + 1 :]
        packed = [path for path in later if _start_of(path).startswith(NOT_LINES)]
        self.lost += [f"{path} is packed, so its rows were not read." for path in packed]
        self._older = [*(path for path in later if path not in packed), self._path]
        return self._begin(self._older.pop(0), 0) if drained else self._begin(known[-1], mark["line"])

    def _rotated(self) -> Iterator[Path]:
        """Files named like log.csv.1, log.csv-20250131 or log.2025-01-31.csv."""
        name, stem, suffix = map(glob.escape, (self._path.name, self._path.stem, self._path.suffix))
        for pattern in {
            f"{name}[._-][0-9]*",
            f"{name}.old",
            f"{stem}.old",
            f"{stem}.[0-9]*{suffix}",
            f"{stem}[_-]2[0-9][0-9][0-9]*{suffix}",
        }:
            yield from filter(Path.is_file, self._path.parent.glob(pattern))

    def _line_with(self, fingerprint: int | None) -> int | None:
        if fingerprint is None:
            return None
        self._begin(self._path, 0)
        rows = (row for data in iter(self._read, b"") for row in self.reader.feed(data) + self.reader.flush())
        return next((row.line for row in rows if _fingerprint(row) == fingerprint), None)

    def _begin(self, path: Path, seen: int) -> None:
        """Read a file from its start, and pass over `seen` lines. Without a header it has the last names."""
        names, conventions = self.bookmark().get("names"), self.reader.report.conventions
        self._file.close()
        self._open(str(path))
        self.reader.names, self.reader.report.conventions = names or [], conventions
        self._head, self._seen, self._last = os.pread(self._file.fileno(), HEAD, 0), seen, None


class SharedFile(GrowingFile):
    """A growing file with the rows of many machines, whose states were saved at different times.

    It starts at the earliest of their bookmarks. A machine passes over rows until `count` reaches its own.
    """

    def __init__(
        self, path: str, missing: Codes, options: Options, bookmarks: Iterable[Bookmark], reader: NewReader
    ) -> None:
        marks = sorted((mark for mark in bookmarks if "count" in mark), key=lambda mark: mark["count"])
        self._count: int = marks[0]["count"] if marks else 0
        self._furthest: int = marks[-1]["count"] if marks else 0
        super().__init__(path, missing, options, marks[0] if marks else {}, reader)
        lost = self.lost
        for mark in marks[1:]:
            if self.lost and mark["count"] > self._count:  # the count only holds from a place that is found
                self._mark, self._count, self.lost = mark, mark["count"], []
                self._resume(drained=False)
        self.lost = lost

    @property
    def count(self) -> int:
        return self._count

    def _wait(self, seconds: float) -> None:
        self._count = max(self._count, self._furthest)  # whatever comes after the file's end is new to all
        super()._wait(seconds)

    def judged(self, row: Row) -> None:
        super().judged(row)
        self._count += 1

    def bookmark(self) -> Bookmark:
        mark = super().bookmark()
        return mark and mark | {"count": self._count}


def _start_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(HEAD)
    except OSError:
        return b""


def _fingerprint(row: Row) -> int | None:
    """Only a row with a time can be known again: another may have the same values."""
    cells = list(row.cells.values())
    return zlib.crc32(repr(cells).encode()) if any(isinstance(cell, datetime) for cell in cells) else None

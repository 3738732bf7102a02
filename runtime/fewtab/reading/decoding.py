"""Bytes, in pieces of any size, to whole lines of text."""

import codecs
import io
from typing import BinaryIO

import numpy as np

from fewtab.errors import InputError
from fewtab.limits import MAX_LINE_LENGTH

SCANNED = 1 << 16  # bytes at a time


def find_encoding(lines: bytes) -> str:
    """UTF-8, UTF-16 with a byte-order mark, or Windows-1252."""
    if lines.isascii():  # importing the library would slow every start
        return "utf_8"
    from charset_normalizer import from_bytes

    # Tables are not prose: weighing their language takes "°C" for Chinese, or UTF-8 for Windows-1252.
    # A probe of no length leaves the choice to the byte-order mark, then to UTF-8 if it is valid.
    sample = lines[:-1] if len(lines) % 2 and lines.endswith((b"\n", b"\r")) else lines  # UTF-16 has pairs
    candidates = ["utf_8", "utf_16", "cp1252"]
    match = from_bytes(
        sample, steps=1, chunk_size=0, cp_isolation=candidates, preemptive_behaviour=False
    ).best()
    return match.encoding if match else "utf_8"


def whole_lines(data: bytes) -> bytes:
    return data[: max(data.rfind(b"\n"), data.rfind(b"\r")) + 1]


def file_encoding(file: BinaryIO) -> str:
    """From the first lines of a seekable file that are not ASCII. The file's position is kept."""
    position = file.tell()
    file.seek(0)
    blocks = iter(lambda: file.read(SCANNED) + file.readline(MAX_LINE_LENGTH), b"")
    sample = next((block for block in blocks if not block.isascii()), b"")
    is_cut = bool(file.read(1))
    file.seek(position)
    return find_encoding(whole_lines(sample) if is_cut else sample)


def count_lines(text: str) -> int:
    """`text.count("\\n")`, five times as fast."""
    return int(np.count_nonzero(np.frombuffer(text.encode(), np.uint8) == ord("\n")))


def too_long(source: str, line: int) -> InputError:
    return InputError(
        f"{source}, line {line} is longer than the limit of {MAX_LINE_LENGTH:,} characters. Is it a table?"
    )


class Decoder:
    """Gives lines that end in a line feed. One over the limit comes at once, cut short but still over it."""

    def __init__(self, encoding: str, errors: str = "strict") -> None:
        self._decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(errors), True)
        self._unfinished, self._overlong = "", False

    def feed(self, data: bytes, final: bool = False) -> str:
        text = self._decoder.decode(data, final).replace("\ufeff", "")
        if self._overlong:
            _, ended, text = text.partition("\n")
            self._overlong = not ended
        lines, ended, self._unfinished = (self._unfinished + text).rpartition("\n")
        if len(self._unfinished) > MAX_LINE_LENGTH or (final and self._unfinished):
            ended, self._unfinished, self._overlong = f"{ended}{self._unfinished}\n", "", True
        return lines + ended

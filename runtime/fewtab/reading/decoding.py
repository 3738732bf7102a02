"""Bytes, in pieces of any size, to whole lines of text."""

import codecs
import io

import numpy as np

from fewtab.errors import InputError
from fewtab.limits import MAX_LINE_LENGTH


def find_encoding(data: bytes, candidates: list[str]) -> str | None:
    from charset_normalizer import from_bytes

    # Tables are not prose: weighing their language takes "°C" for Chinese, or UTF-8 for Windows-1252.
    # A probe of no length leaves the choice to the byte-order mark, then to UTF-8 if it is valid.
    match = from_bytes(
        data, steps=1, chunk_size=0, cp_isolation=candidates, preemptive_behaviour=False
    ).best()
    return match.encoding if match else None


def count_lines(text: str) -> int:
    """`text.count("\\n")`, five times as fast."""
    return int(np.count_nonzero(np.frombuffer(text.encode(), np.uint8) == ord("\n")))


def too_long(source: str, line: int) -> InputError:
    return InputError(
        f"{source}, line {line} is longer than the limit of {MAX_LINE_LENGTH:,} characters. Is it a table?"
    )


class Decoder:
    """Gives lines that end in a line feed. One over the limit comes at once, cut short but still over it."""

    def __init__(self, encoding: str | None, errors: str = "strict") -> None:
        self.encoding = encoding  # None while everything has been ASCII
        self._errors = errors
        self._candidates = ["utf_8", "utf_16", "cp1252"]
        self._decoder: codecs.IncrementalDecoder | None = None
        self._newlines = io.IncrementalNewlineDecoder(None, translate=True)
        self._undecoded, self._unfinished, self._overlong = b"", "", False

    def feed(self, data: bytes, final: bool = False) -> str:
        text = self._newlines.decode(self._decode(data, final), final).replace("\ufeff", "")
        if self._overlong:
            _, ended, text = text.partition("\n")
            self._overlong = not ended
        lines, ended, self._unfinished = (self._unfinished + text).rpartition("\n")
        if len(self._unfinished) > MAX_LINE_LENGTH or (final and self._unfinished):
            ended, self._unfinished, self._overlong = f"{ended}{self._unfinished}\n", "", True
        return lines + ended

    def _decode(self, data: bytes, final: bool) -> str:
        if self._decoder is None:
            data, self._undecoded = self._undecoded + data, b""
            # Judge whole characters only: up to a line end, at an even length for the sake of UTF-16.
            end = len(data) if final else max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
            end = len(data) if len(data) - end > MAX_LINE_LENGTH else end
            if self.encoding is None and data[:end].isascii():
                self._undecoded = data[end:]
                if end:
                    self._candidates = ["utf_8", "cp1252"]  # too late for a byte-order mark
                return data[:end].decode()
            sample = data if final else data[: end - end % 2]
            self.encoding = self.encoding or find_encoding(sample, self._candidates) or "utf_8"
            self._decoder = codecs.getincrementaldecoder(self.encoding)(self._errors)
        return self._decoder.decode(data, final)

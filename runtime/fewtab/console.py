"""Where a command's words go: results to standard output, everything else to standard error."""

import os
import re
import stat
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TextIO, TypeVar

import click

from fewtab.errors import InputError

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
LISTED = 12  # names in one message
QUIET_SECONDS = 4.0  # work that is done sooner shows no progress

Step = TypeVar("Step")


def printable(text: str) -> str:
    """With control characters spelled as in JSON, so that a file cannot command the terminal."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def write(text: str | bytes) -> None:
    """Write results as UTF-8, whatever the locale, and unbuffered. A full disk is left with no half line."""
    if sys.stdout.isatty():
        text = printable(text if isinstance(text, str) else text.decode(errors="replace"))
    data = text.encode(errors="backslashreplace") if isinstance(text, str) else text
    stream, rest = getattr(sys.stdout.buffer, "raw", sys.stdout.buffer), memoryview(data)
    try:
        while rest:  # it may take only a part
            rest = rest[stream.write(rest) :]
    except OSError as error:
        if len(rest) < len(data):
            with suppress(OSError):
                stream.truncate(stream.seek(len(rest) - len(data), os.SEEK_CUR))
        error.filename = "standard output"
        raise


def tell(message: str) -> None:
    with suppress(OSError):  # a full disk under the messages is no reason to stop
        click.echo(printable(message), err=True)


def with_progress(doing: str, steps: Sequence[Step]) -> Iterator[Step]:
    """Says now and then how far the steps have got, if they take long."""
    start = told = time.monotonic()
    for done, step in enumerate(steps):
        if done and (now := time.monotonic()) - told >= (
            QUIET_SECONDS if told == start else 4 * QUIET_SECONDS
        ):
            told, left = now, (now - start) * (len(steps) / done - 1)
            tell(f"{doing}: {done} of {len(steps)} done, about {left:.0f} s left.")
        yield step


def listed(names: Iterable[object], most: int = LISTED) -> str:
    """'a, b, c', cut short where there are many."""
    words = list(map(str, names))
    more = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(words[:most]) + more


def counted(count: int, noun: str) -> str:
    plural = "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{'' if count == 1 else plural}"


def check_output(output: Path | None, *inputs: str | os.PathLike[str] | None) -> None:
    """Refuse an output, or standard output, that is an input under any name. An output needs its folder."""
    if output and not output.parent.is_dir():
        raise InputError(f"Cannot write {output}: there is no folder {output.parent}.")
    for source in filter(None, inputs):
        read = sys.stdin if source == "-" else source
        if output and _same_file(output, read):
            raise InputError(f"Writing {output} would overwrite an input. Choose another name.")
        if _same_file(sys.stdout, read):
            raise InputError(f"Standard output goes to {source}, which is an input. Send it elsewhere.")


def _same_file(*places: TextIO | str | os.PathLike[str]) -> bool:
    try:
        one, other = (
            Path(p).stat() if isinstance(p, str | os.PathLike) else os.fstat(p.fileno()) for p in places
        )
    except OSError:  # what does not exist is not overwritten
        return False
    return stat.S_ISREG(one.st_mode) and os.path.samestat(one, other)

"""Where a command's words go: results to standard output, everything else to standard error."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import click

from fewtab.errors import InputError

LISTED = 12  # names in one message


def write(text: str | bytes) -> None:
    """Write results as UTF-8, whatever the locale, and flush them."""
    rest = memoryview(text.encode(errors="backslashreplace") if isinstance(text, str) else text)
    try:
        while rest:  # an unbuffered stream may take only a part
            rest = rest[sys.stdout.buffer.write(rest) :]
        sys.stdout.buffer.flush()
    except OSError as error:
        error.filename = "standard output"
        raise


def tell(message: str) -> None:
    click.echo(message, err=True)


def listed(names: Iterable[object], most: int = LISTED) -> str:
    """'a, b, c', cut short where there are many."""
    words = list(map(str, names))
    more = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(words[:most]) + more


def counted(count: int, noun: str) -> str:
    plural = "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{'' if count == 1 else plural}"


def check_output(output: Path | None, *inputs: str | os.PathLike[str] | None) -> None:
    """Refuse an output that is one of the inputs under any name, or has no folder to go in."""
    if output is None:
        return
    if not output.parent.is_dir():
        raise InputError(f"Cannot write {output}: there is no folder {output.parent}.")
    for source in filter(None, inputs):
        with suppress(OSError):  # a file that does not exist is not overwritten
            status = os.fstat(sys.stdin.fileno()) if source == "-" else Path(source).stat()
            if os.path.samestat(output.stat(), status):
                raise InputError(f"Writing {output} would overwrite an input. Choose another name.")

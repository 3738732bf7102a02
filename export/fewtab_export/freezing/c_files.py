"""A frozen task as a C file and its header."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import jinja2
import numpy as np

from fewtab import __version__
from fewtab.arrays import Floats
from fewtab_export.freezing.c_body import FUNCTION, Body
from fewtab_export.freezing.frozen import PRODUCER, FreezingError, Frozen

# Measured on a Cortex-M4 with gcc -Os: the code of one step, the parts of libm and libgcc, and call frames.
_STEP_BYTES, _LIBRARY_BYTES, _FRAME_BYTES = 30, 7500, 500
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("fewtab_export.freezing"),
    trim_blocks=True,
    keep_trailing_newline=True,
    undefined=jinja2.StrictUndefined,
)


def check_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
        raise FreezingError(
            f"'{name}' begins the names in C, so it must be a letter and then letters, digits or underscores."
        )


def c_files(frozen: Frozen, body: Body, name: str) -> dict[str, bytes]:
    """The source and the header, by their suffixes."""
    sizes = [value.type.tensor_type.shape.dim[1].dim_value for value in frozen.model.graph.output]
    starts = np.cumsum([0, *sizes[: -2 if frozen.memory else -1]])
    facts = {"frozen": frozen, "name": name, "body": body, "function": FUNCTION, "starts": starts}
    facts |= {"producer": f"{PRODUCER} {__version__}", "strings": _strings}
    return {
        suffix: _TEMPLATES.get_template(f"task{suffix}.j2").render(facts).encode() for suffix in (".c", ".h")
    }


def footprint(frozen: Frozen, body: Body) -> tuple[int, int]:
    """About how many bytes of flash and of stack a Cortex-M4 needs."""
    flash = body.constant_bytes + _STEP_BYTES * body.steps + _LIBRARY_BYTES
    return flash, body.temporary_bytes + 4 * frozen.memory + _FRAME_BYTES


def run_c(files: Mapping[str, bytes], name: str, rows: Floats, memory: int) -> Floats:
    """The answers (M, outputs), from a program built by this computer's compiler: $CC, or else cc."""
    compiler = shlex.split(os.environ.get("CC") or "cc")
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for suffix, content in files.items():
            (folder / f"{name}{suffix}").write_bytes(content)
        (folder / "_trial.c").write_text(
            _TEMPLATES.get_template("trial.c.j2").render(name=name, memory=memory)
        )
        rows.tofile(folder / "rows")
        try:
            for command in (
                [*compiler, "-std=c99", "_trial.c", f"{name}.c", "-lm", "-o", "trial"],
                [folder / "trial"],
            ):
                subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True)
        except (OSError, subprocess.CalledProcessError) as error:
            reason = str(getattr(error, "stderr", None) or error)[:300].strip()
            raise FreezingError(
                f"The C is checked by running it, and '{compiler[0]}' could not do that: {reason}. "
                "Install a C compiler for this computer, or name one in CC. Nothing was written."
            ) from error
        return np.fromfile(folder / "answers").reshape(len(rows), -1)


def _strings(texts: Iterable[str]) -> str:
    """An array's initialiser. All that C could take for more than text is escaped, as UTF-8."""
    escaped = (
        re.sub(rb"[^\w ()%=.,:+-]", lambda found: b"\\%03o" % found[0][0], text.encode(errors="replace"))
        for text in texts
    )
    return "{" + ", ".join(f'"{text.decode()}"' for text in escaped) + "}"

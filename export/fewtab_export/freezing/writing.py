"""Freezes any task, checks the result against the task, and only then writes it."""

from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from fewtab import Classifier, Detector, Monitor, Regressor
from fewtab.options import COVERAGE
from fewtab.storage import replace_atomically
from fewtab_export.freezing import predictors
from fewtab_export.freezing.c_body import c_body
from fewtab_export.freezing.c_files import c_files, check_name, footprint, run_c
from fewtab_export.freezing.frozen import PRODUCER, FreezingError, Frozen
from fewtab_export.freezing.monitor import freeze_monitor
from fewtab_export.freezing.onnx_file import onnx_file, run_onnx

Task = Regressor | Classifier | Detector | Monitor


class Written(NamedTuple):
    """`flash` is an ONNX file's size. For C it is an estimate, as `stack` is. Both are in bytes."""

    frozen: Frozen
    paths: list[Path]
    flash: int
    stack: int | None


def write_frozen(task: Task, output: Path, coverage: float = COVERAGE, overwrite: bool = False) -> Written:
    """`output` ends in .onnx or .c. `coverage` is that of a regressor's intervals."""
    if output.suffix not in (".onnx", ".c"):
        raise FreezingError(f"The name {output} must end in .onnx or .c, to say which to write.")
    if output.suffix == ".c":
        check_name(output.stem)
    paths = [output, output.with_suffix(".h")] if output.suffix == ".c" else [output]
    for path in () if overwrite else filter(_is_foreign, paths):
        raise FreezingError(f"{path} was not written by freeze. Choose another name, or pass --overwrite.")
    frozen = _freeze(task, coverage)
    trial = frozen.trial
    if output.suffix == ".c":
        body = c_body(frozen.model)
        files = c_files(frozen, body, output.stem)
        trial.check(run_c(files, output.stem, trial.rows, frozen.memory), frozen.outputs, "C")
        sizes: tuple[int, int | None] = footprint(frozen, body)
    else:
        files = {".onnx": onnx_file(frozen)}
        trial.check(run_onnx(files[".onnx"], trial.rows, frozen.memory), frozen.outputs, "ONNX file")
        sizes = len(files[".onnx"]), None
    with ExitStack() as drafts:  # a source and its header are replaced together
        for suffix, content in files.items():
            file = drafts.enter_context(replace_atomically(output.with_suffix(suffix)))
            file.write(content)
            file.flush()
    return Written(frozen, paths, *sizes)


def _is_foreign(path: Path) -> bool:
    """The user's own pump.c or pump.h must not be lost to a task that has the same name."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return PRODUCER.encode() not in file.read(60)


def _freeze(task: Task, coverage: float) -> Frozen:
    if isinstance(task, Regressor):
        return predictors.freeze_regressor(task, coverage)
    if isinstance(task, Classifier):
        return predictors.freeze_classifier(task)
    return predictors.freeze_detector(task) if isinstance(task, Detector) else freeze_monitor(task)

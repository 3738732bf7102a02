"""Builds a frozen task for a Cortex-M4, and runs it under QEMU."""

import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fewtab.arrays import Floats

HERE = Path(__file__).parent
START = HERE.parents[1] / "examples/frozen/cortex_m4.c"
GCC = ["arm-none-eabi-gcc", "-std=c99", "-Os", "-mcpu=cortex-m4", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"]
# Each instruction takes one nanosecond of the board's time, so its timer counts instructions.
QEMU = ["qemu-system-arm", "-M", "mps2-an386", "-nographic", "-semihosting", "-icount", "0", "-kernel"]


class Run(NamedTuple):
    """`flash` counts the parts of libm and libgcc that the task needs. `instructions` are for one row."""

    answers: Floats
    flash: int
    stack: int
    instructions: float


def run_on_cortex_m4(folder: Path, rows: Floats, has_memory: bool) -> Run:
    """`folder` holds task.c and task.h."""

    def call(*command: str | Path) -> str:
        return subprocess.check_output(command, cwd=folder, text=True, stdin=subprocess.DEVNULL, timeout=600)

    rows.tofile(folder / "rows")
    call(*GCC, "-c", "task.c")
    entry = "task_update" if has_memory else "task_predict"
    call(*GCC, "-nostartfiles", "--specs=nano.specs", f"-Wl,-e,{entry}", "task.o", "-lm", "-o", "alone")
    text, data = call("arm-none-eabi-size", "alone").splitlines()[1].split()[:2]
    board = "--specs=rdimon.specs", "-Wl,--section-start=.vectors=0", START
    call(
        *GCC, *board, f"-DMONITOR={has_memory:d}", "-I.", HERE / "on_board.c", "task.o", "-lm", "-o", "board"
    )
    stack, instructions = map(float, call(*QEMU, "board").split())
    answers = np.fromfile(folder / "answers").reshape(len(rows), -1)
    return Run(answers, int(text) + int(data), int(stack), instructions / len(rows))

"""Freezing through the real command, and running what it wrote."""

import ctypes
import subprocess

import numpy as np
import onnxruntime
import pytest
from click.testing import CliRunner

from fewtab.cli import main

STRICT_C = ["cc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def freeze():
    def run(task, output, *options, status=0):
        task.save("task.fewtab")
        command = ["freeze", "task.fewtab", "-o", output, *options]
        result = CliRunner().invoke(main, command, catch_exceptions=False)
        assert (result.exit_code, result.stdout) == (status, ""), result.stderr
        return result.stderr

    return run


@pytest.fixture
def build():
    """Compiles C without a warning."""
    return lambda *arguments: subprocess.run([*STRICT_C, "-I.", *arguments, "-lm"], check=True)


@pytest.fixture(params=["onnx", "c"])
def frozen(request, freeze, build, tmp_path):
    """Freezes a task in each form, and answers rows with it as a user's program would."""

    def in_onnx(rows, outputs):
        session = onnxruntime.InferenceSession("task.onnx")
        if len(session.get_inputs()) == 1:
            return np.hstack(session.run(None, {"x": rows}))
        memory, answers = np.zeros(session.get_inputs()[1].shape, np.float32), []
        for row in rows:
            *answer, memory = session.run(None, {"x": row[None], "memory": memory})
            answers.append(np.hstack(answer))
        return np.vstack(answers)

    def in_c(rows, outputs):
        build("-O2", "-shared", "-fPIC", "task.c", "-o", "task.so")
        library, answers = ctypes.CDLL(tmp_path / "task.so"), np.empty((len(rows), outputs))
        call = getattr(library, "task_predict", None)
        if call is None:
            memory = np.full(100_000, np.nan, np.float32)
            library.task_start(memory.ctypes)
        for row, out in zip(rows, answers, strict=True):
            call(row.ctypes, out.ctypes) if call else library.task_update(
                memory.ctypes, row.ctypes, out.ctypes
            )
        return answers

    def answer(task, rows, *options, outputs=3):
        freeze(task, f"task.{request.param}", *options)
        return {"onnx": in_onnx, "c": in_c}[request.param](np.array(rows, np.float64, order="C"), outputs)

    return answer

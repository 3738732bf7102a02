"""What only a real process shows: pipes, a full disk, the locale and what is imported."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

FEWTAB = [sys.executable, "-m", "fewtab"]
PREDICT = ["predict", "lab.csv", "new.csv", "--target", "viscosity"]


def finish(arguments, environment=(), **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.run(
        arguments, env=os.environ | dict(environment), encoding="utf-8", timeout=120, **streams
    )


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_closed_pipe_ends_quietly(unbuffered):
    reader, writer = os.pipe()
    os.close(reader)
    result = finish(FEWTAB + PREDICT, {"PYTHONUNBUFFERED": unbuffered}, stdout=writer)
    os.close(writer)
    assert result.returncode == 141
    assert "pipe" not in result.stderr.lower()


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_disk_that_fills_during_the_last_write_is_an_error(unbuffered):
    limited = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200)); import fewtab.__main__"
    with Path("out.csv").open("wb") as out:
        command = [sys.executable, "-B", "-c", limited, *PREDICT]
        result = finish(command, {"PYTHONUNBUFFERED": unbuffered}, stdout=out)
    assert result.returncode == 2
    assert result.stderr.splitlines()[-1] == "Error: standard output: File too large."


def test_a_redirected_input_is_not_overwritten():
    before = Path("lab.csv").read_bytes()
    with Path("lab.csv").open("ab") as out:
        result = finish(FEWTAB + PREDICT, stdout=out)
    assert (result.returncode, Path("lab.csv").read_bytes()) == (2, before)
    with Path("lab.csv").open("rb") as source:
        result = finish([*FEWTAB, "fit", "-", "-o", "lab.csv"], stdin=source)
    assert "overwrite an input" in result.stderr


def test_predicting_writes_utf8_in_any_locale_and_imports_nothing_heavy(table):
    table("new.csv", note=["µ"], temperature=[40], solids=[50], stirring=[200])
    result = finish(FEWTAB + PREDICT, {"PYTHONIOENCODING": "ascii", "PYTHONPROFILEIMPORTTIME": "1"})
    assert result.stdout.splitlines()[1].startswith("µ,40")
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "onnxruntime" in imported
    assert not imported & {"torch", "pandas", "sklearn", "scipy", "matplotlib", "importlib.metadata"}


def test_help_lists_every_command(run):
    for command in "demo", "predict", "fit", "inspect", "evaluate", "watch", "teach", "train", "export":
        assert f"\n  {command} " in run("--help").out
        assert "Usage:" in run(f"{command} --help").out

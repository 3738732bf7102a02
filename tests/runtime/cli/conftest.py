"""Each test runs in a folder of its own that holds the example tables."""

import csv
import io
import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from fewtab.cli import main

EXAMPLES = Path(__file__).parents[3] / "examples"


class Run:
    def __init__(self, command, stdin=None):
        result = CliRunner().invoke(main, shlex.split(command), stdin, catch_exceptions=False)
        self.status, self.out, self.err = result.exit_code, result.stdout_bytes.decode(), result.stderr

    @property
    def columns(self):
        names, *rows = csv.reader(io.StringIO(self.out, newline=""))
        assert len(set(names)) == len(names)
        assert all(len(row) == len(names) for row in rows)
        return {name: [row[at] for row in rows] for at, name in enumerate(names)}

    @property
    def records(self):
        return [json.loads(line, parse_constant=pytest.fail) for line in self.out.splitlines()]

    def numbers(self, name):
        return np.array(self.columns[name], float)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    for table in EXAMPLES.glob("*.csv"):
        shutil.copy(table, tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run():
    """Runs a command that must succeed."""

    def succeed(command, stdin=None):
        result = Run(command, stdin)
        assert result.status == 0, result.err
        return result

    return succeed


@pytest.fixture
def refused():
    """Runs a command that must exit 2 with one line and no result, and returns the line."""

    def fail(command, stdin=None):
        result = Run(command, stdin)
        assert (result.status, result.out, result.err.count("\n")) == (2, "", 1), result.err
        return result.err

    return fail


@pytest.fixture
def table():
    def write(path, /, **columns):
        with Path(path).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])

    return write

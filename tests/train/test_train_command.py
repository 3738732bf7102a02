import re
import resource
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
import torch
from click.testing import CliRunner

from fewtab.cli import main
from fewtab_train.checkpoint import BEST, LAST, find_checkpoint, load_checkpoint

SMALL = ["--set", "episodes.batch_cells=400", "--set", "episodes.max_rows=12", "--device", "cpu"]
PAPER = ["--architecture", "paper", "--set", "network.width=8", "--set", "schedule.warm_up=0", *SMALL]


def train(*arguments):
    return CliRunner().invoke(main, ["train", *map(str, arguments)])


def same_weights(a, b):
    return all(torch.equal(a["weights"][name], b["weights"][name]) for name in a["weights"])


@pytest.fixture
def tables(tmp_path):
    (tmp_path / "tables").mkdir()
    for seed in range(3):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(60, 1)) + 0.2 * rng.normal(size=(60, 3 + seed))
        header = ",".join([*(f"s{seed}{column}" for column in range(3 + seed)), "label"])
        cells = np.column_stack([x, np.arange(60) >= 55])
        np.savetxt(tmp_path / f"tables/m{seed}.csv", cells, "%g", ",", header=header, comments="")
    return tmp_path / "tables"


def test_a_killed_run_resumes_to_the_same_weights(tables, tmp_path):
    arguments = [tables, "generated", *PAPER, "--steps", 120, "--set", "schedule.validate_every=40", "-o"]
    assert train(*arguments, tmp_path / "whole").exit_code == 0
    command = [sys.executable, "-m", "fewtab", "train", *map(str, arguments), tmp_path / "killed"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        assert any(b"step 40:" in line for line in process.stderr)
        process.kill()
    result = train(*arguments, tmp_path / "killed")
    assert (result.exit_code, result.stdout) == (0, "")
    assert re.search(r"Resuming .* at step [1-9]", result.stderr)
    for name in (BEST, LAST):
        assert same_weights(*(load_checkpoint(tmp_path / run / name) for run in ("whole", "killed")))
    assert (tmp_path / "killed/loss.png").read_bytes().startswith(b"\x89PNG")
    assert "differs in data" in train(*arguments, tmp_path / "killed", "--ignore", "label").stderr


def test_a_runs_recipe_repeats_it(tables, tmp_path):
    assert (
        train(
            tables / "m0.csv", "--target", "s00", *PAPER, "--steps", 5, "--seed", 3, "-o", tmp_path / "a"
        ).exit_code
        == 0
    )
    again = ["--recipe", tmp_path / "a/recipe.toml", "--device", "cpu", "-o", tmp_path / "b"]
    assert train(tables / "m0.csv", "--target", "s00", *again).exit_code == 0
    assert same_weights(*(load_checkpoint(tmp_path / run / LAST) for run in "ab"))


def test_a_fleet_fine_tunes_the_shipped_model(tables, tmp_path):
    fleet = ["--label", "label", "--from", "default", "--holdout", "m2*"]
    result = train(tables, *fleet, *SMALL, "--steps", 3, "-o", tmp_path / "run")
    assert result.exit_code == 0, result.stderr
    shipped, tuned = load_checkpoint(find_checkpoint("default")), load_checkpoint(tmp_path / "run" / LAST)
    moved = max((tuned["weights"][name] - value).abs().max() for name, value in shipped["weights"].items())
    assert 0 < moved < 0.01
    before, after = (set(each["about"]["training_tables"]) for each in (shipped, tuned))
    assert before <= after
    assert len(after - before) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent"], "'absent' is not a file"),
        (["generated", "--from", "absent"], "neither a shipped model"),
        (["generated", "--from", __file__], "not a fewtab checkpoint"),
        (["generated", "--from", "paper", "--set", "network.width=5"], "do not fit"),
        (["generated", "--target", "flow"], "no column 'flow'"),
        (["generated", "--set", "steps"], "is not like"),
        (["generated", "--label", "a", "--target", "b"], "not both"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(tmp_path, arguments, message):
    result = train(*arguments, "-o", tmp_path / "run")
    assert result.exit_code == 2
    assert message in result.stderr.splitlines()[-1]
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("command", ["train", "export"])
def test_without_torch_a_command_says_what_to_install(tmp_path, command):
    code = "import sys; sys.modules['torch'] = None; from fewtab.cli import main; main()"
    arguments = [sys.executable, "-c", code, command, "generated", "-o", tmp_path / "out"]
    result = subprocess.run(arguments, capture_output=True, text=True)
    assert result.returncode == 2
    assert 'pip install ".[train]"' in result.stderr


@pytest.mark.parametrize("room", [0, 2000, 30_000])
def test_a_full_disk_gives_one_line(tables, tmp_path, room):
    command = [
        sys.executable,
        "-m",
        "fewtab",
        "train",
        tables,
        *PAPER,
        "--steps",
        "3",
        "-o",
        tmp_path / "run",
    ]
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (room, room))
    result = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit)
    assert (result.returncode, "Traceback" in result.stderr) == (2, False)
    assert result.stderr.splitlines()[-1].startswith("Error: ")

import numpy as np
import pytest

from benchmarks.zero_data import characters, drugs, faults, shots
from benchmarks.zero_data.edges import edge_histograms


def table(module, folder, capsys):
    module.main(["--quick", "-o", str(folder)])
    rows = (line.strip("| ").split(" | ") for line in capsys.readouterr().out.splitlines())
    return {name: list(map(float, cells)) for name, *cells in rows if cells and "." in cells[0]}


def test_characters(tmp_path, capsys):
    found = table(characters, tmp_path, capsys)
    assert all(max(found[model]) < 25 for model in characters.MODELS)
    assert (tmp_path / "zero-shot-characters.png").stat().st_size


def test_drugs(tmp_path, capsys):
    found = table(drugs, tmp_path, capsys)
    blind = np.maximum(found["Mean activity"], found["the same without descriptions"])
    assert (found["Non-linear LinDisc 0-1"] > blind).all()


def test_faults_and_that_a_second_run_measures_nothing(tmp_path, capsys, monkeypatch):
    found = table(faults, tmp_path, capsys)
    assert all(found[model][0] > 80 for model in faults.MODELS)
    monkeypatch.setattr(faults, "accuracy", lambda *_: pytest.fail("measured again"))
    assert table(faults, tmp_path, capsys) == found


def test_shots(tmp_path, capsys):
    found = table(shots, tmp_path, capsys)
    alone, together = (found[f"Pixels, 7x5: {method}"] for method in ("description", "together"))
    assert together[0] == alone[0]
    assert together[-1] > 90
    assert (tmp_path / "zero-shot-shots.png").stat().st_size


def test_the_lift_area():
    active = np.array([1.0, 0, 0, 0])
    assert drugs.lift_area(np.zeros(4), active) == 1
    assert drugs.lift_area(active, active) == pytest.approx((4 + 2 + 4 / 3 + 1) / 4)


def test_edges_tell_direction_better_than_position():
    bar = np.zeros((16, 16))
    bar[2:14, 7] = 1
    upright, moved, flat = edge_histograms(np.array([bar, np.roll(bar, 1, 1), bar.T]))
    assert upright @ moved > 0.9 > upright @ flat

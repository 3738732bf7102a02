import json
import shutil
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from click.testing import CliRunner

import fewtab
import fewtab_models
from fewtab.cli import main
from fewtab.errors import InputError
from fewtab.model.bundle import ENCODER, MANIFEST, PREDICTOR, open_bundle
from fewtab_export import few_shot, monitor
from fewtab_export.bundles import write_bundle
from fewtab_export.graphs import ExportError
from fewtab_export.ship import install
from fewtab_train.checkpoint import BEST, find_checkpoint, load_checkpoint
from fewtab_train.networks import trained_network

FIELDS = {"architecture": "any", "capabilities": ["regress"]}


def command(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module", autouse=True)
def short_calibration():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("fewtab_export.calibration.TABLES", 8)
        patch.setattr("fewtab_export.calibration.LOGS", 4)
        yield


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    small = ["--set=network.width=8", "--set=episodes.batch_cells=400", "--set=episodes.max_rows=30"]
    assert (
        command("train", "generated", "--set=network.stages=1", "--steps=2", *small, "-o", folder).exit_code
        == 0
    )
    return folder


@pytest.fixture(scope="module")
def bundle(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported") / "bundle"
    result = command("export", run, "-o", folder)
    assert result.exit_code == 0, result.stderr
    assert all(
        f"{step}: 100%" in result.stderr for step in ("Tracing", "Checking", "Calibrating false alarms")
    )
    return folder


@pytest.fixture
def graphs(bundle, monkeypatch):
    """The graphs already exported, which later exports reuse instead of tracing again."""
    pair = (bundle / ENCODER).read_bytes(), (bundle / PREDICTOR).read_bytes()
    monkeypatch.setattr(few_shot, "export_graphs", lambda network: pair)
    return pair


def test_a_bundle_predicts_in_the_runtime(bundle):
    x = np.random.default_rng(0).normal(size=(10, 3))
    ours, shipped = (fewtab.Regressor(model).fit(x, x[:, 0]).predict(x) for model in (bundle, "default"))
    assert np.isfinite(ours).all()
    assert not np.allclose(ours, shipped)
    manifest = open_bundle(bundle).manifest
    assert (manifest["architecture"], manifest["limits"]) == ("kernel", {"rows": 30})
    assert fewtab.Detector(model=bundle).fit(x).predict(x[:1] + np.array([1e3, 0, 0])).all()


@pytest.mark.parametrize("name", [ENCODER, PREDICTOR])
def test_graphs_are_portable_and_hold_no_source_path(bundle, name):
    for folder in (bundle, *map(fewtab_models.folder, fewtab_models.NAMES)):
        graph = (folder / name).read_bytes()
        model = onnx.load_from_string(graph)
        assert (model.ir_version, {opset.domain: opset.version for opset in model.opset_import}[""]) == (
            8,
            18,
        )
        for text in (b'.py"', b"fewtab_train", sys.prefix.encode() + b"/", bytes(Path(__file__).parents[2])):
            assert text not in graph


def test_nothing_is_written_if_a_graph_differs_from_pytorch(run, graphs, tmp_path):
    checkpoint = load_checkpoint(run / BEST)
    checkpoint["weights"] = {name: 1.05 * value for name, value in checkpoint["weights"].items()}
    with pytest.raises(ExportError, match=r"With N=1, .* differs between ONNX and PyTorch"):
        few_shot.export_few_shot(checkpoint, tmp_path / "bundle")
    assert not (tmp_path / "bundle").exists()


def test_a_saved_task_is_pointed_to_freeze(tmp_path):
    fewtab.Regressor().fit([[1], [2]], [1, 2]).save(tmp_path / "task.fewtab")
    result = command("export", tmp_path / "task.fewtab", "-o", tmp_path / "bundle")
    assert (result.exit_code, "fewtab freeze" in result.stderr) == (2, True)


def test_a_bundle_is_replaced_and_other_files_stay(bundle, graphs, tmp_path):
    folder = shutil.copytree(bundle, tmp_path / "copy")
    (folder / "notes.txt").write_text("mine")
    write_bundle(folder, *graphs, FIELDS)
    assert open_bundle(folder).manifest["architecture"] == "any"
    assert contents(folder).keys() == {ENCODER, PREDICTOR, MANIFEST, "notes.txt"}


def test_a_folder_that_is_no_bundle_is_left_alone(run, graphs, tmp_path):
    (tmp_path / MANIFEST).write_text("{}")
    with pytest.raises(InputError, match="not a bundle"):
        write_bundle(tmp_path, *graphs, FIELDS)
    assert command("export", run, "-o", tmp_path / MANIFEST).exit_code == 2
    assert contents(tmp_path) == {MANIFEST: b"{}"}


def test_shipping_adds_the_checkpoint_recipe_and_references(run, bundle, graphs, tmp_path):
    (tmp_path / "README.md").write_text("card")
    install(run / BEST, tmp_path)
    files = contents(tmp_path)
    assert json.loads(files.pop("reference.json")).keys() == {"graphs", "tasks"}
    assert files == contents(bundle) | {"README.md": b"card"} | {
        name: contents(run)[name] for name in (BEST, "recipe.toml")
    }


@pytest.mark.parametrize("name", fewtab_models.NAMES)
def test_a_shipped_bundle_agrees_with_its_checkpoint(name):
    shipped, network = open_bundle(name), trained_network(load_checkpoint(find_checkpoint(name)))
    if name == "monitor":
        monitor.verify(network, shipped.encoder, shipped.predictor)
    else:
        few_shot.verify(network, shipped.encoder, shipped.predictor, shipped.manifest["limits"]["rows"])

"""Replays each shipped model's stored outputs through the runtime alone, so it runs on any device."""

import json

import numpy as np
import pytest

import fewtab_models
from fewtab.model.bundle import ENCODER, MANIFEST, PREDICTOR, open_bundle
from fewtab.model.task import ClassificationTask, RegressionTask
from fewtab.monitor.stepper import Stepper
from fewtab.monitor.stretch import Stretch

few_shot = pytest.mark.parametrize("name", ["default", "paper"])


def reference(name):
    return json.loads((fewtab_models.folder(name) / "reference.json").read_text())


@few_shot
def test_the_graphs_give_pytorchs_outputs(name):
    bundle, cases = open_bundle(name), reference(name)["graphs"]
    assert cases
    for case in cases:
        inputs = {key: np.array(values, np.float32) for key, values in case["inputs"].items()}
        outputs = bundle.predictor.run(inputs | bundle.encoder.run(inputs))
        assert outputs.keys() == case["outputs"].keys()
        for key, expected in case["outputs"].items():
            np.testing.assert_allclose(outputs[key], expected, rtol=2e-4, atol=2e-4, err_msg=key)


@few_shot
def test_rows_in_raw_units_give_the_stored_answers(name):
    bundle, case = open_bundle(name), {key: np.array(v, float) for key, v in reference(name)["tasks"].items()}
    mean = RegressionTask(bundle, case["x"], case["y"]).mean(case["q"])
    chances = ClassificationTask(bundle, case["x"], case["codes"].astype(int), 3).probabilities(case["q"])
    np.testing.assert_allclose(mean, case["mean"], atol=2e-4)
    np.testing.assert_allclose(chances, case["probabilities"], atol=2e-4)


def test_a_stream_in_raw_units_gives_pytorchs_findings():
    case = {key: np.array(values, float) for key, values in reference("monitor").items()}
    stepper = Stepper(open_bundle("monitor"), Stretch(case["healthy"], case["sensors"] == 1))
    for x, findings, overall in zip(case["readings"], case["findings"], case["overall"], strict=True):
        stepper.read(x)
        np.testing.assert_allclose(stepper.findings, findings, atol=2e-3)
        np.testing.assert_allclose(stepper.overall, overall, atol=2e-3)


@pytest.mark.parametrize("name", fewtab_models.NAMES)
def test_the_folder_is_complete_and_the_bundle_small(name):
    sizes = {path.name: path.stat().st_size for path in fewtab_models.folder(name).iterdir()}
    assert {"README.md", "recipe.toml", "best.pt"} <= sizes.keys()
    assert sizes[ENCODER] + sizes[PREDICTOR] + sizes[MANIFEST] < (500_000 if name == "monitor" else 1_000_000)

"""Replays each shipped model's stored outputs through the runtime alone, so it runs on any device."""

import json

import numpy as np
import pytest

import fewtab_models
from fewtab.model.bundle import ENCODER, MANIFEST, PREDICTOR, open_bundle
from fewtab.model.task import ClassificationTask, RegressionTask

pytestmark = pytest.mark.parametrize("name", fewtab_models.NAMES)


def reference(name):
    return json.loads((fewtab_models.folder(name) / "reference.json").read_text())


def test_the_graphs_give_pytorchs_outputs(name):
    bundle, cases = open_bundle(name), reference(name)["graphs"]
    assert cases
    for case in cases:
        inputs = {key: np.array(values, np.float32) for key, values in case["inputs"].items()}
        outputs = bundle.predictor.run(inputs | bundle.encoder.run(inputs))
        assert outputs.keys() == case["outputs"].keys()
        for key, expected in case["outputs"].items():
            np.testing.assert_allclose(outputs[key], expected, rtol=2e-4, atol=2e-4, err_msg=key)


def test_rows_in_raw_units_give_the_stored_answers(name):
    bundle, case = open_bundle(name), {key: np.array(v, float) for key, v in reference(name)["tasks"].items()}
    mean = RegressionTask(bundle, case["x"], case["y"]).mean(case["q"])
    chances = ClassificationTask(bundle, case["x"], case["codes"].astype(int), 3).probabilities(case["q"])
    np.testing.assert_allclose(mean, case["mean"], atol=2e-4)
    np.testing.assert_allclose(chances, case["probabilities"], atol=2e-4)


def test_the_folder_is_complete_and_the_bundle_under_a_megabyte(name):
    sizes = {path.name: path.stat().st_size for path in fewtab_models.folder(name).iterdir()}
    assert {"README.md", "recipe.toml", "best.pt"} <= sizes.keys()
    assert sizes[ENCODER] + sizes[PREDICTOR] + sizes[MANIFEST] < 1_000_000

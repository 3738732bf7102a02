"""The false-alarm calibration that an export stores."""

import numpy as np
import pytest

from fewtab.detector.p_values import Calibration
from fewtab.detector.subsets import drift
from fewtab.model.bundle import open_bundle
from fewtab_export import calibration
from fewtab_export.calibration_logs import generate_log


@pytest.fixture(autouse=True)
def few_trials(monkeypatch):
    monkeypatch.setattr(calibration, "TABLES", 16)
    monkeypatch.setattr(calibration, "LOGS", 6)


def test_it_is_reproducible_and_has_the_numbers_that_a_detector_reads():
    numbers = calibration.calibrate(open_bundle())
    assert numbers == calibration.calibrate(open_bundle())
    assert np.isfinite(Calibration(**numbers)).all()
    assert numbers.keys() == open_bundle().manifest["calibration"].keys()


def test_logs_that_go_on_to_stray_further_earn_a_larger_allowance(monkeypatch):
    def straying(rng, sensors, rows):
        values = generate_log(rng, sensors, rows)
        values[-500:] *= 30
        return values

    usual = calibration.calibrate(open_bundle())
    monkeypatch.setattr(calibration, "generate_log", straying)
    assert calibration.calibrate(open_bundle())["score_drift"] > usual["score_drift"] + 1


def test_generated_logs_are_finite_and_mostly_drift():
    logs = [generate_log(np.random.default_rng(seed), 5, 300) for seed in range(30)]
    assert np.isfinite(logs).all()
    assert np.mean([drift(log[:80]) > 0 for log in logs]) > 0.7

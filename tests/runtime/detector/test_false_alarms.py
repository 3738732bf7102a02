"""The rate that is asked for is the rate that comes."""

import numpy as np
import pytest

from fewtab import Detector
from fewtab.detector.p_values import Calibration, Threshold
from fewtab.detector.subsets import drift, held_out_blocks
from fewtab.identity import Notice


@pytest.mark.parametrize(
    ("rows", "machines", "rate", "low", "high"),
    [
        (5, 40, 0.05, 0, 0.08),
        (40, 25, 0.05, 0.02, 0.09),
        (40, 25, 0.002, 0, 0.006),
        (1500, 2, 0.02, 0.01, 0.04),
    ],
)
def test_the_rate_holds_on_average_over_machines(pump, rows, machines, rate, low, high):
    alarms = [Detector(rate).fit(pump(rows)).predict(pump(5000 // machines)) for _ in range(machines)]
    assert low <= np.mean(alarms) <= high


def test_the_tail_is_right_far_below_one_in_n():
    rng, calibration = np.random.default_rng(0), Calibration(1.0, 1.0, 0.0, 0.0)
    grid, rates = np.linspace(0, 40, 2000), []
    for scale in 4 / rng.gamma(4, size=2000):  # as uncertain as the threshold takes it to be
        p = Threshold(rng.exponential(scale, 30), calibration).p_values(grid * scale)
        rates.append(np.exp(-grid[np.argmax(p <= 0.002)]))
    assert np.mean(rates) == pytest.approx(0.002, rel=0.4)


def test_consecutive_rows_allow_for_later_loads_and_still_catch_a_spike(pump):
    false_alarms, caught = [], []
    for _ in range(8):
        load = np.cumsum(pump.rng.normal(0, 0.1, 400))
        detector, later = Detector(0.05).fit(pump.at(load[:80])), pump.at(load[80:])
        false_alarms.append(detector.predict(later))
        caught.append(detector.predict(later | {"vibration": later["vibration"] + 5}))
    assert np.mean(false_alarms) < 0.15
    assert np.mean(caught) > 0.8


def test_a_relation_is_watched_on_a_machine_that_cycles(pump):
    detector = Detector().fit(pump.at(np.sin(np.arange(300) / 10)))
    assert detector.predict(pump.at(np.sin(np.arange(300, 500) / 10))).mean() < 0.05
    assert detector.predict(pump.at(np.full(20, 0.7)) | {"flow": np.full(20, 43)}).all()


def test_drift_tells_a_short_log_from_a_long_or_shuffled_one():
    wave = np.sin(np.arange(3000) / 50)[:, None]
    assert drift(wave[:80]) > 0.8
    assert 0 < drift(wave[:700]) < 0.15
    assert drift(np.random.default_rng(0).permutation(wave)[:80]) == 0


def test_blocks_hold_out_every_row_once_in_order():
    x = np.arange(11.0)[:, None]
    others, blocks = zip(*held_out_blocks(x), strict=True)
    assert np.array_equal(np.concatenate(blocks), x)
    assert all(sorted([*rest, *block]) == list(x) for rest, block in zip(others, blocks, strict=True))


@pytest.mark.parametrize("patterns", [[[1.0, 2.0]], [[0.0], [1.0]], [[0, 5.0], [1, 5], [1, 7], [0, 7]]])
def test_rows_that_repeat_the_learned_ones_raise_no_alarm(patterns):
    assert not Detector(0.05).fit(np.tile(patterns, (100, 1))).predict(patterns).any()


@pytest.mark.parametrize("rows", [1, 4])
def test_too_few_rows_claim_no_certainty(pump, rows):
    with pytest.warns(Notice, match="too few"):
        detector = Detector().fit(pump(rows))
    assert detector.p_value(pump.at(np.array([1e9]))) >= 1 / (rows + 1)

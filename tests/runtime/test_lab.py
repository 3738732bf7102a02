"""Lab values beside a process log."""

import pickle
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fewtab
from fewtab.identity import Notice

MINUTE = np.timedelta64(60, "s")


def plant(delay=17, rows=1500, seed=0):
    """A log a minute, the true quality, and a sample of it every 50 minutes, 20 seconds after a row."""
    rng = np.random.default_rng(seed)
    log = pd.DataFrame(rng.normal(size=(rows, 3)), columns=list("abc")).ewm(alpha=0.2).mean()
    truth = np.roll(3 * log["a"] - log["b"], delay)
    log.insert(0, "time", np.datetime64("2025-03-01T06:00:00") + np.arange(rows) * MINUTE)
    at = np.arange(60, rows, 50)
    return log, truth, pd.DataFrame({"time": log["time"][at] + MINUTE / 3, "quality": truth[at]})


def fitted(log, lab, **settings):
    return fewtab.Regressor().fit_log(log, lab, lab["quality"], **settings)


@pytest.mark.parametrize("delay", [0, 1, 17, 55])
def test_the_delay_is_found_and_each_row_predicted_for_its_own_time(delay):
    log, truth, lab = plant(delay)
    model = fitted(log, lab)
    assert model.delay_ == 60 * delay
    assert model.schema_.names == ["a", "b", "c"]
    assert_allclose(model.predict(model.delayed(log))[delay:], truth[delay:], atol=0.02)
    assert model.delayed(log).is_empty.sum() == delay


@pytest.mark.parametrize("delay", [1020, "17m", timedelta(minutes=17), 17 * MINUTE])
def test_a_delay_may_be_given(delay):
    log, _, lab = plant(5)
    assert fitted(log, lab, delay=delay).delay_ == 1020


@pytest.mark.parametrize("delay", [-60, "-1h", "soon", np.nan, [1, 2]])
def test_a_delay_that_is_no_span_is_refused(delay):
    log, _, lab = plant()
    with pytest.raises(fewtab.InputError):
        fitted(log, lab, delay=delay)


def test_nothing_looks_ahead():
    log, _, lab = plant(delay=-3)  # only later rows would explain it
    model = fitted(log, lab)
    changed = log.copy()
    changed.loc[700:, "a"] += 9
    assert model.delay_ >= 0
    assert_array_equal(model.predict(model.delayed(changed))[:700], model.predict(model.delayed(log))[:700])
    assert_array_equal(fitted(log, lab, delay=0).support_.x, log.loc[lab.index, list("abc")])


def test_the_reported_error_allows_for_the_search():
    """Among 200 delays, one always seems to explain noise."""
    honest = flattered = 0
    for seed in range(6):
        log, _, lab = plant(seed=seed, rows=1100)
        lab["quality"] = np.random.default_rng(seed).normal(size=len(lab))
        log = pd.concat([log.assign(time=log["time"] - 1100 * MINUTE), log])
        model = fitted(log, lab)
        errors = [
            np.mean((held.predicted - held.observed) ** 2) / np.mean((held.baseline - held.observed) ** 2)
            for held in (model.leave_one_out(), fitted(log, lab, delay=model.delay_).leave_one_out())
        ]
        honest, flattered = honest + errors[0] / 6, flattered + errors[1] / 6
    assert honest > max(1, flattered + 0.1)


def test_samples_that_the_log_does_not_cover_are_named_and_left_out():
    log, _, lab = plant()
    with pytest.warns(Notice, match=r"2 samples.*row 2 \(from 0\), row 28 \(from 0\)"):
        model = fitted(log.drop(index=range(125, 175)).iloc[:-80], lab)
    assert (model.delay_, len(model.support_.x)) == (1020, 27)
    with pytest.raises(fewtab.InputError, match=r"2025-03-01T06:00:00 to .*covers no sample.*2026-"):
        fitted(log, lab.assign(time=lab["time"] + pd.Timedelta(days=365)))


def test_a_sensor_that_is_logged_seldom_holds_its_value():
    log, _, lab = plant()
    log["c"] = log["c"].where(log.index % 7 == 0)
    assert_array_equal(fitted(log, lab, delay=0).support_.x[:, 2], log["c"].ffill()[lab.index])


@pytest.mark.filterwarnings("ignore:No zone")
def test_order_an_index_unix_time_and_zones_give_the_same_task():
    log, _, lab = plant()
    series, unix = lab.set_index("time")["quality"], log["time"].astype("M8[ms]").astype(int)
    zoned = series.tz_localize("UTC").tz_convert("Etc/GMT-2")
    for table, times in (
        (log.sample(frac=1, random_state=0), lab["time"]),
        (log.set_index("time"), series.index),
        (log.assign(time=unix, quality=1.0), lab),
        (log.assign(time=unix), zoned.index),
    ):
        model = fewtab.Regressor().fit_log(table, times, series)
        assert_array_equal(model.support_.x, fitted(log, lab).support_.x)


def test_dates_without_times_are_refused():
    log, _, lab = plant(rows=6000)
    with pytest.raises(fewtab.InputError, match="dates without times"):
        fitted(log, lab.assign(time=lab["time"].dt.floor("D")))


def test_classes_have_a_delay_too():
    log, _, lab = plant(rows=4000)
    assert fewtab.Classifier().fit_log(log, lab, np.where(lab["quality"] > 0, "good", "off")).delay_ == 1020


def test_the_delay_is_saved_pickled_and_kept_until_the_next_fit(tmp_path):
    log, _, lab = plant()
    model = fitted(log, lab)
    model.save(tmp_path / "task.fewtab")
    for copy in (fewtab.load(tmp_path / "task.fewtab"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.predict(copy.delayed(log)), model.predict(model.delayed(log)))
        assert copy.partial_fit(log.iloc[5], 0.3).delay_ == 1020
    assert model.fit(log[:5], range(5)).delay_ == 0


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/St_Johns"])
def test_a_table_without_zones_takes_the_others_across_a_change_of_the_clocks(zone):
    log, _, lab = plant()
    shift = pd.Timedelta(days=28, hours=8) if zone == "Europe/Berlin" else pd.Timedelta(days=7, hours=10)
    zoned = [t.assign(time=(t["time"] + shift).dt.tz_localize("UTC").dt.tz_convert(zone)) for t in (log, lab)]
    local = [t.assign(time=t["time"].dt.tz_localize(None)) for t in zoned]
    assert zoned[0]["time"].map(pd.Timestamp.utcoffset).nunique() == 2
    for tables in ((zoned[0], local[1]), (local[0], zoned[1])):
        with pytest.warns(Notice, match="No zone is known"):
            assert_array_equal(fitted(*tables, delay=0).support_.x, fitted(log, lab, delay=0).support_.x)


def test_an_hour_that_comes_twice_is_not_read_ahead():
    log, _, lab = plant(1)
    model = fitted(log, lab)
    twice = log.assign(time=log["time"].where(log.index < 700, log["time"] - 60 * MINUTE))
    assert_array_equal(model.delayed(twice).x[1:700], log[list("abc")][:699])
    assert_array_equal(model.delayed(twice[::-1]).x[::-1], model.delayed(twice).x)


def test_the_right_one_of_several_times_is_taken():
    log, _, lab = plant()

    def split(table):
        return table.assign(date=table["time"].dt.normalize(), time=table["time"].dt.time)

    later = pd.DataFrame({"reported": lab["time"] + 300 * MINUTE, "sampled at": lab["time"]})
    for table, times in (
        (split(log), split(lab)),
        (split(log).astype({"date": str, "time": str}), lab),
        (log.assign(start=log["time"].dt.floor("D")).set_index("time"), lab),
        (log, later),
        (log, later.set_index("reported")["sampled at"]),
        (log, lab.set_index("time")["quality"]),
    ):
        model = fewtab.Regressor().fit_log(table, times, lab["quality"])
        assert_array_equal(model.support_.x, fitted(log, lab).support_.x)


def test_row_numbers_are_no_sensors_and_a_sensor_may_be_called_y():
    log, _, lab = plant()
    log, y = log.rename(columns={"a": "y"}).assign(id=log.index), lab["quality"].to_numpy()
    assert fewtab.Regressor().fit_log(log, lab, y).schema_.names == ["y", "b", "c"]
    assert fewtab.Regressor(use=["y", "id"]).fit_log(log, lab, y).schema_.names == ["y", "id"]


def test_a_spike_in_the_log_or_a_mistyped_value_does_not_choose_the_delay():
    log, _, lab = plant()
    assert fitted(log.assign(a=log["a"].mask(log.index == 7, 1e6)), lab).delay_ == 1020
    for row in lab.index[:5]:
        assert fitted(log, lab.assign(quality=lab["quality"].mask(lab.index == row, 500))).delay_ == 1020


def test_repeats_of_a_sample_are_held_out_together():
    log, _, lab = plant()
    lab["quality"] = np.random.default_rng(0).normal(size=len(lab))
    held = fitted(log, lab.loc[lab.index.repeat(2)], delay=0).leave_one_out()
    assert np.std(held.predicted - held.observed) > 0.9 * lab["quality"].std()


def test_a_log_that_slows_down_still_covers_its_samples():
    log, _, lab = plant()
    slower = log[(log.index < 1000) | (log.index % 12 == 0)]
    assert len(fitted(slower[slower.index != 1008], lab.drop(index=1010), delay=0).support_.x) == len(lab) - 1


def test_a_log_may_hold_recordings():
    log = plant(rows=120)[0]
    sizes = np.random.default_rng(0).uniform(1, 3, 120)
    table = {"time": log["time"], "vibration": sizes[:, None] * np.sin(0.7 * np.arange(512))}
    assert fewtab.Regressor(sample_rate=1000).fit_log(table, log["time"][9::6], sizes[6:-3:6]).delay_ == 180


@pytest.mark.parametrize(
    ("rows", "y", "words"), [(0, [], "0 rows"), (3, [1, 2], "times has 3 rows"), (2, [None] * 2, "no values")]
)
def test_samples_need_times_and_values(rows, y, words):
    log, _, lab = plant()
    with pytest.raises(fewtab.InputError, match=words):
        fewtab.Regressor().fit_log(log, lab[:rows], y)


def test_delayed_rows_are_refused_by_a_task_with_other_columns():
    log, _, lab = plant()
    one, other = (fitted(log.drop(columns=name), lab, delay=60) for name in "bc")
    with pytest.raises(fewtab.InputError, match="other columns"):
        other.predict(one.delayed(log))

"""The whole job, on the example tables of a distillation column."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fewtab

JOINED = "samples.csv column.csv --target purity"


def test_lab_values_are_joined_to_the_log_and_a_saved_task_answers_alike(run):
    direct = run(f"predict {JOINED}")
    assert "readings of 40 min earlier" in direct.err
    assert direct.columns["purity"][:4] == [""] * 4
    lab, predicted = (
        pd.read_csv("samples.csv"),
        pd.read_csv("column.csv").assign(purity=direct.columns["purity"]),
    )
    near = pd.merge_asof(*(t.assign(time=pd.to_datetime(t["time"])) for t in (lab, predicted)), on="time")
    assert np.std(near["purity_x"] - near["purity_y"].astype(float)) < 0.2 * lab["purity"].std()
    assert run(f"fit {JOINED} -o task.fewtab --json").records[0]["delay"]["seconds"] == 2400
    assert run("predict task.fewtab column.csv").out == direct.out
    assert "delay: 40 min" in run("inspect task.fewtab").out


def test_a_lab_file_with_other_columns_and_a_log_newest_first_give_the_same(run):
    lab, log = pd.read_csv("samples.csv"), pd.read_csv("column.csv")
    lab.assign(analyst="night shift", water=range(len(lab)), site="north").to_csv("more.csv", index=False)
    log[::-1].assign(site="north").to_csv("turned.csv", index=False)
    turned = run("predict more.csv turned.csv --target purity --ignore site").columns["purity"]
    assert turned[::-1] == run(f"predict {JOINED}").columns["purity"]


def test_lab_rows_within_the_log_need_a_delay(run, refused):
    pd.concat(map(pd.read_csv, ("column.csv", "samples.csv"))).sort_values("time").to_csv(
        "all.csv", index=False
    )
    assert "--delay auto" in refused("predict all.csv --target purity")
    assert "40 min earlier" in run("predict all.csv --target purity --delay auto").err


def test_a_given_delay_is_used_and_uncovered_lines_are_named(run):
    told = run(f"fit {JOINED} --delay 10h -o task.fewtab").err
    assert "does not cover 2 samples of samples.csv. Left out: line 2, line 3." in told
    assert fewtab.load("task.fewtab").delay_ == 36_000


def test_evaluate_joins_and_tests_on_later_rows(run):
    result = run(f"evaluate {JOINED} --rows 12 --splits 3")
    assert "on later rows" in result.err
    assert result.numbers("fewtab") < 0.5 * result.numbers("mean")


def test_a_log_is_evaluated_in_time_order_whichever_way_it_runs(run, table):
    rng, hours = np.random.default_rng(0), np.arange(200)
    times, x = np.datetime64("2025-01-01T00:00") + 60 * hours, np.c_[hours / 50, rng.normal(size=200)]
    y = np.sin(3 * x[:, 0]) + 0.1 * x[:, 1]  # a later season is not like those before
    table("up.csv", time=times, season=x[:, 0], load=x[:, 1], y=y)
    table("down.csv", time=times[::-1], season=x[::-1, 0], load=x[::-1, 1], y=y[::-1])
    up, down, shuffled = (
        run(f"evaluate {words} --target y --rows 30 --splits 4").numbers("fewtab")
        for words in ("up.csv", "down.csv", "up.csv --order random")
    )
    assert up == down > 3 * shuffled


def test_explained_predictions_add_up_and_are_drawn(run):
    result = run("predict lab.csv new.csv --target viscosity --explain --plot why.svg")
    parts = [result.numbers(f"viscosity_from_{name}") for name in ("temperature", "solids", "stirring")]
    assert result.numbers("viscosity_base") + sum(parts) == pytest.approx(
        result.numbers("viscosity"), rel=1e-5
    )
    assert "contribution to viscosity" in Path("why.svg").read_text()
    row = run("predict bearings.csv --target condition --explain --json").records[0]
    total = sum(value for name, value in row.items() if name.startswith(("condition_from", "condition_base")))
    assert total == pytest.approx(row[f"condition_p_{row['condition']}"], abs=1e-4)


def test_suggest_writes_the_pools_rows_with_their_lines(run):
    pool = pd.read_csv("history.csv").drop(columns="viscosity")
    pool.to_csv("pool.csv", index=False)
    first = run("suggest pool.csv --count 4")
    assert (first.numbers("line") - 2).tolist() == fewtab.Regressor().suggest(pool, 4).tolist()
    assert first.numbers("solids").tolist() == pool["solids"][first.numbers("line") - 2].tolist()
    run("fit lab.csv --target viscosity -o task.fewtab")
    best = run("suggest pool.csv --labelled lab.csv --target viscosity --maximise")
    assert best.out == run("suggest pool.csv --labelled task.fewtab --maximise").out
    assert pd.read_csv("history.csv")["viscosity"].rank(pct=True)[int(best.columns["line"][0]) - 2] > 0.95


def test_suggest_takes_the_pools_own_labels_or_none_yet(run, refused, table):
    assert set(run("suggest bearings.csv --target condition --count 3").columns["line"]) == {"11", "12", "13"}
    table("none.csv", solids=[], viscosity=[])
    assert "No labels yet" in run("suggest new.csv --labelled none.csv --target viscosity").err
    assert "none to choose" in refused("suggest lab.csv --target viscosity")
    assert "--target" in refused("suggest new.csv --labelled lab.csv")


def test_fit_points_out_bounds_and_rare_classes(run, refused, table):
    x = np.arange(24)
    table("t.csv", x=x, conversion=100 - 50 * 0.8**x, state=["fault"] * 2 + ["fine"] * 22)
    table("far.csv", x=[99])
    assert "--bounds 0..100" in run("fit t.csv --target conversion -o a.fewtab").err
    assert "--bounds" not in run("fit t.csv --target conversion --bounds 0..100 -o a.fewtab").err
    assert (
        run("predict t.csv far.csv --use x --target conversion --bounds ..100").numbers("conversion_high")
        == 100
    )
    assert "'fault' is rare" in run("fit t.csv --target state -o b.fewtab").err
    run("fit t.csv --target state --class-weight fault=4 -o b.fewtab")
    assert fewtab.load("b.fewtab").class_weight_.tolist() == [4, 1]
    assert "--class-weight does not apply" in refused(
        "fit t.csv --target conversion --class-weight balanced -o c"
    )


@pytest.mark.parametrize(
    ("name", "levels", "readings", "kind"),
    [
        ("ph", [4, 7, 10], [177, 0, -177], "numbers"),
        ("ppm", [10, 100, 1000], [50, 110, 170], "numbers"),
        ("span", [0, 100], [40, 200], "numbers"),
        ("dose", [1, 2, 3], [100, 200, 300], "numbers"),
        ("kind", [1, 2, 3], [100, 200, 300], "classes"),
        ("result", [1, 2, 3], [100, 130, 300], "classes"),
        ("result", [4, 7, 10], [100, 300, 200], "classes"),
        ("result", [0, 1], [100, 300], "classes"),
    ],
)
def test_replicated_standards_are_numbers_and_codes_are_classes(run, table, name, levels, readings, kind):
    table(
        "t.csv",
        mv=np.repeat(readings, 2) + np.resize([0, 0.7], 2 * len(levels)),
        **{name: np.repeat(levels, 2)},
    )
    assert f"Taking '{name}' as {kind}" in run(f"predict t.csv t.csv --target {name}").err


def examples():
    return (pd.read_csv(name, parse_dates=["time"]) for name in ("samples.csv", "column.csv"))


def test_row_numbers_remarks_and_parts_of_the_time_are_no_sensors(run):
    lab, log = examples()
    lab.assign(remark=np.resize(["", "redone", "late"], len(lab)), analyst="Bo").to_csv("a.csv")
    parts = {part: getattr(log["time"].dt, part) for part in ("year", "month", "day", "hour", "minute")}
    log.assign(remark="", **parts).drop(columns="time").to_csv("b.csv")
    result = run("predict a.csv b.csv --target purity --ignore analyst")
    assert result.columns["purity"] == run(f"predict {JOINED}").columns["purity"]


def test_a_lab_file_with_a_sensors_name_is_joined_on_request(run):
    lab, _ = examples()
    lab.assign(temperature=20 + lab.index % 3).to_csv("a.csv", index=False)
    assert "Only column.csv has feed, reflux, pressure" in run("predict a.csv column.csv --target purity").err
    assert run("predict a.csv column.csv --target purity --delay auto").out == run(f"predict {JOINED}").out


def test_options_may_name_the_logs_columns_and_the_log_may_have_the_target(run):
    _, log = examples()
    log.assign(mode=log.index // 50 % 3, purity=log["feed"]).to_csv("b.csv", index=False)
    told = run("evaluate samples.csv b.csv --target purity --categorical mode --rows 12 --splits 1").err
    assert "5 columns: feed, reflux, temperature, pressure, mode" in told


def test_a_lab_file_without_zones_takes_the_logs(run):
    _, log = examples()
    log.assign(time=log["time"].dt.tz_localize("Etc/GMT-2")).to_csv("b.csv", index=False)
    result = run("predict samples.csv b.csv --target purity")
    assert "that of b.csv (UTC+2)" in result.err
    assert result.columns["purity"] == run(f"predict {JOINED}").columns["purity"]


def test_times_that_were_read_into_utc_are_not_moved_again(run):
    lab, log = (table.assign(time=table["time"].dt.tz_localize("Etc/GMT-2")) for table in examples())
    lab.to_csv("a.csv", index=False)
    log.to_csv("b.csv", index=False)
    log.melt("time", var_name="tag").to_csv("long.csv", index=False)
    assert "40 min earlier" in run("predict a.csv long.csv --target purity").err
    lab, log = map(fewtab.read_table, ("a.csv", "b.csv"))
    with pytest.warns(UserWarning, match="taken to be UTC"):
        assert fewtab.Regressor().fit_log(log, lab["time"], lab["purity"]).delay_ == 2400


def test_a_daily_sample_may_have_its_date_and_its_time_apart(run):
    lab = next(examples())[::6]
    lab.to_csv("a.csv", index=False)
    apart = {"Sample date": lab["time"].dt.date, "Time": lab["time"].dt.time, "purity": lab["purity"]}
    pd.DataFrame(apart).to_csv("b.csv", index=False)
    one, other = (run(f"predict {name}.csv column.csv --target purity --delay 40m").out for name in "ab")
    assert one == other


def test_a_log_with_its_own_lab_values_predicts_the_next_log_and_suggests_its_other_rows(run):
    lab, log = examples()
    both = log.merge(lab.assign(time=lab["time"].dt.floor("10min")), how="left")
    both.to_csv("both.csv", index=False)
    log.assign(time=log["time"] + pd.Timedelta(days=30)).to_csv("next.csv", index=False)
    later = run("predict both.csv next.csv --target purity --delay auto")
    assert later.columns["purity"] == run(f"predict {JOINED}").columns["purity"]
    own = run("suggest both.csv --target purity --delay auto --count 3")
    assert own.columns["purity"] == [later.columns["purity"][int(line) - 2] for line in own.columns["line"]]
    assert both["purity"][own.numbers("line") - 2].isna().all()


def test_suggest_does_without_what_the_pool_lacks_and_refuses_codes(run, refused):
    pool, words = pd.read_csv("history.csv").drop(columns="viscosity"), "--target viscosity --count 3"
    pool.to_csv("pool.csv", index=False)
    pd.read_csv("lab.csv").assign(colour=range(10)).to_csv("more.csv", index=False)
    result = run(f"suggest pool.csv --labelled more.csv {words}")
    assert "pool.csv has no batch, colour" in result.err
    assert result.out == run(f"suggest pool.csv --labelled lab.csv {words}").out
    pool.assign(solids=pool["solids"].mask(pool.index == 7, -9999)).to_csv("pool.csv", index=False)
    assert "line 9, column 'solids' holds -9999" in refused(f"suggest pool.csv --labelled lab.csv {words}")


def test_a_saved_task_with_no_delay_holds_readings_too(run):
    _, log = examples()
    log.assign(reflux=log["reflux"][::2]).to_csv("column.csv", index=False)
    run(f"fit {JOINED} --delay 0 -o task.fewtab")
    assert run("predict task.fewtab column.csv").out == run(f"predict {JOINED} --delay 0").out


def test_one_targets_bounds_leave_the_others_as_classes(run, table):
    table("t.csv", x=range(8), level=np.arange(8) * 1.5, passed=[0, 1] * 4)
    assert "passed_p_1" in run("predict t.csv t.csv --target level,passed --bounds level=0..").columns


def test_slow_work_says_how_far_it_has_got(run, monkeypatch):
    monkeypatch.setattr("fewtab.console.QUIET_SECONDS", 0)
    assert "held-out rows: 9 of 10 done" in run("fit lab.csv --target viscosity -o task.fewtab").err
    assert "viscosity: 2 of 3 done" in run("evaluate history.csv --target viscosity --rows 5 --splits 3").err

"""Many machines in one file."""

import json
import signal

import pytest

import fewtab as package
from fewtab.service.folder import states_in
from fewtab.service.mqtt.routing import by_value


@pytest.fixture
def plant(new_pump):
    """Gives the rows of several pumps in turn. Each keyword is a machine, with its offsets."""
    pumps = {}

    def rows(count, **machines):
        logs = [
            [
                {"machine": name} | row
                for row in pumps.setdefault(name, new_pump(len(pumps))).rows(count, True, **offsets)
            ]
            for name, offsets in machines.items()
        ]
        return [row for turn in zip(*logs, strict=True) for row in turn]

    return rows


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "plant"


def happenings(records):
    return [(record["machine"], record["event"]) for record in records]


def test_each_machine_is_watched_as_if_it_were_alone(fewtab, write_log, plant, folder):
    rows = plant(220, a={}, b={"flow": 100}) + plant(30, a={}, b={"flow": 100, "vibration": 12})
    together = fewtab(
        "watch", write_log(rows), "--by", "Machine", "--state", folder, "--learn", 200, "--each"
    )
    for name in "ab":
        own = [{key: row[key] for key in row if key != "machine"} for row in rows if row["machine"] == name]
        alone = fewtab("watch", write_log(own, "alone.csv"), "--dry-run", "--learn", 200, "--each").records
        assert [record for record in together.records if record["machine"] == name] == [
            record | {"machine": name} for record in alone
        ]
    assert ("b", "alarm") in happenings(together.records)
    assert {path.name for path in folder.iterdir()} == {"a.fewtab", "b.fewtab"}
    assert "2 machines: 1 normal, 1 alarm" in together.stderr


def test_a_name_is_text(fewtab, write_log, plant, folder, tmp_path):
    names = ["../up", "/etc/x", "..", ".hidden", "a/b", "a%2Fb", "#", "+", "007", "7", "no", "NA", "Kühler 1"]
    refused = ["", "x" * 300, "a\x1b[2J"]
    log = write_log(plant(6, **{name: {} for name in names + refused}))
    result = fewtab("watch", log, "--by", "machine", "--state", folder)
    assert sorted(states_in(folder)) == sorted(names)
    assert {path.name for path in tmp_path.iterdir()} == {"log.csv", "plant"}
    assert "skipped 18 malformed" in result.stderr
    fewtab("watch", log, "--by", "machine", "--state", folder)
    assert {package.load(path).journal.rows for path in states_in(folder).values()} == {12}


def test_the_outermost_key_names_the_machine():
    payload = b'{"flow": {"value": 3, "unit": "l/s"}, "unit": "pump-1"}'
    assert by_value("unit", "plant", payload) == {"pump-1": payload}


def test_a_machine_that_has_just_learned_is_listed_as_normal(fewtab, write_log, plant, folder):
    arguments = "--by", "machine", "--ignore", "machine", "--state", folder, "--learn", 50
    fewtab("watch", write_log(plant(50, a={})), *arguments)
    assert fewtab("inspect", folder, "--json").records[0]["machines"][0]["state"] == "normal"


def test_only_a_machine_with_a_predictor_goes_without_a_monitor(fewtab, write_log, plant, tmp_path):
    package.Regressor().fit({"flow": [29, 30, 31]}, {"head": [1, 2, 3]}).save(tmp_path / "task")
    (config := tmp_path / "plant.toml").write_text('predict-only = true\nmachines.a.predictor = "task"')
    arguments = "--by", "machine", "--dry-run", "--config", config
    assert "1 predicting, 1 learning" in fewtab("watch", write_log(plant(9, a={}, b={})), *arguments).stderr


def test_machines_past_the_limit_are_refused(fewtab, write_log, plant, folder):
    arguments = "watch", write_log(plant(9, a={}, b={}, c={})), "--by", "machine", "--state", folder
    assert fewtab(*arguments, "--max-machines", 2).stderr.count("Raise --max-machines") == 1
    assert list(states_in(folder)) == ["a", "b"]
    assert "2 machines already" in fewtab(*arguments, "--max-machines", 1, status=2).stderr


def test_one_machines_trouble_stays_its_own(fewtab, plant, folder, tmp_path):
    folder.mkdir()
    (folder / "damaged.fewtab").write_bytes(b"\x89fewtab 1 half")
    rows = plant(200, good={}, damaged={}, labelled={"label": 0}) + plant(20, good={"flow": 9}, new={})
    lines = [json.dumps(row, default=str) for row in rows]
    lines[100:100] = ["{broken", '{"flow": 3}']
    (log := tmp_path / "log.jsonl").write_text("\n".join(lines))
    result = fewtab("watch", log, "--by", "machine", "--state", folder, "--learn", 200, status=2)
    assert happenings(result.records) == [
        ("damaged", "failed"),
        ("labelled", "failed"),
        ("good", "learned"),
        ("good", "alarm"),
    ]
    assert "truncated or altered" in result.records[0]["cause"]
    assert "Not watched, for the reasons above: damaged, labelled." in result.stderr
    assert (folder / "damaged.fewtab").read_bytes() == b"\x89fewtab 1 half"
    listed = fewtab("inspect", folder, "--json").records[0]["machines"]
    assert [(each["machine"], each["state"]) for each in listed] == [
        ("good", "alarm"),
        ("damaged", "failed"),
        ("labelled", "failed"),
        ("new", "learning"),
    ]


def test_inspect_says_which_machine_is_getting_worse(fewtab, write_log, plant, folder):
    wear = {"vibration": [max(row - 700, 0) / 100 for row in range(1100)]}
    rows = plant(1100, a={}, worn=wear, z={}) + plant(60, a={}, z={"flow": 5})
    fewtab("watch", write_log(rows), "--by", "machine", "--state", folder)
    listed = fewtab("inspect", folder, "--json").records[0]["machines"]
    assert [(each["machine"], each["trend"], each["sensors"][:1]) for each in listed] == [
        ("z", "worse", ["flow"]),
        ("worn", "worse", ["vibration"]),
        ("a", "steady", []),
    ]
    assert listed[0]["since"].startswith("2025-01-01T03:0")


def test_a_followed_file_is_judged_once_whenever_each_state_was_saved(watch, write_log, plant, folder):
    log = write_log(plant(200, a={}, b={}, idle={}) + plant(50, a={}, b={}))
    arguments = log, "--follow", "--by", "machine", "--state", folder, "--learn", 200, "--each"
    process = watch(*arguments)
    process.records.until(machine="b", row=250)
    log.rename(log.with_name("log.csv.1"))
    write_log(plant(10, a={}, b={"flow": 9}) + plant(5, a={}, new={}))
    process.records.until(machine="new", row=5)
    process.kill()
    process.wait()
    saved = {name: package.load(path).journal.rows for name, path in states_in(folder).items()}
    assert saved["a"] == 200 and saved["b"] > 250
    write_log(plant(5, a={}, b={}, idle={}, new={}), mode="a")
    process = watch(*arguments)
    assert "lost" not in [record["event"] for record in process.records.until(machine="new", row=10)]
    process.send_signal(signal.SIGTERM)
    assert process.wait() == 0
    saved = {name: package.load(path).journal.rows for name, path in states_in(folder).items()}
    assert saved == {"a": 270, "b": 265, "idle": 205, "new": 10}


def test_a_running_gateway_is_taught_and_owns_its_folder(fewtab, watch, write_log, plant, folder):
    log = write_log(plant(200, a={}, b={}) + plant(40, a={}, b={"vibration": 9}) + plant(60, b={}))
    process = watch(log, "--follow", "--by", "machine", "--state", folder, "--learn", 200, "--silence", "1h")
    id = process.records.until(machine="b", event="cleared")[-1]["id"]
    fewtab("teach", folder, "--machine", "b", "--event", id, "--fault", "rattle")
    fewtab("teach", folder / "b.fewtab", "--event", id, "--acknowledge")
    assert (
        "no event 2" in fewtab("teach", folder, "--machine", "a", "--event", 2, "--normal", status=2).stderr
    )
    assert "has a, b" in fewtab("teach", folder, "--relearn", status=2).stderr
    for state in (["--by", "machine", "--state", folder], ["--state", folder / "a.fewtab"]):
        assert "in use" in fewtab("watch", log, *state, status=2).stderr
    write_log(plant(30, b={"vibration": 9}), mode="a")
    process.records.until(machine="b", fault="rattle", state="alarm")
    process.kill()
    assert package.load(folder / "b.fewtab").attached["acknowledged"] == [id]


def test_a_state_that_learned_otherwise_is_watched_again_once_it_relearns(
    fewtab, watch, write_log, plant, folder
):
    log = write_log(plant(60, a={}))
    fewtab("watch", log, "--by", "machine", "--state", folder, "--learn", 50)
    process = watch("--by", "machine", "--state", folder, "--context", "flow")
    assert "--relearn" in process.records.until(event="failed")[-1]["cause"]
    fewtab("teach", folder, "--machine", "a", "--relearn")
    process.send([row | {"time": str(row["time"])} for row in plant(50, a={})])
    assert process.records.until(event="learned")[-1]["context"] == ["flow"]


def test_settings_come_from_the_machines_table_the_options_and_the_file(fewtab, write_log, plant, tmp_path):
    write_log(plant(120, a={}, **{"b 2": {}}))
    (config := tmp_path / "plant.toml").write_text(
        'source = "log.csv"\nby = "machine"\nstate = "plant"\n'
        'learn = 50\ntolerance = 3\nlimit = "flow=..99"\n'
        '[machines."b 2"]\nlearn = 100\ndrift_limit = 20\nlimit = ["flow=..1e3", "current=0.."]\n'
    )
    records = fewtab("watch", "--config", config, "--learn", 70).records
    assert [(record["machine"], record["row"]) for record in records] == [("a", 70), ("b 2", 100)]
    a, b = map(package.load, states_in(tmp_path / "plant").values())
    assert (a.tolerance, a.drift_limit, a.limits) == (3, 15, {"flow": [None, 99]})
    assert (b.tolerance, b.drift_limit, b.limits) == (3, 20, {"flow": [None, 1000], "current": [0, None]})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lern = 5", "no setting 'lern'. Closest: 'learn'"),
        ("learn = ", "line 1"),
        ('learn = "soon"', "not a span"),
        ("limit = {flow = [1, 2]}", "'limit': Write it as on the command line (COLUMN=LOW..HIGH)"),
        ("[machines.a]\ntolerance = -1", "[machines.a], 'tolerance'"),
        ('[machines.a]\nhttp = "8640"', "holds for all machines"),
        ('[machines.a]\npredictor = "absent.fewtab"', "does not exist"),
        ("machines = 3", "as a table"),
    ],
)
def test_bad_settings_are_refused_at_the_start(fewtab, write_log, plant, folder, tmp_path, text, message):
    (config := tmp_path / "plant.toml").write_text(text + "\n")
    arguments = write_log(plant(9, a={})), "--by", "machine", "--state", folder, "--config", config
    assert message in fewtab("watch", *arguments, status=2).stderr
    assert not folder.exists()


def test_bad_requests_are_refused(fewtab, write_log, plant, tmp_path):
    log = write_log(plant(20, a={}))
    for arguments, message in [
        ([log, "--by", "machin", "--dry-run"], "Closest: 'machine'"),
        ([log, "--by", "machine", "--state", __file__], "need a folder"),
        ([log, "--state", tmp_path], "is a folder"),
        ([log, "--by", "machine", "--dry-run", "--plot", tmp_path / "x.png"], "many machines"),
        (["mqtt://127.0.0.1/pump-{machine}", "--dry-run"], "a whole level"),
        (["mqtt://127.0.0.1/{machine}", "--topic", "other", "--dry-run"], "'other' must have"),
    ]:
        assert message in fewtab("watch", *arguments, status=2).stderr


def test_a_replay_totals_each_machine(fewtab, write_log, plant):
    rows = plant(220, a={"fault": 0}, b={"fault": 0}) + plant(20, a={"fault": 0}, b={"fault": 1, "flow": 9})
    records = fewtab(
        "watch", write_log(rows), "--by", "machine", "--dry-run", "--label", "fault", "--learn", 200
    ).records
    assert [(record["machine"], record["caught"]) for record in records[-2:]] == [("a", 0), ("b", 1)]

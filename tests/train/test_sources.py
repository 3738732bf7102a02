import numpy as np
import pytest

from fewtab.errors import InputError
from fewtab_train.sources import Sources
from fewtab_train.sources.selection import Selection
from fewtab_train.split import split_tables
from fewtab_train.table import Table


def write_log(path, seed, rows=20):
    rng = np.random.default_rng(seed)
    lines = [
        f"2024-05-01 10:{row // 60 % 60:02}:{row % 60:02},{rng.normal():.4f},{row},"
        + ["auto,", "hand,"][row % 2]
        + ("fault" if row % 5 == 4 else "normal")
        for row in range(rows)
    ]
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(["time,flow,count,mode,state", *lines, ""]))
    return path


@pytest.fixture
def folder(tmp_path):
    for seed, name in enumerate(["pump_1.csv", "pump_2.csv", "fans/fan_1.csv", ".hidden/old.csv"]):
        write_log(tmp_path / name, seed)
    return tmp_path


def read(source, selection=None, **settings):
    return Sources(selection or Selection(), **settings).read([str(source)])


def test_a_folder_gives_its_tables_and_reports_the_rest(folder, capsys):
    (folder / "short.csv").write_text("a,b\n1,2\n")
    (folder / "resaved.csv").write_bytes((folder / "pump_1.csv").read_bytes().replace(b"\n", b"\r\n"))
    tables = read(folder)
    assert [table.name for table in tables] == ["fan_1.csv", "pump_1.csv", "pump_2.csv"]
    assert (tables[0].values.shape, tables[0].categorical, tables[0].response) == ((20, 4), {2, 3}, None)
    assert tables[0].values[:4, 2].tolist() == [0, 1, 0, 1]
    report = capsys.readouterr().err
    assert "short.csv has 1 row" in report
    assert "resaved.csv is a copy" in report
    with pytest.raises(InputError, match="training needs 8"):
        read(folder / "short.csv")


def test_columns_are_chosen_by_name(folder):
    (table,) = read(folder / "pump_1.csv", Selection(target="State", use=["count"], missing=[3]))
    assert (table.response, table.categorical) == (1, {1})
    np.testing.assert_array_equal(table.values[:5, 0], [0, 1, 2, np.nan, 4])
    assert read(folder / "pump_1.csv", Selection(ignore=["mode", "state"]))[0].values.shape == (20, 2)


def test_a_fleet_gives_healthy_rows_in_order_without_the_label(folder):
    table = read(folder, Selection(label="state"))[0]
    assert table.ordered
    assert table.values.shape == (16, 3)
    assert table.values[:, 1].tolist() == [row for row in range(20) if row % 5 != 4]


@pytest.mark.parametrize("glob", ["pump_*", "pump_?", "*/pump_*.csv"])
def test_held_out_files_and_their_copies_stay_out(folder, glob):
    (folder / "copy.csv").write_bytes((folder / "pump_2.csv").read_bytes())
    assert [table.name for table in read(folder, holdout=[glob])] == ["fan_1.csv"]


def test_a_long_log_is_cut_to_runs_from_end_to_end(tmp_path):
    (table,) = read(write_log(tmp_path / "long.csv", 0, rows=12_000))
    counts = table.values[:, 1]
    assert (len(counts), counts[0], counts[-1], np.median(np.diff(counts))) == (10_000, 0, 11_999, 1)


@pytest.mark.parametrize(
    ("selection", "settings", "message"),
    [
        (Selection(ignore=["flwo"]), {}, "no column 'flwo'.*Closest: 'flow'"),
        (Selection(target="flwo"), {}, "no column 'flwo'.*Closest: 'flow'"),
        (Selection(label="stat"), {}, "no column 'stat'.*Closest: 'state'"),
        (Selection(), {"holdout": ["valve*"]}, "matches none"),
        (Selection(), {"holdout": ["*"]}, "No table is left"),
    ],
)
def test_a_slip_is_refused(folder, selection, settings, message):
    with pytest.raises(InputError, match=message):
        read(folder, selection, **settings)


def test_validation_holds_out_whole_families(folder):
    (folder / "index.csv").write_text("name,family\npump_1,pumps\npump_2.csv,pumps\n")
    parts = split_tables(read(folder, families=folder / "index.csv"), 0.1)
    assert sorted([table.name for table in part] for part in parts) == [
        ["fan_1.csv"],
        ["pump_1.csv", "pump_2.csv"],
    ]


def test_a_lone_table_is_split_by_rows():
    values = np.arange(400.0).reshape(200, 2)
    (training,), (held,) = split_tables([Table("only", values)], 0.1)
    assert len(held.values) == 50
    assert sorted([*training.values[:, 0], *held.values[:, 0]]) == values[:, 0].tolist()


def test_classes_too_small_to_validate_on_are_refused():
    values = np.column_stack([np.arange(12.0), np.arange(12) % 3])
    with pytest.raises(InputError, match="two classes of four rows"):
        split_tables([Table("only", values, frozenset({1}), response=1)], 0.1)

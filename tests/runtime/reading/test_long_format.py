"""Logs with a row for each sensor and time, and the tables that only look like them."""

from datetime import datetime, timedelta

import numpy as np
import pytest

from fewtab import read_table
from fewtab.errors import InputError
from fewtab.reading import LineReader

NOISE = np.random.default_rng(0).normal(size=100).round(2).tolist()


def at(minutes, seconds=0):
    return datetime(2025, 3, 14, 6) + timedelta(minutes=minutes, seconds=seconds)


def lines(header, rows):
    return "".join(f"{line}\n" for line in [header, *(",".join(map(str, row)) for row in rows)])


def test_tags_with_times_of_their_own_share_a_row(read):
    rows = [
        (at(row, 2 * place), tag, row + place / 10) for row in range(3) for place, tag in enumerate("abc")
    ]
    assert read(lines("time,tag,value", rows[1:])) == {
        "time": [at(0, 4), at(1, 4), at(2, 4)],
        "b": [0.1, 1.1, 2.1],
        "c": [0.2, 1.2, 2.2],
        "a": [None, 1, 2],
    }


def test_a_value_holds_until_the_next_unless_it_is_to_be_predicted(read):
    rows = [(at(row), "flow", row) for row in range(4)] + [(at(1), "lab", 7.5), (at(3), "lab", 8.5)]
    assert read(lines("time,tag,value", rows))["lab"] == [None, 7.5, 7.5, 8.5]
    assert read(lines("time,tag,value", rows), targets=["LAB"])["lab"] == [None, 7.5, None, 8.5]


@pytest.mark.parametrize("repeats, later", [(False, [29, 29]), (True, [None, None])])
def test_a_tag_that_came_in_every_row_has_lost_its_records(read, repeats, later):
    rows = [(at(row), "a", max(row, int(repeats))) for row in range(30)] + [
        (at(row), "b", row) for row in range(35)
    ]
    text = lines("time,tag,value", sorted(rows))
    assert read(text)["a"][29:] == [29, None, None, None, *later]
    reader = LineReader("pump")
    live = [row for line in text.splitlines(True) for row in reader.feed(line.encode()) + reader.flush()]
    assert [row.cells["a"] for row in live + reader.close()] == read(text)["a"]


def test_a_coarse_clock_loses_no_value(read):
    rows = [(at(row // 2), tag, row + offset) for tag, offset in (("a", 0), ("b", 10)) for row in range(4)]
    table = read(lines("time,tag,value", rows))
    assert (table["a"], table["b"]) == ([0, 1, 2, 3], [10, 11, 12, 13])


@pytest.mark.parametrize(
    "name, good, bad",
    [
        ("Quality", 192, 0),
        ("Quality", 0, 1),
        ("OPCQuality", "0xC0", "0x18"),
        ("Quality", 100, 0),
        ("StatusCode", 0, 2150694912),
        ("Validity", 1, 0),
        ("Questionable", False, True),
        ("q", "true", "false"),
        ("Quality", "G", "B"),
        ("QC", "A", "E"),
        ("Quality", "Good", "Sensor Failure"),
        ("Status", "Good_Unspecified", "Uncertain"),
        ("Status", "OK", "ERROR"),
        ("Status", "", "Bad"),
    ],
)
def test_bad_quality_is_missing_until_the_next_good_value(read, name, good, bad):
    rows = [(at(row), "a", row, good) for row in range(4)]
    rows += [(at(0), "b", 5, good), (at(1), "b", 0, bad), (at(3), "b", 6, good)]
    table = read(lines(f"time,tag,value,{name}", rows))
    assert table == {"time": [*map(at, range(4))], "a": [0, 1, 2, 3], "b": [5, None, None, 6]}


@pytest.mark.parametrize("usual, rare", [("OK", "warning"), (0, 1), ("running", "stopped")])
def test_a_status_that_speaks_of_the_machine_hides_no_reading(read, usual, rare):
    rows = [(at(row), tag, row, rare if row == 3 else usual) for row in range(5) for tag in "ab"]
    assert read(lines("time,tag,value,status", rows))["a"] == [0, 1, 2, 3, 4]


def test_a_word_in_place_of_a_number_is_missing(read):
    rows = [(at(row), "flow", value) for row, value in enumerate([1.5, "Shutdown", 2.5])]
    rows += [(at(row), "pump", value) for row, value in enumerate(["on", "unavailable", "off"])]
    rows += [(at(row), "mode", value) for row, value in enumerate(["auto", "error", "manual"])]
    table = read(lines("time,entity_id,state", rows))
    assert [*table.values()][1:] == [[1.5, None, 2.5], [1, None, 0], ["auto", "error", "manual"]]


def test_the_same_tag_on_two_devices_is_two_columns(read):
    rows = [(at(row), unit, tag, row + unit) for row in range(2) for unit in (10, 20) for tag in "ab"][:-1]
    rows += [(at(1), 10, "c", 3)]
    table = read(lines("time,device,metric,value", rows))
    assert [*table][1:] == ["10.a", "10.b", "20.a", "20.b", "c"]
    assert table["20.a"] == [20, 21]


def test_a_label_and_a_changing_unit_are_kept(read):
    rows = [(at(row), "a", *cells, int(row > 1)) for row, cells in enumerate([(985, "W"), (1.02, "kW")] * 2)]
    rows += [(at(row), "b", row, "A", int(row > 1)) for row in range(4)]
    table = read(lines("time,tag,value,unit,fault", rows))
    assert (table["a"], table["b"], table["fault"]) == ([985, 1020] * 2, [0, 1, 2, 3], [0, 0, 1, 1])


def test_a_label_keeps_its_place_when_the_log_is_turned_over(read):
    rows = [(at(row), tag, row, int(row > 1)) for row in range(4) for tag in "ab"]
    assert read(lines("time,tag,value,fault", rows[::-1]))["fault"] == [0, 0, 1, 1]


def test_a_reading_without_a_tag_is_refused_by_line(read):
    rows = [(at(row), "" if row == 2 else tag, row) for row in range(5) for tag in "ab"]
    with pytest.raises(InputError, match="line 6 has no tag"):
        read(lines("time,tag,value", rows))


def test_a_reading_without_a_time_is_refused_by_line(read):
    rows = [("x1" if row == 2 else at(row), tag, row) for row in range(5) for tag in "ab"]
    with pytest.raises(InputError, match="line 6 has no time"):
        read(lines("time,tag,value", rows))


TABLES = {
    "time,value,label": lambda row, x: (at(row), x + 9 * (row % 7 == 0), ["normal", "fault"][row % 7 == 0]),
    "time,shift,yield": lambda row, x: (at(480 * row), "ABC"[row % 3], x),
    "time,name,value": lambda row, x: (at(row), f"batch {row // 20}", x),
    "time,channel,value": lambda row, x: (at(row), f"line {row // 20}", x),
    "time,tag,value,class": lambda row, x: (at(row), f"s{row}", x, "ab"[row % 2]),
    "time,state,temp": lambda row, x: (at(row), ["run", "idle"][row // 10 % 2], x + 60 * (row // 10 % 2)),
    "time,door sensor,value": lambda row, x: (at(row), row // 10 % 2, x),
    "time,product,value,quality": lambda row, x: (at(row), "AB"[x > 0], x, ["good", "bad"][row % 5 == 0]),
    "time,machine,temp,flow": lambda row, x: (at(row // 2), "AB"[row % 2], x, x * x),
    "time,sensor_id,value": lambda row, x: (at(row), "s1", x),
    "name,value": lambda row, x: (f"p{row}", x),
}


@pytest.mark.parametrize("header", TABLES)
def test_labelled_rows_stay_as_they_are(save, header):
    table = read_table(save(lines(header, [TABLES[header](*each) for each in enumerate(NOISE)])))
    assert (list(table), table.rows, table.report.doubt) == (header.split(","), 100, None)


DOUBTFUL = {
    "time,sensor,value,label": lambda row, x: (at(row), "AB"[row % 2], x, ["ok", "worn"][x > 0]),
    "time,material,heat,strength": lambda row, x: (at(row // 4), "abcd"[row % 4], row % 3, x + row % 4 * 99),
    "run,parameter,value,result": lambda row, x: (row, "AB"[row % 2], x, ["pass", "fail"][x > 0]),
    "name,value": lambda row, x: ("ab"[row % 2], x + row % 2 * 99),
}


@pytest.mark.parametrize("header", DOUBTFUL)
def test_a_table_that_could_be_either_loses_nothing_and_is_in_doubt(save, header):
    table = read_table(save(lines(header, [DOUBTFUL[header](*each) for each in enumerate(NOISE)])))
    assert (list(table), table.rows) == (header.split(","), 100)
    assert "--tags none" in table.report.doubt


@pytest.mark.parametrize("header, start", [("SECONDS,PID,VALUE", 0), ("clock,itemid,value", 1741932000)])
def test_the_time_may_be_a_number_under_another_name(read, header, start):
    rows = [(start + row // 2, "ab"[row % 2], x + row % 2 * 99) for row, x in enumerate(NOISE)]
    assert read(lines(header, rows))["a"] == NOISE[::2]


def test_an_option_settles_doubt(save, read):
    text = lines("time,line,heat", [(at(row // 2), "AB"[row % 2], x) for row, x in enumerate(NOISE)])
    assert "--tags 'line'" in read_table(save(text)).report.doubt
    assert read(text, tags="Line")["B"] == NOISE[1::2]
    assert read_table(save(text), tags="none").report.doubt is None
    with pytest.raises(InputError, match="no column 'lime', which --tags names"):
        read(text, tags="lime")


@pytest.mark.parametrize("options", [{"tags": "none"}, {"needs": ["Value"]}, {"needs": ["tag"]}])
def test_a_log_stays_long_for_whoever_needs_its_columns(read, options):
    text = lines("time,tag,value", [(at(row // 2), "ab"[row % 2], x) for row, x in enumerate(NOISE)])
    assert read(text, **options)["value"] == NOISE


@pytest.mark.parametrize("rows_at_a_time, rows", [(1, 100), (2, 50)])
def test_a_target_belongs_to_a_row_unless_a_moments_rows_share_it(read, rows_at_a_time, rows):
    cells = [(at(row // rows_at_a_time), "ab"[row % 2], x, row // 10 % 2) for row, x in enumerate(NOISE)]
    assert (
        len(read(lines("time,sensor,value,class", cells), needs=["class"], targets=["class"])["class"])
        == rows
    )


def trickle(text):
    reader = LineReader("pump")
    return [row for line in text.splitlines(True) for row in reader.feed(line.encode()) + reader.flush()]


def test_a_live_log_may_have_more_tags_than_rows_so_far():
    rows = [(at(row, tag / 10), f"t{tag}", row) for row in range(3) for tag in range(30)]
    assert [row.cells["t29"] for row in trickle(lines("time,tag,value", rows))] == [0, 1, 2]


def test_a_live_log_whose_tags_follow_each_other_is_refused():
    reader = LineReader("pump")
    reader.feed(lines("time,tag,value", [(at(row), "a", row) for row in range(20)]).encode())
    reader.flush()
    reader.feed(lines("", [(at(row), "b", row) for row in range(20)]).encode())
    with pytest.raises(InputError, match="line 23 goes back in time with another tag"):
        reader.flush()


def test_a_long_log_is_given_in_batches(monkeypatch):
    monkeypatch.setattr("fewtab.reading.live.BATCH", 8)
    reader = LineReader("pump")
    rows = reader.feed(
        lines("time,tag,value", [(at(row), tag, row) for tag in "ab" for row in range(20)]).encode()
    )
    rows += reader.close()
    assert len(rows) == 8
    while reader.has_more:
        rows += reader.close()
    assert [row.cells["b"] for row in rows] == list(range(20))

"""Numbers, times, booleans, text and gaps."""

from datetime import datetime

import numpy as np
import pytest

from fewtab import FewtabError, read_table
from fewtab.cells import MissingCodes
from fewtab.reading import read_cells, read_numbers, read_times
from fewtab.reading.numbers import number_readings, plain_numbers
from fewtab.reading.packing import pack


@pytest.mark.parametrize("form", ["%r", "%.3f", "%.18e", "%g", "%+.12f", "%d", "%.2E", "%025.3f"])
def test_numbers_are_exactly_those_of_float(form):
    rng = np.random.default_rng(0)
    texts = [form % value for value in (rng.normal(size=5000) * 10.0 ** rng.integers(-25, 25, 5000)).tolist()]
    assert read_cells(texts).tolist() == [float(text) for text in texts]


def test_whole_arrays_follow_the_rule_for_one_cell():
    rng = np.random.default_rng(0)
    letters = list("0011223456789" * 2 + "..,,--+eE _x")
    texts = ["".join(rng.choice(letters, size)) for size in rng.integers(1, 9, 4000)]
    for mark, reading in number_readings([pack(texts)], MissingCodes(())).items():
        for text, value in zip(texts, reading.values, strict=True):
            plain = plain_numbers([pack([text])], mark, MissingCodes(()))
            assert plain is None or np.array_equal(plain, [value], equal_nan=True), text


@pytest.mark.parametrize("text", ["1_000", "12,34.5", "0x10", "1e", "10²", "(3)", "3-", "1.2.3", "45%"])
def test_lookalikes_are_not_numbers(text):
    values, stray = read_numbers(["1.5", text, "NA"])
    assert stray.tolist() == [False, True, False]
    assert values[0] == 1.5


def test_extremes_stay_as_they_are(read):
    assert read("x\ninf\n-Infinity\n1e300\n-9999\n")["x"] == [np.inf, -np.inf, 1e300, -9999]


@pytest.mark.parametrize("gap", ["", "NA", "n/a", "NaN", "null", "None", "?", "-", "--.-", "#N/A", "#WERT!"])
def test_spellings_of_missing(read, gap):
    table = read(f"i,x,t\n1,2.5,2024-01-02\n2,{gap},{gap}\n")
    assert table["x"] == [2.5, None]
    assert table["t"] == [datetime(2024, 1, 2), None]


@pytest.mark.parametrize("rows", [1, 40])
def test_named_codes_are_missing_however_they_are_written(read, rows):
    table = read("x;y;s\n" + "ERR;-200,0;ERR\n-200;0,0;-200\n1,5;3;ok\n" * rows, missing=[-200, "err", "0"])
    assert table == {
        "x": [None, None, 1.5] * rows,
        "y": [None, None, 3] * rows,
        "s": [None, None, "ok"] * rows,
    }


@pytest.mark.parametrize(
    "pair", ["true/false", "TRUE/False", "yes/no", "On/Off", "Y/N", "T/F", "WAHR/FALSCH"]
)
def test_spellings_of_booleans(pair):
    yes, no = pair.split("/")
    assert read_cells([yes, no]).dtype == bool
    assert read_cells([yes, no]).tolist() == [True, False]
    np.testing.assert_array_equal(read_cells([yes, None, no]), [1, np.nan, 0])


def test_a_lone_letter_is_text():
    assert read_cells(["N", "N"]).tolist() == ["N", "N"]


def test_ids_and_labels_can_pass_unchanged(save):
    table = read_table(save("id,code,fault\n12345678901234567890,01,None\n007,1,Leak\n8,,NA\n"))
    assert table.text("id") == ["12345678901234567890", "007", "8"]
    assert table.labels("code").tolist() == ["01", "1", None]
    assert table["fault"].tolist() == ["None", "Leak", None]
    assert table.take(np.array([1])).text("id") == ["007"]


def test_a_column_that_the_user_replaced_is_not_read_from_the_file_again(save):
    table = read_table(save("x,s\n1,a\n2,b\n"))
    table["s"][0] = "z"
    assert table.labels("s").tolist() == ["z", "b"]
    table["s"], table["new"] = np.array(["c", None], object), np.array(["1,5", "2"])
    assert table.labels("s").tolist() == ["c", None]
    assert table.numbers("new").values.tolist() == [1.5, 2]


def test_a_stray_word_can_be_found(save):
    table = read_table(save("x;y\n1,5;1\nbroken;2\n;3\n"))
    values, stray = table.numbers("x")
    np.testing.assert_array_equal(values, [1.5, np.nan, np.nan])
    assert table.where(stray.argmax()).endswith("line 3")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("x;y\n1,234;0,5\n", 1.234),
        ("x;y\n1.234;0,5\n", 1234),
        ("x\ty\n1.234\t0,5\n", 1234),
        ("x;y\n1.234;0.5\n", 1.234),
        ('x,y\n"1,234",0.5\n', 1234),
        ("x,y\n1.234,5\n", 1.234),
        ("x\ty\n1.234\t5\n", 1.234),
        ("x;y\n1,234;5\n0,125;6\n", 1.234),
        ("x;y\n1,234;5\n1,234,567;6\n", 1234),
    ],
)
def test_the_rest_of_the_file_settles_a_decimal_mark(read, content, expected):
    assert read(content)["x"][0] == expected


@pytest.mark.parametrize("content", ["y;x\n5;7\n6;1,234\n", 'y,x\n5,7\n6,"1,234"\n', "y;x\n5;7\n6;1.234\n"])
def test_an_ambiguous_number_blocks_only_its_own_column(save, read, content):
    message = r"line 3: '1.234' in column 'x' is ambiguous.*--decimal \..*--decimal ,"
    with pytest.raises(FewtabError, match=message):
        read(content)
    table = read_table(save(content), defer=True)
    table.check(["y"])
    for use in (lambda: table.check(["x"]), lambda: table.numbers("x")):
        with pytest.raises(FewtabError, match=message):
            use()
    assert {read(content, decimal=mark)["x"][1] for mark in ".,"} == {1234, 1.234}


@pytest.mark.parametrize(
    "text",
    [
        "2024-01-31T14:05:00",
        "2024-01-31 14:05:00.000000000",
        "2024-01-31T14:05:00Z",
        "2024-01-31T15:35:00+01:30",
        "2024-01-31 09:05-0500",
        "2024/1/31 14:05",
        "2024.01.31 14:05",
        "2024-01-31-14-05-00",
        "31/01/2024 14:05",
        "1/31/2024 2:05:00 PM",
        "1/31/24 14:05:00:000",
        "31.01.24 14.05.00",
        "31 Jan 2024 14:05",
        "31-JAN-24 14:05",
        "January 31, 2024 2:05pm",
        "Wed, 31 Jan 2024 14:05:00 GMT",
    ],
)
def test_spellings_of_a_time(text):
    assert read_cells([text, ""]).tolist() == [datetime(2024, 1, 31, 14, 5), None]


def test_times_of_every_width_and_calendar_day():
    rng = np.random.default_rng(0)
    times = (np.datetime64("1960-01-01T00:00:00.000") + rng.integers(0, 3 * 10**12, 3000)).tolist()
    texts = [f"{t.month}/{t.day}/{t.year} {int(f'{t:%I}')}:{t:%M:%S.%f %p}" for t in times]
    assert read_cells(texts).tolist() == times


@pytest.mark.parametrize("text", ["2023-02-29", "2024-13-01", "2024-01-01 25:00", "1.2.10", "soon", "10:30"])
def test_impossible_times_are_stray(text):
    assert read_times(["2024-02-29", text]).stray.tolist() == [False, True]


def test_ambiguous_dates_stay_text_until_something_settles_them(save, read):
    content = "day,x\n01/02/2024,1\n03/02/2024,2\n"
    table = read_table(save(content))
    assert table["day"].tolist() == ["01/02/2024", "03/02/2024"]
    with pytest.raises(
        FewtabError, match=r"line 2.*2024-02-01 \(--dates dmy\) or 2024-01-02 \(--dates mdy\)"
    ):
        table.check(["day"])
    assert read(content, dates="mdy")["day"][0] == datetime(2024, 1, 2)
    assert read(content + "13/02/2024,3\n")["day"][0] == datetime(2024, 2, 1)
    assert read("a,b\n01/02/2024,01/13/2024\n")["a"] == [datetime(2024, 1, 2)]
    assert read("t\n01/02/24 23:50\n02/02/24 00:00\n")["t"][0] == datetime(2024, 2, 1, 23, 50)

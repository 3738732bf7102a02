"""A stream read as it arrives."""

from datetime import datetime

import pytest

from fewtab.limits import MAX_LINE_LENGTH
from fewtab.reading import LineReader

LOG = "Pump 3\r\ntime;temp °C;on;state\r\n;°C;;\r\n" + "".join(
    f"13.01.2024 10:{at:02};{at},5;{at % 2 == 0};{'café' if at else ''}\r\n" for at in range(9)
)


def rows_of(data, size, **options):
    reader = LineReader("pump", **options)
    return [
        row for at in range(0, len(data), size) for row in reader.feed(data[at : at + size])
    ] + reader.close()


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("size", [1, 7, 10_000])
def test_pieces_of_any_size_read_as_the_file_does(read, size, encoding):
    rows, table = rows_of(LOG.encode(encoding), size), read(LOG)
    assert {name: [row.cells[name] for row in rows] for name in table} == table
    assert [row.line for row in rows] == list(range(4, 13))


def test_a_quiet_source_gives_up_its_first_row():
    reader = LineReader("pump")
    assert reader.feed(b"a,b\n") + reader.flush() == []
    assert reader.feed(b"1,2\n") == []
    assert [row.cells for row in reader.flush()] == [{"a": 1, "b": 2}]
    assert [row.cells for row in reader.feed(b"3,4\n5,")] == [{"a": 3, "b": 4}]
    assert [row.cells for row in reader.feed(b"6") + reader.close()] == [{"a": 5, "b": 6}]


@pytest.mark.parametrize("size", [5, 10_000])
@pytest.mark.parametrize("place", [0, 6])
@pytest.mark.parametrize("bad", [b"1", b"1,2,3", b'1,"2', b"\xff\xfe\x81,4,4"])
def test_a_malformed_line_harms_no_other(bad, place, size):
    lines = [b"%d,7.5" % at for at in range(8)]
    rows = rows_of(b"\n".join([b"a,b", *lines[:place], bad, *lines[place:]]), size)
    assert [row.cells["a"] for row in rows if not row.problem] == list(range(8))
    assert [row.line for row in rows if row.problem] == [place + 2]


def test_an_endless_line_is_reported_once():
    rows = rows_of(b"a,b\n" + b"1,7\n" * 5 + b"9" * (3 * MAX_LINE_LENGTH) + b"\n2,7\n", 65536)
    assert [row.problem is None for row in rows] == [True] * 5 + [False, True]
    assert "line 7 is longer than the limit" in rows[5].problem


@pytest.mark.parametrize("size", [3, 10_000])
def test_each_cell_is_what_it_is_on_its_own(size):
    data = b"t,x,ok\n" + b"2024-01-02,1.5,yes\n" * 5 + b"t,x,ok\nsoon,ERR,\n-,-200,no\n"
    assert [list(row.cells.values()) for row in rows_of(data, size, missing=-200)][4:] == [
        [datetime(2024, 1, 2), 1.5, True],
        ["soon", "ERR", None],
        [None, None, False],
    ]


def test_json_lines_may_be_partial_nested_or_broken():
    rows = rows_of(b'1}\n{"a": 1, "b": {"c": true}}\n{"a":\n{"d": "x", "a": null}\n', 10_000)
    assert [row.cells for row in rows] == [{}, {"a": 1, "b.c": True}, {}, {"d": "x", "a": None}]
    assert rows[2].problem.startswith("pump, line 3 is not a JSON object")


def test_an_ambiguous_cell_stays_text_and_says_why():
    reader = LineReader("pump")
    rows = reader.feed(b"x;y\n1,234;5\n") + reader.flush()
    assert rows[0].cells == {"x": "1,234", "y": 5}
    assert "--decimal" in reader.doubts["x"]
    assert [row.cells["x"] for row in reader.feed(b"0,5;6\n") + reader.feed(b"1,234;7\n")] == [0.5, 1.234]
    assert reader.doubts == {}

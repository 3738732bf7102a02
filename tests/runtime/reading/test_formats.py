"""JSON Lines, workbooks, Parquet and ARFF."""

import sys
from datetime import datetime

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fewtab import FewtabError, read_table
from fewtab.reading import flatten, formats

TABLE = {
    "time": [datetime(2024, 1, 2, 10), datetime(2024, 1, 3)],
    "flow": [1.234, None],
    "count": [3, 4],
    "ok": [True, False],
    "state": ["run", "café"],
}


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Exported on Monday"])
    sheet = book.create_sheet("Log")
    for row in [[], ["Pump 3"], [], list(TABLE), *zip(*TABLE.values(), strict=True), ["Total", 1.234, 7]]:
        sheet.append(row)
    other = book.create_sheet("Other")
    other["B2"], other["B3"] = "x", "1,5"
    book.save(tmp_path / "log.xlsx")
    return tmp_path / "log.xlsx"


@pytest.fixture
def parquet(tmp_path):
    types = {"flow": pa.float32(), "state": pa.dictionary(pa.int8(), pa.string())}
    pq.write_table(
        pa.table({n: pa.array(v, types.get(n)) for n, v in TABLE.items()}), tmp_path / "log.parquet"
    )
    return tmp_path / "log.parquet"


@pytest.fixture
def json_lines(save):
    return save(
        '{"time": "2024-01-02T10:00", "flow": 1.234, "count": 3, "ok": true, "state": "run"}\n\n'
        '{"state": "caf\\u00e9", "ok": false, "count": "4", "time": "2024-01-03"}\n'
    )


@pytest.fixture
def arff(save):
    return save(
        "% A pump\n@RELATION pump\n@attribute time date 'yyyy-MM-dd HH:mm'\n@attribute flow integer\n"
        "@attribute count real\n@attribute ok {true,false}\n@attribute state string\n"
        "@data\n'2024-01-02 10:00',1.234,3,true,run\n'2024-01-03 00:00',?,4,false,café\n"
    )


@pytest.mark.parametrize("decimal", [None, ","])
@pytest.mark.parametrize("kind", ["workbook", "parquet", "json_lines", "arff"])
def test_every_format_gives_the_same_table(request, plain, kind, decimal):
    table = read_table(request.getfixturevalue(kind), decimal=decimal)
    assert plain(table) == TABLE
    assert table.text("count") == ["3", "4"]


def test_sheets_and_their_rows(workbook, plain):
    assert read_table(workbook).where(0).endswith("log.xlsx, row 5")
    assert plain(read_table(workbook, sheet="Other")) == {"x": [1.5]}
    with pytest.raises(FewtabError, match=r"no sheet 'Nope'.*Log, Other"):
        read_table(workbook, sheet="Nope")


@pytest.mark.parametrize("kind", ["workbook", "parquet", "json_lines", "arff"])
def test_a_truncated_file_is_refused(request, kind):
    path = request.getfixturevalue(kind)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(FewtabError, match=r"is not a (readable|JSON)"):
        read_table(path)


@pytest.mark.parametrize(
    ("kind", "limit"),
    [("workbook", "MAX_WORKBOOK_BYTES"), ("workbook", "MAX_SHEET_CELLS"), ("arff", "MAX_ARFF_LENGTH")],
)
def test_what_is_loaded_whole_has_a_limit(request, monkeypatch, kind, limit):
    monkeypatch.setattr(formats, limit, 10)
    with pytest.raises(FewtabError, match=r"over the limit of 10 .*Save it as CSV"):
        read_table(request.getfixturevalue(kind))


def test_digits_that_were_stored_as_text_are_known_as_such(tmp_path):
    pq.write_table(pa.table({"lot": ["12"], "count": [12]}), tmp_path / "log.parquet")
    table = read_table(tmp_path / "log.parquet")
    assert [table.is_text(name) for name in table] == [True, False]


def test_a_missing_extra_says_what_to_install(workbook, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(FewtabError, match=r"pip install.*formats"):
        read_table(workbook)


def test_json_keeps_long_ids_and_flattens(save, plain):
    table = read_table(save('{"id": 12345678901234567891, "a": {"b": 1, "c": [2, null]}}\n'))
    assert table.text("id") == ["12345678901234567891"]
    assert plain(table.select(["a.b", "a.c.0", "a.c.1"])) == {"a.b": [1], "a.c.0": [2], "a.c.1": [None]}
    assert flatten({"t": 1}, "pump") == {"pump.t": 1}


def test_text_with_decimal_commas_casts_doubt_on_stored_numbers(read):
    content = '{"a": "1.200", "b": 1.234, "c": "0,5"}\n'
    with pytest.raises(FewtabError, match="ambiguous"):
        read(content)
    assert read(content, decimal=",") == {"a": [1200], "b": [1.234], "c": [0.5]}


@pytest.mark.parametrize("content", ['[\n  {"a": 1},\n  {"a": 2}\n]\n', '# log\n{"a":1,"b":2}\n'])
def test_a_json_document_is_told_apart_from_json_lines(read, content):
    with pytest.raises(FewtabError, match="one whole object on each line"):
        read(content)

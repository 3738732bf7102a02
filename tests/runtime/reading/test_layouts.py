"""Files as people and loggers save them give the clean file's table, or a message that names the cause."""

from datetime import datetime

import pytest

from fewtab import FewtabError, read_table

HEADER = "time,temp °C,flow,state\n"
ROWS = "2024-01-13 10:00,21.5,1234.5,run\n2024-01-13 11:00,-3.25,,café\n2024-01-14 12:00,22,0.125,run\n"
CLEAN = HEADER + ROWS
SEMICOLONS = CLEAN.replace(",", ";")
TABLE = {
    "time": [datetime(2024, 1, 13, 10), datetime(2024, 1, 13, 11), datetime(2024, 1, 14, 12)],
    "temp °C": [21.5, -3.25, 22],
    "flow": [1234.5, None, 0.125],
    "state": ["run", "café", "run"],
}
CHANNELS = "Channel,Name,Gain,Unit\n101,inlet,1,C\n102,outlet,1,C\n"

RESPELLINGS = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "decimal commas and tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1234", "1.234"),
    "thousands spaces": SEMICOLONS.replace(".", ",").replace("1234", "1\xa0234"),
    "typographic minus": CLEAN.replace("-3.25", "\u22123.25"),
    "separate accents": CLEAN.replace("é", "e\u0301"),
    "BOM": CLEAN.encode("utf-8-sig"),
    "BOM on every line": "".join("\ufeff" + line for line in CLEAN.splitlines(keepends=True)),
    "UTF-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CR CR LF": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "padded": CLEAN.replace(",", "  , "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in the data": HEADER + ROWS.replace("\n", ",,\n"),
    "trailing separator in the header": HEADER.replace("\n", ",\n") + ROWS,
    "empty rows": CLEAN.replace("café\n", "café\n\n,,,\n   \n") + ",,,\n\n",
    "sep line": "sep=;\n" + SEMICOLONS,
    "title": "Pump 3, week 2\n\n" + CLEAN,
    "title as wide as the table": "Pump 3, week 2, plant A, north\n" + CLEAN,
    "title with commas over semicolons": "Pump 3, week 2\n" + SEMICOLONS.replace(".", ","),
    "padded title": "Report,,,\n,,,\n" + CLEAN,
    "details": "Serial:,1234\nInterval,10\n2024-01-13\n" + CLEAN,
    "padded details": "Serial:,1234,,\n2024-01-13,,,\n" + CLEAN,
    "long preamble": "".join(f"setting{at},on\n" for at in range(300)) + CLEAN,
    "a table above": CHANNELS + CLEAN,
    "comments": "# Exported: today\n# by a logger\n" + CLEAN.replace("café\n", "café\n# restarted\n"),
    "header in a comment": "# A station\n# " + HEADER + "#\n" + ROWS,
    "group names": "When,Values,Values,Notes\n" + CLEAN,
    "units": HEADER + ",°C,l/min,\n" + ROWS,
    "units for every column": HEADER + "[UTC],[°C],[l/min],[text]\n" + ROWS,
    "units as dashes": HEADER + ",-,-,\n" + ROWS,
    "units and statistics": "Logger,7,,\n" + HEADER + "TS,Deg C,Litres/Minute,\n,Avg,Avg,Smp\n" + ROWS,
    "settings for each column": HEADER + "Offset,0,0.5,\nGain,1,2,\n" + ROWS,
    "a summary in French": CLEAN + "Moyenne,13.4,617.3,\n",
    "a ruler": HEADER + "----,----,----,----\n" + ROWS,
    "header written again": CLEAN.replace("café\n", "café\n" + HEADER),
    "a note below": CLEAN + "\nEnd of report\n3 rows selected\n",
    "a padded note below": CLEAN + "Exported by the logger,,,\n",
    "totals": CLEAN + "Total,40.25,1234.625,\n",
    "a summary": CLEAN + "\nStatistics\nMean,13.4,617.3,\nSpread,14.4,872.8,\n",
    "code fence": "```csv\n" + CLEAN + "```\n",
    "a long ruler": HEADER + "----------,----------,----,----------\n" + ROWS,
    "units that are half known": "Logger,7,,\n" + HEADER + "TS,Deg C,Volts,RN\n" + ROWS,
    "column formats": HEADER + "20d,14n,13n,5s\n" + ROWS,
    "units that are numbers": HEADER + "s,1,1,-\n" + ROWS,
    "heights above the units": HEADER + ",80,2,\n,°C,l/min,\n" + ROWS,
    "a setting beside more names": HEADER + "Sequence,Volt,Volt,1e-5\n" + ROWS,
    "numbered titles": "Sweep 1\n" + CLEAN.replace("café\n", "café\nSweep 12\n" + HEADER),
    "doubled tabs in the header": CLEAN.replace(",", "\t").replace("time\t", "time\t\t"),
    "totals with no label": CLEAN + ",40.25,1234.625,\n",
    "zeros after a power cut": CLEAN + "\0" * 8,
}


@pytest.mark.parametrize("content", RESPELLINGS.values(), ids=RESPELLINGS)
def test_respelling_gives_the_clean_table(read, content):
    assert read(content) == TABLE


@pytest.mark.parametrize(
    "name", ["semicolons", "all quoted", "padded", "units", "totals", "header written again"]
)
def test_respelling_holds_in_a_long_file(read, name):
    lines = RESPELLINGS[name].splitlines(keepends=True)
    top, bottom = 1 + (name == "units"), len(lines) - (name == "totals")
    content = "".join(lines[:top] + lines[top:bottom] * 100 + lines[bottom:])
    assert read(content) == {name: values * 100 for name, values in TABLE.items()}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("1.5,7\n2.5,9\n", {"column_1": [1.5, 2.5], "column_2": [7, 9]}),
        ("1,2,3\n4,5,6\n", {"column_1": [1, 4], "column_2": [2, 5], "column_3": [3, 6]}),
        ("Log\n1,5;a\n2,5;b\n", {"column_1": [1.5, 2.5], "column_2": ["a", "b"]}),
        ("a,a,a_2,\n1,2,3,4\n", {"a": [1], "a_3": [2], "a_2": [3], "column_4": [4]}),
        ("a,b\n", {"a": [], "b": []}),
        ("a\n", {"a": []}),
        ("a,b\n,\nNA,NA\n", {"a": [None], "b": [None]}),
        ("flow\n1,5\n2,25\n", {"flow": [1.5, 2.25]}),
        ("flow rate\n1.5\n2\n", {"flow rate": [1.5, 2]}),
        ("name\nPump 1\nPump 2\n", {"name": ["Pump 1", "Pump 2"]}),
        ("a,b\n1,5\n2,25\n", {"a": [1, 2], "b": [5, 25]}),
        ("a  b\n 1.5   2\n10   -3\n", {"a": [1.5, 10], "b": [2, -3]}),
        ("# a b\n1,5 2\n3 4,5\n", {"a": [1.5, 3], "b": [2, 4.5]}),
        ("a,tags\n1,x;y;z\n2,x;y;z\n", {"a": [1, 2], "tags": ["x;y;z", "x;y;z"]}),
        ("a\tlist\n1\t1,2,3,4\n2\t5,6,7,8\n", {"a": [1, 2], "list": ["1,2,3,4", "5,6,7,8"]}),
        ('"a","b"\n"1",5,6\n"2",7,8\n', {"column_1": [1, 2], "a": [5, 7], "b": [6, 8]}),
        (
            'a,"b\n(mm)",c\n1,2,"x\ny"\n3,4,5" pipe\n',
            {"a": [1, 3], "b (mm)": [2, 4], "c": ["x\ny", '5" pipe']},
        ),
        ("a,b,note\n1,2\n3,4,ok\n5,6\n", {"a": [1, 3, 5], "b": [2, 4, 6], "note": [None, "ok", None]}),
        ("id,400,410\n1,0.5,0.7\n2,0.6,0.1\n", {"id": [1, 2], "400": [0.5, 0.6], "410": [0.7, 0.1]}),
        ("No,Na,K\n1,2,3\n", {"No": [1], "Na": [2], "K": [3]}),
        ("T,P,V\nK,bar,l\n1,2,3\n", {"T": [1], "P": [2], "V": [3]}),
        ("Site,Plant A\nt,level\n1,2\n", {"t": [1], "level": [2]}),
        ("colour,size\nred,big\nblue,big\n", {"colour": ["red", "blue"], "size": ["big", "big"]}),
        ("x,fault\n1,normal\n2,fault\n", {"x": [1, 2], "fault": ["normal", "fault"]}),
        ("grade,x\ngood,1\ngood,2\naverage,3\n", {"grade": ["good", "good", "average"], "x": [1, 2, 3]}),
        ("name,x\np,1\nq,2\nTotal,3\n", {"name": ["p", "q"], "x": [1, 2]}),
        ("n,x\n# 1,5\n# 2,6\n", {"n": ["# 1", "# 2"], "x": [5, 6]}),
        ("0,1,2,3\n5,2,7,4\n", {"0": [5], "1": [2], "2": [7], "3": [4]}),
        ("a,1\nb,2\nc,3\nd,4\n\nt,x\n5,+ 6\n", {"t": [5], "x": [6]}),
        ("x,y\n,a\n,b\n1,c\n", {"x": [None, None, 1], "y": ["a", "b", "c"]}),
        ("x,y\n1,C\n2,F\n,C\n", {"x": [1, 2, None], "y": ["C", "F", "C"]}),
        ("x,y\n,C\n1,F\n", {"x": [None, 1], "y": ["C", "F"]}),
        ("site,x\nNew York,1\nLe Mans,\n", {"site": ["New York", "Le Mans"], "x": [1, None]}),
    ],
)
def test_small_tables(read, content, expected):
    assert read(content) == expected


NUMBERS = "".join(f"{at},{at * at}.5,{9 - at}\n" for at in range(1, 9))
COLUMNS = [list(range(1, 9)), [at * at + 0.5 for at in range(1, 9)], list(range(8, 0, -1))]
SPACED = NUMBERS.replace(",", "  ")


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("n,a,b\nMin,1.5,1\nMax,64.5,8\n" + NUMBERS, "n a b"),
        ("1,2,3\nn,a,b\n" + NUMBERS, "n a b"),
        ("specimen,load,modulus\n1,512.5,2100\n\nn,a,b\n" + NUMBERS, "n a b"),
        ("n,a,b\n" + NUMBERS + "\n,a,b\nMean,26,4.5\nSD,22.6,2.4\n", "n a b"),
        ("Room,°C,%\nn,Temp °C,Load %\n" + NUMBERS, ["n", "Temp °C", "Load %"]),
        ("Time (s)   Load (N)   b\n" + SPACED, ["Time (s)", "Load (N)", "b"]),
        ("~A n a b\n" + SPACED, "n a b"),
        ("* no reading = -9.9e-29\n*END*\n" + SPACED, "column_1 column_2 column_3"),
    ],
)
def test_text_around_plain_numbers(read, content, names):
    names = names.split() if isinstance(names, str) else names
    assert read(content) == dict(zip(names, COLUMNS, strict=True))


def test_many_settings_above_the_header(read):
    settings = "Product,Recorder\n" + "".join(f"setting_{at},{at}\n" for at in range(60))
    assert read(settings + "n,a,b\n" + NUMBERS * 10)["b"] == COLUMNS[2] * 10


def test_the_spaces_of_a_timestamp_separate_nothing(read):
    assert read("t,state,x\n" + "13-Mar-24 08:00:00 AM EST,{ok},5\n" * 3)["x"] == [5] * 3
    assert read("t  x\n2024-03-13 08:00  5\n2024-03-13 08:10  6\n")["x"] == [5, 6]


@pytest.mark.parametrize("rows", [4, 400])
def test_only_sums_make_a_row_without_a_name_a_footer(read, rows):
    batches = "batch,x\n" + "".join(f"B{at},{at}\n" for at in range(rows))
    assert len(read(batches + f",{sum(range(rows))}\n")["x"]) == rows
    assert len(read(batches + f",{rows + 9}\n")["x"]) == rows + 1


@pytest.mark.parametrize("firsts", ["123", "aba"])
def test_a_query_that_happens_to_be_a_sum_is_kept(read, firsts):
    assert read("y,x\n" + "".join(map("{},{}\n".format, firsts, "123")) + ",6\n")["x"] == [1, 2, 3, 6]


@pytest.mark.parametrize(
    ("content", "column", "cells"),
    [
        ("x,y\nERR,1\n2,3\n4,5\n", "x", ["ERR", "2", "4"]),
        ("x,y\n1,2\nERR,3\n4,5\n", "x", ["1", "ERR", "4"]),
        ("x,y\n1,2\n3,4\nERR,5\n", "x", ["1", "3", "ERR"]),
        ("x,label\nERR,a\n1,b\n2,c\n", "x", ["ERR", "1", "2"]),
        ("x,label\n1,a\nERR,b\n2,c\n", "x", ["1", "ERR", "2"]),
        ("x,label\n1,a\n2,b\nERR,c\n", "x", ["1", "2", "ERR"]),
        ("x,y,z\nERR,ERR,1\n1,2,3\n4,5,6\n", "x", ["ERR", "1", "4"]),
        ("colour,size\nred,small\nblue,big\ngreen,3\n", "size", ["small", "big", "3"]),
        ("price,doors,seats\nlow,many,more\nlow,2,4\nhigh,3,2\n", "doors", ["many", "2", "3"]),
    ],
)
def test_a_stray_word_costs_no_row(read, content, column, cells):
    assert read(content)[column] == cells


@pytest.mark.parametrize(("last", "rows"), [("Max,7\n", 7), ("Min,1\nMax,6\n", 6), ("Mean,3.5\n", 6)])
def test_statistics_below_a_column_of_names(read, last, rows):
    people = "name,x\nAda,1\nBo,2\nCy,3\nDi,4\nEd,5\nFay,6\n"
    assert len(read(people + last)["x"]) == rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n ,, \n", "is empty"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "line 3 has 2 cells, but the header on line 1 has 3"),
        ("a,b,c\n1,2\n3,4,5\n6,7,8\n", "line 2 has 2 cells"),
        ("a,b,c\n1,2,3\n4,5,6\n7,8", "line 4 has 2 cells"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "line 3 has 3 cells"),
        ("a,b\n1,2\n3,4\n5;6\n", "line 4 has 1 cell,"),
        ("a,b\n1;2\n3,4.5\n5,6.5\n", "line 2 has 1 cell,"),
        ("a,b\n1,2\nrestart\n3,4\n", "line 3 has 1 cell,"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", "decimal commas"),
        ("a,b\n1,5,2\n3,5,4\n", "decimal commas"),
        ('a,b\n1,x\n2,"y\n3,z\n', "line 3 opens a quote"),
        ('a,b\n1,x\n2,"y\n3,"z"\n', "line 3 has a quote"),
        pytest.param('a,b\n1,"x\n' + "1,2\n" * 2000, "line 2 opens a quote", id="quote above many rows"),
        ("a,b\n" + "".join(f"w{at},x{at}\n" for at in range(9)) + "1,2\n", "line 10 is ambiguous"),
        ("0,1,2\n0.5,7,3\n0.1,4,4\n", r"line 1 is ambiguous.*--header 1.*--header 0"),
        ("red,big\nblue,big\nred,small\n", "line 1 is ambiguous"),
        ("lat,lon\n52.1,4.3\n\nt,level\n1,2\n3,4\n", "line 4 looks like a second header"),
        ('"a,b,c"\n"1,2,3"\n"4,5,6"\n', "line 1 is a whole row in quotes"),
        ("a,b,c;;\n1,2,3;;\n4,5,6;;\n", "stray semicolons"),
        (b"\x1f\x8b\x08\0\0\0\0\0\0\x03\x01\x02", "is not text"),
        ("a,b\n1,2\n".encode("utf-16-le"), "--encoding"),
        ("a,ü\n1,2\n".encode("cp850"), "--encoding"),
    ],
)
def test_refusal_names_the_file_and_the_cause(save, content, message):
    with pytest.raises(FewtabError, match=f"log.csv.*{message}"):
        read_table(save(content))


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("0,1,2\n0.5,7,3\n", {"header": 1}, {"0": [0.5], "1": [7], "2": [3]}),
        ("0,1\n0.5,7\n", {"header": 0}, {"column_1": [0, 0.5], "column_2": [1, 7]}),
        ("red,big\nred,big\n", {"header": 0}, {"column_1": ["red", "red"], "column_2": ["big", "big"]}),
        ("lat,lon\n52.1,4.3\n\nt,level\ns,m\n1,2\n", {"header": 4}, {"t": [1], "level": [2]}),
        ("a:b\n1:2\n", {"separator": ":"}, {"a": [1], "b": [2]}),
        ("a b\nx y\n", {"separator": "space"}, {"a": ["x"], "b": ["y"]}),
        ("a,ü\n1,2\n".encode("cp850"), {"encoding": "cp850"}, {"a": [1], "ü": [2]}),
        ("a,b\n1,2\n".encode("utf-16-le"), {"encoding": "utf-16-le"}, {"a": [1], "b": [2]}),
    ],
)
def test_an_option_settles_it(read, content, options, expected):
    assert read(content, **options) == expected


@pytest.mark.parametrize(
    "options",
    [
        {"separator": "ab"},
        {"decimal": ";"},
        {"dates": "dym"},
        {"header": -1},
        {"header": 9},
        {"encoding": "x"},
        {"encoding": "hex"},
        {"sep": ","},
    ],
)
def test_a_senseless_option_is_refused(read, options):
    with pytest.raises(FewtabError):
        read(CLEAN, **options)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("word", ["°C", "café", "µg/m³", "€ Müller", "ÄÖÜß", "±½", "Pressão", "“x”"])
def test_tiny_files_decode(read, word, encoding):
    assert read(f"a,b\n1,{word}\n".encode(encoding))["b"] == [word]
    assert read(f"a,b\n1,{word}".encode(encoding))["b"] == [word]


def test_rows_know_their_lines_and_the_report_says_what_was_done(save):
    path = save(
        ("Report\n\n" + SEMICOLONS.replace(".", ",").replace("café\n", "café\n\n") + "End\n").encode("cp1252")
    )
    table = read_table(path)
    assert table.lines.tolist() == [4, 5, 7]
    assert table.take(table["temp °C"] > 0).select(["flow"]).where(1) == f"{path}, line 7"
    assert table.report.describe() == {
        "format": "delimited text",
        "encoding": "cp1252",
        "separator": "semicolon",
        "decimal mark": ",",
        "header": "line 3",
        "data from": "line 4",
        "footer left out": "from line 8",
    }


def test_named_samples_above_numbered_ones_are_data(tmp_path):
    path = tmp_path / "assay.csv"
    path.write_text("sample,dose,response\nblank,0,0.1\ncontrol,1,2.2\n17,2,3.9\n18,3,6.1\n19,4,8.3\n")
    assert read_table(path)["dose"].tolist() == [0, 1, 2, 3, 4]

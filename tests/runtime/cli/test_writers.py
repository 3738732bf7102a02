import csv
import io
import json

import numpy as np
import pytest

from fewtab.cli.writers import Figures, TableWriter, Texts
from fewtab.errors import InputError


@pytest.mark.parametrize("digits", [1, 4, 7, 10, 17])
def test_numbers_are_spelled_as_python_spells_them(digits, capsys):
    rng = np.random.default_rng(digits)
    edges = [
        0,
        -0.0,
        1,
        100,
        1e7,
        9999999.96,
        0.99999999,
        1e-4,
        9.9999999e-5,
        5e-324,
        -1.7e308,
        np.inf,
        np.nan,
    ]
    exponents = np.r_[rng.integers(-8, 12, 3000), rng.integers(-300, 300, 1000)]
    values = np.r_[edges, 10.0 ** np.arange(-30, 30), rng.normal(size=4000) * 10.0**exponents]
    TableWriter(as_json=False).write({"x": Figures(values, digits)})
    assert capsys.readouterr().out.splitlines()[1:] == [f"{v:.{digits}g}" if v == v else "" for v in values]


@pytest.mark.parametrize(
    "text", ["=1+1", "+A1", "-A1", "-1+2", "-1-2", "-E1", "@SUM(A1)", "\t=1", '=A("x", 1)']
)
def test_a_formula_is_marked_as_text(capsys, text):
    TableWriter(as_json=False).write({"a": Texts.of([text, "-1"])})
    assert list(csv.reader(io.StringIO(capsys.readouterr().out))) == [["a"], ["'" + text], ["-1"]]


def test_signed_numbers_and_dashes_stay_as_they_are(capsys):
    texts = ["-1", "+2.5", "-1,5", "-.5", "-1e-05", "-1 234,5", "-12%", "-", "--", "-inf", "a=b"]
    TableWriter(as_json=False).write({"a": Texts.of(texts)})
    assert [row[0] for row in csv.reader(io.StringIO(capsys.readouterr().out))] == ["a", *texts]


def test_a_late_column_never_shifts_the_cells(capsys):
    writer = TableWriter(as_json=False)
    writer.write({"a": Texts.of(["1"]), "y": Texts.of(["2"])})
    with pytest.raises(InputError, match="gains late"):
        writer.write({"a": Texts.of(["1"]), "late": Texts.of(["3"]), "y": Texts.of(["2"])})
    assert capsys.readouterr().out == "a,y\n1,2\n"


def test_any_text_survives_both_formats(capsys):
    rng, letters = np.random.default_rng(0), list('ab ,"\n\r\\%{µ😀')
    texts = ["x" + "".join(rng.choice(letters, size)) for size in [*rng.integers(0, 9, 200), 50_000]]
    columns = {'a,"%s': Texts.of(texts), "n": Figures(np.arange(201.0))}
    TableWriter(as_json=False).write(columns)
    rows = list(csv.reader(io.StringIO(capsys.readouterr().out, newline="")))
    assert rows == [list(columns), *([text, str(at)] for at, text in enumerate(texts))]
    TableWriter(as_json=True).write(columns)
    records = map(json.loads, capsys.readouterr().out.splitlines())
    assert list(records) == [{'a,"%s': text, "n": at} for at, text in enumerate(texts)]

import pytest

from benchmarks.reading_exports import judge


@pytest.mark.parametrize(
    ("content", "verdict"),
    [
        ("a;b\nx;1,5\ny;2\n", "right"),
        ("a;b\nx;1,5\ny;3\n", "misread"),
        ("a;b\nx;3,5\n", "misread"),
        ("a;b\nx;3,5\ny;word\n", "misread"),
        ("a;b\nx;1,500\ny;2\n", "refused"),
    ],
)
def test_verdicts(tmp_path, content, verdict):
    (tmp_path / "log.csv").write_text(content)
    expected = {"rows": "2", "numeric_positions": "[1]", "column_sums": "[3.5]"}
    assert judge(tmp_path / "log.csv", expected)[0] == verdict

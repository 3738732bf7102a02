import runpy
import shutil
from pathlib import Path

EXAMPLES = Path(__file__).parents[3] / "examples"


def test_the_demo_predicts_and_catches_the_clog(run):
    result = run("demo --json --plot demo.png")
    assert "generated data" in result.err
    batches = [record for record in result.records if "viscosity" in record]
    assert batches
    assert all(abs(batch["viscosity"] / batch["actual"] - 1) < 0.25 for batch in batches)
    alarm = next(record for record in result.records if record.get("state") == "alarm")
    assert alarm["reading"] > 100
    assert "flow" in alarm["sensors"]
    assert Path("demo.png").read_bytes().startswith(b"\x89PNG")


def test_the_example_tables_are_what_their_script_writes():
    Path("again").mkdir()
    runpy.run_path(shutil.copy(EXAMPLES / "make_tables.py", "again"), run_name="__main__")
    written = {table.name: table.read_text() for table in Path("again").glob("*.csv")}
    assert written == {table.name: table.read_text() for table in EXAMPLES.glob("*.csv")}

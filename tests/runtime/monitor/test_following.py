"""Each row of a followed file is read once, under the right names, whatever happens to the file."""

import gzip
import os
from datetime import datetime, timedelta

import pytest

from fewtab.service.following import GrowingFile

HEADER = "time,flow,count\n"


def lines(start, stop):
    return "".join(
        f"{datetime(2025, 1, 1) + timedelta(seconds=n)},{n + 0.5},{n}\n" for n in range(start, stop)
    )


class Follower:
    def __init__(self, path):
        self.path, self.rows, self.lost, self.source = path, [], [], None

    def restart(self):
        self.source = GrowingFile(str(self.path), (), {}, self.source.bookmark() if self.source else {})

    def counts(self):
        for _ in range(12):
            for row in self.source.poll(0):
                self.source.judged(row)
                self.rows.append(row.cells)
        assert all(row["flow"] == row["count"] + 0.5 for row in self.rows)
        return [row["count"] for row in self.rows]


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def rotate(log, header, later=""):
    append(log, lines(100, 110))
    log.rename(f"{log}.1")
    log.write_text(header + lines(110, 120) + later + lines(120, 150))


def rotate_twice(log):
    append(log, lines(100, 110))
    os.utime(log, (1, 1))
    log.rename(f"{log}.2")
    log.with_suffix(".csv.1").write_text(HEADER + lines(110, 120))
    log.write_text(HEADER + lines(120, 150))


def copy_and_truncate(log):
    log.with_suffix(".csv.1").write_text(log.read_text() + lines(100, 110))
    log.write_text(lines(110, 150))


def replace(log, start):
    log.with_suffix(".new").write_text(HEADER + lines(start, 150))
    log.with_suffix(".new").replace(log)


def swap_columns(log):
    swapped = (",".join(line.split(",")[::-1]) + "\n" for line in (HEADER + lines(100, 150)).splitlines())
    append(log, "".join(swapped))


CHANGES = {
    "rotated": lambda log: rotate(log, HEADER),
    "rotated without a header": lambda log: rotate(log, ""),
    "rotated twice": rotate_twice,
    "rotated, with a late header": lambda log: rotate(log, "", HEADER),
    "copied and truncated": copy_and_truncate,
    "replaced by a longer copy": lambda log: replace(log, 0),
    "replaced by a copy without its oldest rows": lambda log: replace(log, 40),
    "a header in another order": swap_columns,
    "the same header again": lambda log: append(log, HEADER + lines(100, 150)),
}


@pytest.fixture
def follower(tmp_path):
    (tmp_path / "log.csv").write_text(HEADER + lines(0, 100))
    follower = Follower(tmp_path / "log.csv")
    follower.restart()
    assert follower.counts() == list(range(100))
    return follower


@pytest.mark.parametrize("stopped", [False, True])
@pytest.mark.parametrize("change", CHANGES)
def test_each_row_is_read_once(follower, change, stopped):
    CHANGES[change](follower.path)
    if stopped:
        follower.restart()
    assert (follower.counts(), follower.source.lost) == (list(range(150)), [])
    follower.restart()
    assert follower.counts() == list(range(150))


def test_a_title_that_comes_alone_does_not_settle_the_layout(follower):
    follower.path.rename(f"{follower.path}.1")
    follower.path.write_text("Serial,12345\n")
    follower.counts()
    append(follower.path, HEADER + lines(100, 150))
    assert follower.counts() == list(range(150))


def test_a_row_of_error_words_is_no_header(follower):
    append(follower.path, "Invalid Date,I/O Timeout,Comm Fail\n" + lines(100, 101))
    assert follower.source.poll(0)[-1].cells["count"] == 100


def test_the_order_of_dates_is_remembered_over_a_restart(tmp_path):
    follower = Follower(tmp_path / "log.csv")
    for count, day in enumerate(["28/02", "01/03"]):
        follower.path.write_text(HEADER + f"{day}/2025 10:00,{count}.5,{count}\n" * 9)
        follower.restart()
        follower.counts()
    assert follower.rows[-1]["time"] == datetime(2025, 3, 1, 10)


def test_rows_that_cannot_be_found_again_are_an_event(watch, write_log, monitor, pump, state):
    monitor.save(state)
    log = write_log(pump.rows(50))
    process = watch(log, "--follow", "--state", state, "--each")
    process.records.until(row=50)
    process.terminate()
    process.wait()
    log.with_suffix(".csv.1.gz").write_bytes(gzip.compress(log.read_bytes()))
    write_log(pump.rows(20))
    records = watch(log, "--follow", "--state", state, "--each").records.until(row=70)
    assert records[0]["event"] == "lost"
    assert "after line 51" in records[0]["reason"]


def test_a_new_file_is_not_taken_for_the_old_one_by_its_long_header(tmp_path):
    header = ",".join(["flow", "count", *(f"plant_north.line_2.sensor_{n}" for n in range(60))]) + "\n"
    follower = Follower(tmp_path / "log.csv")
    for count in (1, 2):
        follower.path.write_text(header + f"{count}.5,{count}{',1' * 60}\n" * 9)
        follower.restart()
        assert follower.counts()[-9:] == [count] * 9


def test_a_growing_file_resumes_after_a_kill_and_survives_rotation(watch, write_log, pump, state):
    log = write_log(pump.rows(200))
    arguments = log, "--follow", "--state", state, "--learn", 200, "--each"
    process = watch(*arguments)
    process.records.until(event="learned")
    write_log(pump.rows(300, vibration=9), mode="a")
    id = process.records.until(event="alarm")[-1]["id"]
    process.kill()
    process.wait()
    process = watch(*arguments)
    write_log(pump.rows(10, vibration=9), mode="a")
    resumed = process.records.until(row=510)
    assert {(record["state"], record.get("id", id)) for record in resumed} == {("alarm", id)}
    log.rename(log.with_suffix(".old"))
    write_log(pump.rows(50))
    assert 510 < process.records.until(event="cleared", id=id)[-1]["row"] < 540

"""Alerts, against a web server and a mail server on loopback."""

import email
import email.policy
import json
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from aiosmtpd.controller import Controller

from fewtab import Monitor
from fewtab.service.alerts import summary

SECRET = "s3cret-path"


@pytest.fixture
def server(new_records):
    """Its `records` have each request's JSON, its path, and the status that it was given."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status = 500 if self.path in server.broken else 200
            self.send_response(status)
            self.end_headers()
            server.records.put(body | {"path": self.path, "status": status})

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.records, server.broken, server.place = new_records(), set(), f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def mailbox():
    class Mailbox(list):
        async def handle_DATA(self, _server, _session, envelope):
            self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    controller = Controller(mailbox := Mailbox(), "127.0.0.1", port, server_hostname="test")
    controller.start()
    mailbox.url = f"mailto://127.0.0.1:{port}?from=fewtab@example.com&to=me@example.com&mode=insecure"
    yield mailbox
    controller.stop()


def test_an_alert_is_one_sentence_by_webhook_ntfy_and_mail(
    fewtab, write_log, pump, server, mailbox, tmp_path, monkeypatch
):
    urls = f"json://{server.place}/hook ntfy://{server.place}/plant?mode=private {mailbox.url}"
    monkeypatch.setenv("FEWTAB_ALERT_URLS", urls)
    (tmp_path / "plant").mkdir()
    Monitor().fit(pump.rows(400, True)).save(tmp_path / "plant" / "<b>pump.fewtab")
    rows = [row | {"machine": "<b>pump"} for row in pump.rows(20, True)]
    rows[-1]["vibration"] = 85.25
    (alarm,) = fewtab(
        "watch", write_log(rows), "--by", "machine", "--state", tmp_path / "plant", "--alerts"
    ).records
    expected = f"{alarm['details'][0]['expected']:.5g}"
    sentence = f"<b>pump is in alarm at 2025-01-01 01:10:00: vibration is 85.25 where {expected} is expected."
    hook, ntfy, (mail,) = server.records.get_nowait(), server.records.get_nowait(), mailbox
    assert (hook["message"], hook["type"], ntfy["message"], ntfy["topic"]) == (
        sentence,
        "failure",
        sentence,
        "plant",
    )
    assert mail["Subject"] == "fewtab: <b>pump is in alarm"
    assert (mail.get_content_type(), mail.get_content().strip()) == ("text/plain", sentence)


def test_a_storm_is_one_summary_and_outlives_a_dead_address_and_a_kill(
    watch, monitor, pump, server, tmp_path, monkeypatch
):
    monkeypatch.setenv("FEWTAB_ALERT_URLS", f"json://{server.place}/{SECRET} json://{server.place}/sound")
    server.broken.add(f"/{SECRET}")
    (folder := tmp_path / "plant").mkdir()
    for number in range(15):
        monitor.save(folder / f"p{number}.fewtab")
    arguments = "--by", "machine", "--state", folder, "--alerts", "--silence", "1h"
    process = watch(*arguments, stderr=subprocess.PIPE)
    process.send([pump.rows(1, flow=90)[0] | {"machine": f"p{number}"} for number in range(15)])
    storm = server.records.until(path="/sound")[-1]
    assert storm["title"] == "fewtab: 15 events on 15 machines"
    assert storm["message"].splitlines()[10:] == ["And 5 more: 5 alarm."]
    said = next(line for line in process.stderr if "Cannot send an alert to address 1" in line)
    process.kill()
    assert SECRET not in said + process.stderr.read()
    assert not any(SECRET.encode() in path.read_bytes() for path in folder.iterdir())
    server.broken.clear()
    watch(*arguments)
    assert server.records.until(path=f"/{SECRET}", status=200)[-1]["message"] == storm["message"]


def test_a_machine_that_comes_and_goes_hides_no_other_and_ends_as_it_stands():
    events = [("a", "alarm"), ("a", "cleared")] * 12 + [("a", "alarm"), ("c", "drift"), ("b", "alarm")]
    title, body = summary([{"machine": name, "event": kind, "time": None} for name, kind in events], "plant")
    assert title == "fewtab: 27 events on 3 machines"
    assert body.splitlines() == [
        "a is out of its alarm.",
        "a is in alarm.",
        "b is in alarm.",
        "c is drifting.",
        "And 23 more: 12 alarm, 11 cleared.",
    ]


def test_half_a_letter_in_a_name_stops_no_alert(fewtab, tmp_path, server, monkeypatch):
    monkeypatch.setenv("FEWTAB_ALERT_URLS", f"json://{server.place}/hook")
    rows = [{"flow": 9, "t\ud800": cell} for cell in [1] * 9 + ["ERR"] * 9]
    (log := tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, rows)))
    fewtab("watch", log, "--state", tmp_path / "pump.fewtab", "--alerts")
    assert "t\\ud800" in server.records.get_nowait()["message"]


def test_bad_addresses_are_refused_unseen(fewtab, write_log, pump, monkeypatch):
    arguments = "watch", write_log(pump.rows(9)), "--dry-run", "--alerts"
    monkeypatch.delenv("FEWTAB_ALERT_URLS", raising=False)
    assert "Set FEWTAB_ALERT_URLS" in fewtab(*arguments, status=2).stderr
    monkeypatch.setenv("FEWTAB_ALERT_URLS", f"nothing://{SECRET}")
    said = fewtab(*arguments, status=2).stderr
    assert "address 1" in said and SECRET not in said

"""The page in a real Chromium, and the metrics in a real Prometheus."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress

import pytest
import requests
from playwright.sync_api import expect, sync_playwright

import fewtab as package

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
ODD, TOKEN = '<img src=x onerror="document.title=1"> \\ #1', "0123456789abcdef"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not installed (apt-get install chromium)")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


def page_of(process):
    return next(line for line in process.stderr if "The page is at" in line).split()[-1]


@pytest.fixture
def serve(watch, pump, tmp_path):
    """Starts a gateway of three machines, of which ODD is in alarm."""

    def start(*arguments, **environment):
        arguments = "--by", "machine", "--state", tmp_path / "plant", "--learn", 200, "--http", 0, *arguments
        process = watch(*arguments, "--silence", "1h", stderr=subprocess.PIPE, env=os.environ | environment)
        process.url = page_of(process)
        process.send([row | {"machine": name} for row in pump.rows(260) for name in ("a", ODD, "z")])
        process.send([row | {"machine": ODD} for row in pump.rows(20, vibration=12)])
        process.records.until(event="alarm")
        return process

    return start


def test_the_page_shows_the_worst_machine_and_teaches_it(browser, serve, pump, tmp_path):
    gateway, page, seen = serve(), browser.new_page(), []
    page.on("request", lambda request: seen.append(request.url))
    page.on("pageerror", seen.append)
    page.goto(gateway.url)
    expect(page.locator("#machines strong")).to_have_text([ODD, "a", "z"])
    expect(page.locator("#machines li").first).to_contain_text("vibration since")
    expect(page.locator("figure strong")).to_have_text(
        ["vibration", "flow", "pressure", "current", "temperature"]
    )
    assert page.locator("figure .band").first.get_attribute("d").count("L") > 100
    assert page.locator("img").count() == 0

    event = page.locator('[data-event="2"]')
    event.get_by_text("Acknowledge").click()
    expect(page.locator("#machines li").first).to_contain_text("acknowledged")
    event.get_by_text("Name the fault").click()
    page.get_by_label("The fault's name").fill("<i>rattle</i>")
    page.keyboard.press("Enter")
    expect(event).to_contain_text("<i>rattle</i>")
    event.get_by_text("Undo").click()
    event.get_by_text("Mark as normal").click()
    page.get_by_text("Teach it").click()
    expect(event).to_contain_text("marked normal")
    (state,) = (tmp_path / "plant").glob("<*")
    assert package.load(state).describe()["taught"] == [{"event": 2, "as": "normal"}]

    gateway.send([row | {"machine": ODD} for row in pump.rows(20, vibration=12)])
    gateway.send([row | {"machine": "z"} for row in pump.rows(20, flow=9)])
    expect(page.locator("#machines strong")).to_have_text(["z", ODD, "a"])
    gateway.kill()
    expect(page.get_by_role("alert")).to_contain_text("The gateway does not answer")
    assert all(str(url).startswith(gateway.url) for url in seen)


def test_a_phone_opens_the_page_with_a_token(browser, serve):
    gateway, page = serve(FEWTAB_HTTP_TOKEN=TOKEN), browser.new_page(viewport={"width": 340, "height": 700})
    for path in ("api/plant", "metrics", "api/machine?name=a"):
        assert requests.get(gateway.url + path, headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert requests.post(f"{gateway.url}api/lesson", json={}).status_code == 401
    page.goto(gateway.url)
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    page.locator("#machines a").first.click()
    expect(page.locator("figure").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    page.get_by_text("All machines").click()
    page.get_by_label("Find a machine").fill("Z")
    expect(page.locator("#machines strong")).to_have_text(["z"])


def test_only_the_page_itself_changes_anything(serve):
    url = serve().url
    lesson, address = {"machine": ODD, "event": 2, "action": "normal"}, f"{url}api/lesson"
    refused = [
        requests.post(address, data=json.dumps(lesson), headers={"Content-Type": "text/plain"}),
        requests.post(address, json=lesson, headers={"Origin": "http://other.example"}),
        requests.post(
            address, json=lesson, headers={"Host": "other.example", "Origin": "http://other.example"}
        ),
        requests.get(f"{url}api/plant", headers={"Host": "other.example"}),
        requests.post(address, json=lesson | {"event": "2"}),
        requests.post(address, json=lesson | {"machine": "../a"}),
    ]
    assert [response.status_code for response in refused] == [403] * 4 + [400] * 2
    assert "Access-Control-Allow-Origin" not in requests.options(address).headers
    assert "frame-ancestors 'none'" in requests.get(url).headers["Content-Security-Policy"]
    assert not requests.get(f"{url}api/machine", {"name": ODD}).json()["events"][0]["taught"]


def test_one_machines_page_stays_after_its_file_has_ended(watch, write_log, pump, state, tmp_path):
    rows = pump.rows(260, True)
    package.Regressor().fit(rows[:9], {"head": [row["flow"] for row in rows[:9]]}).save(tmp_path / "task")
    arguments = "--state", state, "--learn", 200, "--predictor", tmp_path / "task", "--http", 0
    process = watch(write_log(rows), *arguments, stderr=subprocess.PIPE)
    url = page_of(process)
    next(line for line in process.stderr if "has ended" in line)
    shown = requests.get(f"{url}api/machine", {"name": "pump"}).json()
    assert (shown["state"], shown["rows"][-1], len(shown["rows"])) == ("normal", 260, 60)
    assert shown["charts"][0]["series"][0][-1] == rows[-1]["flow"]
    measured = f'fewtab_prediction{{machine="pump",target="head"}} {shown["predictions"]["head"]["value"]}'
    assert measured in requests.get(f"{url}metrics").text
    process.terminate()
    assert process.wait() == 0


def test_a_pipe_that_ends_leaves_no_healthy_page_behind(watch, pump, state):
    process = watch("--state", state, "--learn", 50, "--http", 0, "--each", stderr=subprocess.PIPE)
    url = page_of(process)
    process.send([row | {"half \ud800": row["flow"] ** 2} for row in pump.rows(60)])
    process.records.until(row=60)
    assert requests.get(f"{url}metrics").status_code == 200
    process.stdin.close()
    assert process.wait(60) == 0


def test_the_page_leaves_loopback_only_with_a_token(fewtab, write_log, pump, monkeypatch):
    arguments = "watch", write_log(pump.rows(9)), "--dry-run", "--http"
    monkeypatch.delenv("FEWTAB_HTTP_TOKEN", raising=False)
    assert "Set FEWTAB_HTTP_TOKEN" in fewtab(*arguments, "0.0.0.0:0", status=2).stderr
    assert "is not like" in fewtab(*arguments, "localhost", status=2).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Cannot listen" in fewtab(*arguments, taken.getsockname()[1], status=2).stderr


@pytest.mark.skipif(not shutil.which("prometheus"), reason="Prometheus is not installed")
def test_prometheus_scrapes_each_machine(serve, tmp_path):
    url = serve(FEWTAB_HTTP_TOKEN=TOKEN).url
    text = requests.get(f"{url}metrics", headers={"Authorization": f"Bearer {TOKEN}"}).content
    subprocess.run(["promtool", "check", "metrics"], input=text, check=True)
    job = {"job_name": "fewtab", "authorization": {"credentials": TOKEN}, "scrape_interval": "300ms"}
    job["static_configs"] = [{"targets": [url.split("/")[2]]}]
    (tmp_path / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
    with socket.create_server(("127.0.0.1", 0)) as free:
        place = f"127.0.0.1:{free.getsockname()[1]}"
    command = (
        "prometheus",
        "--config.file=prometheus.yml",
        "--storage.tsdb.path=data",
        f"--web.listen-address={place}",
    )
    query, found = {"query": "topk(1, fewtab_sensor_deviation) and on(machine) fewtab_alarm == 1"}, []
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as prometheus:
        deadline = time.monotonic() + 60
        while not found and time.monotonic() < deadline:
            time.sleep(0.2)
            with suppress(requests.RequestException):
                found = requests.get(f"http://{place}/api/v1/query", query).json()["data"]["result"]
        prometheus.kill()
    assert [(each["metric"]["machine"], each["metric"]["sensor"]) for each in found] == [(ODD, "vibration")]


def test_the_demo_serves_a_plant_with_a_failing_pump():
    command = [sys.executable, "-m", "fewtab", "demo", "--http", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as demo:
        try:
            url = page_of(demo)
            next(line for line in demo.stdout if json.loads(line)["event"] in ("drift", "alarm"))
            machines = requests.get(f"{url}api/plant").json()["machines"]
        finally:
            demo.terminate()
        assert (len(machines), machines[0]["machine"], machines[0]["sensors"]) == (
            6,
            "coolant",
            ["vibration"],
        )
        assert demo.wait() == 0

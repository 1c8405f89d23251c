"""Reviewing a period of the log."""

import re
import shutil
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import httpx
import numpy as np
import pandas as pd
import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect

from clearwell.dosing.live import log
from clearwell.dosing.live.review import OUTAGE_SECONDS
from clearwell.reports.trends import thinned
from clearwell.web.app import create_app

RELEASED = Path(__file__).parents[1] / "data" / "stored" / "1" / "dosing-events.sqlite"


def beijing(seconds):
    return f"{datetime.fromtimestamp(seconds, ZoneInfo('Asia/Shanghai')):%Y-%m-%dT%H:%M:%S}"


def downloaded(page, name):
    with page.expect_download() as download:
        page.click(f"a[href*='{name}.csv']")
    return download.value.suggested_filename, pd.read_csv(download.value.path(), encoding="utf-8-sig")


def client_of(plant, tmp_path):
    return TestClient(create_app(tmp_path / "data", plant=plant), "http://127.0.0.1")


def test_a_shift_is_reviewed_with_the_service_stopped_and_its_inbox_gone(works, console):
    for _ in range(27):
        works.ask("mode", "alum", "advisory", by="=1+1")
        works.ask("mode", "alum", "shadow", by="<b>night</b>")
    works.ask("mode", "ozone", "advisory")
    works.cycles(5)
    works.stop()
    works.cycles(60)
    restart = works.plant.clock()
    works.start()
    works.stop()
    for file in [*works.folder.glob("*.inbox*"), *works.folder.glob("*.status")]:
        file.unlink()

    page = console.open("/console/review", charts=True)
    expect(page.locator("#clock")).to_contain_text("China Standard Time (UTC+08:00)")
    expect(page.locator(".chart .main-svg").first).to_be_visible()
    assert page.locator(".chart").first.locator(".scatterlayer .trace").first.locator(".js-line").count() == 2

    page.select_option("[name=kind]", "mode")
    page.click(".filters button")
    expect(page.locator("#count")).to_have_text("1 to 50 of 55")
    page.click("#older")
    expect(page.locator("#count")).to_have_text("51 to 55 of 55")
    expect(page.locator("#events")).to_contain_text("<b>night</b>")
    events = downloaded(page, "events")[1]
    assert (len(events), events["By"][0], events["Event"][0][:5]) == (55, "'=1+1", "'=1+1")
    readings = downloaded(page, "readings")[1]
    assert len(readings) == 11
    assert readings.iloc[-3, 0] == beijing(restart).replace("T", " ")

    page.select_option("[name=loop]", "ozone")
    page.click(".filters button")
    expect(page.locator("#count")).to_have_text("1 to 1 of 1")
    page.select_option("[name=kind]", "")
    page.fill("[name=from]", beijing(restart - 5).removesuffix(":00"))
    page.click(".filters button")
    expect(page.locator("#events")).not_to_contain_text("day shift")
    assert len(downloaded(page, "readings")[1]) == 3


def test_a_log_of_the_released_version_shows_whole_and_in_chinese(console_of, tmp_path):
    path = Path(shutil.copy(RELEASED, tmp_path))
    with closing(sqlite3.connect(path)) as database:
        counts = "SELECT sum(output LIKE '%\"loops\":%'), sum(kind = 'request') FROM entries"
        cycles, requests = database.execute(counts).fetchone()
    page = console_of(path).open(language="zh", charts=True)
    assert page.locator(".mode").all_inner_texts() == ["未运行", "未运行"]
    page.click("#to-review")
    page.click("#log-end")
    expect(page.locator(".chart .main-svg").first).to_be_visible()
    assert page.evaluate("document.querySelectorAll('.chart')[1]._fullData[0].y.filter(Number).length") == cycles
    name, readings = downloaded(page, "readings")
    events = downloaded(page, "events")[1]
    assert (len(readings), events["操作人"].count(), page.locator("#events tr").count()) == (
        cycles,
        requests,
        len(events),
    )
    texts = name + readings.to_csv() + events.to_csv() + page.inner_text("#events")
    assert re.findall("alum|ozone|settled|residual|turbidity|flow|auto|shadow|mode", texts) == []


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("from=2024-01-01T00:00&to=2024-06-01T00:00", "31 days at most"),
        ("hours=1e9", "31 days at most"),
        ("hours=soon", "must end after it starts"),
        ("from=2024-01-02T00:00&to=2024-01-01T00:00", "must end after it starts"),
        ("from=yesterday&to=0001-01-01", "each like"),
        ("loop=lime", "no such loop"),
        ("kind=gossip", "no such kind"),
    ],
)
def test_a_review_that_cannot_be_given_is_refused(tmp_path, query, said):
    client = client_of(Path(shutil.copy(RELEASED, tmp_path)), tmp_path)
    for path in ("review", "events.csv"):
        reply = client.get(f"/console/{path}?{query}")
        assert (reply.status_code, said in reply.text) == (400, True)


def test_the_command_line_serves_a_log(serve, tmp_path):
    server = serve("--plant", shutil.copy(RELEASED, tmp_path))
    assert "the service is not running" in httpx.get(f"{server.url}/console", trust_env=False, timeout=60).text


def test_the_live_page_reads_no_more_of_a_longer_log(works, tmp_path, monkeypatch):
    client, read, counts = client_of(works.plant_file, tmp_path), [], []
    make_entry = log.Entry
    monkeypatch.setattr(log, "Entry", lambda *parts: read.append(parts) or make_entry(*parts))
    for cycles in (0, 100):
        works.cycles(cycles)
        read.clear()
        assert client.get("/console").status_code == 200
        counts.append(len(read))
    assert 0 < counts[0] == counts[1]


@pytest.mark.parametrize("seed", range(20))
def test_thinning_keeps_the_peaks_and_draws_no_line_across_a_gap(seed):
    random = np.random.default_rng(seed)
    count = int(random.integers(2, 20_000))
    times = np.cumsum(np.where(random.random(count) < 0.001, 600.0, 10.0))
    values = np.where(random.random(count) < random.choice([0, 0.001, 0.3]), np.nan, random.lognormal(size=count))
    drawn_times, drawn = thinned(times, values, most=200)
    assert len(drawn) < 420
    assert (np.nanmin(drawn), np.nanmax(drawn)) == (np.nanmin(values), np.nanmax(values))
    for at in np.flatnonzero(np.isfinite(drawn[:-1] + drawn[1:])):
        joined = (times >= drawn_times[at]) & (times <= drawn_times[at + 1])
        assert np.isfinite(values[joined]).all()
        assert np.diff(times[joined]).max() <= OUTAGE_SECONDS

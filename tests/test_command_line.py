import json
from pathlib import Path

import pandas as pd
import pytest

from clearwell.output import whole_file

HOSTILE = "</script><img src=x onerror=alert(1)>"


@pytest.fixture
def readings(saved):
    rows = "".join(f"2024-01-{day:02},{HOSTILE},{3 + day * 7 % 5 / 4},8\n" for day in range(1, 31))
    return saved("date,station,CODMn (mg/L),DO (mg/L)\n" + rows, "水质.csv")


def test_the_demo_says_that_it_is_simulated_and_its_report_draws(run, page):
    status, out, _err = run("demo")
    assert status == 0
    assert "simulated" in out
    page.goto(Path("clearwell-demo/simulated-report.html").resolve().as_uri())
    assert page.locator(".chart .gtitle").all_text_contents() == [
        "Forecast",
        "Whole history",
        "Backtest: forecasts made 1 day before",
        "Training of the network",
    ]
    assert "simulated" in page.inner_text("main")


def test_every_format_holds_the_same_forecast(run, readings):
    status, out, err = run(
        "forecast",
        readings,
        "--target",
        "codmn",
        "--horizon",
        "3d",
        "--save",
        "m.json",
        *["--out", "a.csv", "--out", "a.xlsx", "--out", "a.json"],
    )
    assert status == 0
    assert "2024-02-02" in out
    assert "Reading" in err
    in_json = pd.DataFrame(json.loads(Path("a.json").read_text(encoding="utf-8"))["table"])
    assert (
        pd.read_csv("a.csv")["upper"].tolist()
        == pd.read_excel("a.xlsx", engine="calamine").iloc[:, -1].tolist()
        == in_json["upper"].tolist()
    )
    assert run("forecast", readings, "--model", "m.json")[1] == out


@pytest.mark.parametrize(
    "command",
    [["check"], ["grade"], ["forecast", "--target", "codmn"], ["backtest", "--target", "codmn", "--limit", "3.5"]],
)
def test_reports_draw_and_keep_text_as_text(run, readings, page, command):
    assert run(*command, readings, "--out", "report.html")[0] == 0
    page.goto(Path("report.html").resolve().as_uri())
    assert page.locator(".chart .main-svg").count() > 0
    assert HOSTILE in page.inner_text("main")
    assert page.locator("img").count() == 0


def test_a_warning_can_set_the_exit_status(run, readings):
    statuses = [
        run("forecast", readings, "--target", "codmn", "--limit", limit, "--fail-on-warning")[0] for limit in (2, 9)
    ]
    assert statuses == [3, 0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["forecast", "absent.csv", "--target", "do"], "There is no file absent.csv"),
        (["forecast", "水质.csv", "--target", "lead"], "codmn [CODMn (mg/L)]"),
        (["forecast", "水质.csv"], "--target"),
        (["forecast", "水质.csv", "--target", "do", "--out", "a.pdf"], ".csv, .xlsx"),
        (["forecast", "水质.csv", "--target", "do", "--out", "no/a.csv"], "folder that exists"),
        (["check", "水质.csv", "--out", "水质.csv"], "also an input"),
        (["backtest", "水质.csv", "--target", "do", "--start", "03/04/2024"], "not a date"),
        (["grade", "水质.csv", "--standard", "gb1"], "gb3838"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(run, readings, arguments, message):
    status, out, err = run(*arguments)
    assert (status, out) == (2, "")
    assert message in err.splitlines()[-1]


def test_a_failed_write_leaves_the_old_file_whole(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old", encoding="utf-8")
    with pytest.raises(KeyboardInterrupt), whole_file(path) as draft:
        draft.write_text("half", encoding="utf-8")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text(encoding="utf-8")) for file in tmp_path.iterdir()] == [("out.csv", "old")]


def test_a_file_held_open_by_excel_gets_a_clear_message(run, readings, monkeypatch):
    def locked(*_paths):
        raise PermissionError

    monkeypatch.setattr(Path, "replace", locked)
    status, _out, err = run("grade", readings, "--out", "报告.xlsx")
    assert status == 2
    assert "open in Excel" in err

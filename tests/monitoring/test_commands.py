import json

import pandas as pd

import clearwell
from clearwell.examples.river import HOURS_BEFORE, simulated_register, simulated_river
from clearwell.monitoring.demo import SimulatedSite


def test_a_site_is_run_from_the_command_line_alone(run, mail, tmp_path):
    (tmp_path / "inbox").mkdir()
    rows = pd.DataFrame({"time": pd.date_range("2024-05-01", periods=32), "nh3n": [0.29, 0.3, 0.31] * 10 + [1.3, 1.4]})
    rows[:30].to_csv("history.csv", index=False, encoding="utf-8")
    rows[30:].to_csv("inbox/new.csv", index=False, encoding="utf-8")

    def monitor(*arguments):
        status, out, err = run("monitor", *arguments)
        assert status == 0, err
        return out

    assert "30 new" in monitor("add", "history.csv", "--station", "A")
    monitor("watch", "--target", "氨氮", "--limit", "III", "--horizon", "3d", "--action", "Call.")
    monitor("mail-server", "127.0.0.1", "--sender", "cw@example.org", "--security", "none", "--port", mail.port)
    monitor("recipient", "add", "Duty", "duty@example.org", "--no-digest")
    assert monitor("settings", "--digest-hour", "6").count("6") == monitor("settings", "--retrain", "9d").count("6")
    monitor("update", "--now", "2024-05-30", "--fail-on-warning")
    monitor("source", "folder", "Loggers", "inbox", "--station", "A")
    assert run("monitor", "update", "--now", "2024-06-01", "--fail-on-warning")[0] == 3
    assert "Call." in mail.messages[0].body
    monitor("acknowledge", 1, "--by", "Night shift")
    monitor("silence", "--for", "4h", "--station", "A", "--by", "Night shift")
    for listing in ("status", "alerts", "rules", "forecasts", "scorecard", "imports", "history", "notices"):
        for ending in ("json", "xlsx", "html", "csv"):
            monitor(listing, "--out", f"out-{listing}.{ending}")
    assert json.loads((tmp_path / "out-alerts.json").read_text(encoding="utf-8"))["table"][0]["by"] == "Night shift"
    assert run("monitor", "update", "--fail-on-warning")[0] == 4  # by the clock, it has long been silent


def test_the_simulated_river_has_a_storm_a_spill_and_a_dead_sensor(monitor):
    river = simulated_river(start := pd.Timestamp("2025-05-01"))
    found = clearwell.detect(river[river["time"] <= start + pd.Timedelta(hours=HOURS_BEFORE)]).episodes
    events = found[found["kind"] == "event"]
    assert set(events[events["sensors"].str.startswith("turbidity")]["station"]) == set(simulated_register()["station"])
    going_on = found[found["end"].isna()]
    assert {("Upper weir", "zero"), ("Mill bridge", "event")} <= set(
        zip(going_on["station"], going_on["kind"], strict=True)
    )


def test_the_demo_never_writes_into_a_real_sites_folder(run, monitor, tmp_path):
    status, _out, err = run("monitor", "demo", "--data", monitor.database.folder)
    assert (status, "is in use" in err) == (2, True)
    SimulatedSite(tmp_path / "river")
    SimulatedSite(tmp_path / "river")  # its own folder it takes again

import ctypes
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster

import clearwell
from clearwell import InputError, progress
from clearwell.forecasting import batch, tasks
from clearwell.forecasting.folders import SeriesKey
from clearwell.messages import speaking


def network(stations=4, days=60):
    def station(number):
        rng = np.random.default_rng(number)
        table = pd.DataFrame({"time": pd.date_range("2024-01-01", periods=days), "station": f"站 {number}"})
        return table.assign(
            codmn=(3 + number % 4 + rng.normal(0, 0.3, days)).round(2), do=rng.normal(8, 0.2, days).round(1)
        )

    return pd.concat(map(station, range(stations))).sample(frac=1, random_state=0)


def test_each_station_has_its_own_forecast_and_the_riskiest_comes_first():
    table = pd.concat([network(), pd.DataFrame({"time": [pd.Timestamp("2024-01-01")], "station": "new", "codmn": 4.0})])
    result = clearwell.forecast(table, "codmn", 3, limit=5.5, action="Call the lab.")
    assert result.overview["station"][:2].tolist() == ["站 3", "站 2"]
    assert result.headline.startswith("Warning for 1 of 5 series: 站 3. Cannot tell for 1 of 5 series: new.")
    assert result.headline.endswith("The last readings are of 2024-02-29. Call the lab.")
    assert result.failed["station"].tolist() == ["new"]
    assert "too few usable rows" in str(result)
    alone = clearwell.forecast(table[table["station"] == "站 2"], "codmn", 3, limit=5.5).table
    pd.testing.assert_frame_equal(result.table[result.table["station"] == "站 2"].reset_index(drop=True), alone)


def test_several_targets_give_the_forecast_grade():
    result = clearwell.forecast(network(), ["codmn", "do"], 2, limit="II", station="站 2")
    assert result.details["grades"][["grade", "limiting"]].to_numpy().tolist() == [["III", "codmn"]] * 2
    assert result.overview[["target", "warning"]].to_numpy().tolist() == [["codmn", "likely"], ["do", "unlikely"]]
    with pytest.raises(InputError, match="`limit` as a class, or as one number for each"):
        clearwell.forecast(network(), ["codmn", "do"], limit=6)


def test_a_script_can_read_the_summary_and_reuse_the_models(run):
    network().to_csv("network.csv", index=False, encoding="utf-8")
    common = [
        "forecast",
        "network.csv",
        "--target",
        "codmn",
        "--target",
        "do",
        "--limit",
        "codmn=5.5",
        "--fail-on-warning",
    ]
    first = run(*common, "--save", "models", "--out", "next.json", "--out", "next.html")
    assert first[0] == 3
    summary = json.loads(Path("next.json").read_text(encoding="utf-8"))
    assert (summary["warned"], summary["overview"][0]["first_crossing"]) == (True, "2024-03-01")
    assert len(list(Path("models").iterdir())) == 8
    assert run(*common, "--model", "models")[:2] == first[:2]


def test_a_backtest_of_many():
    result = clearwell.backtest(network(), "codmn", 2, start="2024-02-15")
    assert result.table.groupby("station").size().tolist() == [30] * 4


def test_an_interrupted_run_resumes_and_leaves_nothing_behind(monkeypatch, tmp_path):
    ran, run_task = [], batch.run_task

    def stopping_at_the_third(task):
        ran.append(task.key.station)
        if len(ran) == 3:
            raise KeyboardInterrupt
        return run_task(task)

    whole = clearwell.forecast(network(), "codmn", 2, limit=5)
    monkeypatch.setattr(batch, "run_task", stopping_at_the_third)
    with pytest.raises(KeyboardInterrupt):
        clearwell.forecast(network(), "codmn", 2, limit=5)
    resumed = clearwell.forecast(network(), "codmn", 2, limit=5)
    assert len(ran) == 5
    pd.testing.assert_frame_equal(resumed.table, whole.table)
    pd.testing.assert_frame_equal(resumed.overview, whole.overview)
    assert not list((tmp_path / "clearwell" / "unfinished").iterdir())


def test_a_resumed_run_keeps_those_left_out_and_its_notes_and_redoes_a_damaged_checkpoint(monkeypatch, tmp_path):
    new = pd.DataFrame({"time": [pd.Timestamp("2024-01-01")], "station": "new", "codmn": 4.0})
    table = pd.concat([new, network(), network().query("station == '站 1'").head(1).assign(codmn=4.5)])
    whole = clearwell.forecast(table, "codmn", 2, limit=5)

    def stop_at_the_end(_text, share):
        if share == 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), progress.listening(stop_at_the_end):
        clearwell.forecast(table, "codmn", 2, limit=5)
    next(tmp_path.glob("clearwell/unfinished/*/站_2*")).write_bytes(b"cut short")
    ran = []
    monkeypatch.setattr(batch, "run_task", lambda task: ran.append(task.key.station) or tasks.run_task(task))
    resumed = clearwell.forecast(table, "codmn", 2, limit=5)
    assert ran == ["站 2"]
    assert (str(resumed), resumed.notes) == (str(whole), whole.notes)
    assert "站 1: Readings that share one step of 1 day were averaged." in resumed.notes
    pd.testing.assert_frame_equal(resumed.failed, whole.failed)
    assert resumed.table.attrs == {}


@pytest.mark.parametrize("fault", [ZeroDivisionError, ValueError])
def test_a_programming_error_surfaces_as_itself_and_names_the_station(monkeypatch, fault):
    forecast_series = tasks.forecast_series

    def faulty(observations, *more):
        if observations.station == "站 2":
            raise fault("a slip")
        return forecast_series(observations, *more)

    monkeypatch.setattr(tasks, "forecast_series", faulty)
    with pytest.raises(fault, match="站 2") as caught:
        clearwell.forecast(network(), "codmn", 2)
    assert caught.type is fault


@pytest.mark.parametrize("job", [clearwell.forecast, clearwell.backtest])
@pytest.mark.parametrize("options", [{}, {"step": "1w"}, {"recipe": "bp", "settings": {"descent_steps": 2}}])
def test_stations_with_odd_readings_do_not_stop_the_rest(job, options):
    days = pd.date_range("2024-01-01", periods=40)
    odd = {
        "undated": (pd.NaT, np.arange(40.0)),
        "unmeasured": (days, np.nan),
        "one day": (days[0], np.arange(40.0)),
        "seconds": (pd.date_range("2024-01-01", periods=40, freq="s"), np.arange(40.0)),
        "zeros": (days, 0.0),
        "five": (days[:5], np.arange(5.0)),
        "seven": (days[:7], np.arange(7.0)),
        "yearly": (pd.date_range("1990", periods=12, freq="YS"), np.arange(12.0)),
    }
    parts = [pd.DataFrame({"time": time, "station": name, "codmn": values}) for name, (time, values) in odd.items()]
    result = job(pd.concat([network(1, days=90), *parts]), "codmn", 2, limit=5, **options)
    assert sorted([*result.overview["station"], *result.failed["station"]]) == sorted([*odd, "站 0"])
    assert {"undated", "unmeasured", "one day"} <= set(result.failed["station"])


def test_a_backtest_of_series_that_never_change_has_no_ratio():
    result = clearwell.backtest(network(2).assign(codmn=3.0), "codmn", 2)
    assert "none has later readings that changed" in result.headline
    assert len(clearwell.plot(result).data[0].y) == 2


def test_a_bad_limit_for_one_target_is_refused_rather_than_its_series_left_out():
    with pytest.raises(InputError, match="`limit` takes a number, or a class"):
        clearwell.forecast(network(), ["codmn", "do"], limit={"codmn": "six", "do": 5})


def test_a_folder_of_models_notes_what_it_ignores_and_leaves_out_a_new_station(tmp_path):
    clearwell.forecast(network(2), "codmn", 2, save=tmp_path / "models")
    result = clearwell.forecast(network(3), "codmn", model=tmp_path / "models", seed=4, limit=3.5)
    assert ["`seed`" in note for note in result.notes] == [True]
    assert result.failed.to_numpy().tolist() == [
        ["站 2", "codmn", "The folder given as `model` has no model for this series."]
    ]
    with pytest.raises(InputError, match="Give `save` one inside"):
        clearwell.forecast(network(2), "codmn", 2, save=tmp_path / "no" / "models")


def test_saved_folders_keep_their_file_names():
    assert SeriesKey("站 2", "codmn").file_stem == "站_2_codmn-7ccd91716a"


def test_every_process_speaks_the_callers_language():
    with speaking("zh"):
        result = clearwell.forecast(network(12), "codmn", 2, workers=2)
    assert result.overview["cautions"].str.contains("不足一年").all()


def test_processes_and_a_cluster_that_loses_a_worker_give_the_same_answer():
    table = pd.concat([network(20), network(2, days=150).replace({"站 0": "long 0", "站 1": "long 1"})])
    here = clearwell.forecast(table, "codmn", 2, limit=5, workers=1)
    pd.testing.assert_frame_equal(
        clearwell.forecast(table, "codmn", 2, limit=5, workers=2).table, here.table, check_exact=True
    )
    if sys.platform == "win32" and hasattr(ctypes.cdll.ntdll, "wine_get_version"):
        pytest.skip("Dask hangs on Wine's clock")
    only_loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **only_loopback) as cluster:
        victim = cluster.workers[0].process.process
        killed = []

        def kill_one_midway(_text, share):
            if share and share > 0.2 and not killed:
                victim._process.kill()
                killed.append(share)

        with progress.listening(kill_one_midway):
            there = clearwell.forecast(table, "codmn", 2, limit=5, scheduler=cluster.scheduler_address)
    assert killed
    pd.testing.assert_frame_equal(there.table, here.table, check_exact=True)
    pd.testing.assert_frame_equal(there.overview, here.overview)


def test_a_folder_of_models_is_kept_up_on_a_day_when_one_station_reports(tmp_path):
    days = pd.DataFrame({"time": pd.date_range("2024-01-01", periods=20), "do": np.arange(20) % 3 + 7.0})
    both = pd.concat([days.assign(station=name) for name in "AB"])
    clearwell.forecast(both, "do", save=tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.glob("*.json")}
    clearwell.forecast(days.assign(station="A", do=days["do"] + 1), "do", save=tmp_path)
    assert sorted(path.read_bytes() == before[path] for path in tmp_path.glob("*.json")) == [False, True]

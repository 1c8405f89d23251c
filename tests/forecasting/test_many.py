import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster

import clearwell
from clearwell import InputError, progress
from clearwell.forecasting import pieces


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path))


def network(stations=4, days=60):
    def station(number):
        rng = np.random.default_rng(number)
        table = pd.DataFrame({"time": pd.date_range("2024-01-01", periods=days), "station": f"站 {number}"})
        return table.assign(
            codmn=(3 + number % 4 + rng.normal(0, 0.3, days)).round(2), do=rng.normal(8, 0.2, days).round(1)
        )

    return pd.concat(map(station, range(stations))).sample(frac=1, random_state=0)


def test_each_station_is_forecast_alone_and_the_riskiest_comes_first():
    table = pd.concat([network(), pd.DataFrame({"time": [pd.Timestamp("2024-01-01")], "station": "new", "codmn": 4.0})])
    result = clearwell.forecast(table, "codmn", 3, limit=5.5, action="Call the lab.")
    assert result.overview["station"][:2].tolist() == ["站 3", "站 2"]
    assert result.headline == "Warning for 1 of 4 series: 站 3. Call the lab."
    assert result.failed["station"].tolist() == ["new"]
    assert "too few usable rows" in str(result)
    alone = clearwell.forecast(table[table["station"] == "站 2"], "codmn", 3, limit=5.5).table
    pd.testing.assert_frame_equal(result.table[result.table["station"] == "站 2"].reset_index(drop=True), alone)


def test_several_targets_give_the_forecast_grade():
    result = clearwell.forecast(network(), ["codmn", "do"], 2, limit="II", station="站 2")
    assert result.details["grades"][["grade", "limiting"]].to_numpy().tolist() == [["III", "codmn"]] * 2
    assert result.overview[["target", "warning"]].to_numpy().tolist() == [["codmn", "likely"], ["do", "unlikely"]]
    with pytest.raises(InputError, match="TARGET=NUMBER"):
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
    ran, run_piece = [], pieces.run_piece

    def stopping_at_the_third(piece):
        ran.append(piece.station)
        if len(ran) == 3:
            raise KeyboardInterrupt
        return run_piece(piece)

    whole = clearwell.forecast(network(), "codmn", 2, limit=5)
    monkeypatch.setattr(pieces, "run_piece", stopping_at_the_third)
    with pytest.raises(KeyboardInterrupt):
        clearwell.forecast(network(), "codmn", 2, limit=5)
    resumed = clearwell.forecast(network(), "codmn", 2, limit=5)
    assert len(ran) == 5
    pd.testing.assert_frame_equal(resumed.table, whole.table)
    pd.testing.assert_frame_equal(resumed.overview, whole.overview)
    assert not list((tmp_path / "clearwell" / "unfinished").iterdir())


def test_processes_and_a_cluster_that_loses_a_worker_give_the_same_answer():
    table = pd.concat([network(20), network(2, days=150).replace({"站 0": "long 0", "站 1": "long 1"})])
    here = clearwell.forecast(table, "codmn", 2, limit=5, workers=1)
    pd.testing.assert_frame_equal(
        clearwell.forecast(table, "codmn", 2, limit=5, workers=2).table, here.table, check_exact=True
    )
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

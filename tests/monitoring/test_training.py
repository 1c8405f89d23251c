import ctypes
import os
import sys

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster

import clearwell
from clearwell.monitoring import training, workers


def test_a_model_is_trained_again_on_schedule_and_a_failure_keeps_the_old_one(site, monkeypatch):
    site.monitor.configure(retrain="1d")
    site.monitor.add(site.rows([None] * 6))
    with monkeypatch.context() as patch:
        patch.setattr(training, "forecast_series", lambda *_given: 1 / 0)
        result = site.update()
    assert (result.facts["failed"], result.table["state"].tolist()) == (1, ["clear"])
    assert "the earlier model stays in use" in site.alerts("rule")["text"][0]
    site.monitor.add(site.rows([None] * 6))
    assert site.update().facts["trained"] == 1
    assert site.alerts("rule")["cleared"].notna().all()
    assert site.update(minutes=1).facts["trained"] == 0


def test_a_model_whose_error_has_drifted_says_so():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"time": pd.date_range("2024-01-01", periods=720, freq="4h")})
    table["do"] = (8 + np.sin(np.arange(720) * np.pi / 3) + rng.normal(0, 0.05, 720)).round(2)
    model = clearwell.forecast(table[:650], "do", 3).model
    assert not model.update(table).has_drifted()
    table.loc[650:, "do"] = (8 + rng.normal(0, 0.05, 70).cumsum()).round(2)
    assert model.update(table).has_drifted()


def test_readings_every_minute_are_averaged_for_a_days_horizon(monitor):
    table = pd.DataFrame({"time": pd.date_range("2024-01-01", periods=1200, freq="min")})
    monitor.add(table.assign(turbidity=np.random.default_rng(0).uniform(4, 5, 1200).round(2)))
    monitor.watch("turbidity", "24h", limit=20)
    monitor.update()
    assert monitor.forecasts().table["time"].diff().dropna().unique().tolist() == [pd.Timedelta(minutes=15)]


def test_a_task_that_kills_its_process_fails_alone():
    with workers.processes(2) as pool:
        done = dict(workers.each_done(lambda task: os._exit(1) if task == 2 else -task, range(6), pool))
    assert isinstance(done.pop(2), workers.WorkerDiedError)
    assert done == {task: -task for task in (0, 1, 3, 4, 5)}


def test_on_dask_a_training_that_kills_its_worker_fails_alone(site_of, monkeypatch):
    if sys.platform == "win32" and hasattr(ctypes.cdll.ntdll, "wine_get_version"):
        pytest.skip("Dask hangs on Wine's clock")
    site = site_of("A", "B", "C")
    site.monitor.watch("do", "12h", limit=5)

    def train_or_die(task):
        from clearwell.monitoring.training import train

        return os._exit(1) if task.observations.station == "B" else train(task)

    monkeypatch.setattr(training, "train", train_or_die)
    scheduler = {"dashboard": False, "allowed_failures": 0}
    only_loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": scheduler}
    with LocalCluster(n_workers=1, threads_per_worker=1, **only_loopback) as cluster:
        table = site.monitor.update(now=site.now, scheduler=cluster.scheduler_address).table
    assert table.query("target == 'do'").set_index("station")["state"].to_dict() == {
        "B": "unknown",
        "A": "clear",
        "C": "clear",
    }
    assert site.alerts()[["station", "kind"]].to_numpy().tolist() == [["B", "rule"]]


def test_a_station_that_changes_its_schedule_gets_a_model_of_the_new_step(site):
    site.step = pd.Timedelta(hours=1)
    site.monitor.add(site.rows([None] * 90))
    site.update()
    site.feed(None)
    assert site.monitor.forecasts().table["step"].iloc[-1] == 12

"""What a release stored opens in every later one. The samples are of simulated data; never regenerate them."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import clearwell
from clearwell.dosing.live import history
from clearwell.web.store import Store

STORED = Path(__file__).parent / "data/stored/1"


def assert_as_stored(table, name):
    expected = pd.read_csv(STORED / f"{name}.expected.csv", encoding="utf-8")
    pd.testing.assert_frame_equal(table[list(expected)], expected, check_dtype=False, rtol=1e-4)


@pytest.mark.parametrize("name", ["number", "label", "pca-ga-bp", "pso-rbf", "dose"])
def test_a_stored_model_predicts_as_it_did(name):
    assert_as_stored(clearwell.load(STORED / f"{name}.json").predict(STORED / "new.csv").table, name)


@pytest.mark.parametrize("name", ["forecast", "forecast-bp"])
def test_a_stored_forecaster_forecasts_as_it_did(name):
    assert_as_stored(clearwell.forecast(STORED / "station.csv", model=STORED / f"{name}.json", limit=5).table, name)


def test_a_stored_dosing_log_replays(tmp_path):
    replay = history.replay(Path(shutil.copy(STORED / "dosing.sqlite", tmp_path)))
    assert (replay.cycles, replay.differences) == (20, 0)


def test_the_web_apps_stored_data_opens(tmp_path):
    store = Store(shutil.copytree(STORED / "web", tmp_path / "web"))
    (file,), (job,) = store.files(), store.jobs()
    assert (file["name"], len(store.samples(file["id"]).table)) == ("水质.csv", 8)
    assert "result.xlsx" in store.outputs(job)
    assert len(json.loads((store.job_folder(job) / "result.json").read_text(encoding="utf-8"))["table"]) == 8

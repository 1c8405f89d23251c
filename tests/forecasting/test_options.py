import inspect
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import clearwell
from clearwell import InputError
from clearwell.forecasting import ForecastModel
from clearwell.parameters import mentions

STORED = Path(__file__).parents[1] / "data/stored/1"
READINGS = pd.DataFrame(
    {"time": pd.date_range("2024-01-01", periods=60), "codmn": np.random.default_rng(0).uniform(3, 5, 60).round(2)}
).assign(rain=1.0)


def defaults(function):
    return {name: parameter.default for name, parameter in inspect.signature(function).parameters.items()}


def ignored(result):
    return [mention.name for note in result.notes for mention in mentions(note) if mention.name != "model"]


def test_the_three_signatures_agree():
    forecast, backtest, predict = map(defaults, (clearwell.forecast, clearwell.backtest, ForecastModel.predict))
    assert (forecast.keys() - predict.keys(), predict.keys() - forecast.keys()) == ({"model"}, {"self"})
    assert forecast.keys() ^ backtest.keys() == {"model", "save", "now", "start", "refit"}
    for name in (forecast.keys() & backtest.keys()) - {"target"}:
        assert forecast[name] == backtest[name] == predict[name]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("workers", value) for value in (0, -1, 1.5, "2")),
        *(("limit", value) for value in ([5], True, "nan", np.inf, "six")),
        *(("threshold", value) for value in ("high", 0, 50)),
        ("scheduler", 8786),
        ("below", "no"),
        ("action", 3),
        ("seed", -1),
        ("settings", "hidden=3"),
        ("recipe", ["bp"]),
        ("known_ahead", "codmn"),
        ("horizon", 10**6),
        ("step", "1s"),
        ("model", 3),
        ("target", []),
    ],
)
def test_an_error_names_the_parameter_that_settles_it(name, value):
    with pytest.raises(InputError, match=f"`{name}`"):
        clearwell.forecast(READINGS, **{"target": "codmn", "limit": 5, name: value})


@pytest.mark.parametrize(
    "options",
    [
        {"limit": 4, "below": True, "threshold": 0.2, "action": "Call the lab."},
        {"limit": "II", "standard": "gb3838-lake", "threshold": 0.9},
        {"limit": {"高锰酸盐指数": 3.2}, "action": "Call the lab."},
    ],
)
def test_a_saved_model_takes_a_limit_as_a_fresh_fit_does(options, tmp_path):
    clearwell.forecast(READINGS, "codmn", 3, limit=9, save=tmp_path / "model.json")
    fresh = clearwell.forecast(READINGS, "codmn", 3, **options)
    for reused in (
        clearwell.forecast(READINGS, model=tmp_path / "model.json", **options),
        clearwell.load(tmp_path / "model.json").predict(READINGS, **options),
    ):
        assert (str(reused), reused.facts, reused.notes) == (str(fresh), fresh.facts, fresh.notes)
        assert isinstance(reused.model, ForecastModel)


def test_a_note_names_the_options_that_a_saved_model_ignores():
    blend = clearwell.forecast(READINGS, "codmn", 2, seed=3).model
    assert ignored(blend.predict(READINGS)) == ignored(blend.predict(READINGS, seed=3, step="24h")) == []
    other = blend.predict(READINGS, recipe="bp", settings={"hidden": 4}, step="1w", seed=1, known_ahead="rain")
    assert ignored(other) == ["recipe", "settings", "step", "seed", "known_ahead"]
    pd.testing.assert_frame_equal(other.table, blend.predict(READINGS).table)
    network = clearwell.forecast(READINGS, "codmn", 2, recipe="bp", settings={"hidden": 4, "descent_steps": 5}).model
    assert ignored(network.predict(READINGS, recipe="bp", settings={"hidden": "4"})) == []
    assert ignored(network.predict(READINGS, recipe="rbf", settings={"hidden": 5})) == ["recipe", "settings"]


@pytest.mark.parametrize("name", ["forecast.json", "forecast-bp.json"])
def test_a_released_model_is_saved_again_whole_and_can_take_in_readings(name, tmp_path):
    clearwell.load(STORED / name).save(tmp_path / name)
    released = clearwell.forecast(STORED / "station.csv", model=STORED / name, limit=5)
    again = clearwell.forecast(STORED / "station.csv", model=tmp_path / name, limit=5, save=tmp_path / name)
    pd.testing.assert_frame_equal(again.table, released.table, check_exact=True)
    alone = clearwell.forecast(clearwell.read(STORED / "station.csv").table.tail(2), model=tmp_path / name)
    pd.testing.assert_frame_equal(alone.table, released.table, rtol=0.01)

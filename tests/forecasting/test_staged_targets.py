"""A stage's column is forecast as its indicator is, in the column's own unit."""

import numpy as np
import pandas as pd
import pytest

import clearwell
from clearwell.forecasting.limit_options import LimitOptions
from clearwell.tables.stages import bounds_of
from clearwell.water.indicators import indicators

NOISE = np.random.default_rng(0).random(60)
LOG = pd.DataFrame(
    {
        "time": pd.date_range("2024-01-01", periods=60),
        "原水溶解氧": 6.5 + NOISE / 2,
        "原水铅(ug/L)": 20 + NOISE,
        "管网水游离氯": 0.2 + NOISE / 10,
        "出厂水pH": 7 + NOISE,
    }
)


@pytest.mark.parametrize(
    ("target", "limit", "standard", "expected"),
    [
        ("原水溶解氧", 5, "gb3838", (5, np.inf)),
        ("原水铅(ug/L)", "III", "gb3838", (-np.inf, 50)),
        ("管网水游离氯", "pass", "gb5749", (0.05, 2)),
        ("原水铅(ug/L)", "pass", pd.DataFrame({"indicator": ["原水铅(ug/L)"], "max": [30]}), (-np.inf, 30)),
    ],
)
def test_limits(target, limit, standard, expected):
    found = LimitOptions(limit, standard, None, 0.3, "").resolved(clearwell.read(LOG), target, limit, None, None)
    assert (found.low, found.high) == expected


def test_bounds_and_labels():
    samples = clearwell.read(LOG)
    assert bounds_of(samples.column("pb"), NOISE)[1] == 1000 * indicators()["pb"].range[1]
    assert [samples.column(key).label for key in ("do", "pb")] == ["原水溶解氧 (mg/L)", "原水铅(ug/L)"]


def test_forecasts_of_one_stage_are_graded_together():
    assert set(clearwell.forecast(LOG, ["do", "pb"], 1, workers=1).grades["grade"]) == {"III"}


def test_a_model_of_a_bare_column_does_not_forecast_some_stage_unasked():
    model = clearwell.forecast(LOG[["time", "出厂水pH"]].rename(columns={"出厂水pH": "pH"}), "ph", 1).model
    with pytest.raises(clearwell.InputError, match="not 出厂水pH"):
        clearwell.forecast(LOG, model=model)

"""The chance of any crossing, the watch level and the track record."""

import numpy as np
import pandas as pd
import pytest

import clearwell
from clearwell.forecasting.crossings import LEAST_PATHS, crossing_chances
from clearwell.forecasting.ledger import Ensemble, Ledger
from clearwell.forecasting.limits import WarningLimit
from clearwell.forecasting.track_record import Outcomes, TrackRecord, watch_levels
from clearwell.learning.scaling import Transform


def daily(values):
    return pd.DataFrame({"time": pd.date_range("2020-01-01", periods=len(values)), "codmn": values})


@pytest.mark.parametrize("seed", range(4))
def test_the_chance_is_the_share_of_finished_paths_that_cross(seed):
    rng, count, horizon = np.random.default_rng(seed), 60, 4
    slots = np.sort(rng.choice(90, count, replace=False))
    observed = np.where(rng.random((count, horizon)) < 0.1, np.nan, rng.normal(0, 1, (count, horizon)))
    ledger = Ledger(
        slots=slots,
        members=rng.normal(0, 0.3, (count, horizon, 6)),
        observed=observed,
        scale=rng.uniform(0.5, 2, count),
    )
    forecast, rows, skip = ledger.members[:, :, 0], np.arange(count), seed % 2
    found = crossing_chances(Ensemble(ledger, Transform()), rows, rows * 0, forecast, np.array([-2, 1.0]), skip)
    for row in rows:
        past = [at for at in rows if slots[at] + horizon <= slots[row] and not np.isnan(observed[at]).all()]
        paths = [forecast[row] + (observed[at] - forecast[at]) / ledger.scale[at] * ledger.scale[row] for at in past]
        for step in range(skip, horizon):
            crossed = [((path[skip : step + 1] > 1) | (path[skip : step + 1] < -2)).any() for path in paths]
            assert found[row, step] == pytest.approx(np.mean(crossed) if len(crossed) >= LEAST_PATHS else 0)


def test_a_week_of_small_chances_is_a_large_one():
    table = daily(np.random.default_rng(0).normal(4, 0.4, 900).round(3))
    result = clearwell.forecast(table, "codmn", 7, limit=4.5)
    assert result.table["p_exceed"].max() < 0.2
    assert result.table["p_any"].iloc[-1] == pytest.approx(1 - (1 - 0.106) ** 7, abs=0.12)
    assert result.state in ("watch", "warning")


def test_p_any_rises_with_the_steps_and_lies_between_its_bounds(replayed):
    rows = replayed.table.groupby("origin")
    assert (rows["p_any"].diff().dropna() >= 0).all()
    assert replayed.table["p_any"].between(rows["p_exceed"].cummax(), rows["p_exceed"].cumsum() + 0.003).all()


def test_a_coarse_reading_that_equals_the_limit_has_not_crossed_it():
    table = daily(np.random.default_rng(0).normal(4, 0.08, 600).round(1))
    rows = clearwell.backtest(table, "codmn", 1, limit=4.1).table.dropna()
    assert rows["p_any"].mean() == pytest.approx(0.03, abs=0.03)  # of passing 4.15; 4.1 itself has 0.11


def test_a_watch_comes_before_a_rise_crosses(river):
    table = river(400)
    rising = pd.concat([table, daily(np.linspace(3.8, 6.4, 12)).assign(time=pd.date_range("2025-02-04", periods=12))])
    rows = clearwell.backtest(rising, "codmn", 5, start="2025-01-20", limit=5.5).table.groupby("origin").first()
    first_beyond = rising["time"][rising["codmn"] > 5.5].iloc[0]
    assert rows["state"].iloc[0] == "clear"
    assert rows["state"][first_beyond - pd.Timedelta(days=2) :].isin(["watch", "warning"]).all()


def test_the_watch_level_is_set_by_the_quiet_origins_that_are_known_by_then():
    slots, chances = np.arange(200), np.linspace(0, 0.199, 200)
    outcomes = Outcomes.of(WarningLimit(-np.inf, 5), slots, np.zeros(200), np.zeros((200, 10)))
    levels = watch_levels(outcomes, chances)
    assert (levels[0], levels[40], levels[-1]) == (0.2, 0.05, pytest.approx(0.91 * 0.189, abs=0.002))


def test_a_track_record_by_hand():
    readings = np.array([1, 1, 1, 9, 9, 1, 1, 1, 1, 1, 9, 1, 1, 1, 1.0])
    is_told = np.isin(np.arange(15), [1, 2, 3, 4, 6])
    observed = np.column_stack([pd.Series(readings).shift(-step) for step in (1, 2)])
    outcomes = Outcomes.of(WarningLimit(-np.inf, 5), np.arange(15), readings, observed)
    record = TrackRecord.of(outcomes, is_told, np.ones(15, bool))
    assert record == TrackRecord(crossings=2, told=1, mean_lead_steps=2, quiet_origins=7, false_alarms=1)


def test_every_result_with_a_limit_says_how_its_warnings_fared(fitted, replayed):
    for result in (fitted, replayed):
        record = result.facts["track_record"]
        assert f"came before {record['told']} of {record['crossings']} crossings" in str(result)
        assert f"False alarms: {record['false_alarms']} of the {record['quiet_origins']} times" in str(result)

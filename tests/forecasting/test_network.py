"""A station learns from the others in its file. All the rivers here are simulated."""

import numpy as np
import pandas as pd
import pytest

import clearwell
from clearwell import InputError
from clearwell.series.network import MOST_CANDIDATES, Network

HOURS, START = 900, "2024-01-30"


def wandering(rng, count, kept=0.95):
    level = [0.0]
    for _step in range(count - 1):
        level.append(kept * level[-1] + rng.normal(0, 1))
    return np.array(level)


def as_table(readings, freq="h"):
    times = pd.date_range("2024-01-01", periods=len(next(iter(readings.values()))), freq=freq)
    parts = [pd.DataFrame({"time": times, "station": name, "conductivity": x.round(2)}) for name, x in readings.items()]
    return pd.concat(parts, ignore_index=True)


@pytest.fixture(scope="module")
def stations():
    """Water takes three hours from Main Street to the intake. The creek has nothing to do with either."""
    rng = np.random.default_rng(0)
    above = 400 + 5 * wandering(rng, HOURS + 3)
    below = 0.8 * above[:-3] + 50 + rng.normal(0, 0.7, HOURS)
    return as_table({"Creek": 300 + 5 * wandering(rng, HOURS), "Intake": below, "Main Street": above[3:]})


def at_intake(job, table, **options):
    return job(table, "conductivity", 3, **{"station": "Intake", "limit": 385} | options)


@pytest.fixture(scope="module")
def together(stations):
    return at_intake(clearwell.backtest, stations, start=START)


def test_an_upstream_station_is_found_named_and_used(stations, together):
    assert together.facts["neighbours"] == [{"station": "Main Street", "steps": 3, "hours": 3}]
    assert "It also uses: Main Street, 3 hours earlier." in str(together)
    alone = at_intake(clearwell.backtest, stations.query("station == 'Intake'"), start=START)
    assert together.skill.mae < 0.4 * alone.skill.mae
    assert 0.8 < together.skill.coverage < 0.98


def test_a_silent_neighbour_costs_its_gain_and_no_more(stations):
    is_gone = (stations["station"] == "Main Street") & (stations["time"] > START)
    silent = at_intake(clearwell.backtest, stations[~is_gone], start=START)
    assert silent.skill.ratio < 1.1
    assert silent.skill.coverage > 0.8
    assert "no recent reading from Main Street" in str(silent.model.predict(stations[~is_gone]))


def test_a_neighbours_broken_sensor_raises_no_warning(stations, together):
    broken = stations.copy()
    broken.loc[broken.query("station == 'Main Street'").index[-2:], "conductivity"] = 9999
    assert together.model.predict(broken, limit=450).state == "clear"


def test_a_saved_model_remembers_its_neighbours(stations, together, tmp_path):
    together.model.save(tmp_path / "model.json")
    for day in pd.date_range(START, stations["time"].max()):
        rows = stations[stations["time"].dt.normalize() == day]
        result = clearwell.forecast(rows, model=tmp_path / "model.json", save=tmp_path / "model.json")
    last = together.table.tail(3).reset_index(drop=True)
    pd.testing.assert_frame_equal(result.table, last[result.table.columns], rtol=1e-4, atol=0.003)


def test_a_register_says_where_to_look(stations):
    def used(upstream):
        register = pd.DataFrame({"断面名称": ["Intake", "Weir"], "上游": [upstream, "main street"]})
        return [
            each["station"] for each in at_intake(clearwell.forecast, stations, register=register).facts["neighbours"]
        ]

    assert (used("Creek"), used("Creek、Weir")) == ([], ["Main Street"])
    with pytest.raises(InputError, match="'Mane Street' is a station of neither"):
        used("Mane Street")


def test_the_candidates_are_bounded_and_on_the_same_river():
    names = [f"W{number}" for number in range(300)]
    table = pd.DataFrame({"time": "2024-01-01", "station": names, "river": ["Han", "Wei", "Fen"] * 100, "do": 8})
    network, shuffled = (Network(clearwell.read(rows)) for rows in (table, table.sample(frac=1, random_state=0)))
    assert {len(network.candidates(name)) for name in names} == {MOST_CANDIDATES}
    assert network.candidates("W150") == shuffled.candidates("W150") == names[90:150:3] + names[153:211:3]


def short_histories(kept):
    rng = np.random.default_rng(0)
    return as_table({f"S{number}": 300 + 10 * number + 5 * wandering(rng, 24, kept) for number in range(20)}, "MS")


def test_short_histories_borrow_from_the_network_only_where_that_measures_better(tmp_path):
    table = short_histories(0.6)
    pooled = clearwell.backtest(table, "conductivity", 1).overview
    alone = [clearwell.backtest(rows, "conductivity", 1).skill.mae for _name, rows in table.groupby("station")]
    assert pooled["mae"].mean() < 0.96 * np.mean(alone)
    result = clearwell.forecast(table, "conductivity", 2, station="S1", save=tmp_path / "model.json")
    assert (result.method, "across 20 stations" in str(result)) == ("pooled", True)
    assert len(clearwell.plot(result).data) > 1
    again = clearwell.forecast(table.query("station == 'S1'").tail(1), model=tmp_path / "model.json")
    pd.testing.assert_frame_equal(again.table, result.table)
    assert "pooled" not in set(clearwell.forecast(short_histories(0), "conductivity", 2).overview["method"])


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("river", {"start": START}),
        ("river", {"start": START, "refit": "3d"}),
        ("river", {"start": START, "recipe": "bp", "settings": {"descent_steps": 20}}),
        ("short", {"start": "2025-04-01", "refit": 2, "station": "S1"}),
    ],
)
def test_altering_the_future_anywhere_changes_no_earlier_forecast_or_state(stations, kind, options):
    table, cut = (stations, "2024-02-03 05:00") if kind == "river" else (short_histories(0.6), "2025-08-01")
    altered, is_future = table.copy(), table["time"] > cut
    altered.loc[is_future, "conductivity"] = np.random.default_rng(1).choice([0, 999, 700, 710.5], is_future.sum())
    altered = altered.drop(index=altered.index[is_future][1::7])
    before, after = (at_intake(clearwell.backtest, rows, **options) for rows in (table, altered))
    assert before.model.members is not None
    before, after = (result.table[result.table["origin"] <= cut].drop(columns="observed") for result in [before, after])
    assert len(before) > 10
    pd.testing.assert_frame_equal(before, after, check_exact=True)


def test_an_interpolated_input_or_neighbour_shows_a_backtest_no_future():
    walk = pd.Series(400 + np.random.default_rng(0).normal(0, 2, 800).cumsum())
    drawn = walk.where(walk.index % 7 == 0).interpolate().to_numpy()
    table = as_table({"Intake": walk.to_numpy(), "Lab": drawn}, "D").assign(tds=np.tile(drawn.round(1), 2))
    result = at_intake(clearwell.backtest, table)
    assert (result.skill.ratio > 0.97, result.facts["neighbours"]) == (True, [])
    assert "filled in along straight lines: Total dissolved solids." in " ".join(result.notes)


def test_a_spill_upstream_is_told_and_forecast_before_it_arrives(stations, together):
    spill = stations.copy()
    spill.loc[spill.query("station == 'Main Street'").index[-2:], "conductivity"] += 600
    result = together.model.predict(spill, limit=600)
    assert (result.state, result.table["forecast"].iloc[-1] > 700) == ("warning", True)
    assert "at Main Street" in result.headline
    spill.loc[spill.query("station == 'Main Street'").index[-2:], "conductivity"] = [120, 121]
    assert together.model.predict(spill, limit=250, below=True).state in ("watch", "warning")


def test_a_station_is_not_above_itself(stations):
    with pytest.raises(InputError, match="'Intake' cannot lie upstream of itself"):
        at_intake(clearwell.forecast, stations, register=pd.DataFrame({"station": ["Intake"], "upstream": ["Intake"]}))

import json

import numpy as np
import pandas as pd
import pytest

import clearwell
from clearwell import InputError

ISSUED = ["origin", "time", "step", "forecast", "lower", "upper", "p_exceed", "p_any", "state"]


def daily(values, name="flow", freq="D"):
    return pd.DataFrame({"time": pd.date_range("2020-01-01", periods=len(values), freq=freq), name: values})


def test_the_blend_beats_the_last_reading_and_says_by_how_much(fitted, replayed):
    assert fitted.method == "blend"
    assert [curve.method for curve in fitted.model.members.curves] == ["Swarm", "LBFGS"]
    assert fitted.weights["network"] > 0
    assert max(fitted.skill.ratio, replayed.skill.ratio) < 0.9
    assert 0.8 < replayed.skill.coverage < 0.98
    assert "repeating the last reading" in str(fitted)


@pytest.mark.parametrize("cut", [359, 385])
def test_altering_the_future_changes_no_earlier_forecast(station, replayed, cut):
    altered, rng = station.copy(), np.random.default_rng(0)
    future = altered.index > cut
    for name in altered.columns[1:]:
        altered.loc[future, name] = rng.uniform(10, 30, future.sum())
    altered = altered.drop(index=[cut + 2, cut + 3])
    other = clearwell.backtest(altered, "codmn", 3, start=replayed.table["origin"][0], limit=5).table
    before, after = (table.loc[table["origin"] <= station["time"][cut], ISSUED] for table in (replayed.table, other))
    assert len(before) >= 3
    pd.testing.assert_frame_equal(before, after, check_exact=True)
    assert other["forecast"].iloc[-1] > 2 * replayed.table["forecast"].iloc[-1]


def test_refits_do_not_look_ahead_either():
    table = daily(np.random.default_rng(0).normal(0, 1, 90).cumsum())
    whole, cut = (
        clearwell.backtest(rows, "flow", 2, start="2020-02-01", refit="2w").table for rows in (table, table[:70])
    )
    pd.testing.assert_frame_equal(whole[ISSUED[:-3]][: len(cut)], cut[ISSUED[:-3]])


def test_a_backtest_has_an_origin_at_every_reading(station, replayed):
    table, readings = replayed.table, station.set_index("time")["codmn"]
    assert table["origin"].unique().tolist() == readings[table["origin"][0] :].dropna().index.tolist()
    np.testing.assert_array_equal(table["observed"], readings.reindex(table["time"]))


def test_a_saved_model_gives_identical_forecasts_and_matches_the_backtest(station, fitted, replayed, tmp_path):
    fitted.model.save(tmp_path / "model.json")
    again = clearwell.forecast(station.iloc[:360], model=tmp_path / "model.json", limit=5)
    pd.testing.assert_frame_equal(again.table, fitted.table, check_exact=True)
    later = clearwell.load(tmp_path / "model.json").predict(station, limit=5).table
    pd.testing.assert_frame_equal(later, replayed.table[later.columns].tail(3).reset_index(drop=True), rtol=1e-5)


def test_a_saved_model_copes_with_a_missing_latest_reading(station, fitted):
    table = station.assign(codmn=station["codmn"].mask(station.index >= 418))
    result = fitted.model.predict(table)
    assert result.table["time"].tolist() == list(pd.date_range(station["time"].iloc[-1], periods=4)[1:])
    assert result.table.notna().all().all()
    assert "beyond the saved model's reach" in str(result)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda table: table.drop(columns="turbidity"), {}, "lacks columns.*Turbidity.*`model`"),
        (lambda table: table.iloc[:200], {}, "ends before"),
        (lambda table: table.iloc[::7], {}, "less often"),
        (lambda table: table, {"horizon": 9}, "reaches 3 days"),
        (lambda table: table, {"target": "do"}, "forecasts Permanganate index, not Dissolved oxygen.*`target`"),
    ],
)
def test_a_saved_model_refuses_what_it_was_not_fitted_for(station, fitted, change, options, message):
    with pytest.raises(InputError, match=message):
        fitted.model.predict(change(station), **options)


def test_a_damaged_or_newer_model_file_is_refused_by_name(fitted, tmp_path):
    path = tmp_path / "model.json"
    fitted.model.save(path)
    text = path.read_text(encoding="utf-8")
    for content, message in [
        (text[:999], "model.json is damaged"),
        (text.replace('"horizon": 3', '"horizon": 4'), "model.json is damaged"),
        ("[]", "model.json is damaged"),
        (json.dumps(json.loads(text) | {"format": 99}), "model.json has model format 99"),
    ]:
        path.write_text(content, encoding="utf-8")
        with pytest.raises(InputError, match=message):
            clearwell.load(path)


def test_a_short_history_falls_back_to_the_median():
    values = np.random.default_rng(0).lognormal(1, 0.4, 21).round(2)
    result = clearwell.forecast(daily(values, freq="SMS"), "flow", 3)
    assert result.table["forecast"].tolist() == [np.median(values)] * 3
    assert "history is short" in str(result)
    assert "season has never been seen" in str(result)


def test_a_short_but_steady_trend_is_followed():
    values = 50 + 2 * np.arange(20) + np.random.default_rng(0).normal(0, 0.3, 20)
    assert clearwell.forecast(daily(values, freq="MS"), "flow", 1).table["forecast"][0] == pytest.approx(90, abs=1.5)


def test_a_series_that_only_jumps_falls_back_to_the_last_reading():
    result = clearwell.forecast(daily(np.repeat(np.random.default_rng(0).uniform(5, 50, 10).round(1), 30)), "flow", 2)
    assert (result.method, set(result.table["forecast"])) == ("last", {result.history.iloc[-1]})
    assert "did not beat" in str(result)


def test_steps_far_into_an_unseen_season_use_a_simple_answer(station):
    result = clearwell.forecast(station.iloc[:200], "do", 45)
    assert "never seen this season" in str(result)
    assert result.table.notna().all().all()


@pytest.mark.parametrize("seed", range(8))
def test_forecasts_are_ordered_and_physical(seed):
    rng = np.random.default_rng(seed)
    count = int(rng.choice([5, 8, 30, 90]))
    for name, values, top in [
        ("ph", np.minimum(np.linspace(9, 14.5, count) + rng.normal(0, 0.3, count), 14), 14),
        ("flow", np.maximum(np.linspace(30, -2, count) + rng.normal(0, 2, count), 0), np.inf),
        ("rain", rng.exponential(9, count) * (rng.random(count) < 0.2), np.inf),
        ("nh3n", np.full(count, 0.2), np.inf),
    ]:
        table = clearwell.forecast(daily(values, name), name, 12, limit=1, below=False).table
        ordered = np.column_stack([np.zeros(12), table[["lower", "forecast", "upper"]], np.full(12, top)])
        assert (np.diff(ordered) >= 0).all(), name
        assert table["p_exceed"].between(0, 1).all()


def test_filled_readings_are_not_scored():
    values = (
        pd.Series(np.random.default_rng(0).uniform(3, 5, 80).round(1))
        .mask(lambda x: x.index.isin(range(65, 70)))
        .interpolate()
    )
    table = clearwell.backtest(daily(values), "flow", 1, start="2020-02-28").table.set_index("time")["observed"]
    assert table.index[table.isna()].day_of_year.tolist() == [*range(66, 72), 81]


def test_warnings_point_down_for_oxygen_and_carry_the_action():
    falling = daily(np.linspace(9, 5.2, 60) + np.random.default_rng(0).normal(0, 0.02, 60), "do")
    warned = clearwell.forecast(falling, "do", 10, limit="III", action="Start the aerators.")
    assert warned.alert.verdict == "likely"
    assert warned.alert.first == warned.table["time"][warned.table["p_any"] >= 0.5].iloc[0]
    assert "below 5" in warned.headline
    assert warned.headline.endswith("Start the aerators.")
    calm = clearwell.forecast(falling, "do", 3, limit=2, action="Start the aerators.")
    assert (calm.alert.verdict, "aerators" in calm.headline) == ("unlikely", False)
    assert clearwell.forecast(falling[:9], "do", 3, limit=2).alert.verdict == "too little data"


def test_the_chance_agrees_with_the_interval(station, fitted):
    step = fitted.table.iloc[1]
    chances = [
        fitted.model.predict(station.iloc[:360], limit=step[edge]).table["p_exceed"][1] for edge in ("lower", "upper")
    ]
    assert chances == pytest.approx([0.95, 0.05], abs=0.002)


def test_warning_scores(replayed):
    rows, scores = replayed.table.dropna(), replayed.warning_scores
    crossed = rows["observed"] > 5
    assert scores["brier"] == pytest.approx(np.mean((rows["p_exceed"] - crossed) ** 2))
    assert scores["brier"] < min(scores["brier_past_frequency"], scores["brier_no_change"])
    assert scores["hits"] + scores["misses"] == crossed.sum()
    assert replayed.details["reliability"]["forecasts"].sum() == len(rows)


def test_rain_known_ahead_sharpens_the_forecast(station, replayed):
    informed = clearwell.backtest(station, "codmn", 3, start=replayed.table["origin"][0], known_ahead=["Rain (mm)"])
    assert informed.skill.mae < 0.85 * replayed.skill.mae
    with pytest.raises(InputError, match="Add future rows"):
        informed.model.predict(station)
    coming = pd.DataFrame({"time": pd.date_range(station["time"].iloc[-1], periods=4)[1:]})
    dry, wet = (
        informed.model.predict(pd.concat([station, coming.assign(**{"Rain (mm)": rain})])).table for rain in (0, 40)
    )
    assert dry["time"].tolist() == coming["time"].tolist()
    assert wet["forecast"][2] > dry["forecast"][2] + 0.5

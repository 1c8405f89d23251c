"""No false all-clear, and no false alarm from a broken instrument."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import clearwell
from clearwell import InputError
from clearwell.messages import speaking


def ending(table, *values):
    table = table.astype({"codmn": object})
    table.loc[len(table) - len(values) :, "codmn"] = values
    return table


def judged(table, target="codmn", **options):
    facts = clearwell.forecast(table, target, **{"horizon": 3, "limit": 6} | options).facts
    return facts["state"], facts["reason"]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([3.5], ("clear", "calm")),
        ([0], ("unknown", "doubted")),
        ([0] * 6, ("unknown", "faulty")),
        ([999], ("watch", "alarming")),
        ([999] * 6, ("unknown", "faulty")),
        ([12], ("watch", "alarming")),
        ([12, 3.6], ("clear", "calm")),
        ([12, 12.4], ("warning", "confirmed")),
        ([12] * 30, ("warning", "confirmed")),
        ([12, 12.4, 11.9, 0], ("warning", "confirmed")),
        ([12, 12.4, 11.9, 0.2], ("warning", "confirmed")),
        ([12, 12.4, 11.9, *[0] * 6], ("unknown", "faulty")),
        ([3.41] * 12, ("unknown", "faulty")),
        (["E7"], ("unknown", "doubted")),
        ([-5], ("unknown", "doubted")),
    ],
)
def test_the_newest_readings_decide(river, values, expected):
    assert judged(ending(river(), *values)) == expected


def test_a_zero_of_oxygen_is_a_watch_and_days_of_them_are_a_dead_sensor(river):
    oxygen = river().assign(codmn=lambda table: 2.5 * table["codmn"])
    states = [judged(ending(oxygen, *[0] * n).rename(columns={"codmn": "do"}), "do", limit=5)[0] for n in (1, 5)]
    assert states == ["watch", "unknown"]


def test_a_faulty_reading_does_not_move_the_forecast(river):
    sound = clearwell.forecast(river()[:-1], "codmn", 4).table
    for fault in (0, 999, 40):
        table = clearwell.forecast(ending(river(), fault), "codmn", 3).table
        assert table[["time", "forecast"]].to_numpy().tolist() == sound[["time", "forecast"]][1:].to_numpy().tolist()


@pytest.mark.parametrize("value", [3.4, 25.0])
def test_readings_under_maintenance_neither_clear_nor_warn(river, value):
    table = ending(river(), value, value + 0.1).assign(站点情况=["正常"] * 88 + ["维护"] * 2)
    result = clearwell.forecast(table, "codmn", 3, limit=6)
    assert (result.state, "marked as maintenance" in result.headline) == ("unknown", True)


def test_a_silent_analyser_is_unknown_and_one_missed_reading_is_not(river):
    table = river().assign(ph=np.random.default_rng(0).normal(7.5, 0.1, 90))
    assert judged(ending(table, np.nan)) == ("clear", "calm")
    for days in (4, 40):
        result = clearwell.forecast(ending(table, *[np.nan] * days), "codmn", 3, limit=6)
        assert (result.state, result.facts["stale"], result.facts["warning"]["p_any"]) == ("unknown", True, None)
        assert f"on {table['time'][89 - days]:%Y-%m-%d}. That is old: it is now 2024-03-30." in result.headline


def test_age_is_against_now_and_never_the_clock_by_itself(river):
    states = [judged(river(), now=now)[0] for now in (None, "2024-03-30", "2024-03-31 09:00", "2024-04-09", "now")]
    assert states == ["clear", "clear", "clear", "unknown", "unknown"]
    assert judged(river(), horizon=1, now="2024-04-01") == ("unknown", "silent")
    assert "That is old" in clearwell.forecast(river(), "codmn", now="2024-05-01").headline
    with pytest.raises(InputError, match="`now`: 'soon' is not a date"):
        judged(river(), now="soon")


def test_weekends_without_a_sample_are_not_silence(river):
    weekdays = river(96).query("time.dt.day_of_week < 5")
    assert judged(weekdays, now="2024-04-08 08:00") == ("clear", "calm")


def test_a_silent_station_is_unknown_even_when_it_is_asked_for_alone(river):
    table = pd.concat([river().assign(station="East"), river(60, seed=1).assign(station="West")])
    result = clearwell.forecast(table, "codmn", 2, limit=6)
    assert result.overview[["station", "state"]].to_numpy().tolist() == [["West", "unknown"], ["East", "clear"]]
    assert result.headline.startswith("Cannot tell for 1 of 2 series: West.")
    assert judged(table, station="West") == ("unknown", "silent")


@pytest.mark.parametrize("is_sorted", [False, True])
@pytest.mark.parametrize("row", [40, 89])
def test_a_mistyped_year_cancels_no_warning(river, row, is_sorted):
    table = ending(river(), 11, 12, 11.5, 12.2, 11.8)
    table.loc[row, "time"] += pd.DateOffset(years=1)
    assert judged(table.sort_values("time") if is_sorted else table)[0] == "warning"


@pytest.mark.parametrize("years", [-1, 1])
def test_an_alarming_last_row_is_not_lost_with_its_date(river, years):
    table = ending(river(), 9)
    table.loc[89, "time"] += pd.DateOffset(years=years)
    assert judged(table)[0] == judged(table[::-1])[0] == "watch"


def test_one_mistyped_date_makes_no_other_station_old(river):
    east = river().assign(station="East")
    east.loc[30, "time"] += pd.DateOffset(years=1)
    table = pd.concat([east, river(seed=1).assign(station="West")]).sort_values("time")
    assert judged(table, station="West") == ("clear", "calm")


@pytest.mark.parametrize(
    ("cell", "state"), [("<0.0004", "unknown"), ("<0.00015", "unknown"), ("<0.0001", "clear"), ("<0.00004", "clear")]
)
def test_non_detects_clear_only_a_limit_that_they_resolve(river, cell, state):
    table = pd.DataFrame({"time": river(40)["time"], "Hg (mg/L)": cell})
    result = clearwell.forecast(table, "hg", 2, limit="III")
    assert (result.state, result.table["p_any"].isna().all()) == (state, state == "unknown")
    assert f"was <{float(cell[1:]):g} on" in result.headline


def test_a_count_over_its_range_and_a_sensor_that_never_moved_cannot_tell(river):
    counts = pd.DataFrame({"time": river(40)["time"], "粪大肠菌群(个/L)": ">2400"})
    assert judged(counts, "fecal_coliform", limit="III") == ("unknown", "unresolved")
    assert judged(counts, "fecal_coliform", limit="II") == ("warning", "confirmed")
    assert judged(river().assign(codmn=3.0)) == ("unknown", "unchanging")


def test_an_alarming_hour_of_an_unfinished_day_is_a_watch():
    rng, times = np.random.default_rng(0), pd.date_range("2024-01-01", periods=24 * 60 + 5, freq="h")
    table = pd.DataFrame({"time": times, "do": (8 - 3.5 * np.cos(times.hour * np.pi / 12) + rng.normal(0, 0.05, 1445))})
    assert judged(table, "do", limit=5, step="1d")[0] == "clear"
    table.loc[1442:, "do"] = [3.1, 2.2, 1.4]
    assert judged(table, "do", limit=5, step="1d") == ("watch", "alarming")


def test_the_direction_of_an_unknown_columns_limit_is_not_assumed(river, run):
    table = river().assign(Sauerstoffgehalt=lambda table: 2.5 * table.pop("codmn"))
    table.to_csv("fluss.csv", index=False, encoding="utf-8")
    status, _out, err = run("forecast", "fluss.csv", "--target", "Sauerstoffgehalt", "--limit", "6")
    assert (status, "Give --below if it must stay above 6, or --above if" in " ".join(err.split())) == (2, True)
    assert [judged(table, "Sauerstoffgehalt", below=below, limit=5)[0] for below in (True, False)] == [
        "clear",
        "warning",
    ]


@pytest.mark.parametrize(("limit", "words"), [(0.3, "below 0.3"), (2, "above 2")])
def test_a_limit_on_chlorine_is_its_floor_or_its_ceiling(river, limit, words):
    table = river().assign(游离氯=lambda table: table.pop("codmn") / 5)
    assert words in clearwell.forecast(table, "游离氯", limit=limit).headline


def test_the_words_fit_the_number(river):
    options = {"limit": 4.2, "threshold": 0.02, "action": "Call the lab."}
    result = clearwell.forecast(river(), "codmn", 3, **options)
    chance = result.table["p_any"].iloc[-1]
    assert (result.state, chance < 0.5, "likely" in result.headline) == ("warning", True, False)
    assert f"is {chance:.0%}" in result.headline
    assert result.headline.endswith("Call the lab.")
    with speaking("zh"):
        assert "很可能" not in clearwell.forecast(river(), "codmn", 3, **options).headline


@pytest.mark.parametrize(
    ("west", "status"),
    [
        (lambda table: table, 0),
        (lambda table: table[:60], 4),
        (lambda table: table[:2], 4),
        (lambda table: ending(table, 12, 13), 3),
    ],
)
def test_fail_on_warning_has_a_status_for_what_it_cannot_tell(river, run, west, status):
    table = pd.concat([river().assign(station="East"), west(river(seed=1)).assign(station="West")])
    table.to_csv("both.csv", index=False, encoding="utf-8")
    command = ["forecast", "both.csv", "--target", "codmn", "--limit", "6", "--out", "next.json"]
    assert (run(*command)[0], run(*command, "--fail-on-warning")[0]) == (0, status)
    state = json.loads(Path("next.json").read_text(encoding="utf-8"))["state"]
    assert state == {0: "clear", 3: "warning", 4: "unknown"}[status]


def test_a_watch_at_one_station_hides_no_silence_at_another(river, run):
    table = pd.concat([ending(river(), 12).assign(station="East"), river(60, seed=1).assign(station="West")])
    table.to_csv("both.csv", index=False, encoding="utf-8")
    status, out, _err = run("forecast", "both.csv", "--target", "codmn", "--limit", "6", "--fail-on-warning")
    assert (status, out.startswith("Watch for 1 of 2 series: East. Cannot tell for 1 of 2 series: West.")) == (4, True)


def test_without_a_limit_nothing_passes(river, run):
    river().to_csv("one.csv", index=False, encoding="utf-8")
    status, _out, err = run("forecast", "one.csv", "--target", "codmn", "--fail-on-warning")
    assert (status, "Give --limit" in err) == (4, True)


def test_a_backtest_judges_each_origin_as_a_forecast_then_would_have(river):
    table = ending(river(), 3.4, 0, 3.5, 999, 3.6, 12, 12.3, 0, 11.9, 3.8, 3.5)
    result = clearwell.backtest(table, "codmn", 3, start=table["time"][78], limit=6)
    states = result.table.groupby("origin")["state"].first().tolist()
    assert states == [result.model.predict(table[:end]).state for end in range(79, 91)]
    assert {"clear", "unknown", "watch", "warning"} == set(states)
    assert not result.table["observed"].isin([0, 999]).any()


def hourly(values):
    return pd.DataFrame({"time": pd.date_range("2024-01-01", periods=len(values), freq="h"), "codmn": values})


def test_a_confirmed_leap_counts_in_its_days_mean():
    values = np.random.default_rng(0).normal(3.5, 0.1, 24 * 40).round(2)
    values[-16:-10] = [15, 15.2, 14.8, 15.1, 14.9, 15.3]
    assert clearwell.forecast(hourly(values), "codmn", step="1d").history.iloc[-1] == pytest.approx(values[-24:].mean())


@pytest.mark.parametrize("hours", [8, 24])
def test_a_spill_is_not_hidden_in_a_daily_mean(hours):
    values = np.random.default_rng(0).normal(3.5, 0.1, 24 * 40 + hours).round(2)
    values[-4:] = [5, 6.5, 8, 9.25]
    result = clearwell.forecast(hourly(values), "codmn", step="1d", limit=6)
    assert (result.state, "latest single reading was 9.25" in result.headline) == ("warning", True)


def test_a_leap_after_a_missed_day_is_a_watch_and_the_overview_shows_it(river):
    east = ending(river(), np.nan, 12).assign(station="East")
    result = clearwell.forecast(pd.concat([east, river().assign(station="West")]), "codmn", limit=6, now="2024-03-31")
    assert result.overview.loc[0, ["state", "last_time", "last_reading"]].tolist() == ["watch", "2024-03-30", 12]


def test_a_sensor_that_dies_on_the_safe_side_is_not_clear(river):
    assert judged(ending(river(), 0.02, 0.01, 0.03, 0.02)) == ("unknown", "implausible")
    chlorine = river().assign(codmn=lambda table: (table["codmn"] / 6).round(2))
    for values in ([9.99] * 4, [6.3, 6.0, 6.2]):
        table = ending(chlorine, *values).rename(columns={"codmn": "free_chlorine"})
        assert judged(table, "free_chlorine", limit=0.3)[0] == "unknown"
    oxygen = clearwell.forecast(ending(river(), 0.02, 0.01).rename(columns={"codmn": "do"}), "do", limit=2)
    assert (oxygen.state, "check the instrument" in oxygen.headline) == ("warning", True)


def test_an_error_code_that_repeats_is_a_fault_and_no_watch(river):
    assert judged(ending(river(), 9999, 9999)) == ("unknown", "doubted")


def test_a_reading_later_than_now_is_misdated(river):
    east = river().assign(station="East")
    east.loc[89, "time"] += pd.Timedelta(days=6)
    table = pd.concat([east, river(seed=1).assign(station="West")])
    overview = clearwell.forecast(table, "codmn", limit=6, now="2024-03-30 08:00").overview
    assert overview[["station", "why"]].to_numpy().tolist() == [["East", "doubted"], ["West", "calm"]]


def test_below_leaves_alone_the_targets_whose_direction_is_known(river, tmp_path):
    table, limits = river().assign(余氯=lambda table: table["codmn"] / 6), {"codmn": 6, "余氯": 0.3}
    with pytest.raises(InputError, match="which way is bad"):
        clearwell.forecast(table, list(limits), limit=limits, save=tmp_path / "models")
    assert not (tmp_path / "models").exists()
    result = clearwell.forecast(table, list(limits), limit=limits, below=True)
    assert (result.facts["limits"]["codmn"]["high"], result.facts["limits"]["余氯"]["low"]) == (6, 0.3)


def chlorine(ending=(), nights=0):
    values = np.random.default_rng(0).normal(0.6, 0.02, 24 * 40 + 21).round(2)
    for night in range(40 - nights, 40):
        values[24 * night + 21 : 24 * night + 24] = 0
    values[len(values) - len(ending) :] = ending
    return hourly(values).rename(columns={"codmn": "free_chlorine"})


def test_an_outage_that_comes_every_night_is_real():
    assert judged(chlorine(nights=11), "free_chlorine", limit=0.3)[0] in ("watch", "warning")


def test_zeros_that_may_be_real_fail_the_run_and_give_no_calm_number():
    result = clearwell.forecast(chlorine([0, 0]), "free_chlorine", 3, limit=0.3)
    assert (result.state, "If it is real, the water is below 0.3" in result.headline) == ("unknown", True)
    assert (result.table["p_exceed"].min() > 0.3, result.table["lower"].max()) == (True, 0)


def test_oxygen_that_sinks_to_zero_stays_a_warning(river):
    oxygen = river().assign(codmn=lambda table: 2.5 * table["codmn"])
    assert (
        judged(ending(oxygen, 7, 5.5, 2.1, 0, 0, 0, 0).rename(columns={"codmn": "do"}), "do", limit=5)[0] == "warning"
    )


def test_the_range_and_the_chance_allow_that_a_leap_was_real(river):
    table = clearwell.forecast(ending(river(), 40), "codmn", 3, limit=6).table
    assert (set(table["upper"]), table["p_any"].between(0.33, 0.4).all()) == ({40}, True)


def test_the_picture_shows_a_reading_that_was_set_aside(river):
    figure = clearwell.plot(clearwell.forecast(ending(river(), 40, 3.5, 999), "codmn", 3, limit=6))
    assert [list(trace.y) for trace in figure.data if trace.name == "Set aside"] == [[40]]


def test_leaps_beyond_the_limit_that_come_again_are_not_clear(river):
    assert judged(ending(river(), 40, 3.5, 45, 3.6)) == ("watch", "recurring")


def test_a_schedule_that_has_changed_is_no_silence(river):
    monthly = river(12, seed=1).assign(time=pd.date_range("2024-05-01", periods=12, freq="MS"))
    assert judged(pd.concat([river(), monthly]))[1] != "doubted"


def test_a_station_that_resumes_is_forecast_from_its_new_reading(river):
    result = clearwell.forecast(river().drop(index=range(60, 89)), "codmn", 1, limit=6)
    assert (result.facts["reason"], result.table["time"][0]) == ("doubted", pd.Timestamp("2024-03-31"))


def test_a_column_that_may_be_chlorine_is_asked_about_even_when_it_reads_low(river):
    with pytest.raises(InputError, match="which way is bad"):
        judged(river().assign(余氯=lambda table: table.pop("codmn") / 30), "余氯", limit=0.3)


def test_two_single_readings_confirm_a_leap_within_a_day():
    values = [*np.random.default_rng(0).normal(3.5, 0.1, 24 * 40).round(2), 9, 10]
    assert judged(hourly(values), step="1d") == ("warning", "confirmed")


def test_a_day_that_is_mostly_faulty_has_no_mean():
    values = [*np.random.default_rng(0).normal(3.5, 0.1, 24 * 40 + 2).round(2), *[0] * 22]
    assert clearwell.forecast(hourly(values), "codmn", step="1d").facts["last_time"] == "2024-02-09T23:00:00"


@pytest.mark.parametrize("values", [[655.35] * 2, [3276.7] * 2, [9999, 9998, 9999]])
def test_error_codes_have_many_spellings(river, values):
    table = ending(river(), *values).rename(columns={"codmn": "turbidity"})
    assert judged(table, "turbidity")[0] == "unknown"


def test_an_error_code_is_no_forecast_of_rain(river):
    table = ending(river().assign(rain=[0.0] * 88 + [99.9, 9999]), np.nan, np.nan)
    assert judged(table, horizon=1, known_ahead="rain")[0] == "clear"
    with pytest.raises(InputError, match="rain is in `known_ahead`, but has no value for 2024-03-30"):
        judged(table, horizon=2, known_ahead="rain")


def test_a_non_detect_with_no_figure_is_called_so(river):
    assert "was a non-detect on" in clearwell.forecast(ending(river(), "未检出"), "codmn").headline


def test_a_row_dated_some_hours_after_now_cancels_no_warning():
    table = hourly([*np.random.default_rng(0).normal(3.5, 0.1, 82).round(2), 15, 16, 4.2])
    table.loc[84, "time"] += pd.Timedelta(hours=15)
    assert judged(table, now=table["time"][83]) == ("warning", "confirmed")


def test_a_sensor_that_stays_near_zero_does_not_become_usual(river):
    noise = np.random.default_rng(0).uniform(0.02, 0.04, 35).round(3)
    assert judged(ending(river(), *noise)) == ("unknown", "implausible")
    assert judged(ending(river(), *noise[:20], 3.4, 3.5, 3.6))[1] != "implausible"


def test_a_dead_probe_that_flickers_confirms_nothing(river):
    table = ending(river(), 0, 0, 0.01, 0.02, *[0] * 6).rename(columns={"codmn": "do"})
    assert judged(table, "do", limit=2)[0] == "unknown"

import numpy as np
import pandas as pd
import pytest

import clearwell
from clearwell import InputError


def test_a_crossing_is_one_alert_that_worsens_is_acknowledged_and_clears(site):
    assert site.feed(None) == "clear"
    assert (site.feed(1.3), site.alerts("limit")["level"].tolist()) == ("watch", ["watch"])
    site.monitor.acknowledge(site.alerts("limit")["number"][0], by="Night shift", comment="Sampled.")
    assert site.alerts("limit")[["by", "comment"]].to_numpy().tolist() == [["Night shift", "Sampled."]]
    assert site.feed(1.4) == "warning"
    (alert,) = site.alerts("limit").itertuples()
    assert (alert.level, alert.by, alert.text.endswith("Call the lab.")) == ("crossed", "", True)
    site.feed(1.2, *[None] * 3)
    assert site.alerts("limit")["cleared"].isna().tolist() == [True]
    site.feed(*[None] * 12)
    assert site.alerts("limit")["cleared"].notna().tolist() == [True]


def test_a_level_that_hovers_at_the_limit_does_not_flap(site):
    site.feed(0.5, 0.7, 0.9, *(1 + 0.04 * np.sin(np.arange(30) * 0.9)).round(3))
    assert site.alerts("limit")["cleared"].isna().tolist() == [True]


def test_a_second_update_changes_nothing(site):
    site.feed(1.3, 1.4)
    before = site.monitor.forecasts().table, site.alerts()
    for again in (site.update(), site.update(minutes=5), clearwell.Monitor(site.monitor.database.folder).update()):
        assert again.table["state"].tolist() == ["warning"]
    pd.testing.assert_frame_equal(site.monitor.forecasts().table, before[0])
    pd.testing.assert_frame_equal(site.alerts(), before[1])


def test_a_crossing_that_came_and_went_between_rounds_is_told_once(site):
    site.monitor.add(rows := site.rows([None, 1.5, 2.4, None, None, None]))
    site.update()
    (alert,) = site.alerts("limit").itertuples()
    assert (alert.level, "reaching 2.40" in alert.text) == ("crossed", True)
    site.feed(*[None] * 8)
    site.monitor.add(rows.assign(do=8.05))  # a late correction of another sensor
    site.update()
    assert len(site.alerts("limit")) == 1


def test_a_crossing_while_the_monitor_was_off_for_a_week_is_told(site):
    site.monitor.add(site.rows([1.5, 1.6, *[None] * 42]))
    site.update()
    assert site.alerts("limit")["level"].tolist() == ["crossed"]


def test_a_crossing_is_told_though_its_sensor_has_died_since(site):
    site.monitor.add(site.rows([0.8, 1.5, 1.6, *[9999] * 4]))
    assert site.update().table["state"].tolist() != ["clear"]
    assert site.alerts("limit")["level"].tolist() == ["crossed"]


def test_a_horizon_that_has_passed_is_not_yet_a_silent_station(site_of):
    site = site_of(step="15min")
    site.monitor.watch("do", 1, limit=5)
    site.update()
    assert "unknown" in site.update(hours=1).table["state"].tolist()
    assert site.alerts().empty


def test_a_round_with_no_time_does_not_call_off_a_silence(site):
    site.update(days=2)
    site.monitor.update()
    site.update(days=2, hours=1)
    assert site.alerts("silence")["cleared"].isna().tolist() == [True]


def test_history_raises_no_old_alerts_whether_it_comes_first_or_later(monitor):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"time": pd.date_range("2022-01-01", periods=90), "nh3n": rng.uniform(0.28, 0.32, 90).round(3)}
    )
    table.loc[[20, 21, 60, 61], "nh3n"] = 2
    closed = table[:30].assign(station="closed")
    monitor.add(pd.concat([table[50:].assign(station="A"), closed]))
    monitor.watch("nh3n", 2, limit=1)
    assert monitor.update().table.set_index("station")["state"]["closed"] == "unknown"
    monitor.add(table.assign(station="A"))
    monitor.update()
    assert monitor.alerts().table.empty


def test_silence_is_one_alert_and_does_not_clear_a_warning(site_of):
    site = site_of("A", "B")
    site.feed(1.3, 1.4)
    site.feed(*[1.4, 1.5] * 5, stations=["B"])
    assert site.update().table.set_index("station")["state"].to_dict() == {"B": "warning", "A": "unknown"}
    assert site.alerts("silence")[["station", "target"]].to_numpy().tolist() == [["A", ""]]
    assert site.alerts("limit")["cleared"].isna().all()
    site.feed(1.3)
    assert site.alerts("silence")["cleared"].notna().all()


def test_one_sensor_that_stops_or_dies_is_told_and_is_never_clear(site):
    assert site.feed(*[np.nan] * 4) == "unknown"
    assert site.alerts("silence")["target"].tolist() == ["nh3n"]
    site.feed(*[None] * 5)
    assert site.feed(*[0.0] * 6) == "unknown"
    assert site.alerts().query("cleared.isna()")[["kind", "target"]].to_numpy().tolist() == [["fault", "nh3n"]]


def test_a_dead_sensor_does_not_set_the_grade_or_leave_a_watch_behind(site_of):
    site = site_of(step="1h")
    site.monitor.watch("do", "12h", limit=5)
    for _round in range(6):
        site.monitor.add(site.rows([None]).assign(do=0.0))
        site.update()
    assert site.monitor.status().table[["state", "grade"]].to_numpy().tolist() == [["unknown", "II"]]
    assert site.alerts().query("cleared.isna()")["kind"].tolist() == ["fault"]


def test_a_daily_delivery_of_four_hourly_readings_stops_being_an_alert_until_one_is_missed(site):
    for _day in range(5):
        assert site.update(hours=20).table["state"].tolist() == ["unknown"]
        site.monitor.add(site.rows([None] * 6))
        site.update()
    assert len(site.alerts("silence")) == 2
    site.update(hours=30)
    assert len(site.alerts("silence")) == 3


def test_separate_events_are_separate_alerts_even_in_daily_rounds(site):
    for _day in range(2):
        rows = site.rows([None, 0.8, 0.9, None, None, None])
        site.monitor.add(rows.assign(do=rows["do"] - 3 * (rows["nh3n"] > 0.5)))
        site.update()
    assert site.alerts("event")["cleared"].isna().tolist() == [False, True]


@pytest.mark.parametrize("way", ["correct", "undo"])
def test_an_alert_clears_when_its_readings_are_taken_back_and_the_issued_forecast_stays(site, way):
    rows = site.rows([31.0, 29.0])
    (number,) = site.monitor.add(rows).facts["imports"]
    site.update()
    issued = site.monitor.forecasts().table.drop(columns="observed")
    site.monitor.add(rows.assign(nh3n=[0.31, 0.29])) if way == "correct" else site.monitor.undo(number)
    assert site.update(minutes=1).table["state"].tolist() == ["clear"]
    assert site.alerts("limit")["cleared"].notna().tolist() == [True]
    pd.testing.assert_frame_equal(site.monitor.forecasts().table[: len(issued)].drop(columns="observed"), issued)


def test_a_mistyped_year_is_not_clear_and_makes_no_other_station_old(site_of):
    site = site_of("A", "B")
    slip = site.rows([None])
    slip.loc[0, "time"] += pd.DateOffset(years=40)
    site.monitor.add(slip[:1])
    site.monitor.add(slip[1:])
    assert site.monitor.update().table.set_index("station")["state"].to_dict() == {"A": "unknown", "B": "clear"}
    assert site.alerts()[["station", "kind"]].to_numpy().tolist() == [["A", "clock"]]
    assert site.feed(None) == "clear"


def test_a_replay_uses_no_later_reading(site):
    issued_at = site.now + site.step
    site.monitor.add(site.rows([None, 5, 5, 5, 5, 5]))
    assert site.monitor.update(now=issued_at).table["state"].tolist() == ["clear"]
    assert site.monitor.forecasts().table["forecast"].max() < 0.4
    assert site.update().table["state"].tolist() == ["warning"]


def test_without_a_model_a_crossing_is_still_told_and_nothing_is_clear(monitor):
    rows = pd.DataFrame({"time": pd.date_range("2024-01-01", periods=3), "nh3n": [0.2, 1.4, 1.5]})
    monitor.watch("氨氮", "3d", limit="III")
    assert monitor.update().table[["target", "state"]].to_numpy().tolist() == [["nh3n", "unknown"]]
    states = []
    for at in range(3):
        monitor.add(rows[at : at + 1])
        states += monitor.update().table["state"].tolist()
    assert (states, monitor.alerts().table["level"].tolist()) == (["unknown", "watch", "warning"], ["crossed"])


def test_a_non_detect_above_the_limit_raises_no_crossing(monitor):
    monitor.add(pd.DataFrame({"time": pd.date_range("2024-01-01", periods=3), "nh3n": ["<4"] * 3}))
    monitor.watch("nh3n", limit=1)
    assert (monitor.update().table["state"].tolist(), len(monitor.alerts().table)) == (["unknown"], 0)


def test_a_rule_is_replaced_narrowed_and_removed(site_of):
    site = site_of("A", "B")
    site.monitor.watch("氨氮", "720min", limit=1.0, action="Call the lab.")
    number = site.monitor.watch("nh3n", "12h", limit=0.1, station="b").facts["rule"]
    assert site.update().table[["station", "state"]].to_numpy().tolist() == [["B", "warning"], ["A", "clear"]]
    site.monitor.unwatch(1)
    site.monitor.unwatch(number)
    assert site.update().table.empty
    assert site.alerts()["cleared"].notna().tolist() == [True]
    assert len(site.monitor.forecasts().table)


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        ({"target": "nh4"}, "no column"),
        ({"station": "Z"}, "It has: A"),
        ({"limit": "VII"}, "class of"),
        ({"limit": "target"}, "No register"),
        ({"horizon": "soon"}, "not a duration"),
        ({"limit": -1}, "cannot be -1"),
        ({"limit": None, "standard": "gb5749"}, "Give `limit` too"),
        ({"horizon": 0}, "at least one step"),
        ({"threshold": 50}, "between 0 and 1"),
    ],
)
def test_a_slip_in_a_rule_is_refused_at_once(monitor, slip, message):
    monitor.add(pd.DataFrame({"time": ["2024-01-13"], "station": "A", "do": [8.0]}))
    with pytest.raises(InputError, match=message):
        monitor.watch(**{"target": "do", "limit": 5} | slip)
    assert monitor.rules().table.empty


def test_a_register_gives_each_station_its_own_class_and_tells_of_other_indicators(monitor):
    times = pd.date_range("2024-01-01", periods=12, freq="MS")
    rows = [(time, name, 0.07 + 0.001 * (at % 3), 0.002) for at, time in enumerate(times) for name in ("河", "湖")]
    table = pd.DataFrame(rows, columns=["time", "station", "tp", "pb"])
    table.loc[22, "pb"] = 0.08
    monitor.add(table)
    register = pd.DataFrame(
        {"断面名称": ["河", "湖"], "类型": ["河流", "湖库"], "目标": "Ⅲ类", "经度": "120°30′", "纬度": 31}
    )
    assert len(monitor.register(register).facts["rules"]) == 1
    assert monitor.update().table.set_index("station")["state"]["湖"] == "warning"
    found = monitor.alerts().table[["station", "target", "kind"]].to_numpy().tolist()
    assert sorted(found) == [["河", "pb", "grade"], ["湖", "tp", "limit"]]


def test_the_scorecard_counts_errors_crossings_and_lead(site):
    site.feed(None, None, 0.8, 1.3, 1.4, None, None, None, None)
    issued = site.monitor.forecasts().table
    assert issued["issued"].is_monotonic_increasing
    assert issued["observed"].isna().tolist() == (issued["time"] > site.now).tolist()
    (score,) = site.monitor.scorecard().table.itertuples()
    assert score.mae == pytest.approx((issued["forecast"] - issued["observed"]).abs().mean())
    assert (score.crossings, score.told, score.lead_hours) == (1, 1, 4)


def test_a_real_station_fed_each_morning_forecasts_as_well_as_its_backtest(shared, tmp_path):
    table = pd.read_csv(shared / "bench/data/tg.csv", parse_dates=["time"], encoding="utf-8")
    mornings = table["time"][table["time"].dt.hour == 8].iloc[-46:].tolist()
    clearwell.Monitor(tmp_path).watch(target="nh3n", horizon="24h", limit=1.0)
    for before, morning in zip([table["time"].min(), *mornings], mornings, strict=False):
        monitor = clearwell.Monitor(tmp_path)
        monitor.add(table[table["time"].between(before - pd.Timedelta(days=1), morning)])
        monitor.update(now=morning)
    monitor.add(table.tail(20))
    issued = monitor.forecasts().table.dropna(subset="observed")
    tested = clearwell.backtest(table, "nh3n", "24h", start=mornings[0]).table
    tested = tested[tested["origin"].isin(mornings)].dropna(subset="observed")
    errors = [(rows["forecast"] - rows["observed"]).abs().mean() for rows in (issued, tested)]
    assert len(issued) >= 0.95 * len(tested) > 200
    assert errors[0] == pytest.approx(errors[1], rel=0.05)


def finished_water(monitor, name, usual, last, step="D"):
    """Add the usual readings, and return a function that adds each of the last with a round."""
    values = [*(usual + np.random.default_rng(0).uniform(-0.03, 0.03, 90)).round(2), *last]
    rows = pd.DataFrame({"time": pd.date_range("2024-01-01", periods=len(values), freq=step), name: values})
    rows = rows.assign(station="A", sample_type="finished")
    monitor.add(rows[:90])

    def rounds():
        monitor.update()
        for at in range(90, len(rows)):
            monitor.add(rows[at : at + 1])
            yield monitor.update()

    return rounds()


@pytest.mark.parametrize("limit", [8.5, None])
def test_a_rule_that_does_not_cover_a_failure_of_drinking_water_does_not_hide_it(monitor, limit):
    rounds = finished_water(monitor, "ph", 6.55, [6.48])
    monitor.watch("ph", "3d", limit=limit)
    assert next(rounds).facts["state"] == "warning"
    assert "pH (6.48) fails GB 5749" in monitor.alerts().table.query("kind == 'grade'")["text"].item()


def test_a_floor_and_a_ceiling_are_two_rules_and_a_new_limit_keeps_its_advice(monitor):
    finished_water(monitor, "ph", 7.2, [])
    for limit, action in ((6.5, "Add lime."), (8.5, None), (6.8, None)):
        monitor.watch("ph", "3d", limit=limit, action=action)
    assert monitor.rules().table[["limit", "action"]].to_numpy().tolist() == [["≥ 6.8", "Add lime."], ["≤ 8.5", ""]]
    assert len(monitor.update().table) == 2


def test_a_failure_that_doubles_is_told_again(monitor):
    rounds = finished_water(monitor, "turbidity", 0.6, [1.1, 1.2, 2.6])
    next(rounds)
    monitor.acknowledge(monitor.alerts().table.query("kind == 'grade'")["number"].item(), by="Duty")
    assert [monitor.alerts().table.query("kind == 'grade'")["by"].item() for _round in rounds] == ["Duty", ""]


def test_a_grade_alert_clears_when_its_sample_is_taken_back(monitor):
    next(finished_water(monitor, "ph", 7.2, [7.2]))
    (number,) = monitor.add(
        pd.DataFrame({"time": ["2024-04-01"], "station": "A", "sample_type": "finished", "pb": 0.05})
    ).facts["imports"]
    assert monitor.update().facts["open_alerts"] == 1
    monitor.undo(number)
    assert monitor.update().facts["open_alerts"] == 0


def test_chlorine_at_zero_is_never_written_off_as_a_sensor_fault(monitor):
    rounds = finished_water(monitor, "free_chlorine", 0.7, [0] * 14, step="h")
    monitor.watch("free_chlorine", "3h", limit=0.3, action="Stop supply.")
    assert [result.facts["state"] for result in rounds] == ["watch", *["warning"] * 13]
    (alert,) = monitor.alerts().table.query("kind == 'limit'").itertuples()
    assert (pd.isna(alert.cleared), "If it is real: Stop supply." in alert.text) == (True, True)


def test_an_event_is_not_over_because_its_sensor_has_died(site):
    site.feed(2, 2.2, *[0] * 6)
    assert site.alerts("event")["cleared"].isna().tolist() == [True]


def test_a_second_spill_is_not_covered_by_the_first_ones_acknowledgement(site):
    site.feed(5, 5.2)
    site.monitor.acknowledge(site.alerts("limit")["number"][0], by="Duty")
    site.feed(*[None] * 5, 0.9, 1.2, 1.5)
    assert site.alerts("limit")["by"].tolist() == [""]
    site.monitor.acknowledge(site.alerts("limit")["number"][0], by="Duty")
    site.feed(1.7, 1.8)
    assert site.alerts("limit")["by"].tolist() == ["Duty"]


def test_finished_water_in_a_column_beside_the_raw_goes_by_its_own_standard(monitor):
    rows = pd.DataFrame({"日期": pd.date_range("2024-01-01", periods=5), "原水pH": 7.5, "原水浊度": 20.0})
    monitor.add(rows.assign(出厂水浊度=[0.4, 0.5, 0.6, 0.9, 1.2]))
    monitor.update()
    assert monitor.status().table[["state", "grade"]].to_numpy().tolist() == [["warning", "fail"]]
    assert monitor.alerts().table[["target", "kind"]].to_numpy().tolist() == [["出厂水浊度", "grade"]]
    monitor.watch("出厂水浊度", 2, limit="pass")
    assert monitor.update().table["state"].tolist() == ["watch"]


def test_a_late_laboratory_result_is_told_and_stands_until_the_next(site):
    site.monitor.register(pd.DataFrame({"station": ["A"], "target": "III"}))
    for days_ago, value, state, grade in ((10, 45, "warning", ">V"), (1, 12, "clear", "II")):
        site.monitor.add(
            pd.DataFrame({"time": [site.now - pd.Timedelta(days=days_ago)], "station": "A", "CODcr": value})
        )
        site.feed(None, None)
        assert site.monitor.status().table[["state", "grade"]].to_numpy().tolist() == [[state, grade]]
    assert site.alerts()[["target", "kind"]].to_numpy().tolist() == [["cod", "grade"]]
    assert site.alerts()["cleared"].notna().all()


def test_a_rule_on_daily_means_does_not_ignore_the_day_that_is_going_on(site_of):
    site = site_of(rows=300, end="2024-06-01 20:00")
    site.monitor.unwatch(1)
    site.monitor.watch("nh3n", "3d", limit=1, step="1d")
    site.feed(None, 1.5, 1.55, *[None] * 9)
    assert site.feed(1.5, 1.52) != "clear"
    assert "watch" not in [site.feed(1.5 + 0.01 * (turn % 3)) for turn in range(10)][4:]


def test_a_good_reading_after_a_long_outage_is_not_called_a_crossing(site):
    site.feed(1.4, 1.5)
    site.now += pd.Timedelta(days=90)
    assert site.feed(None) == "unknown"
    assert "1.50" in site.alerts("limit")["text"].item()


def test_a_new_sensors_level_can_be_accepted(site):
    changed = site.now + site.step
    site.monitor.add(site.rows(list(np.random.default_rng(0).uniform(0.02, 0.03, 40).round(4))))
    assert site.update().table["reason"].tolist() == ["implausible"]
    site.monitor.watch("nh3n", "12h", limit=1.0, learn_from=changed)
    assert site.update().table["state"].tolist() == ["clear"]


@pytest.mark.parametrize("gap", ["no rows", "empty cells"])
def test_a_gap_in_the_readings_does_not_count_as_calm(site, gap):
    site.feed(1.4, 1.6, 1.5)
    unread = site.rows([np.nan] * 30)
    if gap == "empty cells":
        site.monitor.add(unread)
    site.feed(None)
    assert site.alerts().query("kind in ('limit', 'event')")["cleared"].isna().tolist() == [True, True]
    site.feed(*[None] * 20)
    assert site.alerts()["cleared"].notna().all()


def test_an_alert_ends_with_the_limit_that_it_was_for_and_keeps_its_time(site):
    site.feed(1.4, 1.6)
    raised = site.alerts()["raised"]
    site.monitor.watch("nh3n", "12h", limit=9)
    site.update()
    assert site.alerts("limit")["cleared"].notna().tolist() == [True]
    site.monitor.undo(3)
    site.monitor.undo(2)
    site.monitor.update()
    assert site.alerts()["raised"].equals(raised)

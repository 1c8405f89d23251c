"""What is an event, when it is told, and when it is over."""

import re

import numpy as np
import pandas as pd
import pytest

import clearwell

STEPS = ["1min", "15min", "1h", "4h"]


def states(made, **options):
    return clearwell.detect(made.table, **options).table["state"].to_numpy()


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("seed", range(3))
def test_quiet_water_is_unknown_while_it_learns_and_then_normal(sonde, step, seed):
    made = sonde(30, step, seed)
    found = states(made)
    assert set(found[made.during(0, 3)]) == {"unknown"}
    assert (found[made.during(6)] == "normal").mean() > 0.985


@pytest.mark.parametrize(("step", "delay"), [("1min", 4), ("15min", 1), ("1h", 1), ("4h", 0)])
def test_a_spill_is_told_soon_and_for_as_long_as_it_lasts(sonde, step, delay):
    made = sonde(step=step).spill(12, 12.5)
    result = clearwell.detect(made.table)
    found = result.table["state"].to_numpy()
    assert set(found[made.during(12, 12.5)][delay:]) == {"event"}
    assert "normal" not in found[made.during(12, 12.5)]
    assert set(found[made.during(12.5)][1:]) == {"normal"}
    (episode,) = result.episodes.itertuples()
    assert (episode.kind, episode.start, set(episode.sensors.split(", "))) == ("event", made.at(12), {"nh3n", "do"})
    assert episode.announced <= made.at(12) + delay * pd.Timedelta(step)
    assert abs(episode.end - made.at(12.5)) <= pd.Timedelta(step)
    changes = result.details["changes"].set_index("sensor")["change"]
    assert changes.to_dict() == pytest.approx({"nh3n": 0.9, "do": -3}, rel=0.15)


def test_the_sentence_says_what_moved_and_by_how_much(sonde):
    made = sonde().set("nh3n", 1.2, 12.09375, 12.14).add("do", -2.93, 12.09375, 12.14)
    assert clearwell.detect(made.table).episodes["sentence"].item() == (
        "Ammonia nitrogen rose to 4.1 times its usual level (to 1.2 mg/L) and dissolved oxygen fell by 3.1 mg/L "
        "(to 6 mg/L) from 2025-03-13 02:15; the sensors agree."
    )


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize(
    ("name", "change"), [("conductivity", 60), ("nh3n", 0.6), ("do", -3), ("ph", 0.8), ("turbidity", 30)]
)
@pytest.mark.parametrize("is_only_sensor", [False, True])
def test_a_large_lasting_change_in_one_sensor_is_an_event(sonde, step, name, change, is_only_sensor):
    made = sonde(step=step).add(name, change, 12, 12.75)
    found = states(made, sensors=name if is_only_sensor else None)
    assert (found[made.during(12, 12.75)] == "event").mean() >= 0.8
    assert "event" not in found[made.during(12.75)][1:]


@pytest.mark.parametrize("step", STEPS)
def test_a_spill_of_two_days_is_not_learnt_and_its_end_is_no_event(sonde, step):
    made = sonde(24, step).spill(10, 12).spill(15, 15.5)
    found = states(made)
    assert (found[made.during(10, 12)] == "event").mean() > 0.95
    assert set(found[made.during(12.2, 15)]) == {"normal"}
    assert (found[made.during(15, 15.5)] == "event").mean() > 0.9


def test_a_discharge_every_night_does_not_become_normal(sonde):
    made = sonde(60)
    for day in range(10, 60):
        made.spill(day + 0.1, day + 0.2)
    assert clearwell.detect(made.table).facts["events"] == 50


def test_a_change_that_stays_becomes_the_level_and_says_so(sonde):
    made = sonde(30).add("nh3n", 0.9, 10, 20)
    result = clearwell.detect(made.table)
    (episode,) = result.episodes.itertuples()
    assert made.at(12.9) < episode.end < made.at(13.1)
    assert "no return in ammonia nitrogen" in episode.context
    assert set(result.table["state"][made.during(13.1)]) == {"normal"}


@pytest.mark.parametrize("step", STEPS)
def test_a_rise_over_a_day_is_not_followed_all_the_way(sonde, step):
    made = sonde(step=step)
    made.table["nh3n"] += 0.9 * np.clip(made.day - 12, 0, 1)
    assert "event" in states(made)[made.during(12, 12.7)]


def test_a_daily_swing_that_grows_between_slow_readings_is_not_noise_and_hides_no_spill(sonde):
    made = sonde(40, "4h")
    made.table["do"] += np.clip(made.day - 15, 0, 6) / 3 * np.sin(2 * np.pi * made.day)
    result = clearwell.detect(made.add("do", -6, 30, 30.7).table)
    assert "noise" not in set(result.episodes["kind"])
    assert "event" in set(result.table["state"][made.during(30, 30.7)])


def test_a_season_is_no_event(sonde):
    made = sonde(120, "1h")
    made.table["temp"] += made.day / 10
    made.table["conductivity"] += made.day
    made.table["do"] += (made.day / 60) * np.sin(2 * np.pi * made.day)
    assert "event" not in states(made)


def test_a_sharp_daily_pattern_is_learnt(sonde):
    made = sonde(25)
    made.table["conductivity"] += 80 * ((made.day % 1 > 0.3) & (made.day % 1 < 0.5))
    made.add("conductivity", 120, 20.7, 20.9)
    found = states(made)
    assert "event" not in found[made.during(6, 20.7)]
    assert "event" in found[made.during(20.7, 20.9)]


def test_a_twin_of_a_sensor_is_no_second_witness(sonde):
    scores = []
    for is_twin in (True, False):
        made = sonde()
        noise = made.rng.normal(0, 2, (2, len(made.table)))
        made.table["a"], made.table["b"] = 100 + noise[0], 100 + noise[0 if is_twin else 1]
        made.add("a", 10, 14, 14.1).add("b", 10, 14, 14.1)
        scores.append(clearwell.detect(made.table, sensors=["a", "b"]).table["score"][made.during(14, 14.1)].max())
    assert scores[0] < 1 < scores[1]


def test_flow_pressure_and_rain_are_context_and_never_an_event(sonde):
    made = sonde().spill(14, 14.2)
    noise = made.rng.normal(0, 1, len(made.table))
    made.table = made.table.assign(
        **{"Flow (m3/h)": 500 + 5 * noise, "出厂压力": 40 + noise, "Rain (mm)": 0.0, "Battery V": 12 + noise}
    )
    made.add("Flow (m3/h)", 300, 10, 10.5).add("出厂压力", -30, 10, 10.5).set("Battery V", 0, 11, 11.5)
    made.add("Flow (m3/h)", 300, 14, 14.2).set("Rain (mm)", 4, 13.75, 13.76)
    result = clearwell.detect(made.table)
    (episode,) = result.episodes.itertuples()
    assert episode.start == made.at(14)
    assert "Flow (m3/h) rose by" in episode.context
    assert "There was rain, last at 2025-03-14 18:00" in episode.context
    assert "压力" not in episode.context
    assert "Not used: Battery V. `sensors` and `context` change that." in result.remarks


def test_a_slow_analyser_among_quick_sensors_is_judged_at_its_own_pace(sonde):
    made = sonde(step="5min").add("nh3n", 1.5, 12, 12.5)
    made.table.loc[made.table.index % 48 != 0, "nh3n"] = np.nan
    found = states(made)
    assert set(found[made.during(6, 12)]) == {"normal"}
    assert set(found[made.during(12, 12.5)]) == {"event"}


def test_a_pollutant_that_was_never_found_is_an_event_when_it_comes(sonde):
    for absent in ("<0.004", "0", "0.002"):
        made = sonde()
        made.table["Cyanide (mg/L)"] = absent
        found = states(made.set("Cyanide (mg/L)", [f"{0.31 + at % 5 / 100:.2f}" for at in range(24)], 12, 12.25))
        assert set(found[made.during(6, 12)]) == {"normal"}
        assert (found[made.during(12, 12.25)] == "event").mean() > 0.9


def test_twenty_sensors_with_gaps(sonde):
    made = sonde(30)
    for at in range(13):
        made.table[f"probe {'abcdefghijklm'[at]}"] = made.rng.normal(50, 1, len(made.table))
    made.add("probe c", 8, 25, 25.2).add("probe k", -8, 25, 25.2).drop(15, 17)
    made.table.iloc[:, 1:] = made.table.iloc[:, 1:].mask(made.rng.random(made.table.iloc[:, 1:].shape) < 0.1)
    episodes = clearwell.detect(made.table).episodes
    (event,) = episodes[episodes["kind"] == "event"].itertuples()
    assert set(event.sensors.split(", ")) == {"probe c", "probe k"}


def test_more_alarms_a_month_find_smaller_changes(sonde):
    made = sonde(50)
    for at, size in enumerate(np.geomspace(3, 60, 12)):
        made.add("conductivity", size, 10 + 3 * at, 10.15 + 3 * at)
    counts = [clearwell.detect(made.table, alarms_a_month=rate).facts["events"] for rate in (0.5, 4, 30)]
    assert 0 < counts[0] < counts[1] < counts[2]


@pytest.mark.parametrize("rate", [0, -1, 1000, float("nan"), "four", True])
def test_a_rate_that_makes_no_sense_is_refused(sonde, rate):
    with pytest.raises(clearwell.InputError, match="alarms_a_month"):
        clearwell.detect(sonde(1).table, alarms_a_month=rate)


@pytest.mark.parametrize("rows", [1, 2, 200])
def test_a_record_too_short_to_learn_from_says_so(sonde, rows):
    result = clearwell.detect(sonde().table.head(rows))
    assert set(result.table["state"]) == {result.facts["state"]} == {"unknown"}
    assert "too short to learn from" in result.headline


def test_the_table_lines_up_with_rows_in_any_order(sonde):
    made = sonde().spill(12, 12.5)
    shuffled = made.table.sample(frac=1, random_state=0)
    found = clearwell.detect(shuffled).table
    assert found.index.equals(shuffled.index)
    pd.testing.assert_frame_equal(found.sort_index(), clearwell.detect(made.table).table)


@pytest.mark.parametrize(("name", "usual", "rise"), [("nh3n", 0.05, 5), ("turbidity", 10, 3000)])
def test_a_huge_spill_is_told_in_a_pollutant_that_often_doubles(sonde, name, usual, rise):
    made = sonde(30, "4h")
    made.table[name] = (usual * np.exp(made.rng.normal(0, 0.9, len(made.table)))).round(3)
    assert set(states(made.add(name, rise, 25, 26))[made.during(25.1, 26)]) == {"event"}


@pytest.mark.parametrize("usual", [0.0, 0.1])
@pytest.mark.parametrize("value", [1, 2, 5])
def test_a_round_number_is_not_taken_for_the_resolution(sonde, usual, value):
    made = sonde().set("nh3n", usual, 0).set("nh3n", value, 12, 12.3)
    assert set(states(made)[made.during(12.03, 12.3)]) == {"event"}


def test_a_change_that_is_still_growing_does_not_become_the_level(sonde):
    stepped = sonde(20).add("nh3n", 0.6, 10).add("nh3n", 8, 12.9, 14)
    assert set(states(stepped)[stepped.during(12.9, 14)]) == {"event"}
    climbing = sonde(20)
    climbing.table["nh3n"] += np.clip(climbing.day - 10, 0, None)
    assert set(states(climbing)[climbing.during(10.6)]) == {"event"}


def test_a_level_that_has_not_come_back_is_still_mentioned_days_later(sonde):
    made = sonde(20).add("nh3n", 0.95, 10)
    result = clearwell.detect(made.table[made.during(0, 19)]).model.predict(made.table[made.during(19)])
    assert re.search(r"not come back.*Ammonia nitrogen \(from 0\.(29|3)\d* mg/L to 1\.\d+ mg/L\)", repr(result))


@pytest.mark.parametrize(("name", "usual"), [("free_chlorine", 0.6), ("do", 8.5)])
def test_a_slow_loss_of_chlorine_or_oxygen_is_told_by_half_way_and_from_its_old_level(sonde, name, usual):
    made = sonde(30)
    made.table[name] *= np.clip(1 - (made.day - 18) / 10, 0, 1)
    result = clearwell.detect(made.table)
    assert set(result.table["state"][made.during(24.5)]) == {"event"}
    assert result.details["changes"]["expected"].iloc[-1] == pytest.approx(usual, rel=0.15)


@pytest.mark.parametrize("left", [0.03, 0.06, 0.1])
def test_chlorine_that_stays_near_zero_is_one_episode(sonde, left):
    table = sonde(25).add("free_chlorine", left - 0.6, 10).table
    result = clearwell.detect(table.assign(free_chlorine=table["free_chlorine"].abs()))
    assert (len(result.episodes), result.facts["state"]) == (1, "event")


def test_chlorine_that_is_set_lower_becomes_the_level(sonde):
    made = sonde(25).add("free_chlorine", -0.35, 10)
    assert set(states(made)[made.during(13.2)]) == {"normal"}


@pytest.mark.parametrize("lost_at", [0.5, 1, 2])
@pytest.mark.parametrize("jitter", [0, 0.01])
def test_chlorine_lost_while_it_learns_is_told_once_it_has(sonde, lost_at, jitter):
    made = sonde(8)
    made.set("free_chlorine", made.rng.uniform(0, jitter, made.during(lost_at).sum()).round(3), lost_at)
    result = clearwell.detect(made.table)
    assert result.facts["state"] == "event"
    assert result.details["changes"]["expected"].item() == pytest.approx(0.6, abs=0.1)


def test_chlorine_that_halves_stays_an_event_though_the_works_is_unsteady(sonde):
    made = sonde()
    made.table["free_chlorine"] += 0.3 + 0.05 * np.sin(made.day * 5)
    made.add("free_chlorine", -0.4, 12, 12.5)
    assert set(states(made)[made.during(12.03, 12.5)]) == {"event"}


def test_a_ragged_plume_is_not_noise(sonde):
    made = sonde()
    made.add("conductivity", made.rng.uniform(0, 1500, made.during(12, 12.5).sum()), 12, 12.5)
    assert (states(made)[made.during(12, 12.5)] == "event").mean() > 0.9


@pytest.mark.parametrize(("name", "change"), [("ph", -4.8), ("nh3n", 15), ("conductivity", 3000)])
def test_a_grave_change_is_still_an_event_after_ten_days(sonde, name, change):
    assert clearwell.detect(sonde(20).add(name, change, 10).table).facts["state"] == "event"


def test_a_signed_reading_that_falls_to_about_zero_is_told(sonde):
    made = sonde()
    made.table["ORP"] = made.rng.normal(250, 2, len(made.table))
    assert set(states(made.add("ORP", -249, 12, 12.3))[made.during(12.02, 12.3)]) == {"event"}


def test_an_event_does_not_start_at_a_clean_reading(sonde):
    made = sonde(step="4h").add("nh3n", 0.05, 11.8, 12).add("nh3n", 3, 12, 12.5)
    assert clearwell.detect(made.table).episodes["start"].item() == made.at(12)


@pytest.mark.parametrize("name", ["turbidity", "nh3n"])
@pytest.mark.parametrize("days", [1, 4, 8])
@pytest.mark.parametrize("step", ["5min", "4h"])
def test_a_tenfold_rise_is_told_however_slowly_it_comes_and_from_the_old_level(sonde, name, days, step):
    made = sonde(34, step)
    made.table["turbidity"] /= 50  # as after a filter
    usual = made.table[name].median()
    made.table[name] += usual * (
        0.5 * (made.day % 1 < 0.05) + 9 * np.clip((made.day - 20) / days, 0, 1) * (made.day < 20.5 + days)
    )
    result = clearwell.detect(made.table)
    assert set(result.table["state"][made.during(20 + 0.85 * days, 20.5 + days)]) == {"event"}
    assert "event" not in set(result.table["state"][made.during(20.7 + days)])
    assert result.details["changes"]["expected"].iloc[-1] == pytest.approx(usual, rel=1)


def test_chlorine_that_sank_slowly_is_well_once_it_is_back(sonde):
    made = sonde(20)
    made.table["free_chlorine"] *= 1 - 0.9 * np.clip((made.day - 12) / 4, 0, 1) * (made.day < 16)
    last = clearwell.detect(made.table).episodes.iloc[-1]
    assert made.at(15.9) < last["end"] < made.at(16.05)
    assert last["start"] < made.at(13)
    assert last["context"] == ""

"""Telling a faulty sensor from the water."""

import numpy as np
import pytest

import clearwell

STEPS = ["1min", "15min", "1h", "4h"]


def only_episode(result):
    (episode,) = result.episodes.itertuples()
    return episode


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize(
    ("name", "value", "kind"),
    [
        ("conductivity", 0, "zero"),
        ("turbidity", 0, "zero"),
        ("temp", 0, "zero"),
        ("ph", 0, "unusable"),
        ("turbidity", 9999, "unusable"),
        ("do", 108.8, "unusable"),
        ("conductivity", 2.5, "out_of_water"),
    ],
)
def test_a_dead_sensor_is_named_at_once_and_the_others_keep_watch(sonde, step, name, value, kind):
    made = sonde(step=step).add("nh3n", 1.5, 12, 12.5).set(name, value, 10, 14)
    result = clearwell.detect(made.table)
    table = result.table
    assert set(table["state"][made.during(10, 12) | made.during(12.7, 14)]) == {"fault"}
    assert (table["state"][made.during(12, 12.5)] == "event").mean() > 0.9
    assert set(table["state"][made.during(14)]) == {"normal"}
    assert result.episodes[["kind", "sensors"]].to_numpy().tolist() == [[kind, name], ["event", "nh3n"]]


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("name", ["do", "nh3n", "free_chlorine"])
def test_a_stuck_sensor_is_named_from_when_it_stuck(sonde, step, name):
    made = sonde(step=step)
    made.set(name, made.table[name][made.during(12.5)].iloc[0] + 0.0001, 12.5, 14)
    result = clearwell.detect(made.table)
    episode = only_episode(result)
    assert (episode.kind, episode.sensors, episode.start) == ("stuck", name, made.at(12.5))
    assert set(result.table["state"][made.during(12.5, 13.45)][8:]) <= {"fault"}


def test_a_sensor_stuck_for_days_leaves_the_rows_to_the_others_but_the_station_at_fault(sonde):
    result = clearwell.detect(sonde().set("ph", 7.8, 10).table)
    assert result.table.iloc[-1][["state", "kind", "sensors"]].tolist() == ["normal", "stuck", "ph"]
    assert result.facts["state"] == "fault"
    assert result.headline.startswith("Sensor fault: Readings of pH were stuck at 7.8 from 2025-03-11 00:00.")


def test_a_frozen_logger_is_never_normal(sonde):
    made = sonde()
    made.table.iloc[960:, 1:] = made.table.iloc[960, 1:].to_numpy(float)
    assert set(clearwell.detect(made.table).table["state"][975:]) == {"fault"}


def test_a_coarse_sensor_that_often_rests_is_not_stuck(sonde):
    made = sonde(30, "5min")
    made.table = made.table.round({"temp": 0, "ph": 1, "free_chlorine": 1})
    result = clearwell.detect(made.table)
    assert set(result.episodes["sensors"]) <= {"free_chlorine"}  # which then hardly ever changes


@pytest.mark.parametrize("step", STEPS)
def test_a_sonde_out_of_the_water_is_one_fault(sonde, step):
    made = (
        sonde(step=step)
        .set("conductivity", 3, 12, 12.5)
        .add("temp", 8, 12, 12.5)
        .add("ph", -1, 12, 12.5)
        .add("do", 1.5, 12, 12.5)
    )
    result = clearwell.detect(made.table)
    episode = only_episode(result)
    assert (episode.kind, episode.sensors) == ("out_of_water", "conductivity, do, ph, temp, turbidity")
    assert set(result.table["state"][made.during(12, 12.5)]) == {"fault"}


@pytest.mark.parametrize("step", STEPS)
def test_a_jump_proves_to_be_a_lone_spike_and_its_row_keeps_its_state(sonde, step):
    made = sonde(step=step).add("nh3n", 4, 12, 12.0001)
    then = clearwell.detect(made.table[made.during(0, 12.0001)])
    later = clearwell.detect(made.table)
    assert only_episode(then).kind == ("unsettled" if step == "4h" else "jump")
    assert only_episode(later).kind == "spike"
    assert then.facts["state"] == later.table["state"][made.during(12)].iloc[0] != "normal"
    assert set(later.table["state"][made.during(12)][1:]) == {"normal"}


@pytest.mark.parametrize("step", STEPS[:3])
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("size", [15, 60])
def test_sudden_noise_is_a_fault(sonde, step, seed, size):
    made = sonde(step=step, seed=seed)
    made.add("conductivity", made.rng.normal(0, size, made.during(12, 14).sum()), 12, 14)
    result = clearwell.detect(made.table)
    found = result.table["state"][made.during(12, 14)]
    assert (found == "fault").mean() > 0.75
    assert "noise" in set(result.episodes["kind"])
    assert result.facts["events"] <= (step == "1h")  # its first hours there can be those of a spill
    assert (found == "event").sum() <= 10  # until it has swung back often enough to be named


def test_a_noisy_sensor_still_tells_a_large_lasting_change(sonde):
    made = sonde()
    made.add("conductivity", made.rng.normal(0, 20, made.during(12).sum()), 12).add("conductivity", 400, 13, 13.5)
    assert (clearwell.detect(made.table).table["state"][made.during(13, 13.5)] == "event").mean() > 0.75


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize(("name", "change"), [("ph", 0.5), ("conductivity", -60), ("do", 1.9)])
def test_a_modest_step_after_a_gap_is_a_calibration(sonde, step, name, change):
    gap = 0.4 if step == "4h" else 0.1
    made = sonde(step=step).add(name, change, 12).drop(12 - gap, 12)
    result = clearwell.detect(made.table)
    episode = only_episode(result)
    assert (episode.kind, episode.sensors, episode.start) == ("calibration", name, made.at(12))
    assert set(result.table["state"][made.during(12)][5:]) == {"normal"}


@pytest.mark.parametrize("changes", [{"nh3n": 2.0}, {"conductivity": 60, "ph": -0.5}])
def test_a_spill_that_began_in_a_gap_is_told_with_its_doubt(sonde, changes):
    made = sonde()
    for name, change in changes.items():
        made.add(name, change, 12, 12.4)
    result = clearwell.detect(made.drop(11.9, 12).table)
    assert set(result.table["state"][made.during(12.02, 12.4)]) == {"event"}
    assert only_episode(result).kind == "unsettled"
    assert "after a gap" in only_episode(result).sentence


def test_marked_maintenance_and_the_steps_that_it_leaves(sonde, saved):
    made = sonde().add("ph", 0.4, 12).add("conductivity", 50, 12).add("turbidity", 200, 12, 12.1)
    made.table["站点情况"] = np.where(made.during(12, 12.1), "维护", "正常")
    result = clearwell.detect(saved(made.table.to_csv(index=False), encoding="gb18030"))
    assert result.episodes["kind"].tolist() == ["maintenance", "calibration"]
    assert result.episodes["sensors"].iloc[1] == "conductivity, ph"


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("header", ["free_chlorine", "Chlorine", "出厂水余氯"])
def test_chlorine_at_zero_cannot_be_settled_and_is_told_for_as_long_as_it_lasts(sonde, step, header):
    made = sonde(20, step).set("free_chlorine", 0, 10)
    result = clearwell.detect(made.table.rename(columns={"free_chlorine": header}))
    assert set(result.table["state"][made.during(10)][4:]) == {"event"}
    assert "normal" not in set(result.table["state"][made.during(10)])
    assert only_episode(result).kind == "unsettled"
    assert "cannot tell a real loss from a failed sensor" in result.headline


@pytest.mark.parametrize("days", [0.1, 1, 3])
def test_chlorine_that_runs_out_slowly_or_was_always_rough_is_told(sonde, days):
    made = sonde(20)
    made.table["free_chlorine"] += 0.25 * np.sin(made.day * 9)
    made.table["free_chlorine"] *= np.clip(1 - (made.day - 12) / days, 0, 1)
    assert set(clearwell.detect(made.table).table["state"][made.during(12.05 + days)]) == {"event"}


def test_oxygen_at_zero_is_a_dead_sensor_only_if_it_came_at_once_and_alone(sonde):
    assert only_episode(clearwell.detect(sonde().set("do", 0, 12).table)).kind == "zero"
    with_sewage = only_episode(clearwell.detect(sonde().set("do", 0, 15).add("nh3n", 3, 15).table))
    assert (with_sewage.kind, set(with_sewage.sensors.split(", "))) == ("event", {"do", "nh3n"})
    sinking = sonde()
    sinking.table["do"] *= np.clip(1 - (sinking.day - 12) * 6, 0, 1)
    assert clearwell.detect(sinking.table).facts["state"] == "event"
    assert only_episode(clearwell.detect(sonde(step="4h").set("do", 0, 12).table)).kind == "unsettled"


def test_an_oxygen_sensor_that_dies_again_during_an_event_is_still_dead(sonde):
    made = sonde().set("do", 0, 11, 11.5).set("do", 0, 12).add("nh3n", 3, 12, 12.2)
    assert clearwell.detect(made.table).facts["state"] == "fault"


def test_a_sensor_that_falls_silent_is_a_fault(sonde):
    made = sonde().set("nh3n", np.nan, 15)
    result = clearwell.detect(made.table)
    assert set(result.table["state"][made.during(15.1)]) == {result.facts["state"]} == {"fault"}
    assert "No reading of ammonia nitrogen after 2025-03-15 23:45" in result.headline


@pytest.mark.parametrize("name", ["do", "free_chlorine", "conductivity"])
def test_a_sensor_that_was_dead_from_the_start_is_not_normal(sonde, name):
    result = clearwell.detect(sonde().set(name, 0, 0).table)
    assert result.facts["state"] in ("fault", "event")


@pytest.mark.parametrize("first", [0, 0.5, 2])
@pytest.mark.parametrize("value", [0, 50, 9999])
def test_a_fault_while_it_learns_does_not_blind_it(sonde, first, value):
    made = sonde(9).set("nh3n", value, first, first + 0.03).add("nh3n", 0.9, 8, 8.25)
    found = clearwell.detect(made.table).table["state"]
    assert set(found[made.during(4, 8)]) == {"normal"}
    assert (found[made.during(8, 8.25)] == "event").mean() > 0.8


def test_a_gap_that_comes_every_night_is_no_calibration(sonde):
    made = sonde()
    for day in range(16):
        made.drop(day, day + 0.25)
    assert only_episode(clearwell.detect(made.add("ph", -0.65, 12, 12.8).table)).kind == "event"


def test_a_second_step_so_soon_is_not_taken_for_another_calibration(sonde):
    made = sonde().add("ph", -0.6, 12).add("ph", -0.6, 13).drop(11.9, 12).drop(12.9, 13)
    assert clearwell.detect(made.table).episodes["kind"].tolist() == ["calibration", "unsettled"]


@pytest.mark.parametrize(("name", "low", "jitter"), [("turbidity", 0.1, 0.02), ("temp", 0.05, 0.01)])
def test_a_sensor_that_dies_near_zero_stays_a_fault(sonde, name, low, jitter):
    made = sonde(20)
    made.set(name, made.rng.normal(low, jitter, made.during(10).sum()).round(3), 10)
    assert set(clearwell.detect(made.table).table["state"][made.during(10)]) == {"fault"}


def test_a_sensor_that_loses_its_tide_is_stuck_though_it_flickers(sonde):
    made = sonde(22)
    made.table["conductivity"] += 7600 + 6000 * np.sin(2 * np.pi * made.day * 24 / 12.42)
    made.set("conductivity", made.rng.normal(150, 3, made.during(12, 20).sum()), 12, 20)
    assert clearwell.detect(made.table[made.during(0, 19)]).facts["state"] == "fault"
    assert "spike" not in set(clearwell.detect(made.table).episodes["kind"])


def test_sensors_that_all_stand_at_full_scale_or_in_standards_do_not_agree(sonde):
    pinned = sonde().set("ph", 14, 12, 12.25).set("temp", 50, 12, 12.25).set("nh3n", 5, 12, 12.25)
    assert only_episode(clearwell.detect(pinned.table)).kind == "unsettled"
    buffers = sonde().set("ph", [4.02, 4.01], 12, 12.02).set("conductivity", [1411, 1414], 12, 12.02)
    assert "calibration standard" in only_episode(clearwell.detect(buffers.table)).sentence


def test_a_pollutant_that_rests_at_its_floor_is_mentioned_and_no_fault(sonde):
    made = sonde(30, "1h")
    made.table["nh3n"] = (made.table["nh3n"] * np.clip(1 - (made.day - 8) / 15, 0, 1)).clip(lower=0.1).round(3)
    result = clearwell.detect(made.table)
    assert result.facts["state"] == "normal"
    assert any("may be stuck: Ammonia nitrogen" in remark for remark in result.remarks)


def test_a_register_read_as_a_huge_float_is_an_error_code(sonde):
    made = sonde()
    made.table["ORP"] = made.rng.normal(250, 2, len(made.table))
    assert only_episode(clearwell.detect(made.set("ORP", -3.4e38, 12, 12.5).table)).kind == "unusable"

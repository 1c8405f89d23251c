"""A saved model: new rows alone, overlapping exports, late and misdated rows."""

import json

import numpy as np
import pandas as pd
import pytest

import clearwell
from clearwell.learning.stored import checksum


def troubled(sonde, seed, step="1h", days=12):
    """Spills, faults and gaps at random."""
    made = sonde(days, step, seed)
    rng, names = made.rng, made.table.columns[1:]
    for first in rng.uniform(0, days, 12):
        name, last = rng.choice(names), first + rng.exponential(0.3)
        match rng.integers(6):
            case 0:
                made.spill(first, last, rng.uniform(0.2, 2))
            case 1:
                made.set(name, rng.choice([0, 1, 9999, np.nan]), first, last)
            case 2:
                made.add(name, rng.normal(0, 3, made.during(first, last).sum()), first, last)
            case 3:
                made.add(name, rng.normal(0, 1), last).drop(first, last)
            case _:
                made.add(name, rng.exponential(5), first, first + 0.04)
    return made.table


def test_one_row_at_a_time_through_a_file_is_exactly_one_pass(sonde, tmp_path):
    table, path = troubled(sonde, 3, days=7), tmp_path / "model.json"
    whole = clearwell.detect(table)
    parts = [clearwell.detect(table.iloc[[at]], model=path if at else None, save=path) for at in range(len(table))]
    pd.testing.assert_frame_equal(pd.concat(part.table for part in parts), whole.table, check_exact=True)
    assert set(whole.table["state"]) == {"unknown", "normal", "event", "fault"}
    assert parts[-1].model.model_dump(mode="json")["memories"] == whole.model.model_dump(mode="json")["memories"]


@pytest.mark.parametrize("seed", range(12))
def test_any_cut_gives_the_same_states_and_episodes(sonde, seed):
    table = troubled(sonde, seed, ["5min", "1h", "4h"][seed % 3], 20)
    whole, model, parts = clearwell.detect(table), None, []
    for rows in np.split(np.arange(len(table)), np.unique(np.random.default_rng(seed).integers(1, len(table), 6))):
        parts.append(clearwell.detect(table.iloc[rows], model=model))
        model = parts[-1].model
    pd.testing.assert_frame_equal(pd.concat(part.table for part in parts), whole.table, check_exact=True)
    ended = [episode for part in parts for episode in part.records[0].episodes if episode.is_over]
    assert set(ended) == {episode for episode in whole.records[0].episodes if episode.is_over}
    assert parts[-1].facts["state"] == whole.facts["state"]


def test_the_state_does_not_grow_with_the_record(sonde):
    short, long = (clearwell.detect(sonde(days).table).model.memories[0] for days in (5, 200))
    assert sum(array.nbytes for array in short.snapshot.sensors.values()) == sum(
        array.nbytes for array in long.snapshot.sensors.values()
    )
    assert len(short.last_times) == len(long.last_times)


def test_an_overlapping_export_adds_only_its_new_rows(sonde):
    made = sonde().spill(14, 14.2)
    model = clearwell.detect(made.table[made.during(0, 13)]).model
    result = model.predict(made.table[made.during(12)])
    pd.testing.assert_frame_equal(result.table, clearwell.detect(made.table).table[made.during(13)])
    assert "96 rows were passed over" in result.notes[-1]


def test_the_same_file_again_keeps_the_event_that_is_going_on(sonde, tmp_path):
    table = sonde().spill(15.5).table
    again = clearwell.detect(table).model.predict(table)
    assert again.table.empty
    assert again.facts["state"] == "event"
    for ending in ("html", "xlsx", "svg", "json", "csv"):
        clearwell.write(again, tmp_path / f"again.{ending}")


def test_an_analyser_result_that_comes_late_is_still_judged(sonde):
    table = sonde(step="4h").add("nh3n", 3, 15.8).table
    early = table.assign(nh3n=table["nh3n"].mask(table.index == table.index[-1]))
    first = clearwell.detect(early)
    assert (first.facts["state"], first.model.predict(table).facts["state"]) == ("normal", "event")


@pytest.mark.parametrize("slip", ["3D", "3650D"])
def test_a_misdated_row_neither_clears_the_station_nor_blocks_the_next_file(sonde, slip):
    made = sonde().spill(14.5, 14.7)
    first = made.table[made.during(0, 14)].copy()
    first.iloc[-1, 0] += pd.Timedelta(slip)
    result = clearwell.detect(first)
    assert result.facts["state"] == "unknown"
    assert "may be misdated" in result.headline
    later = result.model.predict(made.table[made.during(14)])
    assert (len(later.table), later.facts["events"], later.facts["state"]) == (192, 1, "normal")


def test_empty_rows_for_the_rest_of_the_month_change_nothing(sonde):
    made = sonde().spill(14, 14.2)
    template = made.table.copy()
    template.loc[made.during(13), template.columns[1:]] = np.nan
    result = clearwell.detect(template)
    assert set(result.table["state"][made.during(13)]) == {"unknown"}
    assert result.model.predict(made.table).facts["events"] == 1


def test_old_readings_are_not_normal_now(sonde):
    table = sonde().table
    assert clearwell.detect(table, now="2025-03-17 00:30").facts["state"] == "normal"
    old = clearwell.detect(table, now="2025-03-18")
    assert old.facts["state"] == "unknown"
    assert "nothing has been read since 2025-03-16 23:45" in old.headline


def test_a_station_that_drops_out_of_the_export_is_told(sonde):
    made = sonde()
    both = pd.concat([made.table[made.during(0, 15)].assign(station=name) for name in "AB"])
    result = clearwell.detect(both).model.predict(made.table[made.during(15)].assign(station="A"))
    assert result.details["stations"][["station", "state"]].to_numpy().tolist() == [["B", "unknown"], ["A", "normal"]]


def test_a_new_column_learns_and_a_lost_one_is_silent(sonde):
    made = sonde()
    model = clearwell.detect(made.table[made.during(0, 15)].drop(columns="ph")).model
    sensors = model.predict(made.table[made.during(15)].drop(columns="do")).details["sensors"]
    assert sensors.set_index("sensor")["condition"][["ph", "do", "temp"]].tolist() == ["learning", "silent", "watched"]


def test_another_station_or_unit_is_refused(sonde):
    made = sonde(5)
    table = made.table.assign(station="A").rename(columns={"turbidity": "Raw water ammonia (mg/L)"})
    model = clearwell.detect(table).model
    with pytest.raises(clearwell.InputError, match="none of the model's stations: A"):
        model.predict(table.assign(station="B"))
    with pytest.raises(clearwell.InputError, match="none of the model's sensors"):
        model.predict(table[["time", "station"]].assign(zinc=1.0))


def test_a_model_keeps_its_settings_and_corrections(sonde, saved, tmp_path):
    made = sonde().spill(15.5)
    table = made.table.rename(columns={"nh3n": "AI-3"})
    first = clearwell.read(saved(table[made.during(0, 15)].to_csv(index=False)), columns={"AI-3": "nh3n"})
    clearwell.detect(first, alarms_a_month=1, sensors=["nh3n", "do"], save=tmp_path / "m.json")
    result = clearwell.load(tmp_path / "m.json").predict(saved(table[made.during(15)].to_csv(index=False), "next.csv"))
    assert result.facts["alarms_a_month"] == 1
    assert (
        set(result.details["sensors"]["sensor"]) == set(result.episodes["sensors"].item().split(", ")) == {"nh3n", "do"}
    )


def test_a_state_of_the_wrong_shape_is_refused_as_damaged(sonde, tmp_path):
    path = tmp_path / "m.json"
    clearwell.detect(sonde(1).table, save=path)
    file = json.loads(path.read_text(encoding="utf-8"))
    file["model"]["memories"][0]["snapshot"]["sensors"]["daily_shape"] = [[0.0]]
    path.write_text(json.dumps(file | {"sha256": checksum(file["model"])}), encoding="utf-8")
    with pytest.raises(clearwell.InputError, match="damaged"):
        clearwell.load(path)


def test_summer_time_is_no_gap_and_no_change_of_shape(sonde):
    made = sonde(40, "1h").spill(35, 35.2)
    zoned = made.table.assign(time=made.table["time"].dt.tz_localize("UTC").dt.tz_convert("Europe/Berlin"))
    episode = clearwell.detect(zoned).episodes
    assert episode["start"].tolist() == [made.at(35).tz_localize("UTC")]
    assert "from 2025-04-05 02:00" in episode["sentence"].item()


def test_rows_that_fill_a_gap_later_are_judged_from_before_it(sonde):
    made = sonde().spill(14.1, 14.25)
    first = clearwell.detect(made.table[made.during(0, 14.05) | made.during(14.3, 14.5)])
    later = first.model.predict(made.table[made.during(13)])
    assert later.table.index.equals(made.table.index[made.during(14.05, 14.3) | made.during(14.5)])
    assert (later.episodes["start"].item(), later.facts["state"]) == (
        made.table["time"][made.during(14.1)].iloc[0],
        "normal",
    )
    again = later.model.predict(made.table[made.during(13)])
    assert (len(again.table), again.facts["state"]) == (0, "normal")


@pytest.mark.parametrize("rows", [2, 4, 90])
def test_many_rows_in_the_wrong_year_neither_clear_nor_blind_it(sonde, rows):
    made = sonde().spill(14.5, 14.7)
    first = made.table[made.during(0, 14)].copy()
    first.iloc[-rows:, 0] += pd.Timedelta("9862D")
    result = clearwell.detect(first)
    assert result.facts["state"] == "unknown"
    later = result.model.predict(made.table[made.during(14)])
    assert (len(later.table), later.facts["events"], later.facts["state"]) == (192, 1, "normal")


@pytest.mark.parametrize("slip", ["10D", "365D"])
def test_a_file_misdated_into_the_past_is_not_normal(sonde, slip):
    made = sonde().spill(15.5)
    new = made.table[made.during(15)]
    result = clearwell.detect(made.table[made.during(0, 15)]).model.predict(
        new.assign(time=new["time"] - pd.Timedelta(slip))
    )
    assert result.facts["state"] == "unknown"
    assert "none was judged" in result.headline


def test_a_clock_that_sticks_is_not_normal(sonde):
    made = sonde().spill(15.9).set("time", sonde().at(15.875), 15.88)
    assert clearwell.detect(made.table).facts["state"] == "unknown"


def test_hours_of_rows_with_no_reading_are_not_normal(sonde, saved):
    made = sonde()
    made.table.loc[made.during(15.5), made.table.columns[1:]] = np.nan
    assert clearwell.detect(made.table).facts["state"] == "unknown"
    assert clearwell.detect(saved(made.table.to_csv(index=False, na_rep="---"))).facts["state"] == "unknown"


def test_narrowing_the_sensors_for_one_run_loses_no_learning(sonde):
    made = sonde().spill(15.5)
    narrowed = clearwell.detect(made.table[made.during(0, 14.9)]).model.predict(
        made.table[made.during(14.9, 15)], sensors="ph"
    )
    assert narrowed.model.predict(made.table[made.during(15)], sensors=["nh3n", "do"]).facts["state"] == "event"


def test_a_gap_that_is_filled_from_its_end_is_judged_whole(sonde):
    made = sonde().spill(14.1, 14.25)
    model = clearwell.detect(made.table[made.during(0, 14.05) | made.during(14.33, 14.4)]).model
    model = model.predict(made.table[made.during(14.3, 14.5)]).model
    assert model.predict(made.table[made.during(14, 14.6)]).facts["events"] == 1


def test_late_readings_that_cannot_be_judged_are_told_once(sonde):
    made = sonde().spill(14.1, 14.25)
    without = made.table.copy()
    without.loc[made.during(14.05, 14.33), ["nh3n", "do"]] = np.nan
    late = clearwell.detect(without[made.during(0, 14.4)]).model.predict(made.table[made.during(14, 14.5)])
    assert late.facts["state"] == "unknown"
    assert "came too late to be judged" in late.headline
    assert late.model.predict(made.table[made.during(14, 14.6)]).facts["state"] == "normal"


@pytest.mark.parametrize("ahead", ["2h", "8h"])
def test_a_row_some_hours_ahead_hides_no_spill(sonde, ahead):
    made = sonde().spill(14.03, 14.3)
    first = made.table[made.during(0, 14)].copy()
    first.iloc[-1, 0] += pd.Timedelta(ahead)
    told = clearwell.detect(first, now=made.at(14.005))
    assert (told.facts["state"], told.table["state"].iloc[-1]) == ("unknown", "unknown")
    for model in (told.model, clearwell.detect(first).model):
        assert model.predict(made.table[made.during(14, 14.06)]).facts["state"] == "event"


@pytest.mark.parametrize("code", "DMC")
def test_a_piece_with_only_bad_codes_is_at_fault(sonde, saved, code):
    made = sonde().add("nh3n", 2, 15.9)
    table = made.table.rename(columns={"nh3n": "氨氮"}).assign(氨氮标识=np.where(made.during(15.9), code, "N"))
    model = clearwell.detect(saved(table[made.during(0, 15.9)].to_csv(index=False))).model
    assert set(model.predict(saved(table[made.during(15.9)].to_csv(index=False), "next.csv")).table["state"]) == {
        "fault"
    }


def test_a_piece_with_only_words_under_a_tag_is_at_fault(sonde):
    made = sonde()
    table = made.table.rename(columns={"nh3n": "AIT301"})
    result = clearwell.detect(table[:-3]).model.predict(table[-3:].assign(AIT301="Bad"))
    assert set(result.table["kind"]) == {"unusable"}


def test_a_mistyped_station_is_forgotten_and_a_closed_one_is_set_aside(sonde):
    made = sonde(50, "1h")
    first = made.table[made.during(0, 10)]
    model = clearwell.detect(
        pd.concat([first.assign(station="A"), first.assign(station="B"), first[-1:].assign(station="A1")])
    ).model
    soon = model.predict(made.table[made.during(10, 12)].assign(station="A"))
    assert set(soon.details["stations"]["station"]) == {"A", "B"}
    later = soon.model.predict(made.table[made.during(12)].assign(station="A"))
    assert later.facts["state"] == "normal"
    assert later.notes[-1].endswith("B.")


def test_newest_readings_with_no_time_or_the_last_time_again_are_not_normal(sonde):
    made = sonde().spill(15.99)
    undated = sonde().spill(15.95).set("time", pd.NaT, 15.95)
    assert clearwell.detect(undated.table).facts["state"] == "unknown"
    model = clearwell.detect(made.table).model
    assert model.predict(made.table[-1:]).facts["state"] == "normal"
    assert model.predict(made.table[-1:].assign(nh3n=3.0)).facts["state"] == "unknown"

"""A saved model is whole, and goes on from new rows alone."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import clearwell
from clearwell import InputError
from clearwell.forecasting.trained import Trained


def write(table, name, **options):
    table.to_csv(name, index=False, encoding="utf-8", **options)
    return name


def polluted(table):
    return table.assign(codmn=table["codmn"] + 8.5 * (table.index >= len(table) - 4))


def test_it_keeps_its_limit_and_advice_until_others_are_given(river, tmp_path):
    path = tmp_path / "model.json"
    clearwell.forecast(river()[:80], "codmn", 3, limit="III", threshold=0.3, action="Add carbon.", save=path)
    result = clearwell.forecast(polluted(river())[80:], model=path)
    assert (result.state, result.limit.grade, result.headline.endswith("Add carbon.")) == ("warning", "III", True)
    for options, expected in [
        ({"limit": 20}, (20, 0.3, "Add carbon.")),
        ({"threshold": 0.5, "action": ""}, (6, 0.5, "")),
    ]:
        limit = clearwell.forecast(river(), model=path, **options).limit
        assert (limit.high, limit.threshold, limit.action) == expected


def test_a_new_number_keeps_the_direction_that_was_given(river):
    table = river().rename(columns={"codmn": "Pegel"})
    model = clearwell.forecast(table, "Pegel", limit=2, below=True).model
    assert model.predict(table, limit=1).limit.low == 1


def test_morning_by_morning_it_forecasts_as_from_the_whole_file_and_never_trains(
    station, fitted, tmp_path, monkeypatch
):
    path = tmp_path / "model.json"
    fitted.model.save(path)
    monkeypatch.delattr(Trained, "fit_twice")
    for day in range(360, 385):
        result = clearwell.forecast(station.iloc[day : day + 1], model=path, save=path)
    whole = fitted.model.predict(station.iloc[:385])
    pd.testing.assert_frame_equal(result.table, whole.table, rtol=1e-4)
    assert result.facts["track_record"] == whole.facts["track_record"]
    assert result.skill.forecasts == whole.skill.forecasts > fitted.skill.forecasts


def test_the_same_rows_twice_change_nothing_and_a_correction_holds(station, fitted):
    once = fitted.model.update(station.iloc[360:370])
    assert once.update(station.iloc[365:370]).model_dump(mode="json") == once.model_dump(mode="json")
    corrected = station.iloc[:370].assign(codmn=lambda table: table["codmn"].mask(table.index == 369, 4.44))
    pd.testing.assert_frame_equal(once.predict(corrected[368:]).table, fitted.model.predict(corrected).table, rtol=1e-4)


def test_readings_that_it_never_saw_are_named(station, fitted):
    assert "The readings of 12 days are missing" in str(fitted.model.predict(station.iloc[372:375]))
    assert "missing" not in str(fitted.model.predict(station.iloc[360:375]))


def test_a_mistyped_date_that_was_taken_in_does_not_stay(river):
    table = river()
    model = clearwell.forecast(table[:80], "codmn", 2, limit=6).model
    slipped = model.predict(table[80:81].assign(time=pd.Timestamp("2025-03-21")))
    assert slipped.state == "unknown"
    again = slipped.model.predict(table[80:82])
    assert (again.state, again.facts["last_time"][:10]) == ("clear", "2024-03-22")


def test_a_leap_in_one_file_is_confirmed_by_the_next(river):
    table = polluted(river())
    first = clearwell.forecast(table[:86], "codmn", 2, limit=6).model.predict(table[86:87])
    assert (first.state, first.model.predict(table[87:88]).state) == ("watch", "warning")


def test_new_rows_with_an_empty_column_are_a_silent_analyser(station, fitted):
    assert fitted.model.predict(station.iloc[360:370].assign(codmn=np.nan)).facts["reason"] == "silent"
    assert fitted.model.predict(station.iloc[360:370].assign(turbidity=np.nan)).table.notna().all(axis=None)


def test_an_unfinished_day_is_completed_by_new_rows(tmp_path):
    rng, times = np.random.default_rng(0), pd.date_range("2024-01-01", periods=24 * 95 + 3, freq="h")
    table = pd.DataFrame(
        {"time": times, "do": 9 - 3 * np.cos(times.hour * np.pi / 12) + rng.normal(0, 0.2, len(times))}
    )
    clearwell.forecast(table[:-40], "do", 2, step="1d", save=tmp_path / "model.json")
    new, whole = (clearwell.forecast(rows, model=tmp_path / "model.json") for rows in (table[-40:], table))
    pd.testing.assert_frame_equal(new.table, whole.table)
    assert new.history.iloc[-2:].tolist() == pytest.approx([table["do"][-51:-27].mean(), table["do"][-27:-3].mean()])
    assert new.table["time"][0] == times[-1].normalize()


def test_it_keeps_its_sample_type(river):
    raw = river().assign(sample_type="raw")
    finished = raw.assign(sample_type="finished", codmn=raw["codmn"] / 3)
    model = clearwell.forecast(raw, "codmn", 2).model
    assert model.predict(pd.concat([finished, raw])).history.iloc[-1] == raw["codmn"].iloc[-1]
    with pytest.raises(InputError, match="“Raw water”, not “Finished water”"):
        model.predict(finished)


def test_the_morning_command_reads_the_next_file_as_the_first(river, run):
    table = polluted(river(96)).assign(codmn=lambda table: 1000 * table["codmn"]).rename(columns={"codmn": "AIT301"})
    write(table[:92].assign(Spare=1), "history.csv", date_format="%d/%m/%Y")
    write(table[92:], "today.csv", date_format="%d/%m/%Y")
    corrections = ["--column", "AIT301=codmn (µg/L)", "--column", "Spare=ignore"]
    assert run("forecast", "history.csv", *corrections, "--target", "codmn", "--limit", "6", "--save", "m.json")[0] == 0
    morning = ["forecast", "today.csv", "--model", "m.json", "--save", "m.json", "--fail-on-warning", "--out", "n.json"]
    assert run(*morning)[0] == run(*morning)[0] == 3
    assert json.loads(Path("n.json").read_text(encoding="utf-8"))["last_time"][:10] == "2024-04-05"
    assert clearwell.forecast("today.csv", model="m.json").history.iloc[-1] == pytest.approx(table["AIT301"][95] / 1000)
    assert run("forecast", "today.csv", "--model", "m.json", "--out", "m.json")[0] == 2


def test_summer_time_does_not_shift_what_it_remembers():
    times = pd.date_range("2024-03-28", periods=96, freq="h", tz="Europe/Berlin")
    table = pd.DataFrame({"time": times, "do": 9 + np.random.default_rng(0).normal(0, 0.2, 96).cumsum()})
    model = clearwell.forecast(table[:80], "do", 2).model
    pd.testing.assert_series_equal(model.predict(table[80:]).history, model.predict(table).history)


def test_a_file_of_summer_rows_goes_on_from_one_that_began_in_winter(tmp_path):
    times = pd.date_range("2024-03-28", periods=96, freq="h", tz="Europe/Berlin")
    table = pd.DataFrame({"time": times, "do": 9 + np.random.default_rng(0).normal(0, 0.2, 96).cumsum()})
    model = clearwell.forecast(write(table[:90], tmp_path / "history.csv"), "do", 2).model
    history = model.predict(write(table[90:], tmp_path / "new.csv")).history
    assert (history.tolist(), history.index[-1]) == (pytest.approx(table["do"].tolist()), times[-1].tz_localize(None))


def test_a_saved_model_counts_from_the_last_row_as_a_fresh_fit_does(river):
    table = river().assign(ph=7.5, codmn=lambda table: table["codmn"].mask(table.index == 89))
    fresh = clearwell.forecast(table, "codmn", 2)
    pd.testing.assert_frame_equal(fresh.model.predict(table).table, fresh.table)


@pytest.fixture
def folder(river, tmp_path):
    parts = [
        river(seed=seed).assign(station=name, do=lambda table: 12 - table["codmn"]) for seed, name in enumerate("AB")
    ]
    table = pd.concat(parts)
    clearwell.forecast(table.query("time < '2024-03-25'"), ["codmn", "do"], 2, limit="III", save=tmp_path / "models")
    return tmp_path / "models", table.query("time >= '2024-03-25'")


def test_a_folder_needs_no_target_or_limit(folder, run):
    models, new = folder
    result = clearwell.forecast(new, model=models)
    assert (result.state, len(result.overview), set(result.facts["limits"])) == ("clear", 4, {"codmn", "do"})
    write(new.assign(codmn=new["codmn"] + 8 * (new["station"] == "B")), "new.csv")
    status, out, _err = run("forecast", "new.csv", "--model", models, "--save", models, "--fail-on-warning")
    assert (status, out.startswith("Warning for 1 of 4 series: Permanganate index at B.")) == (3, True)
    assert len(clearwell.forecast(new, "do", model=models, station="a").overview) == 1


def test_a_station_or_a_column_that_the_new_file_lacks_is_not_forgotten(folder):
    models, new = folder
    result = clearwell.forecast(new.query("station == 'A'"), model=models)
    assert result.overview.query("state == 'unknown'")["station"].tolist() == ["B", "B"]
    result = clearwell.forecast(new.drop(columns="do"), model=models)
    assert (result.state, result.failed["target"].tolist()) == ("unknown", ["do", "do"])


def test_a_damaged_model_in_a_folder_stops_no_other(folder):
    models, new = folder
    for file in models.glob("B_*"):
        file.write_text("{", encoding="utf-8")
    for rows in (new, new.query("station == 'A'")):
        result = clearwell.forecast(rows, model=models)
        assert (result.state, len(result.overview), len(result.failed)) == ("unknown", 2, 2)


@pytest.mark.parametrize("days", [3, 10])
@pytest.mark.parametrize("now", [None, "2024-03-21 08:00"])
def test_a_date_typed_a_few_days_ahead_does_not_block_the_next_run(river, days, now):
    table = river()
    model = clearwell.forecast(table[:80], "codmn", 2, limit=6).model
    model = model.predict(table[80:81].assign(time=lambda rows: rows["time"] + pd.Timedelta(days=days)), now=now).model
    assert model.predict(table[81:82]).facts["last_time"][:10] == "2024-03-22"


def test_a_correction_alone_is_taken_in_and_a_blank_erases_nothing(river):
    table = polluted(river()).assign(ph=7.5)
    model = clearwell.forecast(table[:80], "codmn", 2, limit=6).model.update(table[80:])
    corrected = model.predict(table[83:84].assign(codmn=4.44))
    assert (corrected.history["2024-03-24"], corrected.state) == (4.44, "warning")
    assert "ends before the newest readings" in " ".join(corrected.notes)
    assert model.predict(table[85:].assign(codmn=np.nan)).state == "warning"


def test_rows_with_a_zone_of_their_own_are_converted(river, tmp_path):
    table = river().assign(time=pd.date_range("2024-01-01", periods=90, freq="h"))
    model = clearwell.forecast(clearwell.read(table[:80], timezone="UTC+8"), "codmn", 2).model
    in_utc = table[80:].assign(time=(table["time"] - pd.Timedelta(hours=8)).dt.strftime("%Y-%m-%dT%H:%M:%SZ"))
    for rows, last in ((table[80:], "2024-01-04 17:00"), (in_utc, "2024-01-04 09:00")):
        result = model.predict(write(rows, tmp_path / "new.csv"))
        assert (len(result.history), result.history.index[-1]) == (90, pd.Timestamp(last))


@pytest.mark.parametrize("header", ["原水氨氮（mg/L）", "原水NH3-N(mg/L)"])
def test_a_header_may_be_spelt_another_way_next_month(river, tmp_path, header):
    table = (
        river(130).rename(columns={"codmn": "原水氨氮(mg/L)"}).assign(**{"原水浊度(NTU)": 5 * river(130, 1)["codmn"]})
    )
    clearwell.forecast(table[:120], list(table)[1:], 2, save=tmp_path, workers=1)
    same, respelt = (
        clearwell.forecast(table[120:].rename(columns={"原水氨氮(mg/L)": name}), model=tmp_path)
        for name in ("原水氨氮(mg/L)", header)
    )
    pd.testing.assert_frame_equal(respelt.table, same.table)
    with pytest.raises(InputError, match="g/L, and the model in mg/L"):
        clearwell.forecast(table[120:].rename(columns={"原水氨氮(mg/L)": "原水氨氮(µg/L)"}), model=tmp_path)


def test_a_series_with_readings_and_no_model_is_left_out(folder):
    models, new = folder
    next(models.glob("B_do*")).unlink()
    assert clearwell.forecast(new, model=models).failed[["station", "target"]].to_numpy().tolist() == [["B", "do"]]
    assert clearwell.forecast(new.assign(do=new["do"].mask(new["station"] == "B")), model=models).state == "clear"


def test_a_whole_file_dated_a_month_ahead_hides_no_later_spill(river):
    table = polluted(river())
    model = clearwell.forecast(table[:80], "codmn", 2, limit=6).model
    slipped = table[80:86].assign(time=lambda rows: rows["time"] + pd.DateOffset(months=1))
    with pytest.raises(InputError, match="up to 2024-04-26, later than `now`"):
        model.predict(slipped, now="2024-03-26 20:00")
    model = model.update(slipped)
    with pytest.raises(InputError, match=r"has seen readings up to 2024-04-26.*give `now`"):
        model.predict(table[86:])
    result = model.predict(table[86:], now="2024-03-30 20:00")
    assert (result.state, result.model.predict(table[89:]).facts["last_time"][:10]) == ("warning", "2024-03-30")


def test_an_indicator_that_a_long_export_lacks_is_a_gap(station, fitted):
    new = station.iloc[360:364].assign(turbidity=np.nan)
    long = new.melt("time", var_name="parameter", value_name="value").dropna()
    pd.testing.assert_frame_equal(fitted.model.predict(long).table, fitted.model.predict(new).table)


def test_an_old_file_given_again_drops_no_reading_from_after_an_outage(river):
    table = river()
    model = clearwell.forecast(table[:70], "codmn", 2).model.update(table[70:75]).update(table[88:])
    with pytest.raises(InputError, match="add the newest rows"):
        model.predict(table[70:75])


def test_a_tag_that_ends_in_ten_digits_finds_its_model(river, tmp_path):
    table = river().rename(columns={"codmn": "AIT-2024010112"})
    clearwell.forecast(table, "AIT-2024010112", 2, limit=6, save=tmp_path)
    assert clearwell.forecast(table, model=tmp_path).state == "clear"

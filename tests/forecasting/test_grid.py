import numpy as np
import pandas as pd
import pytest

import clearwell
from clearwell import InputError


def series(times, seed=0):
    times = pd.DatetimeIndex(times)
    return pd.DataFrame({"time": times, "codmn": np.random.default_rng(seed).uniform(3, 4, len(times)).round(2)})


def every(freq, periods=30, end="2024-03-31"):
    return pd.date_range(end=end, periods=periods, freq=freq)


def on_days(*days):
    return [month.replace(day=day) for month in every("MS", 10) for day in days]


JITTER = np.random.default_rng(0).uniform(-1, 1, 30)


@pytest.mark.parametrize(
    ("times", "horizon", "expected"),
    [
        (every("15min"), "30min", ["2024-03-31 00:15", "2024-03-31 00:30"]),
        (every("4h"), "8h", ["2024-03-31 04:00", "2024-03-31 08:00"]),
        (every("h") + pd.to_timedelta((3 * JITTER).round(), "min"), 1, ["2024-03-31 01:00"]),
        (every("D") + pd.Timedelta(hours=8), "2d", ["2024-04-01 08:00", "2024-04-02 08:00"]),
        (every("D") + pd.to_timedelta(10 + 2 * JITTER, "h"), 1, ["2024-04-01"]),
        (every("B"), 2, ["2024-03-30", "2024-03-31"]),
        (every("W-TUE"), "2w", ["2024-04-02", "2024-04-09"]),
        (every("7D") + pd.to_timedelta((1.4 * JITTER).round(), "D"), 1, ["2024-04-07"]),
        (every("14D"), 1, ["2024-04-14"]),
        (on_days(1, 11, 21), "1mo", ["2024-04-01", "2024-04-11", "2024-04-21"]),
        (on_days(1, 16), "1 month", ["2024-04-01", "2024-04-16"]),
        (on_days(1, 15), 3, ["2024-04-01", "2024-04-15", "2024-05-01"]),
        (every("SME"), 2, ["2024-04-15", "2024-04-30"]),
        (every("ME"), "2个月", ["2024-04-30", "2024-05-31"]),
        (
            every("MS") + pd.to_timedelta((12 + 9 * (JITTER - np.median(JITTER))).round(), "D"),
            "60d",
            ["2024-04-13", "2024-05-13"],
        ),
        (every("QS"), pd.Timedelta(days=90), ["2024-04-01"]),
        ([*every("MS", 20, "2023-01-01"), *every("D", 70)], 1, ["2024-04-01"]),
    ],
)
def test_the_step_is_found(times, horizon, expected):
    table = clearwell.forecast(series(times), "codmn", horizon).table
    assert table["time"].tolist() == [pd.Timestamp(time) for time in expected]
    assert table["step"].tolist() == list(range(1, len(expected) + 1))


def test_row_order_repeats_and_empty_rows_change_nothing():
    clean = series(every("D", 60)).drop(index=[20, 21, 40])
    messy = pd.concat([clean, clean.iloc[5:9], pd.DataFrame({"time": every("D", 60)[[20, 40]]})]).sample(
        frac=1, random_state=0
    )
    pd.testing.assert_frame_equal(*(clearwell.forecast(table, "codmn", 3).table for table in (clean, messy)))


def test_lags_are_by_time_and_not_by_row():
    weekly = series(every("D", 90)).assign(codmn=lambda table: table["time"].dt.day_of_week ** 2 % 5 + 2.0)
    table = clearwell.forecast(weekly.drop(index=[50, 71, 72, 80, 86]), "codmn", 7).table
    assert table["forecast"].tolist() == (table["time"].dt.day_of_week ** 2 % 5 + 2.0).tolist()


def test_a_missing_latest_reading_still_forecasts_past_the_last_row():
    table = series(every("D", 50)).assign(ph=7.0)
    table.loc[48:, "codmn"] = np.nan
    result = clearwell.forecast(table, "codmn", 2)
    assert result.table["time"].astype(str).tolist() == ["2024-04-01", "2024-04-02"]
    assert (
        result.table["forecast"].tolist()
        == clearwell.forecast(table.iloc[:48], "codmn", 4).table["forecast"].tolist()[2:]
    )
    assert "2024-03-29" in str(result)


def test_zoned_times_come_back_zoned_across_the_clock_change():
    table = clearwell.forecast(
        series(pd.date_range(end="2024-10-27 01:00", periods=50, freq="h", tz="Europe/Berlin")), "codmn", 3
    ).table
    assert table["time"].dt.strftime("%H%z").tolist() == ["02+0200", "02+0100", "03+0100"]


def test_a_coarser_step_averages_and_leaves_out_the_unfinished_period():
    table = series(every("h", 24 * 20 + 4, "2024-03-31 03:00"))
    result = clearwell.forecast(table, "codmn", 1, step="1d")
    assert result.table["time"].tolist() == [pd.Timestamp("2024-03-31")]
    assert result.history.iloc[-1] == pytest.approx(table["codmn"].iloc[-28:-4].mean())


def test_one_station_is_forecast_from_its_own_rows():
    east, west = series(every("D")).assign(station="East"), series(every("D"), 1).assign(station="West")
    mixed, alone = (
        clearwell.forecast(table, "codmn", 2, station="east").table for table in (pd.concat([west, east]), east)
    )
    pd.testing.assert_frame_equal(mixed, alone)
    with pytest.raises(InputError, match="look like stations"):
        clearwell.forecast(pd.concat([west, east]).rename(columns={"station": "Messstelle"}), "codmn")


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (series(every("D")), {"target": "cod"}, "no column 'cod'.*time, codmn"),
        (series(every("D", 3)), {}, "too few usable rows"),
        (series(every("D")).assign(codmn=np.nan), {}, "too few usable rows"),
        (series(every("D")).drop(columns="time"), {}, "no column of dates"),
        (series([*every("D"), "2042-03-31"]), {}, "2042-03-31 is years away"),
        (series([*every("min", 20, "1990-01-01"), *every("min")]), {}, "steps of 1 minute"),
        (series(every("D")), {"horizon": 0}, "at least one step"),
        (series(every("D")), {"horizon": "3m"}, "not a duration"),
        (series(every("D")), {"horizon": 10**6}, "limit is 750"),
        (series(every("D")), {"limit": "VI"}, "I, II, III"),
        (series(every("D")), {"station": "East"}, "no station column"),
    ],
)
def test_bad_input_is_named(table, options, message):
    with pytest.raises(InputError, match=message):
        clearwell.forecast(table, **{"target": "codmn"} | options)

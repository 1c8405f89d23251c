import pandas as pd
import pytest

import clearwell


def times(*cells, header="time", **options):
    table = clearwell.read(pd.DataFrame({header: cells, "pH": 7.0}), **options).table
    return table["time"].dt.strftime("%Y-%m-%d %H:%M").tolist()


@pytest.mark.parametrize(
    "cell",
    [
        "2024-03-15T14:00:00",
        "2024-03-15T14:00:00+08:00",
        "2024/3/15 14:00",
        "2024.3.15 14:00",
        "2024年3月15日14时",
        "2024年3月15日 星期五 下午2:00",
        "２０２４－０３－１５ １４：００",
        "15/03/2024 14:00",
        "3/15/2024 2:00:00 PM",
        "15-Mar-24 14:00",
        "March 15, 2024 2 pm",
        "2024031514",
        "45366.58333",
        45366.583333333,
    ],
)
def test_one_moment_in_many_spellings(cell):
    assert times(cell) == ["2024-03-15 14:00"]


@pytest.mark.parametrize(
    ("cells", "days"),
    [
        (["2024-03", "2024年4月", "May-24", "202406", "2024Q3"], ["03-01", "04-01", "05-01", "06-01", "07-01"]),
        (["2024年3月上半月", "2024年3月下半月", "2024年4月中旬"], ["03-01", "03-16", "04-11"]),
        ([2024.9, 2024.1, 2024.11], ["09-01", "10-01", "11-01"]),
        (["2024-03-15 23:00", "2024-03-15 24:00"], ["03-15", "03-16"]),
        ([f"24/03/{day}" for day in range(10, 28)], [f"03-{day}" for day in range(10, 28)]),
    ],
)
def test_periods_and_oddities(cells, days):
    assert [time[:10] for time in times(*cells)] == [f"2024-{day}" for day in days]


def test_the_option_settles_an_open_order():
    assert [times("03/04/2024", date_order=order)[0][5:10] for order in ("dmy", "mdy")] == ["04-03", "03-04"]


def test_date_and_clock_in_two_columns(saved):
    table = clearwell.read(saved("Date,Time,pH\n2024-03-15,8:00,7\n,2000,7\n")).table
    assert table["time"].astype(str).tolist() == ["2024-03-15 08:00:00", "2024-03-15 20:00:00"]


def test_a_year_is_never_invented():
    frame = pd.DataFrame({"监测时间": ["02-04 11:00"], "pH": 7.0})
    assert "time" not in clearwell.read(frame).table
    with pytest.raises(clearwell.InputError, match="`year`"):
        clearwell.forecast(frame, "ph")
    assert times("02-04 11:00", header="监测时间", year=2023) == ["2023-02-04 11:00"]


def test_the_repeated_autumn_hour_stays_two_hours():
    clocks = ["2024-10-27 01:00", "2024-10-27 02:00", "2024-10-27 02:00", "2024-10-27 03:00"]
    standard = [f"2024-10-27 0{hour}:00" for hour in range(4)]
    assert (
        times(*(clock + zone for clock, zone in zip(clocks, ["+02:00"] * 2 + ["+01:00"] * 2, strict=True))) == standard
    )
    assert times(*clocks, timezone="Europe/Berlin") == standard


def test_a_row_with_an_impossible_date_is_kept_and_named():
    samples = clearwell.read(pd.DataFrame({"date": ["2024-02-28", "2024-02-29", "2024-02-30"], "pH": 7.0}))
    assert samples.table["time"].isna().tolist() == [False, False, True]
    assert "'2024-02-30'" in samples.notes[0]

import numpy as np
import pandas as pd
import pytest

from clearwell.series.checks import checked, checked_for_codes
from clearwell.series.interpolation import is_interpolated
from clearwell.series.traces import Status, Trace
from clearwell.series.travel import surprises, travel_between
from clearwell.tables.described import Column

CODMN, FLOW, TEMP = Column("codmn", "codmn", "codmn"), Column("flow", "flow"), Column("temp", "temp", "temp")


def trace(values, status=None):
    times = pd.date_range("2024-01-01", periods=len(values), freq="4h").to_numpy("datetime64[us]")
    return Trace(times, np.array(values, float), np.zeros(len(values), np.uint8) if status is None else status)


def calm(count=200, seed=0):
    return (3.5 + np.random.default_rng(seed).normal(0, 0.2, count)).round(2).tolist()


def verdicts(ending, column=CODMN, start=None):
    status = checked(trace([*(calm() if start is None else start), *ending]), column).status
    assert not status[: -len(ending)].any()
    return [Status(each).name.lower() for each in status[-len(ending) :]]


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ([0, 0, 0, 3.4], ["zero", "zero", "zero", "plain"]),
        ([999, 999, 3.4], ["code", "code", "plain"]),
        ([12, 3.4], ["jump", "plain"]),
        ([12, 12.5], ["jump", "plain"]),
        ([12, 30, 70], ["jump", "plain", "plain"]),
        ([0.02], ["jump"]),
        ([4.4, 5.3, 6.1, 7.4], ["plain"] * 4),
        ([3.33] * 7, ["plain"] * 5 + ["stuck"] * 2),
    ],
)
def test_what_is_set_aside(ending, expected):
    assert verdicts(ending) == expected


def test_an_earlier_fault_excuses_no_later_one():
    values = [*calm(), 99, *calm(100, 1), *[0] * 40, *calm(100, 2), *[3.3] * 30, *calm(100, 3)]
    for ending, expected in [([99], Status.JUMP), ([0], Status.ZERO), ([3.1] * 11, Status.STUCK)]:
        assert checked(trace([*values, *ending]), CODMN).status[-1] == expected


def test_zeros_and_rests_that_belong_to_a_series_are_believed():
    rng = np.random.default_rng(0)
    rain = (rng.exponential(5, 300) * (rng.random(300) < 0.3)).round(1)
    assert Status.ZERO not in checked(trace([*rain, *[0] * 60]), FLOW).status
    cooling = np.linspace(8, 0.1, 200) + rng.normal(0, 0.05, 200)
    assert set(verdicts([0] * 100, TEMP, np.abs(cooling).round(2) + 0.01)) == {"plain"}
    at_floor = [value for seed in range(6) for value in (*calm(30, seed), *[2.5] * 40)]
    assert not checked(trace(at_floor), CODMN).status[-140:].any()


def test_non_detects_are_never_stuck():
    status = np.r_[np.zeros(200), np.full(50, Status.BELOW)].astype(np.uint8)
    np.testing.assert_array_equal(checked(trace([*calm(), *[0.25] * 50], status), CODMN).status, status)


def test_a_storm_in_an_unknown_input_is_believed():
    assert not checked_for_codes(trace([*calm(), 99.9, 0, 0, 0])).status.any()


@pytest.mark.parametrize("seed", range(12))
def test_a_status_never_depends_on_later_readings(seed):
    rng, values = np.random.default_rng(seed), np.array(calm(500, seed))
    for start in rng.integers(0, 480, 14):
        values[start : start + rng.choice([1, 2, 8, 20])] = rng.choice([0, 999, 15, 3.3, 3.3, 0.05])
    whole = checked(trace(values), CODMN).status
    assert whole.any()
    for end in rng.integers(1, 500, 40):
        np.testing.assert_array_equal(checked(trace(values[:end]), CODMN).status, whole[:end])


@pytest.mark.parametrize("every", [2, 7, 30])
@pytest.mark.parametrize("decimals", [2, 9])
def test_a_drawn_line_is_told_from_a_smooth_sensor(every, decimals):
    rng = np.random.default_rng(0)
    walk = pd.Series(40 + rng.normal(0, 0.8, 1200).cumsum())
    assert is_interpolated(walk.where(walk.index % every == 0).interpolate().round(decimals).to_numpy())
    smooth = 15 + 4 * np.sin(np.arange(1200) / (2 * every)) + rng.normal(0, 0.01, 1200)
    assert not any(is_interpolated(np.round(np.asarray(values), decimals)) for values in (walk, smooth))


@pytest.mark.parametrize("seed", range(5))
def test_the_travel_time_is_found_and_a_shared_day_is_no_river(seed):
    rng, lag = np.random.default_rng(seed), 2 + 5 * seed
    day = np.sin(np.arange(2000) * np.pi / 12)
    above, apart = (rng.normal(0, 0.1, 2000).cumsum() for _station in range(2))
    below = np.roll(above, lag) + rng.normal(0, 0.1, 2000)
    below[rng.random(2000) < 0.1] = np.nan
    found, unrelated = (travel_between(surprises(x + day, 24), surprises(below + day, 24), 100) for x in (above, apart))
    assert (found.steps, found.strength > 10, unrelated.strength < 4) == (lag, True, True)

"""From scores to an event: when it begins, which sensors are in it, and when it is over."""

from math import isnan, nan

import numpy as np

from clearwell.detecting.adapting import adopt, quantile
from clearwell.detecting.calibration import is_after_gap, is_modest
from clearwell.detecting.expecting import FAR, SLOW_STEP, error_of, time_covered
from clearwell.detecting.extremes import has_run_out, restore_level
from clearwell.detecting.noise import has_reversed
from clearwell.detecting.scoring import is_judged
from clearwell.detecting.state import PERIODS_KEPT, Doubt, Kind, Nature, Sensor, State, Station
from clearwell.detecting.stillness import is_held
from clearwell.detecting.zeros import is_at_zero
from clearwell.durations import DAY, HOUR
from clearwell.neural.runtime import part

USUAL_ALARMS = 4.0  # a month
# Fitted to how often real rivers cross each threshold; see benchmarks/detection_rates.py.
_USUAL_THRESHOLD, _THRESHOLD_POWER = 1.5, 0.5

_PERIOD, _ORDINARY_SHARE, _ROUGHEST = 6 * HOUR, 0.7, 2.5
_JOINS = 1.0  # widths
_HOLDS = 3.0
_LARGE, _LARGE_AND_HARMFUL = 8.0, 3.0  # units
_PULSE_READINGS, _PULSE_TIME = 24, 12 * HOUR
_GRAVE_PH, _GRAVE_RISE = 1.5, 5.0  # the latter, times the level
_MODEST_LASTS, _LARGE_LASTS, _GRAVE_LASTS = DAY, 3 * DAY, 14 * DAY  # before the new level is taken for the usual one
_FURTHER = 1.1  # a change that has grown by so much begins those days again
_FORMER_LEVEL_KEPT = 14 * DAY
_RESUMES_WITHIN = HOUR
_SWINGS_WITHIN = 4  # readings
_MOST_ROUTINE = 0.25  # of the last days
_LIKE, _LIKE_LONGER = 1.25, 2.0  # times the routine episode


def threshold_for(alarms_a_month: float) -> float:
    """For a station of ordinary roughness.

    >>> round(threshold_for(4), 2), threshold_for(1) > threshold_for(4) > threshold_for(30)
    (1.5, True)
    """
    return _USUAL_THRESHOLD * (USUAL_ALARMS / alarms_a_month) ** _THRESHOLD_POWER


@part
def learn_roughness(station: Station, score: float, time: float) -> None:
    """From the bulk of the scores and not from the alarms, or a discharge every night would silence itself."""
    station.period_peak = max(station.period_peak, score)
    if time - station.period_began < _PERIOD:
        return
    station.period_peaks[station.periods % PERIODS_KEPT] = station.period_peak
    station.periods += 1
    station.period_began, station.period_peak = time, 0.0
    station.roughness = min(max(quantile(station.period_peaks, PERIODS_KEPT, _ORDINARY_SHARE), 1.0), _ROUGHEST)


@part
def decide(station: Station, sensors: np.ndarray, is_high: bool, time: float) -> bool:
    """Let sensors join and leave the event. Return whether any is in it now."""
    was_going, is_any_moved = station.state == State.EVENT, False
    for at in range(len(sensors)):
        sensor = sensors[at]
        if not is_judged(sensor):
            continue
        # In a long event, every sensor would reach the edge of the usual at some time.
        least = FAR if was_going and not sensor.is_moved else _JOINS
        if is_high and max(abs(sensor.lasting), sensor.restless) > least:
            _join(station, sensor, time)
        elif sensor.is_moved and sensor.finding != Kind.NONE:  # a faulty sensor has no say
            sensor.is_moved = False
        elif sensor.is_moved and sensor.is_sound and not _is_still_out(sensor):
            _leave(sensor, time, DAY)
        if sensor.is_moved and sensor.is_sound:
            _follow(sensor, time)
        is_any_moved |= sensor.is_moved
    if is_any_moved:
        station.end = time
    return is_any_moved


@part
def _join(station: Station, sensor: Sensor, time: float) -> None:
    if sensor.is_moved:
        return
    if not station.is_open:
        station.is_open, station.start, station.announced = True, time, nan
    if isnan(station.announced):
        since = sensor.away_since
        if sensor.is_running_out or sensor.is_in_excess:
            since = min(since, sensor.usual_until + sensor.step)
        station.start = min(station.start, max(since, station.end + 1))
    sensor.is_moved, sensor.moved_for, sensor.reached, sensor.is_adopted = True, 0.0, 0.0, False
    sensor.level = sensor.calm_level  # it has been following the start of the change
    if sensor.step <= SLOW_STEP or abs(sensor.departures[1]) > abs(sensor.departures[0]) / 4:
        sensor.far_readings += 1  # the one before
    if sensor.finding == Kind.NOISE:
        sensor.finding = Kind.NONE


@part
def _is_still_out(sensor: Sensor) -> bool:
    """A pulse is over once it has mostly passed, and a modest step once the level might have strayed so far."""
    now, before = abs(sensor.departures[0]), abs(sensor.departures[1])
    if now > _HOLDS or (now > _JOINS and before > 2 * _HOLDS) or is_at_zero(sensor) or sensor.is_in_excess:
        return True
    if sensor.moved_for < min(_PULSE_READINGS * sensor.step, _PULSE_TIME):
        left = abs(sensor.value - sensor.expected)
        if left > max(FAR * sensor.unit, abs(sensor.peak_value - sensor.peak_expected) / 3):
            return True
    least = _LARGE_AND_HARMFUL if sensor.nature == Nature.POLLUTANT or sensor.nature == Nature.DISINFECTANT else _LARGE
    return abs(error_of(sensor)) > least * sensor.unit and not is_modest(sensor)


@part
def _follow(sensor: Sensor, time: float) -> None:
    restore_level(sensor)
    expected = sensor.level + sensor.shape
    peak = (sensor.value - expected) / sensor.unit
    if abs(peak) > _FURTHER * sensor.reached + _HOLDS and not is_modest(sensor):
        sensor.moved_for, sensor.reached = 0.0, abs(peak)
    if abs(sensor.value - expected) >= abs(sensor.peak_value - sensor.peak_expected) or sensor.peak == 0:
        sensor.peak, sensor.peak_at, sensor.peak_value, sensor.peak_expected = peak, time, sensor.value, expected
        sensor.peak_bound = int(sensor.is_over_range) - int(sensor.is_bound)
    sensor.far_readings += abs(sensor.departures[0]) > _JOINS
    sensor.moved_for += time_covered(sensor)
    if is_at_zero(sensor):  # never the usual level
        sensor.doubt = Doubt.AT_ZERO
    elif sensor.moved_for > max(_becomes_usual_after(sensor), 3 * sensor.step):
        _leave(sensor, time, _FORMER_LEVEL_KEPT)
    elif is_held(sensor, time):
        sensor.doubt = max(sensor.doubt, Doubt.HELD.value)


@part
def _becomes_usual_after(sensor: Sensor) -> float:
    if is_modest(sensor) and not sensor.is_running_out:
        return _MODEST_LASTS
    if sensor.nature == Nature.PH:
        is_grave = abs(sensor.value - sensor.expected) > _GRAVE_PH
    else:
        is_grave = sensor.nature != Nature.TURBIDITY and sensor.value > _GRAVE_RISE * abs(sensor.expected)
    return _GRAVE_LASTS if is_grave and abs(error_of(sensor)) > _LARGE * sensor.unit else _LARGE_LASTS


@part
def _leave(sensor: Sensor, time: float, remembered: float) -> None:
    sensor.is_moved = False
    left = abs(sensor.value - sensor.level - sensor.shape)
    sensor.is_adopted = left > max(FAR * sensor.unit, abs(sensor.peak_value - sensor.peak_expected) / 2)
    if left > sensor.unit:
        adopt(sensor, time, max(remembered, _LARGE_LASTS) if sensor.is_adopted else remembered)


@part
def note_gap(sensor: Sensor) -> None:
    """Remember that a departure began beside a gap, in case it becomes an event."""
    if sensor.peak != 0:
        return
    if abs(sensor.departures[0]) < FAR:
        sensor.doubt = Doubt.NONE
    elif is_after_gap(sensor):
        sensor.doubt = Doubt.AFTER_GAP


@part
def is_routine(station: Station, sensors: np.ndarray, changes: np.ndarray, lengths: np.ndarray) -> bool:
    """Whether the event has so far kept within one that the user marked: the same way, no further, not much longer."""
    for routine in range(len(lengths)):
        is_like = station.end - station.start <= _LIKE_LONGER * lengths[routine] + HOUR
        for at in range(len(sensors)):
            sensor = sensors[at]
            if sensor.is_moved:
                is_like &= _is_within(sensor, changes[routine, at]) and sensor.upset < _MOST_ROUTINE
        if is_like:
            return True
    return False


@part
def may_be_routine(sensor: Sensor, at: int, changes: np.ndarray) -> bool:
    is_like = False
    for routine in range(len(changes)):
        is_like |= _is_within(sensor, changes[routine, at])
    return is_like


@part
def _is_within(sensor: Sensor, marked: float) -> bool:
    if has_run_out(sensor):
        return False
    change = sensor.value - sensor.level - sensor.shape
    return min(_LIKE * marked, -FAR * sensor.unit) <= change <= max(_LIKE * marked, FAR * sensor.unit)


@part
def is_over(station: Station, sensors: np.ndarray, time: float) -> bool:
    """Of an open event with no sensor in it. While one that was in it swings, it may yet prove to be noise."""
    is_swinging = False
    for at in range(len(sensors)):
        sensor = sensors[at]
        is_swinging |= (
            is_judged(sensor)
            and sensor.peak != 0
            and has_reversed(sensor, _SWINGS_WITHIN)
            and sensor.reversal_count > 1
        )
    return not is_swinging and time - station.end >= _RESUMES_WITHIN

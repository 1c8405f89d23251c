"""How a sensor's level, daily shape and usual figures follow its readings."""

from math import ceil, floor, inf

import numpy as np

from clearwell.detecting.expecting import (
    LEAST_DAYS,
    SLOW_STEP,
    error_of,
    is_proportional,
    is_ready,
    level_read,
    set_level,
    slot_of,
    time_covered,
    within,
)
from clearwell.detecting.state import (
    DAILY_FIGURES,
    DAYS_KEPT,
    ERROR,
    FIRST_READINGS,
    HIGH,
    LOW,
    PAUSE,
    RANGE,
    REST,
    SLOTS_A_DAY,
    WANDER,
    ZIGZAG,
    Kind,
    Nature,
    Sensor,
)
from clearwell.durations import DAY, HOUR
from clearwell.neural.runtime import part

_LEVEL_TIME, _LEVEL_STEPS = HOUR, 4  # the level follows the readings with the longer of these lags
_SLOW_TIME, _SLOW_STEPS = DAY, 12
# In an ordinary day's error and wander: how far the level may leave the slow level, and how hard that is pulled.
_TETHER, _SLOW_PULL = 2.5, 1.5
_SHAPE_GAIN, _FIRST_SHAPE_GAIN = 0.2, 0.8  # a day
_LEAST_SHARE, _MOST_SHARE = -0.8, 5.0  # of the level, that a shape in proportion to it may add
_LEAST_DAY_STEPS = 4
_LOST_TRACK = 3 * HOUR
_CALM = 0.7  # widths
_NEAR_FORMER = 5.0  # units
_UPSET_TIME, _OFTEN_UPSET = 3 * DAY, 0.15
_LOST = 0.2  # of the first level
_DAY_WITH_EVENT = 1.2  # times the usual


@part
def learn(sensor: Sensor, time: float) -> None:
    """Learn from the newest reading. One that is far out pulls no harder than one at the edge of the usual."""
    spent = time_covered(sensor)
    if sensor.value != sensor.previous:
        sensor.changes += 1
        sensor.least_change = min(sensor.least_change, abs(sensor.value - sensor.previous))
    if sensor.learnt < FIRST_READINGS:
        _begin(sensor)
    else:
        _catch_up(sensor, time)
        is_tethered = _follow(sensor, time, spent)
        _note_error(sensor, spent, is_tethered)
        _note_day(sensor)
    sensor.learnt += 1
    sensor.followed_at = time
    sensor.upset -= sensor.upset * spent / (spent + _UPSET_TIME)
    sensor.day_length += spent  # a day is a day's worth of readings that were learnt from, wherever it begins
    if sensor.day_length >= max(DAY, _LEAST_DAY_STEPS * sensor.step) and sensor.learnt > FIRST_READINGS:
        _close_day(sensor)


@part
def _begin(sensor: Sensor) -> None:
    """From medians, since a sensor that has just been put in is often wrong."""
    count = sensor.learnt % FIRST_READINGS + 1
    sensor.first_readings[count - 1] = sensor.value
    sensor.level = sensor.slow_level = sensor.calm_level = quantile(sensor.first_readings, count, 0.5)
    if count == FIRST_READINGS:
        sensor.first_level = sensor.level
        for at in range(count):
            sensor.first_readings[at] = abs(sensor.first_readings[at] - sensor.level)
        size = max(sensor.level, 0.0) + sensor.resolution if is_proportional(sensor) else 1.0
        sensor.mean_error = sensor.recent_error = quantile(sensor.first_readings, count, 0.5) / size


@part
def _catch_up(sensor: Sensor, time: float) -> None:
    """With a level that strayed while it was not followed."""
    error = level_read(sensor) - sensor.level
    has_lost_track = time - sensor.followed_at > max(_LEVEL_STEPS * sensor.step, _LOST_TRACK)
    if has_lost_track and sensor.unit < abs(error) < 2 * sensor.width:
        _restart(sensor)


@part
def _restart(sensor: Sensor) -> None:
    """From the newest reading."""
    set_level(sensor, level_read(sensor))
    sensor.expected = sensor.value


@part
def _follow(sensor: Sensor, time: float, spent: float) -> bool:
    """Return whether the slow level holds the level back. That is how a rise too slow for the level is still seen."""
    if abs(sensor.departures[0]) < _CALM:
        sensor.calm_level, sensor.calm_error = sensor.level, sensor.recent_error
    age = sensor.days_seen * DAY + sensor.day_length
    lag, slow_lag = max(_LEVEL_TIME, _LEVEL_STEPS * sensor.step), min(max(_SLOW_TIME, _SLOW_STEPS * sensor.step), age)
    pull, slow_pull, tether = 3 * sensor.unit, 9 * sensor.unit, inf
    if is_ready(sensor):
        ordinary = _ordinary_day(sensor)
        pull, slow_pull, tether = sensor.unit, _SLOW_PULL * ordinary, _TETHER * ordinary
    slow_error = within(level_read(sensor) - sensor.slow_level, slow_pull)
    sensor.slow_level += slow_error * spent / (spent + slow_lag)
    if sensor.step < DAY / 3:
        misfit = within(slow_error / _slow_size(sensor), 1.0) if is_proportional(sensor) else slow_error
        _learn_shape(sensor, time, max(_SHAPE_GAIN, _FIRST_SHAPE_GAIN / (1 + age / DAY)) * misfit)
    sensor.level += within(level_read(sensor) - sensor.level, pull) * spent / (spent + lag)
    if abs(sensor.level - sensor.slow_level) <= tether:
        return False
    sensor.level = sensor.slow_level + within(sensor.level - sensor.slow_level, tether)
    sensor.calm_level = sensor.slow_level
    return True


@part
def _slow_size(sensor: Sensor) -> float:
    if is_proportional(sensor):
        return max(sensor.size - sensor.level + sensor.slow_level, sensor.resolution)
    return 1.0


@part
def _ordinary_day(sensor: Sensor) -> float:
    """How far from the slow level a reading may be on one. A rough spell, which a slow rise makes, counts little."""
    size = _slow_size(sensor)
    usual = sensor.usual[ERROR] + sensor.usual[WANDER] + sensor.usual[RANGE] / 5
    return max(size * usual, sensor.resolution, sensor.unit * size / sensor.size / 2)


@part
def _learn_shape(sensor: Sensor, time: float, change: float) -> None:
    """Spread the change over the slots that the reading stands for, so that a day's readings add up to it once."""
    slot, covered = slot_of(time), sensor.step * SLOTS_A_DAY / DAY
    if covered <= 1:
        first = int(slot)
        _add_to_slot(sensor, first, change * covered * (first + 1 - slot))
        _add_to_slot(sensor, first + 1, change * covered * (slot - first))
    else:
        for near in range(ceil(slot - covered), floor(slot + covered) + 1):
            _add_to_slot(sensor, near, change * (1 - abs(near - slot) / covered))


@part
def _add_to_slot(sensor: Sensor, slot: int, change: float) -> None:
    _set_slot(sensor, slot % SLOTS_A_DAY, sensor.daily_shape[slot % SLOTS_A_DAY] + change)


@part
def _set_slot(sensor: Sensor, slot: int, value: float) -> None:
    sensor.daily_shape[slot] = min(max(value, _LEAST_SHARE), _MOST_SHARE) if is_proportional(sensor) else value


@part
def _note_error(sensor: Sensor, spent: float, is_tethered: bool) -> None:
    error = abs(error_of(sensor)) / sensor.size
    repeated = error if sensor.step > SLOW_STEP else min(error, sensor.last_error)  # which a lone spike is not
    sensor.last_error = error
    sensor.today[ERROR] = max(sensor.today[ERROR], repeated)
    repeated, at_first = min(repeated, 2 * sensor.unit / sensor.size), 1 / sensor.learnt
    sensor.mean_error += (repeated - sensor.mean_error) * max(min(spent / (DAYS_KEPT * DAY), 0.03), at_first)
    if sensor.finding != Kind.NOISE and not is_tethered:  # or either would be usual within hours
        sensor.recent_error += (repeated - sensor.recent_error) * max(min(spent / DAY, 0.3), at_first)


@part
def _note_day(sensor: Sensor) -> None:
    today = sensor.today
    today[WANDER] = max(today[WANDER], abs(sensor.level - sensor.slow_level) / sensor.size)
    today[PAUSE] = max(today[PAUSE], sensor.elapsed)
    today[REST] = max(today[REST], sensor.sound_at - sensor.changed_at)
    before = sensor.value if sensor.step > SLOW_STEP else sensor.previous  # two readings must reach an extreme
    sensor.day_low = min(sensor.day_low, max(sensor.value, before))
    sensor.day_high = max(sensor.day_high, min(sensor.value, before))
    change = (sensor.value - sensor.previous) / sensor.size
    if change * sensor.last_change < 0:
        today[ZIGZAG] = max(today[ZIGZAG], min(abs(change), abs(sensor.last_change)))
    if change != 0:
        sensor.last_change = change


@part
def _close_day(sensor: Sensor) -> None:
    sensor.today[LOW], sensor.today[HIGH] = sensor.day_low, max(sensor.day_high, sensor.day_low)
    sensor.today[RANGE] = (sensor.today[HIGH] - sensor.today[LOW]) / sensor.size
    place = sensor.days_seen % DAYS_KEPT
    sensor.days_seen += 1
    for figure in range(DAILY_FIGURES):
        sensor.days[figure, place] = sensor.today[figure]
        sensor.usual[figure] = over_days(sensor, figure, 0.95 if figure in (REST, PAUSE) else 0.5)
        sensor.today[figure] = 0.0
    if (
        sensor.days_seen == LEAST_DAYS
        and sensor.nature == Nature.DISINFECTANT
        and sensor.day_high < _LOST * sensor.first_level
    ):
        sensor.usual[LOW] = sensor.usual[HIGH] = sensor.first_level  # it was lost while it was being learnt
    sensor.calm_error = sensor.recent_error
    sensor.day_length, sensor.day_low, sensor.day_high = 0.0, inf, -inf
    _centre_shape(sensor)


@part
def _centre_shape(sensor: Sensor) -> None:
    """What the whole day has in common belongs to the level."""
    mean = 0.0
    for slot in range(SLOTS_A_DAY):
        mean += sensor.daily_shape[slot] / SLOTS_A_DAY
    factor, shift = (1 + mean, 0.0) if is_proportional(sensor) else (1.0, mean)
    for slot in range(SLOTS_A_DAY):
        _set_slot(sensor, slot, (sensor.daily_shape[slot] - mean) / factor)
    sensor.level = factor * sensor.level + shift
    sensor.slow_level = factor * sensor.slow_level + shift
    sensor.calm_level = factor * sensor.calm_level + shift


@part
def learn_only_that_it_moved(sensor: Sensor) -> None:
    """A day with an event counts as a little rougher than usual. Left out, it would make the usual ever calmer.

    A sensor that is often in events has become livelier than it was learnt to be, as after a thaw. Then it learns from
    its changes between readings. A level that merely stays high has none, and so does not become usual.
    """
    for figure in (ERROR, WANDER):
        sensor.today[figure] = max(sensor.today[figure], _DAY_WITH_EVENT * sensor.usual[figure])
    spent = time_covered(sensor)
    sensor.upset += (1 - sensor.upset) * spent / (spent + _UPSET_TIME)
    if sensor.upset > _OFTEN_UPSET:
        size = sensor.size + abs(sensor.value - sensor.level) if is_proportional(sensor) else 1.0
        error = min(2 * abs(sensor.value - sensor.previous) / size, 3 * sensor.unit / sensor.size)
        sensor.calm_error = sensor.recent_error
        sensor.recent_error += (max(error, sensor.mean_error) - sensor.recent_error) * min(spent / DAY, 0.3)


@part
def adopt(sensor: Sensor, time: float, remembered: float) -> None:
    """Take the newest reading for the level. The old one is kept for so many seconds, unless an older still is."""
    if time >= sensor.former_until or abs(sensor.level - sensor.former_level) < _NEAR_FORMER * sensor.unit:
        sensor.former_level, sensor.former_until = sensor.level, time + remembered
    _restart(sensor)
    if sensor.is_running_out or sensor.is_in_excess:  # the days before no longer show what is ordinary
        for figure in (LOW, HIGH):
            sensor.days[figure, :] = sensor.usual[figure] = sensor.value
    sensor.followed_at = time
    sensor.departures[:] = 0.0
    sensor.lasting = sensor.restless = 0.0


@part
def over_days(sensor: Sensor, figure: int, share: float) -> float:
    """A quantile of one daily figure."""
    return quantile(sensor.days[figure], min(sensor.days_seen, DAYS_KEPT), share)


@part
def quantile(values: np.ndarray, count: int, share: float) -> float:
    """Of the first `count`, taking the lower of two. Counting is quick enough for so few, and compiles far sooner."""
    rank, found = int(share * (count - 1)), inf
    for candidate in range(count):
        if values[candidate] < found:
            reached = 0
            for other in range(count):
                reached += values[other] <= values[candidate]
            if reached > rank:
                found = values[candidate]
    return found

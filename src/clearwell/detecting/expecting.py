"""What one sensor is expected to read, and how far its newest reading departs from that.

The expected reading is a level plus a daily shape. A departure is measured in units: the largest that the sensor makes
on an ordinary day.
"""

from math import floor, inf, log1p, sqrt

import numpy as np

from clearwell.detecting.state import ERROR, RANGE, READINGS_KEPT, SLOTS_A_DAY, WANDER, Nature, Sensor
from clearwell.durations import DAY, HOUR
from clearwell.neural.runtime import part

LEAST_DAYS, LEAST_READINGS = 3, 30  # before a sensor is judged
FAR = 2.0  # widths; the edge of the expected range
SLOW_STEP = 1.5 * HOUR  # with readings further apart, nobody can wait for several

_SHARE_OF_RANGE = 0.3  # of the daily range: a smaller departure is not worth telling, however exact the sensor
_SHARPEST = 2.5  # but an exact sensor may stand alone for that much less
_LEAST_WARMING = 0.3  # °C; under ice, a river is steadier than it will ever be again
_CALMEST = 0.5  # of the usual error, that a calm day may bring it down to
_ERRORS_IN_A_UNIT, _FIRST_ERRORS_IN_A_UNIT = 1.5, 5.0  # mean errors: at least, and before any day is known
# A level that is not followed may stray by an ordinary day's wander this soon, and by three times that within the day.
_WANDER_TIME, _WANDERS_A_DAY = HOUR / 2, 3.0
# The share of a rise that counts beside its logarithm, so that a hundredfold is never as little as a few doublings.
_HUGE_RISE, _HUGE_STORM = 0.2, 0.02
_KNOWN_RESOLUTION = 10  # changes
_DIGIT_OF_ZERO, _FINEST_DIGIT = 0.1, 1e-7
_RESOLUTIONS_FROM_ZERO = 5  # so that a level of nearly nothing does not make every flicker a multiple


@part
def is_ready(sensor: Sensor) -> bool:
    return sensor.days_seen >= LEAST_DAYS and sensor.readings >= LEAST_READINGS


@part
def is_proportional(sensor: Sensor) -> bool:
    return sensor.nature == Nature.POLLUTANT or sensor.nature == Nature.TURBIDITY


@part
def within(value: float, bound: float) -> float:
    return min(max(value, -bound), bound)


@part
def slot_of(time: float) -> float:
    days = time / DAY
    return (days - floor(days)) * SLOTS_A_DAY


@part
def time_covered(sensor: Sensor) -> float:
    """By the newest reading, which does not stand for a gap before it."""
    return min(sensor.elapsed, 2 * sensor.step)


@part
def take(sensor: Sensor, time: float, value: float) -> None:
    """Make a sound reading the newest."""
    if sensor.readings == 0:
        sensor.level = sensor.slow_level = sensor.calm_level = sensor.value = value
        sensor.sound_at = sensor.followed_at = sensor.changed_at = sensor.away_since = time
    sensor.elapsed = time - sensor.sound_at
    if sensor.step == 0 or (sensor.readings < READINGS_KEPT and sensor.elapsed < sensor.step):
        sensor.step = sensor.elapsed
    else:
        sensor.step += 0.1 * (time_covered(sensor) - sensor.step)
    if value == sensor.value and not sensor.is_bound:
        sensor.repeats += 1
    else:
        sensor.repeats, sensor.changed_at = 0, time
    sensor.previous, sensor.value, sensor.sound_at = sensor.value, value, time
    sensor.readings += 1


@part
def compare(sensor: Sensor, time: float) -> None:
    _find_unit(sensor)
    slot = slot_of(time)
    first = int(slot)
    before, after = sensor.daily_shape[first % SLOTS_A_DAY], sensor.daily_shape[(first + 1) % SLOTS_A_DAY]
    sensor.shape = sensor.size * (before + (slot - first) * (after - before))
    if time < sensor.former_until:
        _follow_back(sensor)
    sensor.expected = sensor.level + sensor.shape
    sensor.width = _width(sensor, time - sensor.followed_at - sensor.step)

    departure, last = error_of(sensor) / sensor.width, sensor.departures[0]
    pulled = (sensor.level - sensor.slow_level) / sensor.width
    if departure * pulled < 0 and not sensor.is_moved:  # as far as the slow level, it is only coming back
        departure += within(pulled, abs(departure))
    if sensor.repeats and abs(departure) > abs(last):  # a sensor that stands still shows nothing new
        departure = last
    for age in range(READINGS_KEPT - 1, 0, -1):
        sensor.departures[age] = sensor.departures[age - 1]
    sensor.departures[0] = departure
    if abs(last) <= max(1.0, abs(departure) / 5):
        sensor.away_since = time


@part
def set_level(sensor: Sensor, level: float) -> None:
    """With the unit and the shape that go with it."""
    share = sensor.shape / sensor.size
    sensor.level = sensor.slow_level = sensor.calm_level = level
    _find_unit(sensor)
    sensor.shape = share * sensor.size


@part
def level_read(sensor: Sensor) -> float:
    """The level at which the newest reading would be just as expected."""
    if not is_proportional(sensor):
        return sensor.value - sensor.shape
    offset = sensor.size - sensor.level
    return max((sensor.value + offset) * sensor.size / (sensor.size + sensor.shape) - offset, 0.0)


@part
def error_of(sensor: Sensor) -> float:
    error = sensor.value - sensor.expected
    if is_proportional(sensor) and error > 0:  # a rise counts by its ratio
        rise = error / sensor.size
        return sensor.size * (log1p(rise) + rise * (_HUGE_RISE if sensor.nature == Nature.POLLUTANT else _HUGE_STORM))
    return error


@part
def _find_unit(sensor: Sensor) -> None:
    sensor.resolution, sensor.size = _resolution(sensor), 1.0
    if is_proportional(sensor):
        sensor.size = max(sensor.level, 0.0) + _RESOLUTIONS_FROM_ZERO * sensor.resolution
    least = max(sensor.resolution, _LEAST_WARMING) if sensor.nature == Nature.TEMPERATURE else sensor.resolution
    if not is_ready(sensor):  # a fault may be in any of so few days' figures
        sensor.unit, sensor.sharpness = max(_FIRST_ERRORS_IN_A_UNIT * sensor.size * sensor.mean_error, least), 1.0
        return
    weather = max(sensor.calm_error / sensor.mean_error, _CALMEST) if sensor.mean_error > 0 else 1.0
    error = max(sensor.size * max(sensor.usual[ERROR] * weather, _ERRORS_IN_A_UNIT * sensor.calm_error), least)
    sensor.unit = max(error, _SHARE_OF_RANGE * sensor.size * sensor.usual[RANGE])
    sensor.sharpness = min(sensor.unit / error, _SHARPEST)


@part
def _resolution(sensor: Sensor) -> float:
    """The least change that it makes. Until it has made several, the finest digit that it has shown."""
    if sensor.changes >= _KNOWN_RESOLUTION:
        return max(sensor.least_change, sensor.detection_limit / 2)
    if sensor.value == 0:  # which shows no digit
        sensor.last_digit = min(sensor.last_digit, _DIGIT_OF_ZERO)
    while sensor.last_digit > _FINEST_DIGIT:
        digits = sensor.value / sensor.last_digit
        if abs(digits - np.rint(digits)) < 1e-6 and (sensor.value == 0 or abs(digits) > 0.5):
            break
        sensor.last_digit /= 10
    return max(min(sensor.last_digit, sensor.least_change), sensor.detection_limit / 2)


@part
def _width(sensor: Sensor, unfollowed: float) -> float:
    if unfollowed <= 0:
        return sensor.unit
    squared_wanders = min(unfollowed / max(_WANDER_TIME, sensor.step), _WANDERS_A_DAY**2 * (1 + unfollowed / DAY))
    return sqrt(sensor.unit**2 + squared_wanders * (sensor.size * sensor.usual[WANDER]) ** 2)


@part
def _follow_back(sensor: Sensor) -> None:
    """A return toward the level before a lasting change is no new change."""
    low, high = min(sensor.level, sensor.former_level), max(sensor.level, sensor.former_level)
    nearest = min(max(level_read(sensor), low), high)
    is_back = abs(level_read(sensor) - nearest) < 2 * sensor.unit
    if is_back and abs(nearest - sensor.level) > sensor.unit:
        set_level(sensor, nearest)
    if abs(sensor.level - sensor.former_level) < sensor.unit / 2:
        sensor.former_until = -inf

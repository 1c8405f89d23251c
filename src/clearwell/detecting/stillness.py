"""A sensor that stands still for longer than it has been used to."""

from clearwell.detecting.adapting import over_days
from clearwell.detecting.expecting import is_ready
from clearwell.detecting.state import LOW, RANGE, REST, Kind, Nature, Sensor
from clearwell.durations import DAY
from clearwell.neural.runtime import part

_LEAST_REPEATS = 5
_LONG_REST = 2.5  # times its own longest rests
_FLICKER, _LONG_FLICKER = 0.02, 0.75 * DAY  # the first, of its daily range
_FREEZING = 0.5  # °C
_NEWS_FOR, _NEWS_STEPS = DAY, 12


@part
def note_stillness(sensor: Sensor, time: float, is_after_gap: bool) -> None:
    if abs(sensor.value - sensor.still_value) > _FLICKER * sensor.still_range or is_after_gap or not is_ready(sensor):
        sensor.still_value, sensor.still_since = sensor.value, time
        sensor.still_range = sensor.size * sensor.usual[RANGE]


@part
def is_held(sensor: Sensor, time: float) -> bool:
    """Whether it has given one value for far longer than it has been used to."""
    if not is_ready(sensor) or (sensor.nature == Nature.TEMPERATURE and abs(sensor.value) <= _FREEZING):
        return False
    if _is_flickering_in_place(sensor, time):
        return True
    if sensor.repeats < _LEAST_REPEATS:
        return False
    if sensor.changes == 0:  # a pollutant may well be absent
        return sensor.nature != Nature.OTHER and sensor.nature != Nature.POLLUTANT
    if sensor.nature == Nature.POLLUTANT and _is_at_floor(sensor):
        return False
    rest = min(time - sensor.changed_at, 2 * sensor.repeats * sensor.step)  # a gap is no rest
    return rest > _LONG_REST * sensor.usual[REST]


@part
def _is_at_floor(sensor: Sensor) -> bool:
    """An analyser gives one least value for all that it cannot measure. It sinks to that, or has been there before."""
    if sensor.value <= 0:
        return True
    lowest = over_days(sensor, LOW, 0.0)
    return sensor.value == lowest or sensor.value < min(lowest, sensor.usual[LOW] - sensor.unit)


@part
def _is_flickering_in_place(sensor: Sensor, time: float) -> bool:
    if time - sensor.still_since < max(
        _LONG_FLICKER, _LONG_REST * sensor.usual[REST], 2 * _LEAST_REPEATS * sensor.step
    ):
        return False
    is_fine_enough = _FLICKER * sensor.still_range > sensor.resolution
    return is_fine_enough and sensor.nature != Nature.POLLUTANT and not sensor.is_bound


@part
def stuck_from(sensor: Sensor) -> float:
    return sensor.changed_at if sensor.repeats >= _LEAST_REPEATS else sensor.still_since


@part
def note_stuck(sensor: Sensor, time: float) -> None:
    if time - sensor.stuck_at > _NEWS_FOR:
        sensor.stuck_since = stuck_from(sensor)
    sensor.stuck_at = time


@part
def is_old_news(sensor: Sensor) -> bool:
    """Whether it has been stuck for so long that the rows are again told by the other sensors."""
    if sensor.fault != Kind.STUCK:
        return False
    to_be_named = _LONG_REST * sensor.usual[REST]
    return sensor.stuck_at - sensor.stuck_since > max(_NEWS_FOR, _NEWS_STEPS * sensor.step, 2 * to_be_named)

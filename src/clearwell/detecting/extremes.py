"""Readings far outside the range of an ordinary day. A level follows a slow change, but the last weeks' days do not."""

from math import log

from clearwell.detecting.adapting import over_days
from clearwell.detecting.expecting import FAR, is_proportional, is_ready, set_level
from clearwell.detecting.scoring import weight
from clearwell.detecting.state import HIGH, LOW, Doubt, Nature, Sensor
from clearwell.neural.runtime import part

_SOME = 0.03  # mg/L of chlorine or oxygen, which an analyser can tell from none
# Shares of an ordinary day's low. A sensor must come back over the second of each pair.
_SHORT, _STILL_SHORT = 0.5, 0.65
_GONE, _STILL_GONE = 0.2, 0.35
_RUN_OUT = 50.0  # widths that it counts for; beyond any threshold
# Multiples of an ordinary day's high, and of a high day's. The first of them counts for `_EXCESS` widths.
_IN_EXCESS, _OVER_HIGH_DAYS, _HIGH_DAYS = 4.0, 2.0, 0.9
_EXCESS = 4.5
_FILTERED = 1.0  # NTU; a storm makes a river ten times as turbid, but never a filter
_CLEAR_OF_NONE = 3  # times its resolution


@part
def note_extremes(sensor: Sensor, time: float) -> None:
    if not is_ready(sensor) or sensor.usual[LOW] - sensor.unit <= sensor.value <= sensor.usual[HIGH] + sensor.unit:
        sensor.usual_until, sensor.is_in_excess = time, False
    else:
        sensor.is_in_excess = _is_in_excess(sensor)
    sensor.is_running_out = _is_running_out(sensor)


@part
def _amount(sensor: Sensor) -> float:
    return 0.0 if sensor.is_bound and 4 * sensor.value < sensor.usual[LOW] else sensor.value


@part
def _is_running_out(sensor: Sensor) -> bool:
    low = sensor.usual[LOW]
    if (sensor.nature != Nature.DISINFECTANT and sensor.nature != Nature.OXYGEN) or low < _SOME or not is_ready(sensor):
        return False
    if sensor.is_running_out:
        return _amount(sensor) <= _STILL_SHORT * low
    return _amount(sensor) <= max(min(_SHORT * low, low - FAR * sensor.unit), _GONE * low)


@part
def has_run_out(sensor: Sensor) -> bool:
    share = _STILL_GONE if sensor.doubt == Doubt.AT_ZERO else _GONE
    return sensor.is_running_out and _amount(sensor) <= share * sensor.usual[LOW]


@part
def _times_high(sensor: Sensor) -> float:
    return sensor.value / (max(sensor.usual[HIGH], 0.0) + _CLEAR_OF_NONE * sensor.resolution)


@part
def _is_in_excess(sensor: Sensor) -> bool:
    if not is_proportional(sensor) or sensor.is_bound or _times_high(sensor) < _IN_EXCESS:
        return False
    if sensor.nature == Nature.TURBIDITY and sensor.usual[HIGH] > _FILTERED:
        return False
    return sensor.value > _OVER_HIGH_DAYS * over_days(sensor, HIGH, _HIGH_DAYS)


@part
def count_extremes(sensor: Sensor) -> None:
    """In the newest departure, whatever the level has come to expect."""
    if sensor.is_running_out:
        sensor.departures[0] = min(sensor.departures[0], -_RUN_OUT)
    elif sensor.is_in_excess:
        sensor.departures[0] = max(
            sensor.departures[0], _EXCESS * log(_times_high(sensor)) / log(_IN_EXCESS) / weight(sensor)
        )


@part
def restore_level(sensor: Sensor) -> None:
    """Of a sensor in an event, if it had followed a slow change, so that the change and its end are measured truly."""
    has_sunk = sensor.is_running_out and sensor.level < sensor.usual[LOW]
    if has_sunk or (sensor.is_in_excess and sensor.level > sensor.usual[HIGH]):
        set_level(sensor, (sensor.usual[LOW] + sensor.usual[HIGH]) / 2)
        sensor.former_until = 0.0
        sensor.expected = sensor.level + sensor.shape

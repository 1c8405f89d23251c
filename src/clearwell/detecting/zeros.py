"""Readings at or near zero: a dead sensor, a cell in the air, or chlorine or oxygen that has run out."""

from clearwell.detecting.expecting import FAR, SLOW_STEP, is_proportional, is_ready
from clearwell.detecting.state import (
    FIRST_READINGS,
    LOW,
    Doubt,
    Kind,
    Nature,
    Sensor,
)
from clearwell.durations import DAY
from clearwell.neural.runtime import part

DIES_AGAIN = DAY  # within which a zero is the same fault

_NEAR_ZERO, _STILL_NEAR_ZERO = 0.02, 0.1  # of what was expected
_CLEAR_OF_ZERO = 5  # times its resolution
_SOME = 0.03  # mg/L of chlorine or oxygen, which an analyser can tell from none
_IN_AIR = 100  # µS/cm, at most
# Shares of an ordinary day's low. A sensor must come back over the second of each pair.
_SHORT, _STILL_SHORT = 0.5, 0.65
_GONE, _STILL_GONE = 0.2, 0.35
_FAR_UNDER = 0.05


@part
def is_at_zero(sensor: Sensor) -> bool:
    """Where it was expected well clear of zero."""
    if sensor.is_running_out:
        return _amount(sensor) <= (_STILL_GONE if sensor.doubt == Doubt.AT_ZERO else _GONE) * sensor.usual[LOW]
    if sensor.is_bound or sensor.nature == Nature.DISINFECTANT:
        return False
    near = _NEAR_ZERO * abs(sensor.expected)
    if is_proportional(sensor):  # it may fall to a hundredth after a storm, but not so far under an ordinary day's low
        near = min(near, _FAR_UNDER * sensor.usual[LOW])
    is_clear = abs(sensor.expected) > max(FAR * sensor.unit, _CLEAR_OF_ZERO * sensor.resolution)
    return abs(sensor.value) <= near and is_clear and sensor.learnt >= FIRST_READINGS


@part
def is_running_out(sensor: Sensor) -> bool:
    """Chlorine or oxygen, far under an ordinary day's low. That is told however slowly it came."""
    low = sensor.usual[LOW]
    if (sensor.nature != Nature.DISINFECTANT and sensor.nature != Nature.OXYGEN) or low < _SOME or not is_ready(sensor):
        return False
    if sensor.is_running_out:
        return _amount(sensor) <= _STILL_SHORT * low
    return _amount(sensor) <= max(min(_SHORT * low, low - FAR * sensor.unit), _GONE * low)


@part
def _amount(sensor: Sensor) -> float:
    return 0.0 if sensor.is_bound and 4 * sensor.value < sensor.usual[LOW] else sensor.value


@part
def is_dead(sensor: Sensor, time: float) -> bool:
    """Water gets to zero by degrees. Only a disinfectant, or oxygen between slow readings, can really go at once."""
    if sensor.fault == Kind.ZERO:
        return abs(sensor.value) <= _STILL_NEAR_ZERO * abs(sensor.expected)
    if sensor.value == 0 and time - sensor.dead_at < DIES_AGAIN:
        return True
    if sensor.nature == Nature.CONDUCTIVITY:
        return sensor.value == 0 and sensor.fault != Kind.OUT_OF_WATER
    if sensor.nature == Nature.DISINFECTANT or not is_at_zero(sensor):
        return False
    if sensor.nature == Nature.OTHER and sensor.value != 0:  # on a scale such as redox, it is a value like any other
        return False
    if sensor.nature == Nature.OXYGEN and (sensor.value != 0 or sensor.elapsed > SLOW_STEP):
        return False
    return abs(sensor.previous) > abs(sensor.expected) / 2


@part
def is_in_air(sensor: Sensor) -> bool:
    if sensor.nature != Nature.CONDUCTIVITY or sensor.value > min(_STILL_NEAR_ZERO * sensor.expected, _IN_AIR):
        return False
    return sensor.fault >= Kind.UNUSABLE or sensor.previous > 5 * sensor.value

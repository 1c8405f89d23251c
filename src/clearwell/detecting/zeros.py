"""Readings at or near zero: a dead sensor, or a conductivity cell in the air."""

from clearwell.detecting.expecting import FAR, SLOW_STEP, is_proportional
from clearwell.detecting.extremes import has_run_out
from clearwell.detecting.state import FIRST_READINGS, LOW, Kind, Nature, Sensor
from clearwell.durations import DAY
from clearwell.neural.runtime import part

DIES_AGAIN = DAY  # within which a zero is the same fault

_NEAR_ZERO, _STILL_NEAR_ZERO = 0.02, 0.1  # of what was expected
_CLEAR_OF_ZERO = 5  # times its resolution
_IN_AIR = 100  # µS/cm, at most
_FAR_UNDER = 0.05  # of an ordinary day's low


@part
def is_at_zero(sensor: Sensor) -> bool:
    """Where it was expected well clear of zero."""
    if sensor.is_running_out:
        return has_run_out(sensor)
    if sensor.is_bound or sensor.nature == Nature.DISINFECTANT:
        return False
    near = _NEAR_ZERO * abs(sensor.expected)
    if is_proportional(sensor):  # it may fall to a hundredth after a storm, but not so far under an ordinary day's low
        near = min(near, _FAR_UNDER * sensor.usual[LOW])
    is_clear = abs(sensor.expected) > max(FAR * sensor.unit, _CLEAR_OF_ZERO * sensor.resolution)
    return abs(sensor.value) <= near and is_clear and sensor.learnt >= FIRST_READINGS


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

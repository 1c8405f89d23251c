"""A sensor that has begun to leap to and fro."""

from clearwell.detecting.expecting import FAR, SLOW_STEP, is_ready
from clearwell.detecting.scoring import is_judged
from clearwell.detecting.state import READINGS_KEPT, ZIGZAG, Kind, Nature, Sensor
from clearwell.neural.runtime import part

_NOISE_READINGS, _NOISY, _STILL_NOISY = 16, 5, 1  # reversals among so many readings
# In widths. Debris makes turbidity leap, and water itself can in a few hours.
_LEAP, _LEAP_OF_DEBRIS, _LEAP_IN_HOURS = 1.2, 4.0, 2.5
_SOON = 6  # readings
_NOISE_GAIN = 0.25  # the share of each change that goes into the size of the noise


@part
def note_reversal(sensor: Sensor) -> None:
    """A leap that soon undoes another. Those of water that stays far out on one side do not count."""
    now, before = sensor.departures[0], sensor.departures[1]
    sensor.noise += _NOISE_GAIN * (min(abs(now - before), 3 * sensor.noise + _LEAP) - sensor.noise)
    sensor.reversal_count -= (sensor.reversals >> (_NOISE_READINGS - 1)) & 1
    sensor.reversals = (sensor.reversals << 1) & ((1 << _NOISE_READINGS) - 1)
    if not _is_leap(sensor, now - before):
        return
    is_soon = sensor.readings - sensor.last_leap_reading <= _SOON
    stays_out = now * before > 0 and min(abs(now), abs(before)) > FAR
    if (now - before) * sensor.last_leap < 0 and is_soon and not stays_out:
        sensor.reversals |= 1
        sensor.reversal_count += 1
    sensor.last_leap, sensor.last_leap_reading = now - before, sensor.readings


@part
def _is_leap(sensor: Sensor, widths: float) -> bool:
    if abs(widths) < _LEAP or not is_ready(sensor):
        return False
    if sensor.nature == Nature.TURBIDITY and abs(widths) < _LEAP_OF_DEBRIS:
        return False
    if sensor.step > SLOW_STEP and abs(widths) < _LEAP_IN_HOURS:
        return False
    return abs(sensor.value - sensor.previous) > 2.5 * max(sensor.size * sensor.usual[ZIGZAG], sensor.resolution)


@part
def is_noisy(sensor: Sensor) -> bool:
    return sensor.reversal_count >= (_STILL_NOISY if sensor.fault == Kind.NOISE else _NOISY)


@part
def has_reversed(sensor: Sensor, readings: int) -> bool:
    return sensor.reversals & ((1 << readings) - 1) != 0


@part
def has_begun_to_reverse(sensor: Sensor) -> bool:
    return has_reversed(sensor, READINGS_KEPT) and sensor.fault != Kind.NOISE and is_judged(sensor)

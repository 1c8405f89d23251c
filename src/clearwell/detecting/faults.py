"""Which readings come from the instrument and not from the water. Each check sets a sensor's `finding`."""

import numpy as np

from clearwell.detecting.adapting import adopt, quantile
from clearwell.detecting.expecting import SLOW_STEP, is_proportional, is_ready
from clearwell.detecting.scoring import confirming_readings, is_judged, weight
from clearwell.detecting.state import (
    DAYS_KEPT,
    FIRST_READINGS,
    LOW,
    PAUSE,
    RANGE,
    READINGS_KEPT,
    REST,
    ZIGZAG,
    Doubt,
    Kind,
    Nature,
    Sensor,
)
from clearwell.durations import DAY, HOUR
from clearwell.neural.runtime import part
from clearwell.series.checks import CODES

FAR = 2.0  # widths
_CLEARLY_FAR = 3.0  # for one reading to bear out another sensor
RETIRED_AFTER = 30 * DAY  # of silence

_CODES = tuple(float(code) for code in (*CODES[CODES > 900], 7999, 6999))  # the last two are a logger's "over range"
_NEAR_ZERO, _STILL_NEAR_ZERO = 0.02, 0.1  # of what was expected
_CLEAR_OF_ZERO = 5  # times its resolution
_SOME = 0.03  # mg/L of chlorine or oxygen, which an analyser can tell from none
# Shares of an ordinary day's low. A sensor must come back to the second of each pair.
_SHORT, _STILL_SHORT, _GONE, _STILL_GONE, _FAR_UNDER = 0.5, 0.65, 0.2, 0.35, 0.05
_STILL, _LONG_STILL = 0.02, 0.75 * DAY  # of the daily range
_IN_AIR = 100  # µS/cm, at most
_LEAST_REPEATS, _LONG_REST = 5, 2.5  # the latter, in the sensor's own longest rests
_STUCK_IS_NEWS = DAY
_FREEZING = 0.5  # °C
_NOISE_READINGS, _NOISY, _STILL_NOISY = 16, 5, 1  # reversals among so many readings
_FAILING, _RECOVERS_IN = 3, 12 * HOUR
# In widths. Debris makes turbidity leap, and water itself can in a few hours.
_LEAP, _LEAP_OF_DEBRIS, _LEAP_IN_HOURS = 1.2, 4.0, 2.5
_SOON, _NOISE_GAIN = 6, 0.25  # readings, and the share of each that goes into the size of the noise
_GAP_STEPS, _LEAST_GAP = 2.5, HOUR / 2
_LONGER, _BETWEEN_CALIBRATIONS = 1.25, 3 * DAY
_CALIBRATION_SHARE, _CALIBRATION_PH, _CALIBRATION_TEMPERATURE = 0.25, 0.7, 2.0


@part
def is_error_code(sensor: Sensor, value: float) -> bool:
    """From near it, an instrument may really have reached the top of its range."""
    if abs(value) < 900:
        return False
    if sensor.readings > 0 and abs(value) <= 3 * abs(sensor.value) and sensor.failures == 0:
        return False
    is_code = False
    for code in _CODES:
        is_code |= abs(value) == code
    return is_code


@part
def is_silent(sensor: Sensor, time: float) -> bool:
    patience = max(4 * sensor.step, HOUR, 2 * min(sensor.usual[PAUSE], DAY))
    return is_ready(sensor) and patience < time - sensor.read_at < RETIRED_AFTER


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
def _amount(sensor: Sensor) -> float:
    return 0.0 if sensor.is_bound and 4 * sensor.value < sensor.usual[LOW] else sensor.value


@part
def _is_running_out(sensor: Sensor) -> bool:
    """Chlorine or oxygen, far under an ordinary day's low. That is told however slowly it came."""
    low = sensor.usual[LOW]
    if (sensor.nature != Nature.DISINFECTANT and sensor.nature != Nature.OXYGEN) or low < _SOME or not is_ready(sensor):
        return False
    if sensor.is_running_out:
        return _amount(sensor) <= _STILL_SHORT * low
    return _amount(sensor) <= max(min(_SHORT * low, low - FAR * sensor.unit), _GONE * low)


@part
def check_alone(sensor: Sensor, time: float) -> None:
    """The faults that a sensor's own readings show."""
    _note_reversal(sensor)
    if (
        abs(sensor.value - sensor.still_value) > _STILL * sensor.still_range
        or not is_ready(sensor)
        or is_after_gap(sensor)
    ):
        sensor.still_value, sensor.still_since = sensor.value, time
        sensor.still_range = sensor.size * sensor.usual[RANGE]
    sensor.is_running_out = _is_running_out(sensor)
    if _is_dead(sensor) or _has_died_again(sensor, time):
        sensor.finding = Kind.ZERO
    elif _is_in_air(sensor):
        sensor.finding = Kind.OUT_OF_WATER
    elif sensor.is_running_out:
        sensor.finding = Kind.NONE  # neither standing still nor swinging excuses that
    elif is_held(sensor, time) and not sensor.is_moved:
        if time - sensor.stuck_at > _STUCK_IS_NEWS:
            sensor.stuck_since = stuck_from(sensor)
        sensor.finding, sensor.stuck_at = Kind.STUCK, time
    elif sensor.reversal_count >= (_STILL_NOISY if sensor.fault == Kind.NOISE else _NOISY):
        sensor.finding = Kind.NOISE
    elif sensor.failures >= _FAILING and abs(sensor.departures[0]) > FAR and not sensor.is_moved:
        sensor.finding = Kind.UNUSABLE


@part
def stuck_from(sensor: Sensor) -> float:
    return sensor.changed_at if sensor.repeats >= _LEAST_REPEATS else sensor.still_since


@part
def is_old_news(sensor: Sensor) -> bool:
    """Whether it has been stuck for so long that the rows are again told by the other sensors."""
    return sensor.fault == Kind.STUCK and sensor.stuck_at - sensor.stuck_since > max(
        _STUCK_IS_NEWS, 12 * sensor.step, 2 * _LONG_REST * sensor.usual[REST]
    )


@part
def count_failures(sensor: Sensor, time: float) -> None:
    """What a sensor gives between one error code and the next is no better than they are."""
    if time - sensor.failed_at > max(_RECOVERS_IN, 2 * sensor.step):
        sensor.failures = 0
    if not sensor.is_sound and sensor.finding == Kind.UNUSABLE:
        sensor.failures += sensor.failed_at < sensor.sound_at
        sensor.failed_at = time


@part
def _is_dead(sensor: Sensor) -> bool:
    """Water gets to zero by degrees. Only a disinfectant, or oxygen between slow readings, can really go at once."""
    if sensor.fault == Kind.ZERO:
        return abs(sensor.value) <= _STILL_NEAR_ZERO * abs(sensor.expected)
    if sensor.nature == Nature.CONDUCTIVITY:
        return sensor.value == 0 and sensor.fault != Kind.OUT_OF_WATER
    if sensor.nature == Nature.DISINFECTANT or not is_at_zero(sensor):
        return False
    if sensor.nature == Nature.OXYGEN and (sensor.value != 0 or sensor.elapsed > SLOW_STEP):
        return False
    return abs(sensor.previous) > abs(sensor.expected) / 2


@part
def _has_died_again(sensor: Sensor, time: float) -> bool:
    return sensor.value == 0 and time - sensor.dead_at < DAY


@part
def _is_in_air(sensor: Sensor) -> bool:
    if sensor.nature != Nature.CONDUCTIVITY or sensor.value > min(_STILL_NEAR_ZERO * sensor.expected, _IN_AIR):
        return False
    return sensor.fault >= Kind.UNUSABLE or sensor.previous > 5 * sensor.value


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
    if sensor.nature == Nature.POLLUTANT and sensor.value == 0:
        return False
    rest = min(time - sensor.changed_at, 2 * sensor.repeats * sensor.step)  # a gap is no rest
    return rest > _LONG_REST * sensor.usual[REST]


@part
def _is_flickering_in_place(sensor: Sensor, time: float) -> bool:
    if time - sensor.still_since < max(_LONG_STILL, _LONG_REST * sensor.usual[REST], 2 * _LEAST_REPEATS * sensor.step):
        return False
    return _STILL * sensor.still_range > sensor.resolution and sensor.nature != Nature.POLLUTANT and not sensor.is_bound


@part
def _note_reversal(sensor: Sensor) -> None:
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
def check_together(sensors: np.ndarray, time: float) -> None:
    """The faults that only the other sensors can confirm or rule out."""
    far, reversing, cell, is_any_found = 0, 0, -1, False
    for at in range(len(sensors)):
        sensor = sensors[at]
        far += _is_far(sensor)
        is_any_found |= sensor.finding != Kind.NONE or abs(sensor.departures[0]) >= FAR or sensor.fault != Kind.NONE
        reversing += _has_begun_to_reverse(sensor)
        if sensor.nature == Nature.CONDUCTIVITY and sensor.finding in (Kind.ZERO, Kind.OUT_OF_WATER):
            cell = at
    if not is_any_found:
        return
    if cell >= 0:
        _check_sonde(sensors, cell)
    for at in range(len(sensors)):
        sensor = sensors[at]
        if not sensor.is_sound or not is_judged(sensor):
            continue
        others_far = far - _is_far(sensor)
        if sensor.finding == Kind.ZERO:
            if sensor.nature == Nature.OXYGEN and others_far and time - sensor.dead_at >= DAY:
                sensor.finding = Kind.NONE  # sewage can do that
            else:
                sensor.dead_at = time
        if sensor.finding == Kind.NOISE and sensor.fault != Kind.NOISE and reversing > _has_begun_to_reverse(sensor):
            sensor.finding = Kind.NONE  # two instruments seldom fail at once
        if sensor.finding == Kind.NONE:
            _check_step(sensor, time, others_far)


@part
def _is_far(sensor: Sensor) -> bool:
    is_known_faulty = sensor.fault > Kind.JUMP and sensor.finding == sensor.fault
    return sensor.is_sound and is_judged(sensor) and abs(sensor.departures[0]) > _CLEARLY_FAR and not is_known_faulty


@part
def _has_begun_to_reverse(sensor: Sensor) -> bool:
    return sensor.reversals & 0b11111111 != 0 and sensor.fault != Kind.NOISE and is_judged(sensor)


@part
def _check_sonde(sensors: np.ndarray, cell: int) -> None:
    """With no water at the conductivity cell, the whole sonde is out if another of its sensors left with it."""
    is_new = sensors[cell].finding != sensors[cell].fault or sensors[cell].fault_readings < 3
    is_out = False
    for at in range(len(sensors)):
        sensor = sensors[at]
        if at != cell and _is_on_sonde(sensor, sensors[cell]):
            is_out |= sensor.fault == Kind.OUT_OF_WATER or (is_new and _is_far(sensor))
    if not is_out:
        return
    for at in range(len(sensors)):
        sensor = sensors[at]
        has_left = sensor.fault == Kind.OUT_OF_WATER or (
            is_new and _is_far(sensor) and sensor.nature != Nature.POLLUTANT
        )
        if sensor.is_read and sensor.finding != Kind.MAINTENANCE and (_is_on_sonde(sensor, sensors[cell]) or has_left):
            sensor.finding = Kind.OUT_OF_WATER


@part
def _is_on_sonde(sensor: Sensor, cell: Sensor) -> bool:
    return Nature.TURBIDITY <= sensor.nature <= Nature.CONDUCTIVITY and sensor.stage == cell.stage


@part
def is_after_gap(sensor: Sensor) -> bool:
    """A pause that comes on most days, as when a works stops at night, is none."""
    if sensor.is_after_service:
        return True
    if sensor.elapsed < max(_GAP_STEPS * sensor.step, _LEAST_GAP):
        return False
    days = min(sensor.days_seen, DAYS_KEPT)
    return days < 1 or sensor.elapsed > _LONGER * quantile(sensor.days[PAUSE], days, 0.5)


@part
def _check_step(sensor: Sensor, time: float, others_far: int) -> None:
    """A spill can begin in a gap too. So a step is a calibration only if it is modest, and alone or beside a mark."""
    if sensor.fault == Kind.CALIBRATION and sensor.fault_readings < confirming_readings(sensor):
        if abs(sensor.departures[0]) < FAR:
            sensor.finding = Kind.CALIBRATION
        return
    if sensor.is_moved or not is_after_gap(sensor) or abs(sensor.departures[0]) < FAR:
        return
    is_alone = not others_far and time - sensor.calibrated_at > _BETWEEN_CALIBRATIONS
    if (sensor.is_after_service or is_alone) and is_modest(sensor) and not sensor.is_running_out:
        sensor.finding, sensor.stepped_from, sensor.calibrated_at = Kind.CALIBRATION, sensor.expected, time
        adopt(sensor, time, DAY)


@part
def is_modest(sensor: Sensor) -> bool:
    """Whether a calibration or a cleaning could account for the newest reading."""
    change = sensor.value - sensor.expected
    if sensor.nature == Nature.PH:
        return abs(change) <= _CALIBRATION_PH
    if sensor.nature == Nature.TEMPERATURE:
        return abs(change) <= _CALIBRATION_TEMPERATURE
    if is_proportional(sensor) and change < 0:
        return True
    return abs(change) <= _CALIBRATION_SHARE * abs(sensor.expected)


@part
def check_jump(sensor: Sensor, least: float) -> None:
    """A leap of over `least` widths that is not yet an event waits for the next readings."""
    now, before = weight(sensor) * sensor.departures[0], weight(sensor) * sensor.departures[1]
    if sensor.fault == Kind.JUMP:
        is_waiting = abs(now) > least / 2 and sensor.fault_readings < READINGS_KEPT
    else:
        is_waiting = abs(now) > least and abs(now - before) > 0.75 * abs(now)
    if is_waiting:
        sensor.finding = Kind.JUMP

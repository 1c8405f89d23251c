"""Which readings come from the instrument and not from the water. Each check sets a sensor's `finding`."""

import numpy as np

from clearwell.detecting.calibration import check_step, is_after_gap
from clearwell.detecting.expecting import FAR, is_ready
from clearwell.detecting.extremes import note_extremes
from clearwell.detecting.noise import has_begun_to_reverse, is_noisy, note_reversal
from clearwell.detecting.scoring import is_judged, weight
from clearwell.detecting.state import PAUSE, READINGS_KEPT, Kind, Nature, Sensor
from clearwell.detecting.stillness import is_held, note_stillness, note_stuck
from clearwell.detecting.zeros import DIES_AGAIN, is_dead, is_in_air
from clearwell.durations import DAY, HOUR
from clearwell.neural.runtime import part
from clearwell.series.checks import CODES

RETIRED_AFTER = 30 * DAY  # of silence

_CLEARLY_FAR = 3.0  # widths, for one reading to bear out another sensor
_CODES = tuple(float(code) for code in (*CODES[CODES > 900], 7999, 6999))  # the last two are a logger's "over range"
_GARBLED = 1e15  # as when a register is read as a float
_FAILING, _RECOVERS_IN = 3, 12 * HOUR


@part
def is_error_code(sensor: Sensor, value: float) -> bool:
    """From near it, an instrument may really have reached the top of its range."""
    if abs(value) < 900:
        return False
    if abs(value) > _GARBLED:
        return True
    if sensor.readings > 0 and abs(value) <= 3 * abs(sensor.value) and sensor.failures == 0:
        return False
    is_code = False
    for code in _CODES:
        is_code |= abs(value) == code
    return is_code


@part
def count_failures(sensor: Sensor, time: float) -> None:
    """What a sensor gives between one error code and the next is no better than they are."""
    if time - sensor.failed_at > max(_RECOVERS_IN, 2 * sensor.step):
        sensor.failures = 0
    if not sensor.is_sound and sensor.finding == Kind.UNUSABLE:
        sensor.failures += sensor.failed_at < sensor.sound_at
        sensor.failed_at = time


@part
def is_silent(sensor: Sensor, time: float) -> bool:
    patience = max(4 * sensor.step, HOUR, 2 * min(sensor.usual[PAUSE], DAY))
    return is_ready(sensor) and patience < time - sensor.read_at < RETIRED_AFTER


@part
def check_alone(sensor: Sensor, time: float) -> None:
    """The faults that a sensor's own readings show."""
    note_reversal(sensor)
    note_stillness(sensor, time, is_after_gap(sensor))
    note_extremes(sensor, time)
    if is_dead(sensor, time):
        sensor.finding = Kind.ZERO
    elif is_in_air(sensor):
        sensor.finding = Kind.OUT_OF_WATER
    elif sensor.is_running_out:
        sensor.finding = Kind.NONE  # neither standing still nor swinging excuses that
    elif is_held(sensor, time) and not sensor.is_moved:
        sensor.finding = Kind.STUCK
        note_stuck(sensor, time)
    elif is_noisy(sensor):
        sensor.finding = Kind.NOISE
    elif sensor.failures >= _FAILING and abs(sensor.departures[0]) > FAR and not sensor.is_moved:
        sensor.finding = Kind.UNUSABLE


@part
def check_together(sensors: np.ndarray, time: float) -> None:
    """The faults that only the other sensors can confirm or rule out."""
    far, reversing, cell, is_any_found = 0, 0, -1, False
    for at in range(len(sensors)):
        sensor = sensors[at]
        far += _is_far(sensor)
        is_any_found |= sensor.finding != Kind.NONE or abs(sensor.departures[0]) >= FAR or sensor.fault != Kind.NONE
        reversing += has_begun_to_reverse(sensor)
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
            if sensor.nature == Nature.OXYGEN and others_far and time - sensor.dead_at >= DIES_AGAIN:
                sensor.finding = Kind.NONE  # sewage can do that
            else:
                sensor.dead_at = time
        if sensor.finding == Kind.NOISE and sensor.fault != Kind.NOISE and reversing > has_begun_to_reverse(sensor):
            sensor.finding = Kind.NONE  # two instruments seldom fail at once
        if sensor.finding == Kind.NONE:
            check_step(sensor, time, others_far)


@part
def _is_far(sensor: Sensor) -> bool:
    is_known_faulty = sensor.fault > Kind.JUMP and sensor.finding == sensor.fault
    return sensor.is_sound and is_judged(sensor) and abs(sensor.departures[0]) > _CLEARLY_FAR and not is_known_faulty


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
def check_jump(sensor: Sensor, least: float) -> None:
    """A leap of over `least` widths that is not yet an event waits for the next readings."""
    now, before = weight(sensor) * sensor.departures[0], weight(sensor) * sensor.departures[1]
    if sensor.fault == Kind.JUMP:
        is_waiting = abs(now) > least / 2 and sensor.fault_readings < READINGS_KEPT
    else:
        is_waiting = abs(now) > least and abs(now - before) > 0.75 * abs(now)
    if is_waiting:
        sensor.finding = Kind.JUMP

"""Writing episodes down as they close: an entry for each sensor that had a part in one."""

from math import isnan, nan

import numpy as np

from clearwell.detecting.expecting import FAR
from clearwell.detecting.state import Doubt, Kind, Nature, Sensor, Station
from clearwell.detecting.stillness import stuck_from
from clearwell.durations import DAY, HOUR
from clearwell.neural.runtime import part

_FLOW_BEFORE, _RAIN_BEFORE = HOUR, DAY  # how long before an event each still bears on it
_RENAMED_WITHIN = 24  # readings


@part
def keep_fault(sensor: Sensor, at: int, time: float, entries: np.ndarray, count: int) -> int:
    """Open, extend or close the sensor's fault by its newest finding. Return the number of entries."""
    if sensor.finding != sensor.fault:
        start = stuck_from(sensor) if sensor.finding == Kind.STUCK else time
        if sensor.fault != Kind.JUMP:
            count = write_fault(sensor, at, True, entries, count)
        elif sensor.finding == Kind.NOISE:
            start = sensor.fault_start
        elif not sensor.is_moved and sensor.finding == Kind.NONE and _is_back(sensor):
            sensor.fault = Kind.SPIKE
            count = write_fault(sensor, at, True, entries, count)
        if sensor.finding == Kind.SILENT:
            start = sensor.read_at
        sensor.fault, sensor.fault_start, sensor.fault_announced = sensor.finding, start, time
        sensor.fault_readings = 0
        sensor.fault_value, sensor.fault_expected = sensor.value if sensor.is_sound else nan, sensor.expected
        if sensor.fault == Kind.CALIBRATION:
            sensor.fault_expected = sensor.stepped_from
    if sensor.fault != Kind.NONE:
        sensor.fault_end = time
        sensor.fault_readings += sensor.is_read
    return count


@part
def _is_back(sensor: Sensor) -> bool:
    return abs(sensor.value - sensor.fault_expected) < abs(sensor.value - sensor.fault_value)


@part
def write_fault(sensor: Sensor, at: int, is_over: bool, entries: np.ndarray, count: int) -> int:
    if sensor.fault == Kind.NONE:
        return count
    entry = entries[count]
    entry.kind, entry.sensor, entry.is_over = sensor.fault, at, is_over
    entry.start, entry.announced, entry.end = sensor.fault_start, sensor.fault_announced, sensor.fault_end
    entry.at, entry.value, entry.expected = sensor.fault_announced, sensor.fault_value, sensor.fault_expected
    return count + 1


@part
def note_context(sensor: Sensor, time: float) -> None:
    """Keep the largest reading of the last spell of rain, or of the last large change in a flow."""
    if sensor.nature == Nature.RAIN:
        # A day's total may be repeated on every row, and a counter stays up.
        is_notable, expected, spell = sensor.value > 0 and sensor.value > sensor.previous, 0.0, _RAIN_BEFORE
    else:
        is_notable, expected, spell = abs(sensor.lasting) > FAR, sensor.calm_level + sensor.shape, _FLOW_BEFORE
    if not is_notable:
        return
    is_new = time - sensor.peak_at > max(spell, sensor.step)
    if is_new or abs(sensor.value - expected) > abs(sensor.peak_value - sensor.peak_expected):
        sensor.peak, sensor.peak_value, sensor.peak_expected = sensor.lasting, sensor.value, expected
    sensor.peak_at = time


@part
def _has_part(station: Station, sensor: Sensor) -> bool:
    if sensor.nature < Nature.FLOW:
        return sensor.peak != 0
    return sensor.peak_at >= station.start - (_RAIN_BEFORE if sensor.nature == Nature.RAIN else _FLOW_BEFORE)


@part
def _only_sensor(sensors: np.ndarray) -> int:
    """The one that had a part in the event, or -1."""
    found, count = -1, 0
    for at in range(len(sensors)):
        if sensors[at].nature < Nature.FLOW and sensors[at].peak != 0:
            found, count = at, count + 1
    return found if count == 1 else -1


@part
def write_event(station: Station, sensors: np.ndarray, is_over: bool, entries: np.ndarray, count: int) -> int:
    """An event of one reading in one sensor is a lone spike once the next reading is back."""
    only = _only_sensor(sensors)
    is_one_reading = only >= 0 and sensors[only].far_readings <= 1
    kind = Kind.ROUTINE if isnan(station.announced) else Kind.EVENT
    if is_one_reading and not sensors[only].is_moved:
        kind = Kind.SPIKE
    for at in range(len(sensors)):
        sensor = sensors[at]
        if _has_part(station, sensor) and (kind != Kind.SPIKE or at == only):
            entry = entries[count]
            entry.kind, entry.sensor, entry.is_over = kind, at, is_over
            entry.start, entry.announced, entry.end = station.start, station.announced, station.end
            entry.at, entry.value, entry.expected = sensor.peak_at, sensor.peak_value, sensor.peak_expected
            entry.peak, entry.bound, entry.is_adopted = sensor.peak, sensor.peak_bound, sensor.is_adopted
            entry.doubt = Doubt.ONE_READING.value if is_one_reading and not sensor.doubt else sensor.doubt
            count += 1
    return count


@part
def rename_as_fault(station: Station, sensors: np.ndarray) -> bool:
    """A young event in one sensor that has since proved noisy becomes the start of that fault."""
    only = _only_sensor(sensors)
    if only < 0 or sensors[only].fault != Kind.NOISE or sensors[only].far_readings > _RENAMED_WITHIN:
        return False
    sensors[only].fault_start = min(station.start, sensors[only].fault_start)
    return True


@part
def forget_event(station: Station, sensors: np.ndarray) -> None:
    station.is_open = False
    for at in range(len(sensors)):
        sensor = sensors[at]
        if sensor.nature < Nature.FLOW:
            sensor.peak, sensor.far_readings, sensor.doubt = 0.0, 0, Doubt.NONE.value
            sensor.is_moved = sensor.is_adopted = False

"""A step beside a gap or a maintenance mark."""

from clearwell.detecting.adapting import adopt, over_days
from clearwell.detecting.expecting import FAR, is_proportional
from clearwell.detecting.scoring import confirming_readings
from clearwell.detecting.state import PAUSE, Kind, Nature, Sensor
from clearwell.durations import DAY, HOUR
from clearwell.neural.runtime import part

_GAP_STEPS, _LEAST_GAP = 2.5, HOUR / 2
_LONGER = 1.25  # than the pause of an ordinary day
_BETWEEN_CALIBRATIONS = 3 * DAY
_CALIBRATION_SHARE, _CALIBRATION_PH, _CALIBRATION_TEMPERATURE = 0.25, 0.7, 2.0


@part
def is_after_gap(sensor: Sensor) -> bool:
    """A pause that comes on most days, as when a works stops at night, is none."""
    if sensor.is_after_service:
        return True
    if sensor.elapsed < max(_GAP_STEPS * sensor.step, _LEAST_GAP):
        return False
    return sensor.days_seen < 1 or sensor.elapsed > _LONGER * over_days(sensor, PAUSE, 0.5)


@part
def check_step(sensor: Sensor, time: float, others_far: int) -> None:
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

"""From the sensors' departures to one score for the station. An ordinary day stays under 1."""

from math import ceil, copysign, sqrt

import numpy as np

from clearwell.detecting.expecting import SLOW_STEP, is_ready
from clearwell.detecting.state import Kind, Nature, Sensor, Station
from clearwell.durations import DAY
from clearwell.neural.runtime import part

ALONE = 3.0  # how much further one sensor must go, with no other to bear it out

_NEGLIGIBLE = 0.4  # widths
_CONFIRMING_TIME, _LEAST_CONFIRMING, _MOST_CONFIRMING = 300, 3, 5
_UNHURRIED_STEP = 480  # seconds
_UNCONFIRMED = 0.5  # what a departure counts for before it is confirmed
_MAY_BE_NOISY, _BEYOND_NOISE = 3, 1.5  # reversals, from which a sensor is heard only in multiples of its noise
_WEATHER = 0.7  # what temperature and turbidity count for, since the weather moves them
_SWINGING = 0.7  # and a departure that keeps changing sides
_RELATING_STEP, _RELATING_TIME = 900, 14 * DAY


@part
def is_judged(sensor: Sensor) -> bool:
    return sensor.nature < Nature.FLOW and is_ready(sensor)


@part
def confirming_readings(sensor: Sensor) -> int:
    if sensor.step > SLOW_STEP:
        return 2
    return min(max(ceil(_CONFIRMING_TIME / max(sensor.step, 1.0)), _LEAST_CONFIRMING), _MOST_CONFIRMING)


@part
def _held_for(sensor: Sensor, readings: int) -> float:
    """How far the last readings have all been on one side."""
    side, least = copysign(1.0, sensor.departures[0]), abs(sensor.departures[0])
    for age in range(1, readings):
        least = min(least, side * sensor.departures[age])
    return max(least, 0.0)


@part
def weigh(sensor: Sensor) -> None:
    """Find how far it has lastingly departed, and how far it has kept away on either side."""
    newest = sensor.departures[0]
    if abs(newest) < _NEGLIGIBLE:
        sensor.lasting = sensor.restless = 0.0
        return
    readings = confirming_readings(sensor)
    lasting, restless = _held_for(sensor, readings), abs(newest)
    for age in range(1, readings):
        restless = min(restless, abs(sensor.departures[age]))
    if sensor.finding == Kind.NOISE:
        restless = 0.0
    if sensor.finding == Kind.NOISE or sensor.reversal_count >= _MAY_BE_NOISY:
        lasting /= max(_BEYOND_NOISE * sensor.noise, 1.0)
    elif sensor.step > _UNHURRIED_STEP:
        lasting = max(lasting, _UNCONFIRMED * _held_for(sensor, 2))
    if sensor.step > SLOW_STEP and sensor.finding != Kind.NOISE:
        lasting = max(lasting, _UNCONFIRMED * abs(newest))
    sensor.lasting, sensor.restless = copysign(weight(sensor) * lasting, newest), weight(sensor) * restless


@part
def weight(sensor: Sensor) -> float:
    return _WEATHER if sensor.nature == Nature.TEMPERATURE or sensor.nature == Nature.TURBIDITY else 1.0


@part
def station_score(sensors: np.ndarray, together: np.ndarray) -> float:
    """The furthest sensor, borne out by another. That counts only for what does not usually go with the first."""
    first, furthest, alone, most_restless, next_restless = 0, 0.0, 0.0, 0.0, 0.0
    for at in range(len(sensors)):
        sensor = sensors[at]
        if is_judged(sensor):
            if abs(sensor.lasting) > furthest:
                first, furthest = at, abs(sensor.lasting)
            alone = max(alone, abs(sensor.lasting) * sensor.sharpness)
            next_restless = max(next_restless, min(sensor.restless, most_restless))
            most_restless = max(most_restless, sensor.restless)
    support = 0.0
    for at in range(len(sensors)):
        sensor = sensors[at]
        if at != first and is_judged(sensor) and abs(sensor.lasting) > support:
            correlation = together[first, at] / sqrt(together[first, first] * together[at, at])
            unexplained = sensor.lasting - correlation * sensors[first].lasting
            support = max(support, min(abs(sensor.lasting), abs(unexplained)))
    score = max(alone / ALONE, sqrt(furthest * support))
    if next_restless > 1:  # two sensors that swing together
        score = max(score, _SWINGING * sqrt(most_restless * next_restless))
    return score


@part
def relate(station: Station, sensors: np.ndarray, together: np.ndarray, time: float) -> None:
    """Learn how the sensors move together."""
    if time - station.related_at < _RELATING_STEP:
        return
    gain = min((time - station.related_at) / _RELATING_TIME, 0.02)
    station.related_at = time
    for one in range(len(sensors)):
        if _is_telling(sensors[one]):
            for other in range(len(sensors)):
                if _is_telling(sensors[other]):
                    product = _bounded(sensors[one]) * _bounded(sensors[other]) + (1e-3 if one == other else 0.0)
                    together[one, other] += gain * (product - together[one, other])


@part
def _is_telling(sensor: Sensor) -> bool:
    return is_judged(sensor) and sensor.fault == Kind.NONE


@part
def _bounded(sensor: Sensor) -> float:
    return min(max(sensor.departures[0], -2.0), 2.0)

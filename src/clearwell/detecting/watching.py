"""The loop over a station's rows. Each is judged from the state alone, so one pass and many give the same result."""

from math import isnan
from typing import NamedTuple

import numpy as np

from clearwell.detecting import adapting, deciding, expecting, extremes, faults, log, scoring, stillness
from clearwell.detecting.state import Kind, Nature, Sensor, State, Station
from clearwell.durations import DAY
from clearwell.neural.runtime import kernel, part
from clearwell.series.traces import Status

LATE_FOR = 7 * DAY  # how long readings that were missed are still looked for
MOST_SENSORS = 60  # each has a bit in `named`
ENTRIES_A_SENSOR = 4  # the most that one row and the closing list can write
_OVERDUE = 1.5  # steps


class Rows(NamedTuple):
    """`values` and `marks` are [sensor, row]. A mark is a `Status` that the file gave."""

    times: np.ndarray
    values: np.ndarray
    marks: np.ndarray


class Verdicts(NamedTuple):
    """For each row. `named` has a bit for each sensor behind the state; the last two are [sensor, row]."""

    is_judged: np.ndarray
    states: np.ndarray
    kinds: np.ndarray
    named: np.ndarray
    scores: np.ndarray
    expected: np.ndarray
    widths: np.ndarray

    def names(self, sensor: int, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        return (self.named[rows] >> sensor) & 1 == 1

    @classmethod
    def blank(cls, sensors: int, rows: int) -> "Verdicts":
        return cls(
            is_judged=np.zeros(rows, bool),
            states=np.full(rows, State.UNKNOWN, np.uint8),
            kinds=np.zeros(rows, np.uint8),
            named=np.zeros(rows, np.int64),
            scores=np.full(rows, np.nan),
            expected=np.full((sensors, rows), np.nan, np.float32),
            widths=np.full((sensors, rows), np.nan, np.float32),
        )


class Routines(NamedTuple):
    """Each marked episode's largest change in every sensor, and its length."""

    changes: np.ndarray
    lengths: np.ndarray


@kernel()
def watch(
    stations: np.ndarray,
    sensors: np.ndarray,
    together: np.ndarray,
    routines: Routines,
    threshold: float,
    rows: Rows,
    first: int,
    last: int,
    verdicts: Verdicts,
    entries: np.ndarray,
) -> tuple[int, int]:
    """Judge the rows from `first`, until `last`, a full log or the close of an event.

    Return the next row and the number of entries. They end with the episodes that are still open.
    """
    station, row, count, has_closed = stations[0], first, 0, False
    while row < last and count + ENTRIES_A_SENSOR * len(sensors) <= len(entries) and not has_closed:
        if not _has_news(sensors, rows, row):
            row += 1
            continue
        verdicts.is_judged[row] = True
        time = max(rows.times[row], station.time)
        station.time = time
        for at in range(len(sensors)):
            _read(sensors[at], rows.times[row], rows.values[at, row], rows.marks[at, row])
        faults.check_together(sensors, time)
        for at in range(len(sensors)):
            _weigh(sensors[at], time)
        bar = threshold * station.roughness
        score = scoring.station_score(sensors, together)
        is_event = deciding.decide(station, sensors, score > bar, time)
        if (
            is_event
            and isnan(station.announced)
            and not deciding.is_routine(station, sensors, routines.changes, routines.lengths)
        ):
            station.announced = time
        for at in range(len(sensors)):
            sensor = sensors[at]
            _settle(sensor, time, bar, deciding.may_be_routine(sensor, at, routines.changes))
            if sensor.nature < Nature.FLOW:
                count = log.keep_fault(sensor, at, time, entries, count)
            if sensor.is_sound and expecting.is_ready(sensor):
                verdicts.expected[at, row], verdicts.widths[at, row] = sensor.expected, sensor.width
        if not is_event:
            scoring.relate(station, sensors, together, time)
        deciding.learn_roughness(station, score, time)
        _tell(station, sensors, is_event and not isnan(station.announced), score / bar, verdicts, row)
        if station.is_open and not is_event:
            if log.rename_as_fault(station, sensors):
                log.forget_event(station, sensors)
            elif deciding.is_over(station, sensors, time):
                count, has_closed = log.write_event(station, sensors, True, entries, count), True
                log.forget_event(station, sensors)
        row += 1
    if station.is_open:
        count = log.write_event(station, sensors, False, entries, count)
    for at in range(len(sensors)):
        count = log.write_fault(sensors[at], at, False, entries, count)
    return row, count


@part
def _is_new(sensor: Sensor, time: float, value: float, mark: int) -> bool:
    return time > sensor.read_at and (not isnan(value) or mark >= Status.MAINTENANCE)


@part
def _has_news(sensors: np.ndarray, rows: Rows, row: int) -> bool:
    for at in range(len(sensors)):
        if _is_new(sensors[at], rows.times[row], rows.values[at, row], rows.marks[at, row]):
            return True
    return False


@part
def _read(sensor: Sensor, time: float, value: float, mark: int) -> None:
    sensor.is_sound = False
    sensor.is_read = _is_new(sensor, time, value, mark)
    if not sensor.is_read:
        if faults.is_silent(sensor, time):
            sensor.finding = Kind.SILENT
        elif sensor.finding == Kind.SILENT or time - sensor.read_at >= faults.RETIRED_AFTER:
            sensor.finding = Kind.NONE
        return
    _note_hole(sensor, time)
    sensor.read_at, sensor.finding = time, Kind.NONE
    if mark == Status.MAINTENANCE:
        sensor.finding = Kind.MAINTENANCE
    elif mark == Status.UNUSABLE or faults.is_error_code(sensor, value):
        sensor.finding = Kind.UNUSABLE
    else:
        sensor.is_sound, sensor.is_bound, sensor.is_over_range = True, mark == Status.BELOW, mark == Status.ABOVE
        sensor.is_after_service = sensor.fault >= Kind.OUT_OF_WATER
        if sensor.is_bound:
            sensor.detection_limit = 2 * value
        expecting.take(sensor, time, value)
        expecting.compare(sensor, time)
        if sensor.nature < Nature.FLOW:
            faults.check_alone(sensor, time)
    faults.count_failures(sensor, time)


@part
def _note_hole(sensor: Sensor, time: float) -> None:
    pause = time - sensor.read_at
    is_largest = pause > sensor.hole_to - sensor.hole_from or time - sensor.hole_to > LATE_FOR
    if sensor.step > 0 and pause > _OVERDUE * sensor.step and is_largest:
        sensor.hole_from, sensor.hole_to = sensor.read_at, time


@part
def _is_overdue(sensor: Sensor, time: float) -> bool:
    return time - sensor.sound_at > _OVERDUE * sensor.step


@part
def _weigh(sensor: Sensor, time: float) -> None:
    """A sensor that is read less often than the rows keeps its last word until the next is overdue."""
    if sensor.is_sound and (sensor.finding == Kind.NONE or sensor.finding == Kind.NOISE):
        extremes.count_extremes(sensor)
        scoring.weigh(sensor)
        deciding.note_gap(sensor)
    elif sensor.finding > Kind.JUMP or _is_overdue(sensor, time):
        sensor.lasting = sensor.restless = 0.0
        if sensor.is_sound:
            sensor.departures[0] = 0.0


@part
def _settle(sensor: Sensor, time: float, bar: float, may_be_routine: bool) -> None:
    """Learn from a sound reading, unless it is part of an event or a fault."""
    if not sensor.is_sound:
        return
    if sensor.is_moved:
        adapting.learn_only_that_it_moved(sensor)
        return
    if sensor.nature >= Nature.FLOW:
        if expecting.is_ready(sensor):
            log.note_context(sensor, time)
    elif sensor.finding == Kind.NONE and expecting.is_ready(sensor) and not may_be_routine:
        faults.check_jump(sensor, bar * scoring.ALONE / sensor.sharpness)
    if sensor.finding in (Kind.NONE, Kind.NOISE, Kind.CALIBRATION):
        adapting.learn(sensor, time)


@part
def _tell(station: Station, sensors: np.ndarray, is_event: bool, score: float, verdicts: Verdicts, row: int) -> None:
    moved, faulty, worst, is_seen, is_news = 0, 0, 0, False, False
    for at in range(len(sensors)):
        sensor = sensors[at]
        if sensor.is_moved:
            moved |= 1 << at
        if sensor.fault != Kind.NONE:
            faulty |= 1 << at
            worst = max(worst, sensor.fault)
            is_news |= not stillness.is_old_news(sensor)
        is_seen |= scoring.is_judged(sensor) and sensor.fault != Kind.STUCK and not _is_overdue(sensor, station.time)
    if is_event:
        station.state, verdicts.kinds[row], verdicts.named[row] = State.EVENT, Kind.EVENT, moved
    elif faulty:
        station.state = State.FAULT if is_news or not is_seen else State.NORMAL
        verdicts.kinds[row], verdicts.named[row] = worst, faulty
    elif moved:
        station.state, verdicts.kinds[row], verdicts.named[row] = State.NORMAL, Kind.ROUTINE, moved
    else:
        station.state = State.NORMAL if is_seen else State.UNKNOWN
    verdicts.states[row] = station.state
    if is_seen:
        verdicts.scores[row] = score

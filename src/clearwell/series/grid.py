"""One station's readings on an even grid of time, so that a lag is a time and never a row."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from clearwell.errors import InputError
from clearwell.listings import time_text
from clearwell.messages import _
from clearwell.series.observations import Observations
from clearwell.series.standard_time import StandardTime
from clearwell.series.steps import Step
from clearwell.series.traces import Status, Trace, is_doubted
from clearwell.tables.described import Column
from clearwell.water.headings import indicator_name

LEAST_READINGS = 5
MAX_SLOTS = 1_000_000
_WHOLE_PERIOD = 0.75  # of the usual number of readings
_PERIODS_COMPARED = 7


class LastPeriod(NamedTuple):
    """Where readings are averaged, a mean must not hide the latest of them."""

    latest: np.ndarray  # the last two sound readings
    lowest: float  # of those in the periods before
    highest: float


@dataclass(frozen=True)
class Series:
    """Arrays with one entry per slot, from the target's first sound reading on; NaN where there was none.

    `values` is the mean of a slot's sound readings. `read_at`, `as_read` and `status` are of its last, sound or not.
    """

    source: str
    station: str | None
    sample_type: str | None
    target: Column
    step: Step
    standard_time: StandardTime
    first_slot: int
    values: np.ndarray
    read_at: np.ndarray
    as_read: np.ndarray
    status: np.ndarray
    others: dict[str, np.ndarray]
    neighbours: dict[str, np.ndarray]  # the target at other stations
    last_row: int  # the last slot in which anything was measured
    has_shared_slots: bool = False
    is_unfinished: bool = False  # the last period has too few readings yet to have a value
    last_period: LastPeriod | None = None

    @cached_property
    def origins(self) -> np.ndarray:
        """The slots that have a value."""
        return np.flatnonzero(~np.isnan(self.values))

    @cached_property
    def read_slots(self) -> np.ndarray:
        """The slots in which the target was read, whether or not the reading is believed."""
        return np.flatnonzero(~np.isnat(self.read_at))

    @property
    def with_leaps(self) -> np.ndarray:
        """The values, and the leaps that were set aside, since those may have been real."""
        return np.where(np.isnan(self.values) & (self.status == Status.JUMP), self.as_read, self.values)

    @property
    def in_doubt(self) -> np.ndarray:
        """The readings that are set aside though the water may really be so; NaN elsewhere."""
        may_be_real = np.isin(self.status, (Status.JUMP, Status.ZERO, Status.MISDATED))
        return np.where(may_be_real, self.as_read, np.nan)

    def times(self, positions: np.ndarray) -> np.ndarray:
        """A reading's own time where there is one, or else the time that names the slot."""
        inside = np.clip(positions, 0, len(self.values) - 1)
        is_read = (positions == inside) & (~np.isnan(self.values[inside]) | is_doubted(self.status[inside]))
        return np.where(is_read, self.read_at[inside], self.step.times(self.first_slot + positions))

    def until(self, end: int) -> Self:
        """The series as it stood before position `end`."""
        return replace(
            self,
            values=self.values[:end],
            read_at=self.read_at[:end],
            as_read=self.as_read[:end],
            status=self.status[:end],
            others={name: values[:end] for name, values in self.others.items()},
            neighbours={name: values[:end] for name, values in self.neighbours.items()},
            last_row=min(self.last_row, end - 1),
            last_period=None,
        )


def require_readings(observations: Observations, settled_by: pd.Timestamp | None) -> np.ndarray:
    """Return the distinct times of the target's sound readings up to `settled_by`."""
    times = np.unique(observations.own.times[~is_doubted(observations.own.status)])
    if settled_by is not None:
        times = times[times <= observations.standard_time.moment(settled_by)]
    _require_count(observations, len(times), settled_by)
    return times


def on_grid(observations: Observations, step: Step, *, waits: bool) -> Series:
    """Where it `waits`, the last period counts only once it has most of its readings."""
    own, target, known_ahead = observations.own, observations.target, observations.known_ahead
    _require_count(observations, int(np.count_nonzero(~is_doubted(own.status))), None)
    first = int(step.slots(own.times[~is_doubted(own.status)][:1])[0])
    own = own.take(step.slots(own.times) >= first)
    slots = step.slots(own.times) - first
    last = int(slots[-1])
    _refuse_absurd_grid(observations.source, step, last + 1, own.times)
    inputs = {name: trace for name, trace in observations.traces.items() if name != target.name and len(trace)}
    ends = {name: int(step.slots(trace.times[-1:])[0]) - first for name, trace in inputs.items()}
    rows = (step.slots(observations.row_times[-1:]) - first).tolist()
    # What the other columns did long after the target stopped cannot matter, but must not stretch the grid.
    size = min(max([last, *rows, *ends.values()]), last + 2000) + 1

    # Of replicates, one that leaps speaks for its slot.
    last_reads = np.lexsort((np.isin(own.status, (Status.JUMP, Status.MISDATED)), own.times))
    last_reads = last_reads[np.r_[slots[1:] != slots[:-1], True]]
    read_at, as_read, status = (
        np.full(size, np.datetime64("NaT", "us")),
        np.full(size, np.nan),
        np.zeros(size, np.uint8),
    )
    for gridded, of_readings in ((read_at, own.times), (as_read, own.values), (status, own.status)):
        gridded[slots[last_reads]] = of_readings[last_reads]

    def known_by_then(trace: Trace) -> np.ndarray:
        """A reading taken after the slot's last reading of the target is not yet known at that origin."""
        theirs = step.slots(trace.times) - first
        is_late = (theirs >= 0) & (theirs < size) & (trace.times > read_at[np.clip(theirs, 0, size - 1)])
        return slot_means(theirs + is_late, trace.sound_values, size)

    def as_dated(trace: Trace) -> np.ndarray:
        return slot_means(step.slots(trace.times) - first, trace.sound_values, size)

    believed = own.to_average(slots)
    values, counts = slot_means(slots, believed, size), np.bincount(slots, ~np.isnan(believed))
    is_unfinished = bool(waits and counts[last] < _WHOLE_PERIOD * _usual_count(counts))
    if is_unfinished:
        values[last] = np.nan
    _require_count(observations, int(np.count_nonzero(~np.isnan(values))), None)
    last_row = max([last, *rows, *(end for name, end in ends.items() if name not in known_ahead)])
    return Series(
        source=observations.source,
        station=observations.station,
        sample_type=observations.sample_type,
        target=target,
        step=step,
        standard_time=observations.standard_time,
        first_slot=first,
        values=values,
        read_at=read_at,
        as_read=as_read,
        status=status,
        others={
            name: as_dated(trace) if name in known_ahead else known_by_then(trace)
            for name, trace in observations.traces.items()
            if name != target.name
        },
        neighbours={station: known_by_then(trace) for station, trace in observations.neighbours.items()},
        last_row=last_row - 1 if is_unfinished and last_row == last else last_row,
        has_shared_slots=bool(np.bincount(slots[own.status != Status.MISDATED]).max() > 1),
        is_unfinished=is_unfinished,
        last_period=_last_period(own.times, believed, slots) if is_unfinished or counts[last] > 1 else None,
    )


def slot_means(slots: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    kept = ~np.isnan(values) & (slots >= 0) & (slots < size)
    counts = np.bincount(slots[kept], minlength=size)
    return np.bincount(slots[kept], values[kept], size) / np.where(counts, counts, np.nan)


def _usual_count(counts: np.ndarray) -> float:
    return float(np.median(counts[counts > 0][-_PERIODS_COMPARED - 1 :]))


def _last_period(times: np.ndarray, values: np.ndarray, slots: np.ndarray) -> LastPeriod | None:
    before = values[(slots < slots[-1]) & (slots >= slots[-1] - _PERIODS_COMPARED)]
    if np.isnan(before).all():
        return None
    order = np.lexsort((np.abs(values - np.nanmedian(before)), times))  # the odd replicate last
    values, times = values[order], times[order]
    is_copy = np.r_[False, (values[1:] == values[:-1]) & (times[1:] == times[:-1])]  # which confirms nothing
    return LastPeriod(values[~np.isnan(values) & ~is_copy][-2:], np.nanmin(before), np.nanmax(before))


def _require_count(observations: Observations, count: int, before: pd.Timestamp | None) -> None:
    if count >= LEAST_READINGS:
        return
    name = indicator_name(observations.target.name)
    blanks = {"file": observations.source, "name": name, "count": count, "least": LEAST_READINGS}
    if before is None:
        raise InputError(
            _("{file} has too few usable rows: {count} dated readings of {name}, where {least} are needed.", **blanks)
        )
    raise InputError(
        _(
            "{file} has {count} readings of {name} up to `start`, where {least} are needed. Give a later `start`.",
            **blanks,
        )
    )


def _refuse_absurd_grid(source: str, step: Step, size: int, times: np.ndarray) -> None:
    if size > min(MAX_SLOTS, max(200 * len(times), 5000)):
        raise InputError(
            _(
                "{file}: {count:,} readings span {first} to {last}, which is {size:,} steps of {step}. "
                "Check the first and last dates, or give a longer `step`.",
                file=source,
                count=len(times),
                first=time_text(pd.Timestamp(times[0])),
                last=time_text(pd.Timestamp(times[-1])),
                size=size,
                step=step.text(),
            )
        )

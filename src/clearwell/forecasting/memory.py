"""The recent readings that a model keeps, so that it can go on from new rows alone."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import timedelta
from typing import Self

import numpy as np

from clearwell.learning.stored import ExactArray, Stored
from clearwell.series.grid import slot_means
from clearwell.series.observations import Observations
from clearwell.series.steps import Step
from clearwell.series.traces import Status, Trace, ends_alone, long_silence

_LEAST_KEPT, _MOST_KEPT = 2000, 20_000  # steps; the checks and the slowest running means look back about as far
_CYCLES_KEPT = 50
_PERIODS_AS_READ = 10  # where readings are averaged, the older periods are kept as their means


class KeptTrace(Stored):
    gaps: ExactArray  # microseconds from each time to the next, beginning with 1970; they pack better than times
    values: ExactArray
    status: ExactArray

    @classmethod
    def of(cls, trace: Trace) -> Self:
        return cls(gaps=np.diff(trace.times.astype(np.int64), prepend=0), values=trace.values, status=trace.status)

    @property
    def trace(self) -> Trace:
        return Trace(np.cumsum(self.gaps).astype("datetime64[us]"), self.values, self.status)


class Memory(Stored):
    """The readings have the status that their file gave them, and are checked again with those that follow."""

    utc_offset: int | None  # of their standard time, in seconds; None where they had no zone
    traces: dict[str, KeptTrace]
    neighbours: dict[str, KeptTrace]

    @classmethod
    def of(cls, read: Observations, checked: Observations, step: Step, inputs: list[str], stations: list[str]) -> Self:
        def kept(
            names: Iterable[str], traces: Mapping[str, Trace], judged: Mapping[str, Trace]
        ) -> dict[str, KeptTrace]:
            return {name: KeptTrace.of(_recent(traces[name], judged[name], step)) for name in names if name in traces}

        time = read.standard_time
        return cls(
            utc_offset=round(time.ahead.total_seconds()) if time.zone else None,
            traces=kept([read.target.name, *inputs], read.traces, checked.traces),
            neighbours=kept(stations, read.neighbours, checked.neighbours),
        )

    @property
    def ahead_of_utc(self) -> timedelta | None:
        return None if self.utc_offset is None else timedelta(seconds=self.utc_offset)

    def last_time(self, name: str) -> np.datetime64:
        """Of the column's last reading, unless that stands alone and may have been misdated."""
        times = self.traces[name].trace.times
        return times[-2] if ends_alone(times) else times[-1]

    def before(self, new: Observations) -> Observations:
        """The new readings, with those remembered from the times that they do not cover."""
        traces = {name: _merged(kept.trace, new.traces.get(name), new.row_times) for name, kept in self.traces.items()}
        neighbours = dict(new.neighbours)
        for station, kept in self.neighbours.items():
            theirs = new.neighbours.get(station)
            neighbours[station] = kept.trace if theirs is None else _merged(kept.trace, theirs, theirs.times)
        return replace(new, traces=new.traces | traces, neighbours=neighbours)


def _recent(read: Trace, checked: Trace, step: Step) -> Trace:
    if not len(read):
        return read
    count = int(np.clip(_CYCLES_KEPT * max(step.cycles, default=0), _LEAST_KEPT, _MOST_KEPT))
    slots = step.slots(read.times)
    ends = np.flatnonzero(np.r_[slots[1:] != slots[:-1], True])  # of each period that was read
    if len(ends) == len(read):
        return read.take(slice(-count, None))
    period = np.searchsorted(ends, np.arange(len(read)))
    first_as_read = min(max(len(ends) - _PERIODS_AS_READ, 0), period[-min(_LEAST_KEPT, len(read))])
    means = slot_means(period, checked.sound_values, first_as_read)
    older = Trace(read.times[ends[:first_as_read]], means, np.full(first_as_read, Status.PLAIN, np.uint8))
    return older.take(np.flatnonzero(~np.isnan(means))[-count:]).joined(read.take(period >= first_as_read))


def _merged(remembered: Trace, new: Trace | None, covered: np.ndarray) -> Trace:
    """A file speaks for the time between its rows, so a reading that was corrected or deleted there stays so."""
    if new is None or not len(covered):
        return remembered
    if ends_alone(remembered.times) and remembered.times[-1] > covered[-1]:  # its date has since been corrected
        remembered = remembered.take(slice(-1))
    following = np.searchsorted(covered, remembered.times)
    later, earlier = covered[np.minimum(following, len(covered) - 1)], covered[np.maximum(following - 1, 0)]
    is_between = (
        (earlier < remembered.times) & (remembered.times < later) & (later - earlier <= long_silence(remembered.times))
    )
    return remembered.take(~is_between & (remembered.times != later)).joined(new)

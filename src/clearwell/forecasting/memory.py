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
from clearwell.series.traces import MOST_MISDATED, Status, Trace, long_silence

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

    utc_offset: int | None  # of their standard time, in seconds; None where it is not known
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
            utc_offset=None if time.ahead is None else round(time.ahead.total_seconds()),
            traces=kept([read.target.name, *inputs], read.traces, checked.traces),
            neighbours=kept(stations, read.neighbours, checked.neighbours),
        )

    @property
    def ahead_of_utc(self) -> timedelta | None:
        return None if self.utc_offset is None else timedelta(seconds=self.utc_offset)

    def before(self, new: Observations) -> Observations:
        """The new readings, with those remembered from the times that they do not cover."""
        latest = new.latest_possible
        traces = {
            name: _merged(kept.trace, new.traces.get(name), None if name in new.known_ahead else latest)
            for name, kept in self.traces.items()
        }
        neighbours = {
            name: _merged(kept.trace, new.neighbours.get(name), latest) for name, kept in self.neighbours.items()
        }
        return replace(new, traces=new.traces | traces, neighbours=new.neighbours | neighbours)


def steps_remembered(step: Step) -> int:
    return int(np.clip(_CYCLES_KEPT * max(step.cycles, default=0), _LEAST_KEPT, _MOST_KEPT))


def _recent(read: Trace, checked: Trace, step: Step) -> Trace:
    if not len(read):
        return read
    count = steps_remembered(step)
    slots = step.slots(read.times)
    ends = np.flatnonzero(np.r_[slots[1:] != slots[:-1], True])  # of each period that was read
    if len(ends) == len(read):
        return read.take(slice(-count, None))
    period = np.searchsorted(ends, np.arange(len(read)))
    first_as_read = min(max(len(ends) - _PERIODS_AS_READ, 0), period[-min(_LEAST_KEPT, len(read))])
    means = slot_means(period, checked.to_average(period), first_as_read)
    older = Trace(read.times[ends[:first_as_read]], means, np.full(first_as_read, Status.PLAIN, np.uint8))
    return older.take(np.flatnonzero(~np.isnan(means))[-count:]).joined(read.take(period >= first_as_read))


def _merged(remembered: Trace, new: Trace | None, latest_possible: np.datetime64 | None) -> Trace:
    """A file speaks for the time between its readings, so one that was corrected or deleted there stays so."""
    if not new:
        return remembered
    if latest_possible is not None and new.times[-1] <= latest_possible:
        remembered = remembered.take(remembered.times <= latest_possible)
    beyond = count_beyond_gap(remembered, new.times[-1])
    if 0 < beyond <= MOST_MISDATED and new.times[-1] not in remembered.times:  # an old file proves nothing
        remembered = remembered.take(slice(-beyond))
    following = np.searchsorted(new.times, remembered.times)
    later, earlier = new.times[np.minimum(following, len(new) - 1)], new.times[np.maximum(following - 1, 0)]
    is_between = (earlier < remembered.times) & (remembered.times < later)
    is_covered = (remembered.times == later) | (is_between & (later - earlier <= long_silence(remembered.times)))
    return remembered.take(~is_covered).joined(new)


def count_beyond_gap(trace: Trace, end: np.datetime64) -> int:
    """How many readings lie well after the `end` of a newer file, with nothing between. They were dated too late."""
    count = int(np.searchsorted(trace.times, end, side="right"))
    if count < 2 or count == len(trace):
        return 0
    longest_usual = np.quantile(np.diff(trace.times[:count][-50:]).astype(float), 0.9)
    return len(trace) - count if (trace.times[count] - end).astype(float) > longest_usual else 0

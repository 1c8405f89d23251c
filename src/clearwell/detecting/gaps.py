"""Gaps in a place's record. The state before each is kept, for rows that come late and dates that prove wrong."""

from collections.abc import Iterable

import numpy as np

from clearwell.detecting.feeds import Feed, times_of
from clearwell.detecting.memory import Gap, Memory
from clearwell.detecting.watching import LATE_FOR
from clearwell.durations import HOUR
from clearwell.series.traces import long_silence

_GAPS_KEPT = 3
_LEAST_STEPS, _LEAST_GAP = 1.5, HOUR / 4
_BELIEVED_AFTER = 0.01  # of a long silence: so that a wrong year is doubted for months, and a lost day for minutes


def least_gap(times: np.ndarray) -> float:
    return max(_LEAST_STEPS * float(np.median(np.diff(times))), _LEAST_GAP) if len(times) > 2 else np.inf


def worth_keeping(spans: Iterable[tuple[float, float]], now: float) -> list[tuple[float, float]]:
    """The longest that are recent, in time order."""
    recent = [(start, end) for start, end in spans if now - end <= max(LATE_FOR, end - start)]
    return sorted(sorted(recent, key=lambda span: span[0] - span[1])[:_GAPS_KEPT])


def _is_long(gap: Gap, memory: Memory) -> bool:
    """Whether only a long outage or a mistyped date makes it, and less has followed it than it lasted."""
    silence = long_silence(times_of(list(memory.last_times))) / np.timedelta64(1, "s")
    return gap.length > max(silence, memory.snapshot.time - gap.to)


def believed_time(memory: Memory) -> float:
    """Of the last row, unless too little has followed a long silence to tell it from a mistyped date."""
    for gap in memory.gaps:
        if _is_long(gap, memory) and memory.snapshot.time - gap.to < _BELIEVED_AFTER * gap.length:
            return gap.before.time
    return memory.snapshot.time


def gone_back(memory: Memory, times: np.ndarray) -> Memory | None:
    """The memory before a gap that little has followed, if the new `times` carry on from there."""
    if not len(times) or times[-1] > memory.snapshot.time:
        return None
    for gap in memory.gaps:
        ends_in_it = gap.length > memory.snapshot.time - gap.to and times[-1] < gap.to
        if (ends_in_it or _is_long(gap, memory)) and gap.holds(times).any():
            kept = {
                "last_times": tuple(time for time in memory.last_times if time < gap.to),
                "gaps": tuple(other for other in memory.gaps if other.to < gap.to),
                "events": tuple(event for event in memory.events if event.end < gap.before.time),
            }
            return memory.model_copy(update={"snapshot": gap.before, **kept})
    return None


def in_holes(sensors: np.ndarray, feed: Feed) -> dict[int, np.ndarray]:
    """For each sensor that has any, the rows with its readings from a time when it gave none."""
    found = {}
    for at, sensor in enumerate(sensors):
        first = np.searchsorted(feed.rows.times, sensor["hole_from"], side="right")
        rows = np.arange(first, np.searchsorted(feed.rows.times, sensor["hole_to"]))
        if len(rows := rows[~np.isnan(feed.rows.values[at, rows])]) and not feed.channels[at].is_context:
            found[at] = rows
    return found

"""Judging one place's new rows from its memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clearwell.detecting.episodes import Episode, episodes_from
from clearwell.detecting.feeds import Feed, times_of
from clearwell.detecting.memory import Arrays, Leap, Memory, Place, Snapshot
from clearwell.detecting.routines import Mark, as_patterns, with_marked
from clearwell.detecting.state import ENTRY
from clearwell.detecting.watching import ENTRIES_A_SENSOR, Verdicts, watch
from clearwell.series.traces import MOST_MISDATED, Status, long_silence

_EVENTS_KEPT, _TIMES_KEPT = 50, 12


@dataclass(frozen=True)
class Record:
    """What was found in a feed. `episodes` are those that closed in it, and those still open."""

    feed: Feed
    verdicts: Verdicts
    episodes: list[Episode]
    before: Memory
    memory: Memory
    has_gone_back: bool  # to before rows whose date has proved mistyped

    @property
    def place(self) -> Place:
        return self.memory.place

    @cached_property
    def is_told(self) -> np.ndarray:
        """The rows that the memory had not seen."""
        return self.verdicts.is_judged | (self.feed.rows.times > self.before.snapshot.time)

    @property
    def known_events(self) -> list[Episode]:
        return [*self.before.events, *(episode for episode in self.episodes if not episode.is_fault)]


class _Run:
    def __init__(self, memory: Memory, feed: Feed, threshold: float, marks: Sequence[Mark]) -> None:
        self._place, self._feed, self._threshold, self._marks = memory.place, feed, threshold, marks
        self.arrays: Arrays = memory.snapshot.arrays(feed.channels)
        self.verdicts = Verdicts.blank(*feed.rows.values.shape)
        self.routines = with_marked(memory.routines, memory.events, memory.place, marks)
        self._row = 0
        self._closed: list[np.ndarray] = []
        self._open = np.zeros(0, ENTRY)

    def until(self, last: int) -> None:
        """The kernel stops after each event, so that one that is marked counts as routine from the next row."""
        patterns = as_patterns(self.routines, self._feed.channels)
        while True:
            entries = np.zeros(100 + 2 * ENTRIES_A_SENSOR * len(self._feed.channels), ENTRY)
            self._row, count = watch(
                *self.arrays, patterns, self._threshold, self._feed.rows, self._row, last, self.verdicts, entries
            )
            entries = entries[:count]
            self._closed.append(entries[entries["is_over"]])
            self._open = entries[~entries["is_over"]]
            if self._marks:
                seen = episodes_from(
                    entries if self._row == len(self._feed.rows.times) else self._closed[-1], self._feed.channels
                )
                self.routines = with_marked(self.routines, seen, self._place, self._marks)
                patterns = as_patterns(self.routines, self._feed.channels)
            if self._row >= last:
                return

    def snapshot(self) -> Snapshot:
        return Snapshot.of(self._feed.channels, self.arrays)

    def episodes(self) -> list[Episode]:
        return episodes_from(np.concatenate([*self._closed, self._open]), self._feed.channels)


def judged(memory: Memory, feed: Feed, threshold: float, marks: Sequence[Mark] = ()) -> Record:
    rows = feed.rows
    read = rows.times[(~np.isnan(rows.values) | (rows.marks >= Status.MAINTENANCE)).any(axis=0)]
    leap = memory.leap
    has_gone_back = leap is not None and bool(((read > leap.before.time) & (read < leap.to)).any())
    if leap and has_gone_back:
        earlier = tuple(time for time in memory.last_times if time < leap.to)
        events = tuple(event for event in memory.events if event.end < leap.before.time or event.start >= leap.to)
        memory = memory.model_copy(
            update={"snapshot": leap.before, "last_times": earlier, "leap": None, "events": events}
        )

    run, leap = _Run(memory, feed, threshold, marks), memory.leap
    last_times = np.union1d(memory.last_times, read[-10 * _TIMES_KEPT :])[-_TIMES_KEPT:]
    leap_to = _time_after_silence(last_times)
    if leap_to is None:
        leap = None
    elif leap_to > memory.snapshot.time:
        run.until(int(np.searchsorted(rows.times, leap_to)))
        leap = Leap(before=run.snapshot(), to=leap_to)
    run.until(len(rows.times))

    episodes = run.episodes()
    events = (*memory.events, *(episode for episode in episodes if episode.is_over and not episode.is_fault))
    after = Memory(
        place=memory.place,
        snapshot=run.snapshot(),
        last_times=tuple(last_times),
        leap=leap,
        events=events[-_EVENTS_KEPT:],
        routines=run.routines,
    )
    return Record(feed, run.verdicts, episodes, memory, after, has_gone_back)


def _time_after_silence(times: np.ndarray) -> float | None:
    """The first of the last few times that follows a long silence."""
    if len(times) <= MOST_MISDATED:
        return None
    silence = long_silence(times_of(times)) / np.timedelta64(1, "s")
    after = times[-MOST_MISDATED:][np.diff(times)[-MOST_MISDATED:] > silence]
    return float(after[0]) if len(after) else None

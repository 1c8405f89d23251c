"""Judging one place's new rows from its memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf

import numpy as np

from clearwell.detecting.episodes import Episode, episodes_from
from clearwell.detecting.expecting import FAR
from clearwell.detecting.feeds import Feed
from clearwell.detecting.gaps import gone_back, in_holes, least_gap, worth_keeping
from clearwell.detecting.memory import Gap, Memory, Place, Snapshot
from clearwell.detecting.routines import Mark, as_patterns, with_marked
from clearwell.detecting.state import ENTRY, Kind, State
from clearwell.detecting.watching import ENTRIES_A_SENSOR, Verdicts, watch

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
    is_too_late: bool  # some readings came for rows that had been judged without them

    @property
    def place(self) -> Place:
        return self.memory.place

    @cached_property
    def is_told(self) -> np.ndarray:
        """The rows that the memory had not seen."""
        return self.verdicts.is_judged | (self.feed.rows.times > self.before.snapshot.time)

    @cached_property
    def is_repeat(self) -> np.ndarray:
        """The rows that give other readings for the time of the row before, which are not judged."""
        rows, found = self.feed.rows, np.zeros(len(self.feed.positions), bool)
        at = np.flatnonzero(np.diff(rows.times) == 0) + 1
        differs = (rows.values[:, at] != rows.values[:, at - 1]) & ~np.isnan(rows.values[:, at])
        found[at] = differs.any(axis=0) & ~self.verdicts.is_judged[at]
        for row in np.flatnonzero(rows.times == self.before.snapshot.time)[:1]:  # a small correction is no new reading
            sensors = self.before.snapshot.arrays(self.feed.channels).sensors
            is_far = np.abs(rows.values[:, row] - sensors["value"]) > FAR * sensors["unit"]
            found[row] = (is_far & (sensors["sound_at"] == rows.times[row])).any()
        return found

    def is_marked(self, episode: Episode) -> bool:
        return episode.kind == Kind.EVENT and any(routine.start == episode.start for routine in self.memory.routines)

    def is_going_on(self, episode: Episode) -> bool:
        snapshot = self.memory.snapshot
        if episode.kind == Kind.EVENT and snapshot.state != State.EVENT:
            return False
        return not episode.is_over and episode.end == snapshot.time

    @property
    def is_marked_while_going_on(self) -> bool:
        return any(self.is_marked(episode) and self.is_going_on(episode) for episode in self.episodes)

    def name_of(self, episode: Episode) -> str:
        return "routine" if self.is_marked(episode) and not self.is_going_on(episode) else episode.name

    @property
    def known_events(self) -> list[Episode]:
        return [*self.before.events, *(episode for episode in self.episodes if not episode.is_fault)]


class _Run:
    """The kernel at work on a feed, from some state and some row."""

    def __init__(self, memory: Memory, feed: Feed, threshold: float, marks: Sequence[Mark], verdicts: Verdicts) -> None:
        self._place, self._feed, self._threshold, self._marks = memory.place, feed, threshold, marks
        self._arrays, self._verdicts = memory.snapshot.arrays(feed.channels, memory.unwatched), verdicts
        self._closed: list[np.ndarray] = []
        self._open = np.zeros(0, ENTRY)
        self.routines = with_marked(memory.routines, memory.events, memory.place, marks)
        self.row = 0

    def until(self, time: float) -> None:
        """The kernel stops after each event, so that one that is marked counts as routine from the next row."""
        channels, last = self._feed.channels, int(np.searchsorted(self._feed.rows.times, time))
        while True:
            entries = np.zeros(100 + 2 * ENTRIES_A_SENSOR * len(channels), ENTRY)
            patterns = as_patterns(self.routines, channels)
            self.row, count = watch(
                *self._arrays, patterns, self._threshold, self._feed.rows, self.row, last, self._verdicts, entries
            )
            entries = entries[:count]
            self._closed.append(entries[entries["is_over"]])
            self._open = entries[~entries["is_over"]]
            if self._marks:
                seen = entries if self.row >= last and time == inf else self._closed[-1]
                self.routines = with_marked(self.routines, episodes_from(seen, channels), self._place, self._marks)
            if self.row >= last:
                return

    def through(self, times: np.ndarray, least: float) -> list[Gap]:
        """Go on to the last gap that is worth keeping among these times, with the state before each."""
        ends, gaps = np.flatnonzero(np.diff(times) > least) + 1, []
        for _start, end in worth_keeping(zip(times[ends - 1], times[ends], strict=True), times.max(initial=-inf)):
            self.until(end)
            gaps.append(Gap(before=self.snapshot(), to=end))
        return gaps

    def forget_holes(self, sensors: list[int]) -> None:
        self._arrays.sensors["hole_to"][sensors] = self._arrays.sensors["hole_from"][sensors]

    def snapshot(self) -> Snapshot:
        return Snapshot.of(self._feed.channels, self._arrays)

    def episodes(self) -> list[Episode]:
        return episodes_from(np.concatenate([*self._closed, self._open]), self._feed.channels)


def judged(earlier: Memory, feed: Feed, threshold: float, marks: Sequence[Mark] = ()) -> Record:
    read, verdicts = feed.times_read, Verdicts.blank(*feed.rows.values.shape)
    memory = gone_back(earlier, read) or earlier
    times = np.concatenate([memory.last_times, read[read > memory.snapshot.time]])
    least = least_gap(times[-_TIMES_KEPT:])

    gaps, episodes = [], []
    for gap in memory.gaps:
        left, found = _filled(gap, memory, feed, threshold, verdicts, least) if gap.holds(read).any() else ([gap], [])
        gaps += left
        episodes += found

    run = _Run(memory, feed, threshold, marks, verdicts)
    gaps += run.through(times[times >= memory.snapshot.time], least)
    run.until(inf)
    late = in_holes(memory.snapshot.arrays(feed.channels).sensors, feed)
    run.forget_holes(list(late))

    episodes += run.episodes()
    events = (*memory.events, *(episode for episode in episodes if episode.is_over and not episode.is_fault))
    is_narrowed = not set(memory.snapshot.channels) <= set(feed.channels)
    kept = worth_keeping([(gap.before.time, gap.to) for gap in gaps], times[-1]) if gaps else []
    after = Memory(
        place=memory.place,
        snapshot=run.snapshot(),
        unwatched=memory.snapshot if is_narrowed else memory.unwatched,
        last_times=tuple(times[-_TIMES_KEPT:]),
        gaps=tuple(gap for gap in gaps if (gap.before.time, gap.to) in kept),
        events=events[-_EVENTS_KEPT:],
        routines=run.routines,
    )
    is_too_late = any(not verdicts.is_judged[rows].all() for rows in late.values())
    return Record(feed, verdicts, episodes, memory, after, has_gone_back=memory is not earlier, is_too_late=is_too_late)


def _filled(
    gap: Gap, memory: Memory, feed: Feed, threshold: float, verdicts: Verdicts, least: float
) -> tuple[list[Gap], list[Episode]]:
    """Judge the rows that have come for a gap, from the state before it. Later rows keep their states."""
    run = _Run(memory.model_copy(update={"snapshot": gap.before}), feed, threshold, (), verdicts)
    run.row = int(np.searchsorted(feed.rows.times, gap.before.time, side="right"))
    left = run.through(np.r_[gap.before.time, feed.times_read[gap.holds(feed.times_read)], gap.to], least)
    run.until(gap.to)
    new = [episode for episode in run.episodes() if (episode.announced or episode.start) > gap.before.time]
    return left, [episode.model_copy(update={"is_over": True}) for episode in new]

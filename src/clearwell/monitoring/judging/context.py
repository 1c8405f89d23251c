"""What every part of a judgement starts from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from clearwell.durations import DAY
from clearwell.monitoring.archive.extracts import Archive, Place
from clearwell.monitoring.clock import NEVER
from clearwell.monitoring.database import Db
from clearwell.monitoring.description import Rule, Settings
from clearwell.monitoring.rules import rules_in
from clearwell.monitoring.settings import Entry, register_of, settings_of
from clearwell.monitoring.standing import Now, Standing
from clearwell.series.freshness import DELIVERY

MOST_ROWS = 100_000  # of one series, for a round or a training
TIMES_FOR_RHYTHM = 50
_LATE_STEPS = 1.5
_WITHOUT_RHYTHM = 45 * DAY  # the patience with a place that has been read once or twice
_RECENT, _RECENT_STEPS = 3 * DAY, 3
_LONGEST_BREAK = 31 * DAY  # what comes after a longer one is history


def patience_with(times: np.ndarray) -> float:
    """The gap after which readings at these times are overdue. A weekend without samples is no silence."""
    if len(times) <= 2:
        return _WITHOUT_RHYTHM
    gaps = np.diff(times[-TIMES_FOR_RHYTHM:])
    return max(DELIVERY, float(np.quantile(gaps, 0.85) + _LATE_STEPS * np.median(gaps)))


def unbroken_from(times: np.ndarray) -> int:
    """The first reading after the last silence. What went on during that is not known to have been calm."""
    return int(times[1:][np.diff(times) >= patience_with(times)].max(initial=NEVER))


@dataclass(frozen=True)
class Site:
    settings: Settings
    rules: dict[int, Rule]
    register: dict[str, Entry]

    @classmethod
    def of(cls, db: Db) -> Self:
        return cls(settings_of(db), rules_in(db), register_of(db))


@dataclass(frozen=True)
class Case:
    """One place at one round. `times` are those of its last readings."""

    archive: Archive
    site: Site
    now: Now
    place: Place
    entry: Entry
    before: Standing
    changed_from: int | None
    times: np.ndarray

    @property
    def last(self) -> int:
        return int(self.times[-1])

    @cached_property
    def step(self) -> float:
        return float(np.median(np.diff(self.times))) if len(self.times) > 2 else _WITHOUT_RHYTHM / 2

    @cached_property
    def patience(self) -> float:
        return patience_with(self.times)

    def time_text(self, seconds: float) -> str:
        """Midnight is a time of day too, where readings come more often than daily."""
        clock = self.archive.clock
        return clock.minute_text(seconds) if self.step < DAY else clock.text(seconds)

    @property
    def is_old(self) -> bool:
        return self.now.seconds - self.last >= self.patience

    @property
    def _recent_from(self) -> float:
        return self.now.seconds - max(_RECENT, _RECENT_STEPS * self.step)

    @cached_property
    def news_from(self) -> float:
        """What the readings from here on show has not been told, and is no mere history."""
        told_until, watched_from = self.before.told_until, self.before.watched_from
        if told_until is None or watched_from is None:
            return max(self._recent_from, self.last)
        untold = told_until + 1.0
        if self.now.seconds - told_until > _LONGEST_BREAK:
            untold = max(untold, self._recent_from)
        if self.changed_from is None:
            return untold
        return min(untold, max(self.changed_from, watched_from, self._recent_from))

    @property
    def told_until(self) -> int:
        """Readings that were too old to tell of may be so only by a clock that has jumped."""
        before = self.before.told_until
        return self.last if before is None or self.news_from <= self.last else min(before, self.last)

"""What the readings themselves say of a limit, with or without a forecast."""

from dataclasses import dataclass
from math import log2
from typing import Self

import numpy as np

from clearwell.durations import HOUR
from clearwell.forecasting.limits import WarningLimit
from clearwell.monitoring.clock import NEVER, as_seconds
from clearwell.series.traces import Status, Trace, is_doubted

_WELL_INSIDE, _LEAST_NORMAL, _NORMAL_FOR = 0.4, 3, 12 * HOUR  # a share of the limit; readings; seconds


@dataclass(frozen=True)
class Passed:
    """A stretch of readings beyond the limit."""

    first: int
    last: int
    furthest: float
    is_confirmed: bool


@dataclass(frozen=True)
class Crossings:
    """The sound readings, and the leaps, which may be real."""

    limit: WarningLimit
    times: np.ndarray
    values: np.ndarray
    is_beyond: np.ndarray

    @classmethod
    def of(cls, checked: Trace, limit: WarningLimit) -> Self:
        own = checked.take((~is_doubted(checked.status) | (checked.status == Status.JUMP)) & ~np.isnan(checked.values))
        # A result such as "<0.4" is held as 0.2, and shows only that the water is under 0.4.
        least = np.where(own.status == Status.BELOW, -np.inf, own.values)
        most = np.select([own.status == Status.BELOW, own.status == Status.ABOVE], [2 * own.values, np.inf], own.values)
        is_over = np.where(own.status == Status.ABOVE, least >= limit.high, least > limit.high)
        return cls(limit, as_seconds(own.times), own.values, is_over | (most < limit.low))

    @property
    def running(self) -> int:
        """How many of the last readings are beyond the limit."""
        return len(self.times) - 1 - int(np.flatnonzero(~self.is_beyond).max(initial=-1))

    @property
    def last_beyond(self) -> int:
        return int(self.times[self.is_beyond].max(initial=NEVER))

    def passed_since(self, since: float, *, with_running: bool) -> Passed | None:
        count = len(self.times) - (0 if with_running else self.running)
        beyond = np.flatnonzero(self.is_beyond[:count] & (self.times[:count] >= since))
        if not len(beyond):
            return None
        follows_another = self.is_beyond[beyond - 1] & (beyond > 0)
        values = self.values[beyond]
        furthest = values[np.maximum(values - self.limit.high, self.limit.low - values).argmax()]
        return Passed(int(self.times[beyond[0]]), int(self.times[beyond[-1]]), furthest, bool(follows_another.any()))

    def size_of(self, value: float) -> float:
        """How many times the value has doubled past a maximum, or halved under a minimum."""
        if value > self.limit.high > 0:
            return log2(value / self.limit.high)
        if value < self.limit.low and self.limit.low > 0:
            return log2(self.limit.low / max(value, self.limit.low / 8))
        return 0

    def normal_at(self, before: int) -> int:
        """When the readings before that time had last been well inside the limit for long enough to be no hovering."""
        margin = _WELL_INSIDE * abs(self.limit.low if self.limit.is_minimum else self.limit.high)
        count = np.searchsorted(self.times, before)
        values, times = self.values[:count], self.times[:count]
        is_normal = (values < self.limit.high - margin) & (values > self.limit.low + margin)
        at = np.arange(count)
        first = np.minimum(np.maximum.accumulate(np.where(is_normal, 0, at + 1)), at)
        has_lasted = is_normal & (at - first >= _LEAST_NORMAL - 1) & (times - times[first] >= _NORMAL_FOR)
        return int(times[has_lasted].max(initial=NEVER))

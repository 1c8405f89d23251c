"""From the newest readings and the chance of a crossing to a state, and the reason for it."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

import numpy as np
import pandas as pd

from clearwell.forecasting.limits import WarningLimit
from clearwell.forecasting.simple import MEDIAN_READINGS
from clearwell.series.freshness import Newest, implausible_sides, patience, stands_alone
from clearwell.series.grid import Series
from clearwell.series.history import lagged, last_where, running_sum
from clearwell.series.traces import Status, is_bound, is_doubted

State = Literal["warning", "watch", "unknown", "clear"]
STATES: tuple[State, ...] = ("warning", "watch", "unknown", "clear")  # the worst first
LEAST_ERRORS = 15  # with fewer past errors at a step, its chance is little more than a guess
_MOST_UNRESOLVED = 0.25  # of the median's readings; more such non-detects would carry a forecast over the limit
_LEAPS_REMEMBERED = 12  # readings


class Reason(IntEnum):
    """In the order in which they are tried."""

    SILENT = 0
    CONFIRMED = 1
    FAULTY = 2
    IMPLAUSIBLE = 3
    LIKELY = 4
    ALARMING = 5
    UPSTREAM = 6
    UNRESOLVED = 7
    RAISED = 8
    RECURRING = 9
    DOUBTED = 10
    TOO_FEW = 11
    UNCHANGING = 12
    CALM = 13


STATE_OF: dict[Reason, State] = {
    Reason.SILENT: "unknown",
    Reason.CONFIRMED: "warning",
    Reason.FAULTY: "unknown",
    Reason.IMPLAUSIBLE: "unknown",
    Reason.LIKELY: "warning",
    Reason.ALARMING: "watch",
    Reason.UPSTREAM: "watch",
    Reason.UNRESOLVED: "unknown",
    Reason.RAISED: "watch",
    Reason.RECURRING: "watch",
    Reason.DOUBTED: "unknown",
    Reason.TOO_FEW: "unknown",
    Reason.UNCHANGING: "unknown",
    Reason.CALM: "clear",
}


def worst(states: Iterable[State]) -> State:
    """
    >>> worst(["clear", "unknown", "watch"]), worst([])
    ('watch', 'unknown')
    """
    return min(states, key=STATES.index, default="unknown")


@dataclass(frozen=True)
class Chances:
    """For each origin, whether the chance of a crossing reaches each mark."""

    is_likely: np.ndarray
    is_raised: np.ndarray
    is_sure: np.ndarray

    @classmethod
    def of(cls, p_any: np.ndarray, errors_seen: np.ndarray, threshold: float, watch_level: np.ndarray) -> "Chances":
        """The near steps may have been tested enough to warn by, though the far ones have not."""
        is_tested = errors_seen >= LEAST_ERRORS
        chance = np.where(is_tested, p_any.round(3), 0).max(axis=1)
        is_in_doubt = p_any[:, -1] >= threshold  # unless it is likely, which comes first, only far steps say so
        return cls(chance >= threshold, (chance >= watch_level) & ~is_in_doubt, errors_seen.min(axis=1) >= LEAST_ERRORS)


def reasons_at(
    series: Series,
    limit: WarningLimit,
    slots: np.ndarray,
    chances: Chances,
    is_coming: np.ndarray,
    newest: Newest | None = None,
) -> np.ndarray:
    """The reason at each of `slots`, which are among those read, from the readings up to it.

    A crossing `is_coming` where a neighbour has seen it. Each is judged as it is read;
    with `newest`, the last is judged as it stands now.
    """
    read = _Evidence(series, limit)
    at = np.searchsorted(series.read_slots, slots)
    sound = read.last_sound[at]
    if newest:
        is_old, is_silent = np.array([newest.is_old]), np.array([newest.is_silent])
    else:
        is_old, is_silent = slots - series.read_slots[sound] > patience(series)[at], np.zeros(len(slots), bool)
    is_doubted_now, is_alone, is_unresolved = read.is_doubted[at], stands_alone(series)[at], read.is_unresolved[at]
    # A broken sensor or a mistyped date does not end a crossing that sound readings had confirmed.
    stays_beyond = read.is_beyond[sound] & ~read.is_suspect[sound] & read.reads_beyond[at]
    is_confirmed = (read.confirms[sound] & ~is_old) | stays_beyond
    is_confirmed |= is_alone & read.confirms[read.last_sound[at - 1]]
    is_alarming = read.is_alarming[at]
    if newest and (period := series.last_period):
        is_confirmed |= limit.crossed(period.latest).all() and not limit.crossed(np.array(period[1:])).any()
        is_alarming |= newest.is_single and limit.crossed(period.latest[-1])
    holds = {
        Reason.SILENT: is_silent,
        Reason.CONFIRMED: is_confirmed,
        Reason.FAULTY: is_old & ~read.may_be_real[at],
        Reason.IMPLAUSIBLE: read.is_suspect[sound] & ~is_alarming,
        Reason.LIKELY: chances.is_likely & ~is_unresolved & ~is_old,
        Reason.ALARMING: is_alarming,
        Reason.UPSTREAM: is_coming,
        Reason.UNRESOLVED: is_unresolved,
        Reason.RAISED: chances.is_raised,
        Reason.RECURRING: read.keeps_leaping[at],
        Reason.DOUBTED: is_doubted_now | is_alone,
        Reason.TOO_FEW: ~chances.is_sure,
        Reason.UNCHANGING: read.has_never_moved[at],
    }
    return np.select(list(holds.values()), list(holds), Reason.CALM)


class _Evidence:
    """What the readings say of the limit, at each slot that was read."""

    def __init__(self, series: Series, limit: WarningLimit) -> None:
        value, as_read, status = (array[series.read_slots] for array in (series.values, series.as_read, series.status))
        is_sound, is_jump = ~np.isnan(value), status == Status.JUMP
        straddles = _straddles(limit, as_read, status)
        is_beyond = (limit.crossed(value) & ~straddles) | ((status == Status.ABOVE) & (value == limit.high))
        self.is_beyond = is_beyond
        self.is_doubted = is_doubted(status)
        self.last_sound = last_where(is_sound)
        self.reads_beyond = self.is_doubted & (status != Status.MAINTENANCE) & limit.crossed(as_read)

        witnesses = is_beyond | (is_jump & self.reads_beyond)
        self.confirms = is_beyond & (lagged(witnesses[last_where(is_sound | is_jump)], 1) == 1)

        before = value[self.last_sound]
        leaps_toward = is_jump & limit.crossed(before + 2 * (as_read - before))  # half the way or more
        is_dead = np.isin(status, (Status.CODE, Status.ZERO)) & (lagged(status, 1) == status)
        self.is_alarming = is_beyond[self.last_sound] | (self.reads_beyond & ~is_dead) | leaps_toward
        self.may_be_real = (is_jump | (status == Status.MISDATED)) & (self.reads_beyond | leaps_toward)
        leaps = (is_jump | (status == Status.ZERO)) & self.reads_beyond & ~is_dead
        self.keeps_leaping = running_sum(leaps, _LEAPS_REMEMBERED) >= 2
        self.is_suspect = is_suspect(series, limit)

        self.is_unresolved = straddles[self.last_sound]
        if straddles.any():
            misleading = pd.Series(straddles & limit.crossed(value)).rolling(MEDIAN_READINGS, min_periods=1).mean()
            self.is_unresolved |= misleading.to_numpy() >= _MOST_UNRESOLVED
        self.has_never_moved = ~np.logical_or.accumulate(is_bound(status) | (is_sound & (value != value[0])))


def is_suspect(series: Series, limit: WarningLimit) -> np.ndarray:
    """At each slot that was read, whether a dead sensor would give its value. A pollutant may rise by any amount."""
    sides = implausible_sides(series)
    return (sides < 0) | ((sides > 0) & limit.is_minimum)


def _straddles(limit: WarningLimit, as_read: np.ndarray, status: np.ndarray) -> np.ndarray:
    """Readings such as "<0.4" that leave open on which side of the limit the water lies."""
    edges = np.array([edge for edge in (limit.low, limit.high) if np.isfinite(edge)])[:, None]
    below = (status == Status.BELOW) & ((edges >= 0) & (edges < np.round(2 * as_read, 12))).any(axis=0)
    above = (status == Status.ABOVE) & (edges > as_read).any(axis=0)
    return below | above

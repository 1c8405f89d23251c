"""Dates that lie far from their neighbours in the file's order, as a mistyped year does. They are only flagged."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

import numpy as np
import pandas as pd

from clearwell.messages import ngettext
from clearwell.tables.blocks import Part
from clearwell.tables.flags import LEFT_OUT, SUFFIX, Flags
from clearwell.tables.grid import Account
from clearwell.tables.series import series_codes

STRAY_DATE = "stray_date"

# All spans are in days.
_FAR = 20  # less than a slip in the month, and more than a row that was entered late
_ANOTHER_YEAR = 300
_HALF_YEAR = 200
_DECADE = 8 * 365
_WEEKEND = 4
_WEEK = 7
_LONGEST_RUN = 3  # days with one slip
_LONGEST_RUN_BACKWARDS = 31  # last year's number may be typed all January
_ENOUGH_FOR_ORDER = 8  # fewer shuffled rows may be in order but for one by chance
_MOST_TURNS = 100  # each costs a pass over its series
_EPOCH = date(1970, 1, 1)


def flag_stray_dates(part: Part, account: Account) -> np.ndarray:
    """Flag the readings of such rows, and return the rows' positions."""
    table = part.table
    if "time" not in table:
        return np.zeros(0, int)
    rows = stray_rows(table, only_outside=part.block.pivoted)
    if not len(rows):
        return rows
    flagged = {}
    for name in (column.name for column in part.columns if column.is_reading):
        flags = Flags.of(table, name)
        is_filled = table[name].notna().to_numpy() | flags.has(*LEFT_OUT)
        flags.add(rows[is_filled[rows]], STRAY_DATE)
        if flags:
            flagged[name + SUFFIX] = flags.texts()
    part.table = pd.DataFrame(dict(table.items()) | flagged, index=table.index, copy=False)
    note = ngettext(
        "{n} row has a date far from those around it, which may be mistyped ({place}: {date}); "
        "its readings are flagged.",
        "{n} rows have a date far from those around them, which may be mistyped (first: {place}: {date}); "
        "their readings are flagged.",
        len(rows),
        place=part.block.at(table.index[rows[0]]),
        date=table["time"].iloc[rows[0]].date().isoformat(),
    )
    account.note_first(note)
    return rows


def stray_rows(table: pd.DataFrame, *, only_outside: bool = False) -> np.ndarray:
    """Where the rows' order is the reader's work, a date is stray `only_outside` the period of the others."""
    times = table["time"].dt.tz_localize(None).to_numpy()
    dated = ~np.isnat(times)
    is_jump = np.abs(np.diff(times if dated.all() else times[dated])) > np.timedelta64(_FAR, "D")
    if not is_jump.any():
        return np.zeros(0, int)
    series = series_codes(table)
    is_grouped = (series[1:] >= series[:-1]).all() and dated.all()
    if is_grouped and (series[1:] != series[:-1])[is_jump].all():  # the dates only start again with each station
        return np.zeros(0, int)
    series = pd.factorize(series)[0]
    order = np.flatnonzero(dated)[np.argsort(series[dated], kind="stable")]
    series, days = series[order], (times[order] - np.datetime64(_EPOCH)) / np.timedelta64(1, "D")
    strays = [np.zeros(0, int)]
    for number in _suspects(series, days):
        own = slice(*np.searchsorted(series, [number, number + 1]))
        is_new = np.diff(days[own], prepend=np.nan) != 0
        if np.count_nonzero(is_new) > 2:
            found = _Series(days[own][is_new], only_outside).strays()
            strays.append(order[own][found[np.cumsum(is_new) - 1]])
    return np.sort(np.concatenate(strays))


def _suspects(series: np.ndarray, days: np.ndarray) -> np.ndarray:
    """The series worth a closer look. One that keeps its order and often jumps, but never a year, is a laboratory's."""
    moves = np.where(np.diff(series) == 0, np.diff(days), 0)
    jumps, leaps, rises, falls = (
        np.bincount(series[1:], weights=counted)
        for counted in (np.abs(moves) > _FAR, np.abs(moves) > _ANOTHER_YEAR, moves > 0, moves < 0)
    )
    turns_back = (rises > 0) & (falls > 0)
    return np.flatnonzero((jumps > 0) & (turns_back | (leaps > 0) | (jumps <= 2)))


@dataclass
class _Series:
    """One station's times in the file's order, without immediate repeats. A run is a slice of them."""

    times: np.ndarray
    only_outside: bool

    @cached_property
    def _direction(self) -> int:
        return -1 if np.sign(np.diff(self.times)).sum() < 0 else 1

    @cached_property
    def _moves(self) -> np.ndarray:
        return self._direction * np.diff(self.times)

    @cached_property
    def _steps(self) -> np.ndarray:
        """The moves that no slip in the year made, shortest first."""
        steps = np.abs(self._moves)
        return np.sort(steps[steps < _ANOTHER_YEAR])

    @cached_property
    def _step(self) -> float:
        """The usual step. A little under the median, since each slip makes two long ones."""
        return float(self._steps[int(0.4 * (len(self._steps) - 1))]) if len(self._steps) else 365.0

    @property
    def _is_regular(self) -> bool:
        has_enough_steps = len(self._steps) > 3 or self._step <= _WEEK
        return has_enough_steps and bool(np.mean(np.abs(self._steps - self._step) <= 0.25 * self._step) >= 0.6)

    def strays(self) -> np.ndarray:
        none = np.zeros(len(self.times), bool)
        if self._turns(~none) > np.clip(len(self.times) / 5, 2, _MOST_TURNS):  # no order to stray from
            return none
        stray = self._search(trusts_order=len(self.times) >= _ENOUGH_FOR_ORDER)
        slips = np.count_nonzero(np.diff(stray.astype(int), prepend=0) > 0)
        if slips <= 1 + len(self.times) // 20 and not self._turns(~stray):
            return stray
        stray = self._search(trusts_order=False)  # the rows may be shuffled, or be several unnamed series
        return stray if self._turns(~stray) <= len(self.times) // 10 else none

    def _turns(self, kept: np.ndarray) -> int:
        return int(np.count_nonzero(self._direction * np.diff(self.times[kept]) < -_FAR))

    def _search(self, *, trusts_order: bool) -> np.ndarray:
        """Unless it `trusts_order`, it takes a date for stray only if a known slip explains it."""
        stray = np.zeros(len(self.times), bool)
        runs = self._runs()
        middle = np.median(self.times) if runs else 0
        # Between two slips, a true date looks out of order too. It is nearer to the others.
        for start, end in sorted(runs, key=lambda run: -abs(self.times[run[0]] - middle)):
            if not stray[max(start - 1, 0) : end + 1].any() and self._is_stray(start, end, trusts_order):
                stray[start:end] = True
        return stray

    def _runs(self) -> list[tuple[int, int]]:
        """The stretches between jumps that turn back at one end, or that begin or end the series."""
        count, far = len(self.times), max(_FAR, 2 * self._step)
        cuts = [0, *(np.flatnonzero(np.abs(self._moves) > far) + 1).tolist(), count]
        return [
            (start, end)
            for at, start in enumerate(cuts)
            for end in cuts[at + 1 : at + 1 + _LONGEST_RUN]
            if 2 * (end - start) < count and (start == 0 or end == count or self._turns_back(start, end))
        ]

    def _turns_back(self, start: int, end: int) -> bool:
        return any(self._moves[cut - 1] < 0 for cut in (start, end) if 0 < cut < len(self.times))

    def _is_stray(self, start: int, end: int, trusts_order: bool) -> bool:
        run = np.unique(np.floor(self.times[start:end]))
        turns_back = self._turns_back(start, end)
        if len(run) > (_LONGEST_RUN_BACKWARDS if turns_back else _LONGEST_RUN):
            return False
        neighbours = np.floor([self.times[at] for at in (start - 1, end) if 0 <= at < len(self.times)])
        is_inside = len(neighbours) == 2
        if is_inside and self._direction * (self.times[end] - self.times[start - 1]) < 0:
            return False
        distance = np.maximum(neighbours.min() - run, run - neighbours.max()).min()
        if distance <= _FAR:
            return False
        rest = np.floor(np.delete(self.times, slice(start, end)))
        beyond = np.maximum(rest.min() - run, run - rest.max()).min()
        may_be_shuffled = len(self.times) < _ENOUGH_FOR_ORDER and self._step > _WEEK
        if (self.only_outside or may_be_shuffled) and beyond < _HALF_YEAR:
            return False
        starts_again = not is_inside and end - start > 1 and np.isin(run, rest).all() and {*run} & {rest[0], rest[-1]}
        if starts_again:  # a second series that nothing names
            return False
        if not turns_back:
            return self._is_slip_at_an_end(run, neighbours[0], distance)
        if self._has_a_place(run, neighbours, is_last=end == len(self.times)):
            return True
        fills_a_gap = beyond < 0 and not np.isin(run, rest).any()
        is_far = distance > 10 * self._step or beyond > _ANOTHER_YEAR
        return bool(trusts_order and len(run) <= _LONGEST_RUN and is_far and not fills_a_gap)

    def _reach(self, run: np.ndarray) -> float:
        """How far from its neighbour a run at either end would lie."""
        return max(_WEEKEND, 1.5 * self._step) + (len(run) - 1) * max(1, 1.1 * self._step)

    def _has_a_place(self, run: np.ndarray, neighbours: np.ndarray, *, is_last: bool) -> bool:
        """Whether another year, or day and month swapped, would put each date of the run where it stands."""
        low, high = neighbours.min(), neighbours.max()
        if len(neighbours) == 1 and is_last == (self._direction > 0):
            high += self._reach(run)
        elif len(neighbours) == 1:
            low -= self._reach(run)
        fits_anything = high - low > (_ANOTHER_YEAR if len(self.times) >= _ENOUGH_FOR_ORDER else _HALF_YEAR)
        is_ends_own_day = len(neighbours) == 1 and self._step >= 1
        meant = [
            [day for day in _as_meant(day, low, high) if not is_ends_own_day or day != neighbours[0]] for day in run
        ]
        return all(meant) and not fits_anything

    def _is_slip_at_an_end(self, run: np.ndarray, neighbour: float, distance: float) -> bool:
        """The dates are in order, so a real gap is ruled out only by how well another date would fit."""
        is_later = bool(run[0] > neighbour)
        year, usual_year = _date(run[0]).year, _date(neighbour).year
        has_swapped_digits = sorted(str(year)) == sorted(str(usual_year)) and distance > _DECADE
        if is_later and has_swapped_digits:
            return True
        if not self._is_regular and distance < _DECADE:
            return False
        return self._has_a_place(run, np.array([neighbour]), is_last=is_later == (self._direction > 0))


def _date(day: float) -> date:
    return _EPOCH + timedelta(days=int(day))


def _as_meant(day: float, low: float, high: float) -> list[int]:
    """The days from `low` to `high` that one slip would turn into this one."""
    typed = _date(day)
    spellings = [(year, typed.month, typed.day) for year in {_date(low).year, _date(high).year}]
    days = []
    for numbers in [*spellings, (typed.year, typed.day, typed.month)]:
        try:
            days.append((date(*numbers) - _EPOCH).days)
        except ValueError:
            continue
    return [meant for meant in days if low <= meant <= high]

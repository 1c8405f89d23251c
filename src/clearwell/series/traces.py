"""A trace: one column's readings at one station, in time order, each with its status."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Self

import numpy as np
import pandas as pd

from clearwell.tables.flags import LEFT_OUT, SUFFIX, Flags
from clearwell.tables.stray_dates import STRAY_DATE

_LONG_SILENCE = np.timedelta64(20, "h")  # less than a slip in the day
_LONG_SILENCE_GAPS = 10
MOST_MISDATED = 3


class Status(IntEnum):
    """Model files hold these numbers, so they must not change."""

    PLAIN = 0
    BELOW = 1  # a non-detect, held as half its detection limit
    ABOVE = 2  # over the measuring range, held as its top
    FILLED = 3  # by the reader's flag, which has seen later readings; so it only keeps a reading from being scored
    # From here on a reading is set aside. The file gives the first three, and `checks` the rest.
    MAINTENANCE = 10
    UNUSABLE = 11
    MISDATED = 12
    ZERO = 13
    CODE = 14
    STUCK = 15
    JUMP = 16


def is_bound(status: np.ndarray) -> np.ndarray:
    return (status == Status.BELOW) | (status == Status.ABOVE)


def is_doubted(status: np.ndarray) -> np.ndarray:
    return status >= Status.MAINTENANCE


_BY_FLAGS = {
    ("filled",): Status.FILLED,
    ("<",): Status.BELOW,
    (">",): Status.ABOVE,
    ("maintenance",): Status.MAINTENANCE,
    (STRAY_DATE,): Status.MISDATED,
    LEFT_OUT: Status.UNUSABLE,
}


def marked_status(table: pd.DataFrame, name: str, apart: Collection[Status] = ()) -> np.ndarray:
    """What the reader's flags say of each cell, leaving some meanings `apart`."""
    status = np.zeros(len(table), np.uint8)
    if flags := Flags.of(table, name):
        for words, meaning in _BY_FLAGS.items():
            if meaning not in apart:
                status[flags.has(*words)] = meaning
    return status


@dataclass(frozen=True)
class Trace:
    times: np.ndarray  # in standard time
    values: np.ndarray
    status: np.ndarray

    @classmethod
    def of(cls, table: pd.DataFrame, name: str, times: np.ndarray) -> Self:
        """From one station's dated rows in the file's order. `times` come from `placed_times`."""
        values, status = table[name].to_numpy(float), marked_status(table, name)
        return cls(times, values, status).take(~np.isnan(values) | is_doubted(status)).in_order()

    def __len__(self) -> int:
        return len(self.times)

    def take(self, rows: np.ndarray | slice) -> Self:
        return type(self)(self.times[rows], self.values[rows], self.status[rows])

    def in_order(self) -> Self:
        """Sorting by value too makes the means of repeated readings the same in any order of rows."""
        if (self.times[1:] > self.times[:-1]).all():
            return self
        return self.take(np.lexsort((self.status, self.values, self.status == Status.MISDATED, self.times)))

    def joined(self, other: Self) -> Self:
        parts = (np.concatenate([getattr(self, name), getattr(other, name)]) for name in ("times", "values", "status"))
        return type(self)(*parts).in_order()

    def with_status(self, status: np.ndarray) -> Self:
        return replace(self, status=status)

    @property
    def sound_values(self) -> np.ndarray:
        return np.where(is_doubted(self.status), np.nan, self.values)

    def to_average(self, slots: np.ndarray) -> np.ndarray:
        """The sound values, and each leap that the next reading confirms before their slot is over."""
        values, x = self.sound_values, self.values
        leaps = np.flatnonzero(self.status[1:-1] == Status.JUMP) + 1
        stays = np.abs(values[leaps + 1] - x[leaps]) < np.abs(values[leaps + 1] - x[leaps - 1])
        confirmed = leaps[stays & (slots[leaps + 1] == slots[leaps])]
        values[confirmed] = x[confirmed]
        return values

    def misdated_after(self, time: np.datetime64) -> Self:
        """With the readings after `time` moved beside the last before it."""
        count = int(np.searchsorted(self.times, time, side="right"))
        if count in (0, len(self)):
            return self
        times, status = self.times.copy(), self.status.copy()
        times[count:], status[count:] = times[count - 1], Status.MISDATED
        return type(self)(times, self.values, status)


def has_stray_date(table: pd.DataFrame, names: list[str]) -> np.ndarray:
    is_stray = np.zeros(len(table), bool)
    for flags in filter(table.columns.__contains__, (name + SUFFIX for name in names)):
        is_stray |= table[flags].str.contains(STRAY_DATE, regex=False, na=False).to_numpy()
    return is_stray


def placed_times(table: pd.DataFrame, times: np.ndarray, names: list[str]) -> np.ndarray:
    """Move each row whose date is stray beside the row that precedes it, so that it is neither lost nor believed."""
    is_stray = has_stray_date(table, names)
    if is_stray.all() or not is_stray.any():
        return times
    others = pd.Series(times).mask(is_stray)
    return np.fmin(others.ffill().to_numpy(), others.bfill().to_numpy())  # a file may run either way


def long_silence(times: np.ndarray) -> np.timedelta64:
    """The gap between readings at these sorted `times` that only a long outage or a mistyped date makes."""
    gaps = np.diff(times[-400:])
    gaps = np.sort(gaps[gaps > np.timedelta64(0)])
    if len(gaps) < 2:
        return _LONG_SILENCE
    return max(_LONG_SILENCE, _LONG_SILENCE_GAPS * gaps[(len(gaps) - 1) // 2])


def ends_alone(times: np.ndarray) -> bool:
    """Whether the last of these sorted times stands alone after a long silence."""
    return len(times) > 2 and bool(times[-1] - times[-2] > long_silence(times))

"""The time step of a series: finding it, numbering its slots, and counting a horizon in it."""

import re
from math import ceil
from numbers import Integral
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from clearwell.durations import DAY, HOUR, MONTH, Duration, duration_seconds
from clearwell.errors import InputError
from clearwell.messages import _, ngettext

MAX_HORIZON = 750

_USUAL_STEPS = [60 * minutes for minutes in (1, 2, 5, 10, 15, 20, 30)] + [
    HOUR * hours for hours in (1, 2, 3, 4, 6, 8, 12, 24, 168)
]


class Step(BaseModel):
    """Slots of a fixed number of `seconds`, or else of `months`, which may be cut into parts at the days `starts`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    seconds: int = 0
    months: int = 0
    starts: tuple[int, ...] = (1,)
    days: tuple[int, ...] = (1,)  # the day of the month that names each part; 31 is any month's last
    shift: int = 0  # where slot 0 begins, in seconds or months after the start of 1970
    offset: int = 0  # seconds from the start of a slot, or of its day, to the time that names it

    @property
    def length(self) -> float:
        return self.seconds or self.months * MONTH / len(self.starts)

    @property
    def cycles(self) -> list[int]:
        """The lengths, in steps, of the cycles that water follows at this step: day and week, or else the year."""
        spans = (DAY, 7 * DAY) if self.length <= DAY else (12 * MONTH,)
        return [
            round(span / self.length)
            for span in spans
            if span >= 2 * self.length and (span > 7 * DAY or span % self.seconds == 0)
        ]

    def slots(self, times: np.ndarray) -> np.ndarray:
        if self.seconds:
            return (_seconds(times) - self.shift) // self.seconds
        part = np.searchsorted(self.starts, _day_of_month(times), side="right") - 1
        return (_months(times) - self.shift) // self.months * len(self.starts) + part

    def times(self, slots: np.ndarray) -> np.ndarray:
        if self.seconds:
            return (slots * self.seconds + self.shift + self.offset).astype("datetime64[s]").astype("datetime64[us]")
        period, part = np.divmod(slots, len(self.starts))
        month = (period * self.months + self.shift).astype("datetime64[M]")
        day = (
            np.minimum(month.astype("datetime64[D]") + np.take(self.days, part), (month + 1).astype("datetime64[D]"))
            - 1
        )
        return day.astype("datetime64[us]") + np.timedelta64(self.offset, "s")

    def count(self, duration: Duration, option: str = "`horizon`") -> int:
        """How many steps a number of steps or a duration is. A part of a step counts as one.

        >>> Step(seconds=4 * HOUR).count("2d"), Step(months=1, starts=(1, 16)).count("3 months")
        (12, 6)
        """
        if isinstance(duration, Integral) or re.fullmatch(r"\s*[-+]?\d{1,9}\s*", str(duration)):
            steps = int(duration)  # type: ignore[arg-type]
        else:
            exact = duration_seconds(str(duration) if isinstance(duration, float) else duration, option) / self.length
            steps = round(exact) if abs(exact - round(exact)) < 0.06 * exact else ceil(exact)
        if steps < 1:
            raise InputError(_("{option} must be at least one step.", option=option))
        return steps

    def text(self, count: int = 1) -> str:
        """Say `count` steps in words."""
        if len(self.starts) == 2:
            return ngettext("{n} half-month", "{n} half-months", count)
        if len(self.starts) == 3:
            return ngettext("{n} ten-day period", "{n} ten-day periods", count)
        if self.months:
            return ngettext("{n} month", "{n} months", count * self.months)
        if self.seconds % DAY == 0:
            return ngettext("{n} day", "{n} days", count * self.seconds // DAY)
        if self.seconds % HOUR == 0:
            return ngettext("{n} hour", "{n} hours", count * self.seconds // HOUR)
        return ngettext("{n} minute", "{n} minutes", count * self.seconds // 60)

    @classmethod
    def found_in(cls, times: np.ndarray) -> Self:
        """The step of the latest readings, since stations change their schedule. `times` are sorted and distinct."""
        times = times[-400:]
        gaps = np.diff(_seconds(times))
        # Repeat samples, taken minutes apart on one visit, are not the schedule.
        gaps = gaps[gaps > np.quantile(gaps, 0.8) / 100]
        typical = float(np.quantile(gaps, 0.4, method="nearest"))
        if typical >= 0.75 * DAY and times[-1] - times[0] >= np.timedelta64(2, "D"):
            gaps = np.diff(np.unique(_seconds(times) // DAY)) * DAY
        commonest = _commonest(np.maximum(np.round(gaps / 60), 1).astype(int) * 60)
        regular = np.mean(np.abs(gaps - commonest) < 30) >= 0.35 and np.mean((gaps + 30) % commonest < 60) >= 0.85
        if typical > 21 * DAY and not (regular and commonest in (21 * DAY, 28 * DAY) and len(gaps) > 3):
            return cls._monthly(
                times, min((1, 2, 3, 4, 6, 12), key=lambda months: abs(np.log(months * MONTH / typical)))
            )
        if (
            9 * DAY <= typical <= 11 * DAY
            and pd.Series(np.minimum(_day_of_month(times), 28)).value_counts().iloc[:3].sum() > 0.8 * len(times)
            and len(times) > 5
        ):
            return cls._in_parts(times, (1, 11, 21))
        if regular and commonest not in (15 * DAY, 16 * DAY):
            return cls._fixed(times, commonest)
        if typical > 10.5 * DAY:
            return cls._half_monthly(times)
        return cls._fixed(times, min(_USUAL_STEPS, key=lambda step: abs(np.log(step / typical))))

    @classmethod
    def named(cls, duration: Duration) -> Self:
        """The step that a user asked for. Its slots start at midnight, on Monday or on the first of the month."""
        seconds = duration_seconds(duration, "`step`")
        if seconds in (MONTH // 2, MONTH // 3):
            starts = (1, 16) if seconds == MONTH // 2 else (1, 11, 21)
            return cls(months=1, starts=starts, days=starts)
        if seconds < 60:
            raise InputError(_("`step` must be at least one minute."))
        if seconds % MONTH == 0:
            return cls(months=seconds // MONTH)
        return cls(seconds=seconds, shift=4 * DAY if seconds % (7 * DAY) == 0 else 0)

    @classmethod
    def _fixed(cls, times: np.ndarray, seconds: int) -> Self:
        if seconds < DAY or seconds % DAY:
            return cls(seconds=seconds, shift=_habit(_seconds(times) % seconds) - seconds // 2, offset=seconds // 2)
        days = seconds // DAY
        turns = np.exp(2j * np.pi * (_seconds(times) // DAY) / days)  # the mean day of the cycle, around a circle
        middle = round(np.angle(turns.sum()) * days / (2 * np.pi))
        time_of_day = _habit(_seconds(times) % DAY)
        return cls(seconds=seconds, shift=(middle - days // 2) * DAY, offset=days // 2 * DAY + time_of_day)

    @classmethod
    def _monthly(cls, times: np.ndarray, months: int) -> Self:
        return cls._in_parts(times, (1,)).model_copy(
            update={"months": months, "shift": _commonest(_months(times) % months)}
        )

    @classmethod
    def _half_monthly(cls, times: np.ndarray) -> Self:
        """Cut the month on the 16th, unless another day parts the samples better, as for the 1st and the 15th."""
        cuts = sorted(range(8, 25), key=lambda day: abs(day - 16))
        best = max(cuts, key=lambda day: len(np.unique(2 * _months(times) + (_day_of_month(times) >= day))))
        return cls._in_parts(times, (1, best))

    @classmethod
    def _in_parts(cls, times: np.ndarray, starts: tuple[int, ...]) -> Self:
        day = np.where(_months(times + np.timedelta64(1, "D")) > _months(times), 31, _day_of_month(times))
        part = np.searchsorted(starts, day, side="right") - 1
        days = tuple(int(np.median(day[part == at])) if at in part else start for at, start in enumerate(starts))
        return cls(months=1, starts=starts, days=days, offset=_habit(_seconds(times) % DAY))


def _seconds(times: np.ndarray) -> np.ndarray:
    return times.astype("datetime64[s]").astype(np.int64)


def _months(times: np.ndarray) -> np.ndarray:
    return times.astype("datetime64[M]").astype(np.int64)


def _day_of_month(times: np.ndarray) -> np.ndarray:
    return (times.astype("datetime64[D]") - times.astype("datetime64[M]")).astype(np.int64) + 1


def _commonest(values: np.ndarray) -> int:
    distinct, counts = np.unique(values, return_counts=True)
    return int(distinct[counts.argmax()])


def _habit(values: np.ndarray) -> int:
    """The value that half or more share, or else 0."""
    commonest = _commonest(values)
    return commonest if np.mean(values == commonest) >= 0.5 else 0

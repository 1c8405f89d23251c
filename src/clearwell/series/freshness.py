"""Whether a series is up to date: how long it may go unread, and what its newest reading is worth."""

from dataclasses import dataclass
from math import ceil
from typing import Self

import numpy as np
import pandas as pd

from clearwell.durations import HOUR
from clearwell.listings import number_text, time_text
from clearwell.messages import _
from clearwell.series.grid import Series
from clearwell.series.history import lagged, last_where, running_quantiles
from clearwell.series.traces import Status, is_doubted, long_silence

DELIVERY = 3 * HOUR  # readings taken every minute are seldom handed over as often
_GAPS_REMEMBERED = 50
_FEW_GAPS = 5  # times the shortest; a gap under that is never a long silence
_VALUES_REMEMBERED, _FAR_UNDER, _FAR_OVER = 1000, 8, 4


def patience(series: Series) -> np.ndarray:
    """At each of `read_slots`, the steps for which the series may go unread: one more than its longer usual gaps."""
    gaps = np.diff(series.read_slots, prepend=series.read_slots[0] - 1)
    (usual,) = running_quantiles(gaps, _GAPS_REMEMBERED, [0.85])
    return np.maximum(np.floor(usual) + 1, ceil(DELIVERY / series.step.length))


def stands_alone(series: Series) -> np.ndarray:
    """At each of `read_slots`, whether it is the first after a long silence. A mistyped date looks the same."""
    times = series.read_at[series.read_slots]
    is_alone = np.zeros(len(times), bool)
    gaps = np.diff(times, prepend=times[0])
    for at in np.flatnonzero(gaps > _FEW_GAPS * np.minimum.accumulate(np.r_[gaps[1:2], gaps[1:]])):
        has_recurred = np.count_nonzero(gaps[max(at - 1000, 0) : at] > 0.7 * gaps[at]) >= 2
        is_alone[at] = not has_recurred and gaps[at] > long_silence(times[: at + 1])
    return is_alone


def implausible_sides(series: Series) -> np.ndarray:
    """At each of `read_slots`: -1 for a value that is a small part of the series' usual low, 1 for many times its high.

    A leap to such a value is confirmed by the next reading, but a dead sensor would confirm it too.
    """
    values = series.values[series.read_slots]
    low, high = running_quantiles(values, _VALUES_REMEMBERED, (0.1, 0.9), least=20)
    is_measured = (series.status[series.read_slots] != Status.BELOW) & (low > 0)
    sides = np.select([is_measured & (values < low / _FAR_UNDER), is_measured & (values > _FAR_OVER * high)], [-1, 1])
    before = values[last_where((sides == 0) & ~np.isnan(values))]
    # Real water gets there by degrees. Another column may be a flow, which runs dry from any low level.
    came_at_once = (before > (low / 2 if series.target.holds else high / 4)) & (before < 2 * high)
    sides *= came_at_once
    # The fault would soon be the usual. So it lasts while the values stay there, until it outweighs what came before.
    for start in np.flatnonzero((sides != 0) & (lagged(sides, 1) == 0)).tolist():
        later = values[start : start + min(start, _VALUES_REMEMBERED)]
        is_back = later > low[start] / 2 if sides[start] < 0 else later < 2 * high[start]
        sides[start : start + (is_back.argmax() if is_back.any() else len(later))] = sides[start]
    return sides


@dataclass(frozen=True)
class Newest:
    """A series' last reading, and its last sound one, as they stand at `now`."""

    time: pd.Timestamp
    value: float
    status: Status
    sound_time: pd.Timestamp
    sound_value: float
    now: pd.Timestamp
    is_old: bool  # the last sound one
    fresh_for: float  # seconds from the last sound one, within which it cannot be old
    is_silent: bool  # not even a faulty reading is recent
    is_alone: bool
    is_single: bool  # it is one of several readings that are averaged, and lies outside those of the periods before

    @classmethod
    def of(cls, series: Series, now: np.datetime64 | None, reach: int) -> Self:
        """It is old, too, once `now` is past the `reach` of a forecast from it."""
        last, sound = series.read_slots[-1], series.origins[-1]
        now = series.read_at[last] if now is None else max(now, series.read_at[last])
        position = int(series.step.slots(np.array([now]))[0]) - series.first_slot
        allowed, period = patience(series)[-1], series.last_period
        is_old = bool(position - sound > min(allowed, reach))
        times = series.standard_time.to_local(np.array([series.read_at[last], series.read_at[sound], now]))
        is_single = bool(period and not period.lowest <= period.latest[-1] <= period.highest)
        is_shown = is_single and not is_doubted(series.status[last])
        return cls(
            time=times[0],
            value=float(period.latest[-1] if period and is_shown else series.as_read[last]),
            status=Status(series.status[last]),
            sound_time=times[1],
            sound_value=float(series.values[sound]),
            now=times[2],
            is_old=is_old,
            fresh_for=float(min(allowed, reach) * series.step.length),
            is_silent=is_old and bool(position - last > allowed or not is_doubted(series.status[last])),
            is_alone=bool(stands_alone(series)[-1]),
            is_single=is_single,
        )

    @property
    def is_doubted(self) -> bool:
        return bool(is_doubted(np.array(self.status)))

    @property
    def shown(self) -> tuple[pd.Timestamp, float]:
        """The reading to show where there is room for one: that which a person must look at."""
        if (self.is_doubted or self.is_single) and not np.isnan(self.value):
            return self.time, self.value
        return self.sound_time, self.sound_value

    @property
    def text(self) -> str:
        """The last reading and its time, and whatever is wrong with it."""
        sound = {"value": self._sound_value_text, "time": time_text(self.sound_time)}
        if self.is_doubted:
            texts = [self._doubt, _("The last sound one was {value} on {time}.", **sound)]
        elif self.is_single:
            single = _(
                "The latest single reading was {value} on {time}.",
                value=number_text(self.value),
                time=time_text(self.time),
            )
            texts = [single, _("The last whole period's mean was {value}.", **sound)]
        else:
            texts = [_("The last reading was {value} on {time}.", **sound)]
        if self.is_old:
            texts.append(_("That is old: it is now {now}.", now=time_text(self.now)))
        elif self.is_alone:
            texts.append(_("It stands alone after a long silence, so check its date."))
        return " ".join(texts)

    @property
    def _sound_value_text(self) -> str:
        if self.status == Status.BELOW and self.value == self.sound_value:
            return f"<{2 * self.value:g}" if self.value else _("a non-detect")
        if self.status == Status.ABOVE and self.value == self.sound_value:
            return f">{self.value:g}"
        return number_text(self.sound_value)

    @property
    def _doubt(self) -> str:
        blanks = {"value": f"{self.value:g}", "time": time_text(self.time)}
        texts = {
            Status.MAINTENANCE: _("The newest reading, of {time}, is marked as maintenance.", **blanks),
            Status.UNUSABLE: _("The newest reading, of {time}, is not a usable number.", **blanks),
            Status.MISDATED: _("The newest row has a date that may be mistyped; its reading is {value}.", **blanks),
            Status.ZERO: _("The newest reading, of {time}, is exactly zero, as from a dead sensor.", **blanks),
            Status.CODE: _("The newest reading, {value} on {time}, looks like an instrument's error code.", **blanks),
            Status.STUCK: _("The newest readings, up to {time}, are stuck at {value}.", **blanks),
            Status.JUMP: _("The newest reading, {value} on {time}, is a leap that no other has confirmed.", **blanks),
        }
        return texts[self.status]

"""One station's readings on an even grid of time, so that a lag is a time and never a row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta, timezone, tzinfo
from typing import Self

import numpy as np
import pandas as pd

from clearwell.durations import Duration
from clearwell.errors import InputError
from clearwell.forecasting.steps import Step
from clearwell.listings import time_text
from clearwell.messages import _, listed
from clearwell.tables import Samples
from clearwell.tables.described import Column
from clearwell.tables.flags import Flags
from clearwell.water.headings import indicator_name

LEAST_READINGS = 5
MAX_SLOTS = 1_000_000


@dataclass(frozen=True)
class StandardTime:
    """Converts between the user's times and plain standard time, on which no hour repeats."""

    zone: tzinfo | None = None
    ahead: timedelta = timedelta()

    @classmethod
    def of(cls, times: pd.Series) -> Self:
        if times.dt.tz is None:
            return cls()
        first = times.min().to_pydatetime()
        return cls(times.dt.tz, first.utcoffset() - (first.dst() or timedelta()))

    def from_local(self, times: pd.Series) -> np.ndarray:
        if times.dt.tz is not None and self.zone:
            times = times.dt.tz_convert(timezone(self.ahead))
        return times.dt.tz_localize(None).to_numpy("datetime64[us]")

    def to_local(self, times: np.ndarray) -> pd.DatetimeIndex:
        index = pd.DatetimeIndex(times)
        return index.tz_localize(timezone(self.ahead)).tz_convert(self.zone) if self.zone else index


@dataclass(frozen=True)
class Series:
    """Arrays with one entry per slot from the target's first reading on; NaN where there was none."""

    source: str
    station: str | None
    sample_type: str | None
    target: Column
    step: Step
    standard_time: StandardTime
    first_slot: int
    values: np.ndarray
    read_at: np.ndarray  # when the slot's last reading of the target was taken
    is_filled: np.ndarray
    others: dict[str, np.ndarray]
    last_row: int  # the last slot in which anything was measured
    last_flag: str  # of the target's last reading

    @property
    def origins(self) -> np.ndarray:
        return np.flatnonzero(~np.isnan(self.values))

    def times(self, positions: np.ndarray) -> np.ndarray:
        """A reading's own time where there is one, or else the time that names the slot."""
        inside = np.clip(positions, 0, len(self.values) - 1)
        actual = self.read_at[inside]
        return np.where(
            (positions != inside) | np.isnan(self.values[inside]), self.step.times(self.first_slot + positions), actual
        )

    def until(self, end: int) -> Self:
        """The series as it stood before position `end`."""
        others = {name: values[:end] for name, values in self.others.items()}
        return replace(
            self,
            values=self.values[:end],
            read_at=self.read_at[:end],
            is_filled=self.is_filled[:end],
            others=others,
            last_row=min(self.last_row, end - 1),
        )


def make_series(
    samples: Samples,
    target: Column,
    step: Step | Duration | None,
    notes: list[str],
    *,
    settled_by: pd.Timestamp | None = None,
    known_ahead: Sequence[str] = (),
) -> Series:
    """Grid one station's samples. The step is found from the readings up to `settled_by`."""
    table = samples.table[samples.table["time"].notna()]
    standard_time = StandardTime.of(table["time"]) if len(table) else StandardTime()
    times = standard_time.from_local(table["time"])
    names = [name for name in samples.readings if name != target.name]
    # Sorting by value too makes the means of repeated readings the same in any order of rows.
    order = np.lexsort((table[target.name].to_numpy(float), times))
    table, times = table.iloc[order], times[order]
    values = table[target.name].to_numpy(float)
    measured = ~np.isnan(values)
    past = np.unique(times[measured])
    _refuse_stray_times(samples.source, past)
    if settled_by is not None:
        past = past[past <= standard_time.from_local(pd.Series([settled_by]))[0]]
    _require_readings(samples.source, target, len(past), settled_by)
    is_chosen = step is not None and not isinstance(step, Step)
    if isinstance(step, Step):
        grid = step
    elif step is None:
        grid = Step.found_in(past)
    else:
        grid = Step.named(step)
    slots = grid.slots(times)
    first = int(slots[measured][0])
    slots -= first
    size = int(slots[measured][-1]) + 1
    _refuse_absurd_grid(samples.source, grid, size, times[measured])
    # What the other columns did long after the target stopped cannot matter, but must not stretch the grid.
    size = min(int(slots[-1]) + 1, size + 2000)

    read_at = np.full(size, np.datetime64("NaT", "us"))
    read_at[slots[measured]] = times[measured]
    counts = np.bincount(slots[measured], minlength=size)
    inside = (slots >= 0) & (slots < size)
    # A reading taken after the slot's last reading of the target is not yet known at that origin.
    is_late = inside & (times > read_at[np.clip(slots, 0, size - 1)])
    later = np.where(is_late, slots + 1, slots)
    others = {
        name: _means(slots if name in known_ahead else later, table[name].to_numpy(float), size) for name in names
    }
    gridded = _means(slots, values, size)
    last = int(slots[measured][-1])
    if is_chosen and counts[last] < 0.75 * np.median(counts[counts > 0]):
        gridded[last] = np.nan
        notes.append(_("The last period is incomplete, so it is forecast and not taken as a reading."))
    elif counts.max() > 1:
        notes.append(_("Readings that share one step of {step} were averaged.", step=grid.text()))
    _require_readings(samples.source, target, int(np.count_nonzero(~np.isnan(gridded))), None)
    flags = Flags.of(table, target.name)
    is_filled = _means(slots, np.where(measured, flags.has("filled"), np.nan), size) > 0.5
    live = table[[target.name, *(name for name in names if name not in known_ahead)]].notna().any(axis=1).to_numpy()
    last_row = int(slots[live][-1]) if not np.isnan(gridded[last]) else last - 1
    station = str(table["station"].iloc[0]) if "station" in table else None
    return Series(
        samples.source,
        station,
        _sample_type(table),
        target,
        grid,
        standard_time,
        first,
        gridded,
        read_at,
        is_filled,
        others,
        last_row,
        flags.texts()[measured][-1],
    )


def _sample_type(table: pd.DataFrame) -> str | None:
    if "sample_type" not in table:
        return None
    return str(table["sample_type"].iloc[0]) or None


def _means(slots: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    kept = ~np.isnan(values) & (slots >= 0) & (slots < size)
    counts = np.bincount(slots[kept], minlength=size)
    return np.bincount(slots[kept], values[kept], size) / np.where(counts, counts, np.nan)


def _require_readings(source: str, target: Column, count: int, before: pd.Timestamp | None) -> None:
    if count >= LEAST_READINGS:
        return
    blanks = {"file": source, "name": indicator_name(target.name), "count": count, "least": LEAST_READINGS}
    if before is None:
        raise InputError(
            _("{file} has too few usable rows: {count} dated readings of {name}, where {least} are needed.", **blanks)
        )
    raise InputError(
        _(
            "{file} has {count} readings of {name} up to `start`, where {least} are needed. Give a later `start`.",
            **blanks,
        )
    )


def _refuse_stray_times(source: str, times: np.ndarray) -> None:
    """A mistyped year leaves a few readings far from the rest, and the forecast would follow them there."""
    if len(times) < 12:
        return
    cut = int(np.diff(times).argmax()) + 1
    few, rest = sorted((times[:cut], times[cut:]), key=len)
    if len(few) <= 3 and times[cut] - times[cut - 1] > max(rest[-1] - rest[0], np.timedelta64(730, "D")):
        raise InputError(
            _(
                "{file}: {stray} is years away from the other readings, which span {first} to {last}. "
                "Correct that date or remove its row.",
                file=source,
                stray=listed(time_text(pd.Timestamp(time)) for time in few),
                first=time_text(pd.Timestamp(rest[0])),
                last=time_text(pd.Timestamp(rest[-1])),
            )
        )


def _refuse_absurd_grid(source: str, step: Step, size: int, times: np.ndarray) -> None:
    if size > min(MAX_SLOTS, max(200 * len(times), 5000)):
        raise InputError(
            _(
                "{file}: {count:,} readings span {first} to {last}, which is {size:,} steps of {step}. "
                "Check the first and last dates, or give a longer `step`.",
                file=source,
                count=len(times),
                first=time_text(pd.Timestamp(times[0])),
                last=time_text(pd.Timestamp(times[-1])),
                size=size,
                step=step.text(),
            )
        )

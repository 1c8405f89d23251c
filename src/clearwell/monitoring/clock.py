"""The archive's one clock. It is plain standard time, so no hour repeats; people see the site's own time."""

from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta, tzinfo
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from clearwell.durations import HOUR
from clearwell.errors import InputError
from clearwell.listings import time_text
from clearwell.messages import _
from clearwell.monitoring.database import Db, keep, kept
from clearwell.series.standard_time import StandardTime
from clearwell.tables import Samples
from clearwell.tables.selection import parse_time
from clearwell.tables.zones import zone_named

NEVER, FOREVER = -(2**40), 2**40


def as_seconds(times: Any) -> Any:
    return np.asarray(times).astype("datetime64[s]").astype(np.int64)


def as_times(seconds: Any) -> Any:
    return np.asarray(seconds, np.int64).astype("datetime64[s]").astype("datetime64[us]")


@dataclass(frozen=True)
class SiteClock:
    """Without a `zone`, times are as the files give them, and the computer's clock is taken to be theirs."""

    zone: str | None = None
    ahead: int = 0  # seconds, of the archive's times against UTC
    is_stated: bool = False  # or else the zone is only that of the first readings, and says nothing of later ones
    is_aware: bool = False  # times are given out with their zone

    @classmethod
    def of(cls, db: Db) -> Self:
        return cls(**kept(db, "clock", {}))

    def keep(self, db: Db) -> None:
        keep(db, "clock", asdict(self))

    @cached_property
    def standard_time(self) -> StandardTime:
        if self.zone is None:
            return StandardTime()
        zone, ahead = zone_named(self.zone), timedelta(seconds=self.ahead)
        if self.is_aware:
            return StandardTime(zone, ahead)
        return StandardTime(None, ahead, _standard_offset(zone) - ahead)

    @property
    def utc_offset(self) -> float | None:
        """In hours, of the times that it gives out without their zone."""
        if self.zone is None or self.is_aware:
            return None
        return _standard_offset(zone_named(self.zone)).total_seconds() / HOUR

    def local(self, seconds: Any) -> pd.DatetimeIndex:
        """NaT for None."""
        numbers = np.asarray(seconds)
        if numbers.dtype.kind in "iu":
            return self.standard_time.to_local(as_times(numbers))
        return self.standard_time.to_local(pd.to_datetime(numbers.astype(float), unit="s").to_numpy("datetime64[us]"))

    def text(self, seconds: float) -> str:
        return time_text(self.local([round(seconds)])[0])

    def minute_text(self, seconds: float) -> str:
        return f"{self.local([round(seconds)])[0]:%Y-%m-%d %H:%M}"

    def at_wall(self, wall: float) -> int:
        if self.zone is None:
            return int(as_seconds(np.datetime64(datetime.fromtimestamp(wall))))
        return int(wall) + self.ahead

    def moment(self, value: Any, option: str) -> int:
        """A time that a person gave. One with a zone is on the site's clock where the site's zone is not known."""
        is_aware = getattr(value, "tzinfo", None) is not None or isinstance(value, str)
        time = parse_time(value, pd.Series(pd.DatetimeIndex([], tz="UTC" if is_aware else None)), option)
        if self.zone and _names_zone(value):
            return int(time.timestamp()) + self.ahead
        return int(self._from_site(pd.Series([time.tz_localize(None)]), 0)[0])

    def _from_site(self, times: pd.Series, series: Any) -> np.ndarray:
        """In the hour that a station's rows repeat, the first is summer time."""
        if self.is_aware:
            is_first = ~pd.DataFrame({"time": times, "series": series}).duplicated().to_numpy()
            times = times.dt.tz_localize(self.standard_time.zone, ambiguous=is_first, nonexistent="shift_forward")
        return as_seconds(self.standard_time.from_local(times))

    def taking(self, samples: Samples, is_empty: bool) -> Self:
        """The clock on which these samples can join the archive."""
        if not is_zoned(samples):
            if self.is_stated or self.zone is None:
                return self
            if is_empty:
                return type(self)()
            raise InputError(
                _(
                    "{file} does not say its time zone, and the archive's readings are in {zone}. Give the file's with "
                    "`timezone`, or set the site's in the monitor's settings.",
                    file=samples.source,
                    zone=self.zone,
                )
            )
        if self.is_stated or (self.zone and not is_empty):
            return self
        if is_empty:
            return self._adopting(samples)
        raise InputError(
            _(
                "{file} says its time zone, and the archive's readings did not. Set the site's `timezone` in the "
                "monitor's settings first.",
                file=samples.source,
            )
        )

    @classmethod
    def _adopting(cls, samples: Samples) -> Self:
        zone = samples.table["time"].dt.tz
        if zone is not None:
            ahead = StandardTime.of(samples).ahead or timedelta()
            return cls(getattr(zone, "key", None) or _offset_name(ahead), round(ahead.total_seconds()), is_aware=True)
        ahead = timedelta(hours=float(_offsets(samples, samples.table).min()))
        return cls(_offset_name(ahead), round(ahead.total_seconds()))

    def seconds_in(self, samples: Samples, table: pd.DataFrame, series: np.ndarray) -> np.ndarray:
        """Of dated rows of the samples."""
        times = table["time"].dt.round("s") if table["time"].dt.tz is None else table["time"]
        if times.dt.tz is not None:
            return as_seconds(times.dt.tz_convert(None).dt.round("s")) + self.ahead
        if is_zoned(samples):
            return as_seconds(times) - np.round(_offsets(samples, table) * HOUR).astype(np.int64) + self.ahead
        return self._from_site(times, series)

    def moved_to(self, name: str, has_zoned: bool, has_unzoned: bool) -> Self:
        """Readings that named their zone keep their moment, and the others their time of day."""
        zone = zone_named(name)
        has_summer_time = _standard_offset(zone) != max(_offsets_this_year(zone))
        moved = replace(self, zone=name, is_stated=True, is_aware=has_summer_time or self.is_aware)
        if not has_unzoned:
            return moved if has_zoned else replace(moved, ahead=round(_standard_offset(zone).total_seconds()))
        before = zone_named(self.zone) if self.zone else None
        if before and _offsets_this_year(before) == _offsets_this_year(zone):
            return moved
        if has_zoned or has_summer_time or self.is_aware:
            raise InputError(
                _(
                    "With that `timezone`, some times in the archive would be wrong. Give a fixed one, such as UTC+1, "
                    "before readings that name their own arrive; or undo the imports first."
                )
            )
        return replace(moved, ahead=round((_standard_offset(zone) - self.standard_time.clock_ahead).total_seconds()))


def is_zoned(samples: Samples) -> bool:
    return samples.table["time"].dt.tz is not None or samples.utc_offset is not None or samples.row_offsets is not None


def _offsets(samples: Samples, table: pd.DataFrame) -> np.ndarray:
    if samples.row_offsets is None:
        return np.full(len(table), samples.utc_offset)
    offsets = samples.row_offsets[table.index[table["time"].notna()]].to_numpy(float)
    if np.isnan(offsets).any():
        raise InputError(
            _(
                "The times in {file} are not all in one known zone. Add each file or sheet by itself, with `timezone`.",
                file=samples.source,
            )
        )
    return offsets


def _names_zone(value: Any) -> bool:
    if not isinstance(value, str):
        return getattr(value, "tzinfo", None) is not None
    return pd.to_datetime(value, format="ISO8601", errors="coerce").tzinfo is not None


def _offsets_this_year(zone: tzinfo) -> list[timedelta]:
    return [zone.utcoffset(datetime(datetime.now().year, month, 1)) or timedelta() for month in (1, 7)]


def _standard_offset(zone: tzinfo) -> timedelta:
    return min(_offsets_this_year(zone))


def _offset_name(ahead: timedelta) -> str:
    """
    >>> _offset_name(timedelta(hours=8)), _offset_name(timedelta(hours=-3.5))
    ('UTC+08:00', 'UTC-03:30')
    """
    hours, minutes = divmod(abs(round(ahead.total_seconds() / 60)), 60)
    return f"UTC{'-' if ahead < timedelta() else '+'}{hours:02}:{minutes:02}"

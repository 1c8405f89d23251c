"""Plain standard time, on which no hour repeats."""

from dataclasses import dataclass, replace
from datetime import timedelta, timezone, tzinfo
from typing import Self

import numpy as np
import pandas as pd

from clearwell.tables import Samples


@dataclass(frozen=True)
class StandardTime:
    """Converts between the user's times and standard time."""

    zone: tzinfo | None = None
    ahead: timedelta | None = None  # of UTC, where that is known
    clock_ahead: timedelta = timedelta()  # of standard time, for times that carry no zone

    @classmethod
    def of(cls, samples: Samples) -> Self:
        times = samples.table["time"]
        if times.dt.tz is None or times.isna().all():
            return cls(ahead=None if samples.utc_offset is None else timedelta(hours=samples.utc_offset))
        first = times.min().to_pydatetime()
        return cls(times.dt.tz, first.utcoffset() - (first.dst() or timedelta()))

    def continuing(self, ahead: timedelta | None) -> Self:
        """For the same user's times, on the standard time that earlier readings were put on."""
        if ahead is None:
            return self
        if self.zone or self.ahead is None:
            return replace(self, ahead=ahead)
        return replace(self, ahead=ahead, clock_ahead=self.ahead - ahead)

    def from_local(self, times: pd.Series | pd.DatetimeIndex) -> np.ndarray:
        index = pd.DatetimeIndex(times)
        if index.tz is not None and self.ahead is not None:
            return index.tz_convert(timezone(self.ahead)).tz_localize(None).to_numpy("datetime64[us]")
        return index.tz_localize(None).to_numpy("datetime64[us]") - np.timedelta64(self.clock_ahead)

    def moment(self, time: pd.Timestamp) -> np.datetime64:
        return self.from_local(pd.DatetimeIndex([time]))[0]

    def to_local(self, times: np.ndarray) -> pd.DatetimeIndex:
        if self.zone and self.ahead is not None:
            return pd.DatetimeIndex(times).tz_localize(timezone(self.ahead)).tz_convert(self.zone)
        return pd.DatetimeIndex(times + np.timedelta64(self.clock_ahead))

    def timestamp(self, time: np.datetime64) -> pd.Timestamp:
        return self.to_local(np.array([time]))[0]

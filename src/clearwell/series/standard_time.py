"""Plain standard time, on which no hour repeats."""

from dataclasses import dataclass
from datetime import timedelta, timezone, tzinfo
from typing import Self

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class StandardTime:
    """Converts between the user's times and standard time."""

    zone: tzinfo | None = None
    ahead: timedelta = timedelta()

    @classmethod
    def of(cls, times: pd.Series) -> Self:
        if times.dt.tz is None or times.isna().all():
            return cls()
        first = times.min().to_pydatetime()
        return cls(times.dt.tz, first.utcoffset() - (first.dst() or timedelta()))

    def from_local(self, times: pd.Series | pd.DatetimeIndex) -> np.ndarray:
        index = pd.DatetimeIndex(times)
        if index.tz is not None and self.zone:
            index = index.tz_convert(timezone(self.ahead))
        return index.tz_localize(None).to_numpy("datetime64[us]")

    def moment(self, time: pd.Timestamp) -> np.datetime64:
        return self.from_local(pd.DatetimeIndex([time]))[0]

    def to_local(self, times: np.ndarray) -> pd.DatetimeIndex:
        index = pd.DatetimeIndex(times)
        return index.tz_localize(timezone(self.ahead)).tz_convert(self.zone) if self.zone else index

    def timestamp(self, time: np.datetime64) -> pd.Timestamp:
        return self.to_local(np.array([time]))[0]

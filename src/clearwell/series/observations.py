"""What was read at one station, and at the stations around it, before it is put on a grid."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from clearwell.durations import DAY, HOUR
from clearwell.errors import InputError
from clearwell.listings import time_text
from clearwell.messages import _, listed
from clearwell.series.checks import checked, checked_for_codes
from clearwell.series.standard_time import StandardTime
from clearwell.series.traces import MOST_MISDATED, Trace, placed_times
from clearwell.tables import Samples
from clearwell.tables.described import Column

_CLOCK_ERROR = 3 * HOUR


@dataclass(frozen=True)
class Observations:
    """`traces` are the station's own, the target's among them. `neighbours` are the target's, by station."""

    source: str
    station: str | None
    sample_type: str | None
    target: Column
    columns: dict[str, Column]
    standard_time: StandardTime
    traces: dict[str, Trace]
    neighbours: dict[str, Trace] = field(default_factory=dict)
    row_times: np.ndarray = field(default_factory=lambda: np.zeros(0, "datetime64[us]"))  # when any column was read
    known_ahead: list[str] = field(default_factory=list)  # the columns that have future rows
    now: np.datetime64 | None = None  # what its readings are old against
    is_now_given: bool = False  # or else it is the time of the table's newest reading

    @classmethod
    def of(
        cls, samples: Samples, target: Column, standard_time: StandardTime, inputs: Iterable[str] | None = None
    ) -> Self:
        """`samples` are those of one station and sample type. By default every column of readings is an input."""
        table = samples.table
        if table["time"].hasnans:
            table = table[table["time"].notna()]
        times = standard_time.from_local(table["time"])
        _refuse_stray_times(samples.source, np.unique(times[table[target.name].notna().to_numpy()]))
        names = [target.name, *(samples.readings if inputs is None else inputs)]
        columns = {name: column for name in names for column in samples.columns if column.name == name}
        times = placed_times(table, times, list(columns))
        return cls(
            source=samples.source,
            station=_first(table, "station"),
            sample_type=_first(table, "sample_type"),
            target=target,
            columns=columns,
            standard_time=standard_time,
            traces={name: Trace.of(table, name, times) for name in columns},
        )

    @property
    def own(self) -> Trace:
        return self.traces[self.target.name]

    def renamed(self, names: Mapping[str, str]) -> Self:
        columns = {names[name]: column._replace(name=names[name]) for name, column in self.columns.items()}
        return replace(
            self,
            target=columns[names[self.target.name]],
            columns=columns,
            traces={names[name]: trace for name, trace in self.traces.items()},
            known_ahead=[names[name] for name in self.known_ahead],
        )

    def until(self, time: np.datetime64) -> Self:
        traces, neighbours = (
            {name: trace.take(trace.times <= time) for name, trace in group.items()}
            for group in (self.traces, self.neighbours)
        )
        return replace(self, row_times=self.row_times[self.row_times <= time], traces=traces, neighbours=neighbours)

    @property
    def latest_possible(self) -> np.datetime64 | None:
        """Nothing is read in the future. A date with no clock lasts all day, and a clock may be a little out."""
        if self.now is None or not self.is_now_given:
            return None
        now = self.standard_time.timestamp(self.now)
        has_clock = now != now.normalize()
        return self.now + np.timedelta64(_CLOCK_ERROR if has_clock else DAY - 1, "s")

    def require_dates_by_now(self) -> None:
        """A slip in a row or two is set aside later. With more, either they are all misdated or `now` is wrong."""
        if (latest := self.latest_possible) is not None and np.count_nonzero(self.own.times > latest) > MOST_MISDATED:
            raise InputError(
                _(
                    "{file} has readings up to {time}, later than `now`. Correct their dates, or that.",
                    file=self.source,
                    time=time_text(self.standard_time.timestamp(self.own.times[-1])),
                )
            )

    def _dated_by_now(self) -> Self:
        if (latest := self.latest_possible) is None:
            return self
        traces = {
            name: trace if name in self.known_ahead else trace.misdated_after(latest)
            for name, trace in self.traces.items()
        }
        neighbours = {station: trace.misdated_after(latest) for station, trace in self.neighbours.items()}
        row_times = self.row_times[self.row_times <= latest]
        return replace(self, row_times=row_times, traces=traces, neighbours=neighbours)

    def _is_sensor(self, name: str) -> bool:
        return bool(self.columns[name].holds) and name not in self.known_ahead

    def checked(self) -> Self:
        """With the readings that are not to be believed set aside."""
        dated = self._dated_by_now()
        inputs = {
            name: checked(trace, self.columns[name]) if self._is_sensor(name) else checked_for_codes(trace)
            for name, trace in dated.traces.items()
            if name != self.target.name
        }
        return replace(
            dated,
            traces={self.target.name: checked(dated.own, self.target), **inputs},
            neighbours={station: checked(trace, self.target) for station, trace in dated.neighbours.items()},
        )


def _first(table: pd.DataFrame, key: str) -> str | None:
    if key not in table or table.empty:
        return None
    return str(table[key].iloc[0]) or None


def _refuse_stray_times(source: str, times: np.ndarray) -> None:
    """A mistyped year leaves a few readings far from the rest, and a forecast would follow them there."""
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

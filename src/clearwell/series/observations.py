"""What was read at one station, and at the stations around it, before it is put on a grid."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from clearwell.errors import InputError
from clearwell.listings import time_text
from clearwell.messages import _, listed
from clearwell.series.checks import checked, checked_as_input
from clearwell.series.standard_time import StandardTime
from clearwell.series.traces import Trace, placed_times
from clearwell.tables import Samples
from clearwell.tables.described import Column


@dataclass(frozen=True)
class Observations:
    """`traces` are the station's own, the target's among them. `neighbours` are the target's, by station."""

    source: str
    station: str | None
    sample_type: str | None
    target: Column
    columns: dict[str, Column]
    standard_time: StandardTime
    row_times: np.ndarray  # sorted; a row may have no reading
    traces: dict[str, Trace]
    neighbours: dict[str, Trace] = field(default_factory=dict)
    known_ahead: list[str] = field(default_factory=list)  # the columns that have future rows
    now: np.datetime64 | None = None  # what its readings are old against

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
            row_times=np.unique(times),
            traces={name: Trace.of(table, name, times) for name in columns},
        )

    @property
    def own(self) -> Trace:
        return self.traces[self.target.name]

    def until(self, time: np.datetime64) -> Self:
        traces, neighbours = (
            {name: trace.take(trace.times <= time) for name, trace in group.items()}
            for group in (self.traces, self.neighbours)
        )
        return replace(self, row_times=self.row_times[self.row_times <= time], traces=traces, neighbours=neighbours)

    def checked(self) -> Self:
        """With the readings that are not to be believed set aside. What is known ahead is taken as given."""
        inputs = {
            name: trace if name in self.known_ahead else checked_as_input(trace, self.columns[name])
            for name, trace in self.traces.items()
            if name != self.target.name
        }
        return replace(
            self,
            traces={self.target.name: checked(self.own, self.target), **inputs},
            neighbours={station: checked(trace, self.target) for station, trace in self.neighbours.items()},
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

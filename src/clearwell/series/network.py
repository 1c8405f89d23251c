"""The stations of one table: which of them may bear on another, and when any of them was last heard from."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

import numpy as np
import pandas as pd

from clearwell.series.standard_time import StandardTime
from clearwell.series.traces import Trace, ends_alone, has_stray_date, placed_times
from clearwell.tables import Samples
from clearwell.tables.blocks import is_blank
from clearwell.water.spelling import squash

MOST_CANDIDATES = 40  # so that the cost of a network grows only as its stations do


class Network:
    """`upstream` gives, by squashed name, the stations that a register puts directly above each."""

    def __init__(self, samples: Samples, upstream: Mapping[str, list[str]] | None = None) -> None:
        self._samples, self._upstream = samples, upstream or {}
        self._traces: dict[tuple[str, str, str | None, StandardTime], Trace] = {}

    @cached_property
    def _table(self) -> pd.DataFrame:
        table = self._samples.table
        kept = table["time"].notna().to_numpy() & ~is_blank(table)
        return table if kept.all() else table[kept]

    @cached_property
    def _rows(self) -> dict[str, np.ndarray]:
        if "station" not in self._table:
            return {}
        return {str(station): rows for station, rows in self._table.groupby("station").indices.items()}

    @cached_property
    def _by_squashed_name(self) -> dict[str, str]:
        return {squash(station): station for station in self._rows}

    @cached_property
    def _places(self) -> dict[str, int]:
        """Each station's place by water body and then by name, since codes such as W1 and W2 follow the river."""
        bodies = [column.name for column in self._samples.columns if column.role == "water_body"]

        def key(station: str) -> tuple[list[str], str]:
            body = [str(self._table[name].iloc[self._rows[station][0]]) for name in bodies if name in self._table]
            return body, re.sub(r"\d+", lambda number: number[0].zfill(12), station)

        return {station: place for place, station in enumerate(sorted(self._rows, key=key))}

    @cached_property
    def _in_order(self) -> list[str]:
        return list(self._places)

    def candidates(self, station: str | None) -> list[str]:
        """Those above it in the register; without any, the nearest by water body and name."""
        if station not in self._rows:
            return []
        if self._upstream.get(squash(station)):
            return self._above(station)
        first = max(min(self._places[station] - MOST_CANDIDATES // 2, len(self._rows) - MOST_CANDIDATES - 1), 0)
        return [other for other in self._in_order[first : first + MOST_CANDIDATES + 1] if other != station]

    def _above(self, station: str) -> list[str]:
        reached = all_above(squash(station), self._upstream, MOST_CANDIDATES)
        found = [self._by_squashed_name[name] for name in reached if name in self._by_squashed_name]
        return found[:MOST_CANDIDATES]

    def traces(
        self, stations: Iterable[str], name: str, sample_type: str | None, standard_time: StandardTime
    ) -> dict[str, Trace]:
        """The column `name` at those of `stations` that have it."""
        found = {}
        for station in filter(self._rows.__contains__, stations):
            key = (station, name, sample_type, standard_time)
            if key not in self._traces:
                self._traces[key] = self._trace(*key)
            if len(self._traces[key]):
                found[station] = self._traces[key]
        return found

    def _trace(self, station: str, name: str, sample_type: str | None, standard_time: StandardTime) -> Trace:
        table = self._table.iloc[self._rows[station]]
        if "sample_type" in table:
            table = table[table["sample_type"] == (sample_type or "")]
        return Trace.of(table, name, placed_times(table, standard_time.from_local(table["time"]), [name]))

    def newest(self, known_ahead: Collection[str] = ()) -> pd.Timestamp | None:
        """The time of the newest reading anywhere. One mistyped date must not make all the others old."""
        standard_time = StandardTime.of(self._samples)
        read = times_read(self._table, self._samples.readings, known_ahead, standard_time)
        if not len(read):
            return None
        times, rows = np.unique(read, return_counts=True)
        is_alone = rows[-1] == 1 and ends_alone(times)
        return standard_time.timestamp(times[-2] if is_alone else times[-1])


def all_above(station: str, upstream: Mapping[str, list[str]], enough: int) -> list[str]:
    """By squashed name, the nearest first. The walk stops once it has `enough`."""
    reached = [station]
    for name in reached:  # it grows as it is walked
        if len(reached) <= enough:
            reached += [above for above in upstream.get(name, []) if above not in reached]
    return reached[1:]


def times_read(
    table: pd.DataFrame, readings: list[str], known_ahead: Collection[str], standard_time: StandardTime
) -> np.ndarray:
    """Of the rows in which anything was measured, and whose date is not stray."""
    names, is_read = [name for name in readings if name not in known_ahead], np.zeros(len(table), bool)
    for name in names:
        is_read |= ~np.isnan(table[name].to_numpy(float))
    times = standard_time.from_local(table["time"])
    return times[is_read & ~has_stray_date(table, names) & ~np.isnat(times)]

"""From a table to each place's rows, as the kernel takes them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from clearwell.detecting.memory import Memory, Place
from clearwell.detecting.roles import Channel, Choice
from clearwell.detecting.watching import MOST_SENSORS, Rows
from clearwell.durations import DAY, HOUR
from clearwell.errors import InputError
from clearwell.learning.rereading import require_same_unit
from clearwell.messages import _, listed
from clearwell.series.standard_time import StandardTime
from clearwell.series.traces import Status, marked_status
from clearwell.tables import Samples
from clearwell.tables.blocks import is_blank
from clearwell.tables.selection import narrowed, refuse_unnamed_series
from clearwell.water.spelling import squash

_CLOCK_ERROR = HOUR
_FROM_LATER_ROWS = (Status.FILLED, Status.MISDATED)  # the reader has looked ahead to give these


@dataclass(frozen=True)
class Feed:
    """One place's rows in time order. `positions` are theirs in the table."""

    channels: list[Channel]
    rows: Rows
    positions: np.ndarray
    ahead: np.ndarray  # the positions of rows that are dated after now, which are not among the rows
    ends_undated: bool  # the table's last rows have readings and no time

    @cached_property
    def times_read(self) -> np.ndarray:
        """Of the rows that have anything in them, each time once."""
        rows = self.rows
        times = rows.times[(~np.isnan(rows.values) | (rows.marks >= Status.MAINTENANCE)).any(axis=0)]
        return times[np.diff(times, prepend=-np.inf) > 0]


def seconds_of(times: np.ndarray) -> np.ndarray:
    return times.astype("datetime64[us]").astype(np.int64) / 1e6


def seconds_at(time: pd.Timestamp, standard_time: StandardTime) -> float:
    return float(seconds_of(np.array(standard_time.moment(time))))


def times_of(seconds: np.ndarray | list[float | None]) -> np.ndarray:
    return pd.to_datetime(np.round(np.array(seconds, float) * 1e6), unit="us").to_numpy("datetime64[us]")


def chosen_rows(samples: Samples, station: str | None, sample_type: str | None) -> Samples:
    """The rows of water, at the station and of the type that were asked for."""
    samples.require_time()
    table = samples.table
    if (blank := is_blank(table)).any():
        table = table[~blank]
    for key, wish in (("station", station), ("sample_type", sample_type)):
        if wish:
            table = narrowed(samples.source, table, key, wish, f"`{key}`", "time")
    return replace(samples, table=table)


class Feeds:
    def __init__(self, samples: Samples, choice: Choice, standard_time: StandardTime, now: pd.Timestamp | None) -> None:
        table = samples.table
        self._samples, self._choice = samples, choice
        self._is_dated = table["time"].notna().to_numpy()
        self._latest = np.inf
        if now is not None:  # a date with no clock lasts all day
            self._latest = seconds_at(now, standard_time) + (DAY if now == now.normalize() else _CLOCK_ERROR)
        self.channels = choice.channels(samples)
        self._times = seconds_of(standard_time.from_local(table["time"]))
        self._values = {channel.name: table[channel.name].to_numpy(float) for channel in self.channels}
        self._marks = {channel.name: marked_status(table, channel.name, _FROM_LATER_ROWS) for channel in self.channels}
        self.positions = _positions_by_place(table)

    @cached_property
    def newest(self) -> float:
        """The time of the newest rows, but for a few that may be misdated."""
        times = self._times[self._is_dated]
        return float(np.quantile(times, 0.95, method="lower")) if len(times) else -np.inf

    def feed(self, place: Place, memory: Memory) -> Feed:
        """With the columns that the memory has, and those that are read here for the first time."""
        positions = self.positions.get(place, np.zeros(0, int))
        last = positions[-1:][~self._is_dated[positions[-1:]]]
        ends_undated = any(not np.isnan(values[last]).all() for values in self._values.values())
        positions = positions[self._is_dated[positions]]
        is_ahead = self._times[positions] > self._latest
        ahead, positions = positions[is_ahead], positions[~is_ahead]
        times = self._times[positions]
        if not (times[1:] > times[:-1]).all():
            refuse_unnamed_series(self._samples.source, self._samples.table.iloc[positions])
            positions = positions[np.argsort(times, kind="stable")]
        columns = self._columns(memory, positions)
        values = np.full((len(columns), len(positions)), np.nan)
        marks = np.zeros(values.shape, np.uint8)
        for at, (channel, name) in enumerate(columns.items()):
            if name is not None:
                values[at], marks[at] = self._values[name][positions], self._marks[name][positions]
            elif channel.name in self._samples.table:
                values[at], marks[at] = _from_words(self._samples.table[channel.name].iloc[positions])
        return Feed(list(columns), Rows(self._times[positions], values, marks), positions, ahead, ends_undated)

    def _columns(self, memory: Memory, positions: np.ndarray) -> dict[Channel, str | None]:
        """Each channel with its name in this table."""
        offered = {squash(channel.name): channel for channel in self.channels}
        columns: dict[Channel, str | None] = {}
        for known in filter(self._choice.keeps, memory.snapshot.channels):
            found = offered.pop(squash(known.name), None)
            if found:
                require_same_unit(self._samples.source, found.name, found.unit, known.unit)
            columns[known] = found.name if found else None
        for channel in offered.values():
            name = channel.name
            if (
                not np.isnan(self._values[name][positions]).all()
                or (self._marks[name][positions] >= Status.MAINTENANCE).any()
            ):
                columns[channel] = name
        if len(columns) > MOST_SENSORS:
            raise InputError(
                _(
                    "{file} has {n} sensors at one station; the limit is {most}. Choose some with `sensors`.",
                    file=self._samples.source,
                    n=len(columns),
                    most=MOST_SENSORS,
                )
            )
        return columns

    def require_sensors(self) -> None:
        if all(channel.is_context for channel in self.channels):
            raise InputError(
                _(
                    "{file} has no water quality to watch. Name a column with `sensors`. Its columns are: {names}.",
                    file=self._samples.source,
                    names=listed((column.header for column in self._samples.columns if column.header), 40),
                )
            )


def _from_words(cells: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """A few rows of a sensor that says "Bad" do not look like readings, but the model knows that they are."""
    values = pd.to_numeric(cells, errors="coerce").to_numpy(float)
    return values, np.where(np.isnan(values) & cells.notna() & cells.ne(""), Status.UNUSABLE, Status.PLAIN)


def _positions_by_place(table: pd.DataFrame) -> dict[Place, np.ndarray]:
    keys = [key for key in Place._fields if key in table]
    if not keys:
        return {Place(): np.arange(len(table))}
    groups = table[keys].fillna("").groupby(keys, sort=False).indices
    return {
        Place(**dict(zip(keys, names if isinstance(names, tuple) else [str(names)], strict=True))): positions
        for names, positions in groups.items()
    }

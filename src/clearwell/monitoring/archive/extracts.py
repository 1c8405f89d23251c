"""Readings out of the archive, as the samples that every job takes."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from clearwell.errors import InputError
from clearwell.messages import _
from clearwell.monitoring.archive.catalogue import HAS_READINGS, columns_in
from clearwell.monitoring.archive.intake import TURNS
from clearwell.monitoring.clock import FOREVER, NEVER, SiteClock
from clearwell.monitoring.database import Db, Row, one
from clearwell.tables import Samples
from clearwell.tables.described import KEYS, Column, with_flags
from clearwell.tables.flags import SUFFIX, UNSURE_COD, Flags
from clearwell.tables.options import MAX_CELLS
from clearwell.tables.quality import flag_doubtful
from clearwell.water.indicators import indicators

_IN_PERIOD = "FROM readings WHERE series = ? AND time BETWEEN ? AND ?"


class Place(NamedTuple):
    id: int
    station: str
    sample_type: str

    @classmethod
    def of(cls, row: Row) -> Self:
        return cls(row["id"], row["station"], row["sample_type"])


@dataclass(frozen=True)
class Extract:
    """One place's readings over a period, a row for each time and replicate."""

    place: Place
    seconds: np.ndarray
    cells: dict[str, np.ndarray]  # the values and the flags, by column

    def between(self, first: float, last: float = FOREVER) -> Self:
        rows = slice(np.searchsorted(self.seconds, first), np.searchsorted(self.seconds, last, side="right"))
        return replace(self, seconds=self.seconds[rows], cells={name: own[rows] for name, own in self.cells.items()})


class Archive:
    """A view of the archive, for as long as the transaction lasts."""

    def __init__(self, db: Db) -> None:
        self.db, self.clock = db, SiteClock.of(db)

    @cached_property
    def columns(self) -> dict[str, Column]:
        return columns_in(self.db)

    def places(self, stations: Sequence[str] = (), sample_type: str | None = None) -> list[Place]:
        rows = self.db.execute(
            "SELECT * FROM places WHERE newest IS NOT NULL AND (:type IS NULL OR sample_type = :type) "
            "AND (:stations = '[]' OR station IN (SELECT value FROM json_each(:stations))) ORDER BY id",
            {"stations": json.dumps(list(stations)), "type": sample_type},
        )
        return list(map(Place.of, rows))

    def series_at(self, place: Place) -> dict[str, int]:
        found = dict(self.db.execute(f"SELECT name, id FROM series WHERE place = ? AND {HAS_READINGS}", (place.id,)))
        return {name: found[name] for name in self.columns if name in found}

    def last_times(self, place: Place, until: int, count: int, names: Collection[str] | None = None) -> np.ndarray:
        """The last distinct times at which anything was read there, in order."""
        query = "SELECT DISTINCT time FROM readings WHERE series = ? AND time <= ? ORDER BY time DESC LIMIT ?"
        chosen = [series for name, series in self.series_at(place).items() if names is None or name in names]
        times = {row[0] for series in chosen for row in self.db.execute(query, (series, until, count))}
        return np.array(sorted(times)[-count:], np.int64)

    def newest_by_column(self, place: Place, until: int) -> list[int]:
        query = "SELECT time FROM readings WHERE series = ? AND time <= ? ORDER BY time DESC LIMIT 1"
        return [row[0] for series in self.series_at(place).values() for row in self.db.execute(query, (series, until))]

    def first_times(self, place: Place, after: int, count: int) -> list[int]:
        query = "SELECT DISTINCT time FROM readings WHERE series = ? AND time > ? ORDER BY time LIMIT ?"
        chosen = self.series_at(place).values()
        return sorted({row[0] for series in chosen for row in self.db.execute(query, (series, after, count))})[:count]

    def extract(
        self, place: Place, first: int = NEVER, last: int = FOREVER, names: Collection[str] | None = None
    ) -> Extract:
        cursor = self.db.cursor()
        cursor.row_factory = None
        values, flags = {}, {}
        for name, series in self.series_at(place).items():
            if names is None or name in names:
                kinds = [("key", "i8"), ("value", "f8" if self.columns[name].is_reading else "O")]
                period = (series, first, last)
                values[name] = np.fromiter(
                    cursor.execute(f"SELECT time * {TURNS} + turn, value {_IN_PERIOD}", period), kinds
                )
                flags[name] = cursor.execute(
                    f"SELECT time * {TURNS} + turn, flag {_IN_PERIOD} AND flag IS NOT NULL", period
                ).fetchall()
        keys = _union([own["key"] for own in values.values()])
        cells: dict[str, np.ndarray] = {}
        for name, own in values.items():
            cells[name] = np.full(len(keys), np.nan, own["value"].dtype)
            cells[name][np.searchsorted(keys, own["key"])] = own["value"]
            if flags[name]:
                flagged, texts = zip(*flags[name], strict=True)
                cells[name + SUFFIX] = np.full(len(keys), "", object)
                cells[name + SUFFIX][np.searchsorted(keys, flagged)] = texts
        return Extract(place, keys // TURNS, cells)

    def samples(self, extracts: Sequence[Extract]) -> Samples:
        """With the flags that came with the readings, and no others."""
        sizes = [len(extract.seconds) for extract in extracts]
        cells: dict[str, object] = {"time": self.clock.local(_joined([extract.seconds for extract in extracts]))}
        for key in KEYS[1:]:
            if any(names := [getattr(extract.place, key) for extract in extracts]):
                cells[key] = pd.array(names, "str").take(np.repeat(np.arange(len(names)), sizes))
        held = {name for extract in extracts for name in extract.cells}
        columns = [Column(key, key, role=key) for key in KEYS if key in cells]
        own = [column for name, column in self.columns.items() if name in held]
        for name in filter(held.__contains__, with_flags(own)):
            empty = np.nan if name in self.columns else ""
            joined = _joined(
                [
                    extract.cells[name]
                    if name in extract.cells
                    else np.full(size, empty, object if empty == "" else float)
                    for extract, size in zip(extracts, sizes, strict=True)
                ]
            )
            cells[name] = pd.array(joined, "str") if joined.dtype == object else joined
        table = pd.DataFrame(cells, copy=False)
        return Samples(table, _("The archive"), columns + own, is_long=True, utc_offset=self.clock.utc_offset)

    def read(
        self, places: Sequence[Place], first: int = NEVER, last: int = FOREVER, names: Collection[str] | None = None
    ) -> Samples:
        """As the reader would give a file of these readings."""
        self._require_size(places, first, last)
        samples = self.samples([self.extract(place, first, last, names) for place in places])
        columns: Mapping[str, Column] = {column.name: column for column in samples.columns}
        never_zero = {
            name for name, column in columns.items() if column.holds and indicators()[column.holds].range[0] >= 0
        }
        table = flag_doubtful(samples.table, samples.readings, never_zero)
        if samples.unsure_cod:
            flags = Flags.of(table, "cod")
            flags.add(table["cod"].notna().to_numpy(), UNSURE_COD)
            table = table.assign(**{"cod" + SUFFIX: flags.texts()})
        samples.table = table[[name for name in with_flags(samples.columns) if name in table]]
        return samples

    def _require_size(self, places: Sequence[Place], first: int, last: int) -> None:
        count = 0
        for place in places:
            for series in self.series_at(place).values():
                count += one(self.db, f"SELECT count(*) {_IN_PERIOD}", series, first, last)
            if count > MAX_CELLS:
                raise InputError(
                    _("That is over {most:,} readings. Choose fewer stations or a shorter period.", most=MAX_CELLS)
                )


def _union(keys: list[np.ndarray]) -> np.ndarray:
    """A station's sensors are mostly read together."""
    if keys and all(np.array_equal(own, keys[0]) for own in keys[1:]):
        return keys[0]
    return np.unique(_joined(keys))


def _joined(parts: list[np.ndarray]) -> np.ndarray:
    return np.concatenate(parts) if parts else np.zeros(0, np.int64)

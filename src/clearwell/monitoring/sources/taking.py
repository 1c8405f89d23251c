"""A source as it is kept, and taking one of its tables into the archive."""

import json
import time
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from clearwell.errors import InputError
from clearwell.learning.rereading import KeptCorrections
from clearwell.messages import _
from clearwell.monitoring.archive.adding import Imported, Origin, add
from clearwell.monitoring.archive.catalogue import station_key
from clearwell.monitoring.database import Database, Db, Row, one
from clearwell.monitoring.sources.layouts import Layout
from clearwell.monitoring.words import RefusedError, Words, stored, worded
from clearwell.tables import Data, ReadOptions, Samples


class ChangedError(InputError):
    def __init__(self, message: str, layout: Layout) -> None:
        super().__init__(message)
        self.layout = layout


@dataclass(frozen=True)
class KeptSource:
    """`corrections` are what a person gave, and the order of dates once a table has proved it."""

    name: str
    kind: str
    options: dict[str, Any]
    secret: str | None
    corrections: ReadOptions
    position: int | None  # how far it has been read
    read_wall: float | None = None

    @classmethod
    def of(cls, row: Row) -> Self:
        corrections = ReadOptions(**json.loads(row["corrections"]))
        return cls(
            row["name"],
            row["kind"],
            json.loads(row["options"]),
            row["secret"],
            corrections,
            row["position"],
            row["read_wall"],
        )

    def refreshed(self, database: Database) -> Self:
        with database.reading() as db:
            row = db.execute("SELECT * FROM sources WHERE name = ?", (self.name,)).fetchone()
        return self.of(row) if row else self

    def read(self, data: Data, given: ReadOptions | None = None) -> Samples:
        """A correction of a column that this table lacks is no fault, and a table that proves its dates is believed."""
        own, given = self.corrections, given or ReadOptions()
        remembered = KeptCorrections(**{name: getattr(own, name) for name in KeptCorrections.model_fields})
        return remembered.read(data, replace(given, year=given.year or own.year, sheet=given.sheet or own.sheet))

    def take(
        self, db: Db, samples: Samples, origin: Origin, station: str | None, *, is_first: bool, is_long: bool = False
    ) -> Imported:
        """What a source holds when it is first read sets its layouts."""
        layout, known = Layout.of(samples, is_long), layouts_of(db, self.name)
        if not layout.is_among(known):
            if known and not is_first:
                text = _("{file} has other columns or units than before.", file=samples.source)
                raise ChangedError(f"{text} {layout.change_text(known)}", layout)
            keep_layouts(db, self.name, [*known, layout])
        imported = add(db, samples, origin, station)
        if samples.date_order and not self.corrections.date_order:
            db.execute(
                "UPDATE sources SET corrections = json_set(corrections, '$.date_order', ?) WHERE name = ?",
                (samples.date_order, self.name),
            )
        return imported


def layouts_of(db: Db, name: str) -> list[Layout]:
    row = db.execute("SELECT layouts FROM sources WHERE name = ?", (name,)).fetchone()
    return [Layout(*fields) for fields in json.loads(row[0])] if row else []


def keep_layouts(db: Db, name: str, layouts: list[Layout]) -> None:
    db.execute("UPDATE sources SET layouts = ? WHERE name = ?", (json.dumps(layouts), name))


def set_aside(db: Db, source: str, name: str, stamp: str, refusal: RefusedError, samples: Samples | None) -> None:
    """`samples` are what it holds, if it could be read."""
    cause = refusal.__cause__
    layout = json.dumps(cause.layout) if isinstance(cause, ChangedError) else None
    stations = None if samples is None else _stations_of(samples.table)
    keep_file(db, source, name, stamp, refusal.words, layout=layout, stations=stations)


def mark_taken(db: Db, source: str, name: str, stamp: str, samples: Samples, undated: int, *, is_history: bool) -> None:
    """A new row whose time cannot be read may be the one that matters, so it is trouble until a person has seen it."""
    known = one(db, "SELECT tolerated FROM source_files WHERE source = ? AND name = ?", source, name) or 0
    tolerated, trouble, stations = undated if is_history else min(known, undated), None, None
    if undated > tolerated:
        stations = _stations_of(samples.table[samples.table["time"].isna()])
        trouble = worded(
            lambda: _(
                "{file}: rows whose time cannot be read were left out: {n:,}. Mend them, or accept that.",
                file=name or source,
                n=undated,
            )
        )
    keep_file(db, source, name, stamp, trouble, layout=None, stations=stations, undated=undated, tolerated=tolerated)


def _stations_of(table: pd.DataFrame) -> str | None:
    return json.dumps(list(map(station_key, table["station"].unique()))) if "station" in table else None


def keep_file(db: Db, source: str, name: str, stamp: str, trouble: Words | None, **more: object) -> None:
    fields = {"stamp": stamp, "trouble": stored(trouble), "trouble_wall": time.time(), **more}
    db.execute("INSERT OR IGNORE INTO source_files (source, name) VALUES (?, ?)", (source, name))
    db.execute(
        f"UPDATE source_files SET {', '.join(f'{field} = ?' for field in fields)} WHERE source = ? AND name = ?",
        (*fields.values(), source, name),
    )


def held_back(db: Db) -> set[str]:
    """The keys of the stations whose newest readings may be in something that is set aside.

    A file that cannot be read may be of any station of its source, until that station is heard from again.
    """
    rows = db.execute(
        """
        SELECT value FROM source_files, json_each(stations) WHERE trouble IS NOT NULL
        UNION SELECT key FROM places WHERE source IN (SELECT name FROM sources WHERE trouble IS NOT NULL)
        UNION SELECT key FROM places JOIN (
            SELECT source, max(trouble_wall) AS since FROM source_files
            WHERE trouble IS NOT NULL AND stations IS NULL GROUP BY source
        ) USING (source) WHERE source_wall <= since
        """
    )
    return {row[0] for row in rows}

"""Looking at every source. One that fails is set aside and becomes an alert; the others go on."""

import json
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from clearwell.durations import DAY
from clearwell.messages import _, ngettext
from clearwell.monitoring.archive.adding import Imported, Origin
from clearwell.monitoring.clock import SiteClock
from clearwell.monitoring.database import Database, Db
from clearwell.monitoring.findings import Calm, Finding, Wrong
from clearwell.monitoring.sources import queries
from clearwell.monitoring.sources.folders import Reading, read_folder
from clearwell.monitoring.sources.taking import KeptSource, mark_taken, set_aside
from clearwell.monitoring.words import RefusedError, Words, contained, said, stored, worded
from clearwell.tables import Samples

RECEIVED = "received"  # what the API has been sent, until it is in the archive
# Asked for again, for the rows that a laboratory enters or corrects late: each time, and once a day.
_OVERLAP, _DAILY_OVERLAP = 7 * DAY, 62 * DAY
_LOG_MEANS = 600  # seconds
_LONG_AGO = pd.Timestamp("1900-01-01")
_QUERY_EVERY = 300  # seconds, for a running server


def received_folder(database: Database, source: KeptSource) -> Path:
    return database.folder / RECEIVED / source.options["folder"]


def read_sources(database: Database, *, is_eager: bool = True) -> Reading:
    """Unless it `is_eager`, it spares a database that it has asked in the last minutes."""
    with database.reading() as db:
        rows = db.execute("SELECT * FROM sources WHERE kind != 'by-hand' ORDER BY rowid").fetchall()
    whole = Reading()
    for row in rows:
        if is_eager or row["kind"] != "database" or not 0 <= time.time() - (row["read_wall"] or 0) < _QUERY_EVERY:
            reading = read_source(database, KeptSource.of(row))
            whole.imports += reading.imports
            whole.unfinished += reading.unfinished
    return whole


def read_source(database: Database, source: KeptSource) -> Reading:
    reading, trouble = Reading(), None
    with database.lock("api" if source.kind == "api" else "sources"):
        try:
            reading = contained(partial(_read, database, source))
        except RefusedError as refusal:
            trouble = refusal.words
        with database.writing() as db:
            statement = "UPDATE sources SET read_wall = ?, trouble = ? WHERE name = ?"
            db.execute(statement, (time.time(), stored(trouble), source.name))
    return reading


def _read(database: Database, source: KeptSource) -> Reading:
    if source.kind == "folder":
        return read_folder(database, source, Path(source.options["folder"]))
    if source.kind == "api":
        folder = received_folder(database, source)
        return read_folder(database, source, folder, is_ours=True) if folder.is_dir() else Reading()
    with database.reading() as db:
        clock = SiteClock.of(db)
    if source.kind == "database":
        table, position = _queried(database, source, _since(source, clock)), None
    else:
        table, position = _logged(source)
    if table.empty:
        return Reading()
    samples = None
    try:
        samples = replace(contained(partial(source.read, table)), source=source.name)
        return Reading([contained(partial(_take, database, source, samples, position))])
    except RefusedError as refusal:
        with database.writing() as db:
            set_aside(db, source.name, "", "", refusal, samples)
        return Reading()


def _since(source: KeptSource, clock: SiteClock) -> pd.Timestamp:
    if source.position is None:
        return _LONG_AGO
    is_first_today = (source.read_wall or 0) // DAY != time.time() // DAY
    return clock.local([source.position - (_DAILY_OVERLAP if is_first_today else _OVERLAP)])[0].tz_localize(None)


def _queried(database: Database, source: KeptSource, since: pd.Timestamp) -> pd.DataFrame:
    return queries.fetched(database.secret(source.secret or ""), source.options["query"], since.to_pydatetime())


def trial_of(database: Database, name: str) -> Words | None:
    """What stops a database's query, if anything does. Nothing is taken in."""
    with database.reading() as db:
        source = KeptSource.of(db.execute("SELECT * FROM sources WHERE name = ?", (name,)).fetchone())
    try:
        contained(partial(_queried, database, source, pd.Timestamp.now()))
    except RefusedError as refusal:
        with database.writing() as db:
            db.execute("UPDATE sources SET trouble = ? WHERE name = ?", (stored(refusal.words), name))
        return refusal.words
    return None


def _logged(source: KeptSource) -> tuple[pd.DataFrame, int]:
    """The means of the periods that the log has finished, and where the next begins."""
    from clearwell.dosing.live import history
    from clearwell.dosing.live.status import log_path

    log = log_path(Path(source.options["plant"]))
    end = int(history.span(log)[1] // _LOG_MEANS) * _LOG_MEANS
    since = None if source.position is None or source.position > end else source.position
    rows = (row for row in history.cycle_rows(log, since, end) if row["time"] < end)
    return history.means_of(rows, _LOG_MEANS), end


def _take(database: Database, source: KeptSource, samples: Samples, position: int | None) -> Imported:
    station = source.options.get("station")
    if is_log := source.kind == "dosing-log":
        samples.utc_offset, station = 0, station or source.name
    elif "station" in samples.table:
        station = None
    origin = Origin("", source.name, repeats_itself=True)
    with database.writing() as db:
        imported = source.take(db, samples, origin, station, is_first=False, is_long=is_log)
        db.execute(
            "UPDATE sources SET position = ? WHERE name = ?",
            (position or imported.last or source.position, source.name),
        )
        mark_taken(db, source.name, "", "", samples, imported.undated, is_history=source.position is None)
    return imported


def troubles_of(db: Db, name: str) -> list[Words]:
    """That of the source as a whole first, and then those of its files, the newest first."""
    own = db.execute("SELECT trouble FROM sources WHERE name = ? AND trouble IS NOT NULL", (name,)).fetchall()
    query = "SELECT trouble FROM source_files WHERE source = ? AND trouble IS NOT NULL ORDER BY rowid DESC"
    return [json.loads(row[0]) for row in (*own, *db.execute(query, (name,)))]


def trouble_text(troubles: list[Words]) -> str:
    if len(troubles) < 2:
        return said(troubles[0]) if troubles else ""
    more = ngettext("{n} more file is set aside.", "{n} more files are set aside.", len(troubles) - 1)
    return f"{said(troubles[0])} {more}"


def finding_of(db: Db, name: str, now: int) -> Finding:
    if troubles := troubles_of(db, name):
        # It is told again as what is held back doubles, so that an old stray file hides no new trouble for long.
        return Wrong("source", "", now, "fault", worded(lambda: trouble_text(troubles)), len(troubles).bit_length())
    return Calm("source", "", now, words=worded(lambda: _("It is being read again.")))

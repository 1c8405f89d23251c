"""Adding, changing and removing sources."""

import hashlib
import json
import secrets
import shutil
from dataclasses import asdict, replace
from pathlib import Path

from clearwell.errors import InputError
from clearwell.messages import _, listed
from clearwell.monitoring.database import Database, Db, call_for_round
from clearwell.monitoring.description import SOURCES, DatabaseSource, DosingLogSource, FolderSource, Source
from clearwell.monitoring.sources import queries
from clearwell.monitoring.sources.layouts import Layout
from clearwell.monitoring.sources.polling import RECEIVED, received_folder
from clearwell.monitoring.sources.taking import KeptSource, keep_layouts, layouts_of
from clearwell.tables import ReadOptions


def source_named(db: Db, name: str) -> KeptSource:
    rows = {row["name"]: row for row in db.execute("SELECT * FROM sources ORDER BY rowid")}
    if name not in rows:
        raise InputError(
            _("There is no source {name!r}. There are: {names}.", name=name, names=listed(rows) or _("none"))
        )
    return KeptSource.of(rows[name])


def set_source(database: Database, asked: Source, corrections: ReadOptions) -> str | None:
    """One of the same name is replaced. For the API, return the token, of which only a hash is kept."""
    kind = next(kind for kind, described in SOURCES.items() if type(asked) is described)
    options, secret, token = asked.model_dump(exclude={"name"}), None, None
    if isinstance(asked, FolderSource):
        options["folder"] = str(_watchable(Path(asked.folder.strip().strip('"')), database.folder))
    elif isinstance(asked, DosingLogSource):
        if not (plant := Path(asked.plant.strip().strip('"'))).is_file():
            raise InputError(_("There is no file {path}. Check its name and folder.", path=plant))
        options["plant"] = str(plant.resolve())
    elif isinstance(asked, DatabaseSource):
        url = queries.parsed_url(asked.url)
        options |= {"url": queries.shown_url(url), "query": queries.checked_query(asked.query)}
        secret = database.keep_secret(url.render_as_string(hide_password=False))
    else:
        token = secrets.token_urlsafe(32)
        options |= {"token": token_hash(token), "folder": token_hash(asked.name)[:16]}
    with database.writing() as db:
        before = db.execute("SELECT * FROM sources WHERE name = ?", (asked.name,)).fetchone()
        if before and before["kind"] != kind:
            raise InputError(_("A source of another kind is named {name!r}. Choose another name.", name=asked.name))
        db.execute(
            "INSERT INTO sources (name, kind, options, secret, corrections) VALUES (?, ?, ?, ?, ?) "
            "ON CONFLICT DO UPDATE SET options = excluded.options, secret = excluded.secret, "
            "corrections = excluded.corrections, position = NULL",
            (asked.name, kind, json.dumps(options), secret, json.dumps(asdict(corrections))),
        )
        _try_again(db, asked.name)
    if before:
        database.forget_secret(before["secret"])
    return token


def _watchable(folder: Path, data: Path) -> Path:
    if not folder.is_dir():
        raise InputError(_("There is no folder {path}.", path=folder))
    folder = folder.resolve()
    if data.is_relative_to(folder) or any(folder.is_relative_to(data / own) for own in ("files", "jobs", RECEIVED)):
        raise InputError(_("{path} holds Clearwell's own data. Watch a folder that has only readings.", path=folder))
    return folder


def token_hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def source_with_token(db: Db, token: str) -> KeptSource | None:
    query = "SELECT * FROM sources WHERE kind = 'api' AND json_extract(options, '$.token') = ?"
    row = db.execute(query, (token_hash(token),)).fetchone()
    return KeptSource.of(row) if row else None


def correct_source(db: Db, name: str, corrections: ReadOptions, station: str | None) -> None:
    """For what is set aside and what is yet to come."""
    options = source_named(db, name).options | {"station": station}
    statement = "UPDATE sources SET corrections = ?, options = ? WHERE name = ?"
    db.execute(statement, (json.dumps(asdict(corrections)), json.dumps(options), name))
    _try_again(db, name)


def accept_change(db: Db, name: str) -> None:
    """Take the columns and units of what is set aside as right, and let go of the rows that have no time."""
    source_named(db, name)
    rows = db.execute("SELECT layout FROM source_files WHERE source = ? AND layout IS NOT NULL", (name,)).fetchall()
    keep_layouts(db, name, layouts_of(db, name) + [Layout(*json.loads(text)) for text in {row[0] for row in rows}])
    db.execute("UPDATE source_files SET tolerated = undated WHERE source = ?", (name,))
    _try_again(db, name)


def _try_again(db: Db, name: str) -> None:
    db.execute("UPDATE source_files SET stamp = '' WHERE source = ? AND trouble IS NOT NULL", (name,))
    db.execute("UPDATE sources SET read_wall = NULL WHERE name = ?", (name,))
    call_for_round(db)


def try_all_again(db: Db) -> None:
    for (name,) in db.execute("SELECT name FROM sources").fetchall():
        _try_again(db, name)


def remove_source(database: Database, name: str) -> None:
    """Its readings stay in the archive."""
    with database.writing() as db:
        source = source_named(db, name)
        db.execute("DELETE FROM sources WHERE name = ?", (name,))
        db.execute("DELETE FROM source_files WHERE source = ?", (name,))
        call_for_round(db)
    database.forget_secret(source.secret)
    if source.kind == "api":
        shutil.rmtree(received_folder(database, source), ignore_errors=True)


def by_hand(db: Db, name: str, given: ReadOptions) -> KeptSource:
    """The source for files that a person adds under one name, with what holds for every file of a kind."""
    row = db.execute("SELECT * FROM sources WHERE name = ?", (name,)).fetchone()
    source = KeptSource.of(row) if row else KeptSource(name, "by-hand", {}, None, ReadOptions(), None)
    lasting = {key: value for key, value in asdict(given).items() if value and key not in ("year", "sheet")}
    lasting["columns"] = {**source.corrections.columns, **given.columns}
    return replace(source, corrections=replace(source.corrections, **lasting))


def keep_by_hand(db: Db, source: KeptSource, proved_order: str | None) -> None:
    """A source that is read by itself lends its corrections, and is not changed."""
    if source.kind == "by-hand":
        corrections = replace(source.corrections, date_order=proved_order or source.corrections.date_order)
        statement = "REPLACE INTO sources (name, kind, options, corrections) VALUES (?, 'by-hand', '{}', ?)"
        db.execute(statement, (source.name, json.dumps(asdict(corrections))))

"""What the app keeps under `--data`: one SQLite database, and a folder for each file and each job."""

import json
import secrets
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, Any

from clearwell.errors import InputError
from clearwell.messages import _
from clearwell.output import whole_file
from clearwell.tables import NamedFile, Samples, read

SCHEMA = 1
_TABLES = f"""
BEGIN;
CREATE TABLE files (id TEXT PRIMARY KEY, created REAL, name TEXT, options TEXT);
CREATE TABLE jobs (
    id TEXT PRIMARY KEY, created REAL, title TEXT, request TEXT, language TEXT,
    state TEXT, tries INTEGER DEFAULT 0, progress REAL, message TEXT DEFAULT ''
);
CREATE TABLE accounts (name TEXT PRIMARY KEY, salt BLOB, hash BLOB);
CREATE TABLE sessions (hash TEXT PRIMARY KEY, name TEXT, expires REAL);
PRAGMA user_version = {SCHEMA};
COMMIT;
"""
Row = dict[str, Any]


class MissingError(InputError):
    """No such file, job or result."""


class Store:
    """Paths are made of ids that the app drew itself. A name that a user gave is only ever text."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self.database() as database:
                version = database.execute("PRAGMA user_version").fetchone()[0]
                database.executescript("PRAGMA journal_mode = WAL;" + (_TABLES if version == 0 else ""))
        except (OSError, sqlite3.Error) as error:
            raise InputError(_("{path} cannot be written: {reason}.", path=folder, reason=error)) from None
        if version > SCHEMA:
            raise InputError(
                _(
                    "{file} has schema {version}, newer than the {ours} that this Clearwell reads. Upgrade Clearwell.",
                    file=folder,
                    version=version,
                    ours=SCHEMA,
                )
            )

    @contextmanager
    def database(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.folder / "clearwell.sqlite", timeout=20)) as database, database:
            database.row_factory = sqlite3.Row
            yield database

    def run(self, statement: str, *values: Any) -> list[Row]:
        with self.database() as database:
            rows = [dict(row) for row in database.execute(statement, values)]
        return [row | {key: json.loads(row[key]) for key in ("options", "request") if key in row} for row in rows]

    def _one(self, table: str, key: str) -> Row:
        if not (rows := self.run(f"SELECT * FROM {table} WHERE id = ?", key)):
            raise MissingError(_("That file or result does not exist. It may have been deleted."))
        return rows[0]

    def file(self, key: str) -> Row:
        return self._one("files", key)

    def job(self, key: str) -> Row:
        return self._one("jobs", key)

    def files(self) -> list[Row]:
        return self.run("SELECT * FROM files ORDER BY created DESC")

    def jobs(self) -> list[Row]:
        return self.run("SELECT * FROM jobs ORDER BY created DESC")

    def models(self, *kinds: str) -> list[Row]:
        return [job for job in self.jobs() if job["request"]["job"] in kinds and "model.json" in self.outputs(job)]

    def outputs(self, job: Row) -> list[str]:
        return sorted(path.name for path in self.job_folder(job).glob("[!.]*")) if job["state"] == "done" else []

    def job_folder(self, job: Row) -> Path:
        return self.folder / "jobs" / job["id"]

    def upload(self, key: str) -> NamedFile:
        file = self.file(key)
        return NamedFile(file["name"], self.folder / "files" / file["id"])

    def samples(self, key: str) -> Samples:
        return read(self.upload(key), **self.file(key)["options"])

    def add_file(self, name: str, content: IO[bytes]) -> str:
        key, name = (
            secrets.token_hex(8),
            name.replace("\\", "/").rpartition("/")[2][-150:].replace("\x00", "") or "table",
        )
        (self.folder / "files").mkdir(exist_ok=True)
        with whole_file(self.folder / "files" / key) as draft, draft.open("wb") as copy:
            shutil.copyfileobj(content, copy)
        self.run("INSERT INTO files VALUES (?, ?, ?, '{}')", key, time.time(), name)
        return key

    def set_options(self, key: str, options: Row) -> None:
        self.run("UPDATE files SET options = ? WHERE id = ?", json.dumps(options), self.file(key)["id"])

    def delete_file(self, key: str) -> None:
        path = self.upload(key).path
        self.run("DELETE FROM files WHERE id = ?", key)
        path.unlink(missing_ok=True)

    def add_job(self, title: str, request: Row, language: str) -> str:
        key = secrets.token_hex(8)
        statement = "INSERT INTO jobs (id, created, title, request, language, state) VALUES (?, ?, ?, ?, ?, 'waiting')"
        self.run(statement, key, time.time(), title, json.dumps(request), language)
        return key

    def end_job(self, key: str, state: str, message: str = "") -> None:
        self.run(
            "UPDATE jobs SET state = ?, message = ? WHERE id = ? AND state IN ('waiting', 'running')",
            state,
            message,
            key,
        )

    def delete_job(self, key: str) -> None:
        folder = self.job_folder(self.job(key))
        self.run("DELETE FROM jobs WHERE id = ?", key)
        shutil.rmtree(folder, ignore_errors=True)

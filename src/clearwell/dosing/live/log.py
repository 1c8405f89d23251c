"""The append-only log: every input, and what followed from it, committed before it takes effect."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from clearwell.dosing.model import DoseModel
from clearwell.errors import InputError
from clearwell.messages import _

SCHEMA = 1
_APPLICATION = 0x436C7744  # tells our files from other SQLite databases
_TABLES = f"""
BEGIN;
CREATE TABLE models (hash TEXT PRIMARY KEY, model TEXT NOT NULL);
CREATE TABLE entries (
    id INTEGER PRIMARY KEY, utc TEXT NOT NULL, kind TEXT NOT NULL, models TEXT NOT NULL,
    input TEXT NOT NULL, output TEXT NOT NULL
);
CREATE INDEX notable ON entries (kind, id) WHERE kind != 'cycle';
CREATE TRIGGER no_update BEFORE UPDATE ON entries BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TRIGGER no_delete BEFORE DELETE ON entries BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {SCHEMA};
COMMIT;
"""


class Entry(NamedTuple):
    """`kind` is start, cycle, fault or request. `models` has the start of each loop's model hash."""

    id: int
    time: float
    kind: str
    models: list[str]
    input: dict[str, Any]
    output: dict[str, Any]


def short_hash(model: DoseModel) -> str:
    return model.fingerprint[:16]


def utc_text(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds")


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)


class Log:
    """The writer. A failure raises `sqlite3.Error` or `OSError`, and the next call opens the file anew."""

    def __init__(self, path: Path, models: Mapping[str, DoseModel]) -> None:
        self.path, self._models = path, models
        self._hashes = {name: short_hash(model) for name, model in models.items()}
        self._database: sqlite3.Connection | None = None
        self._identity = 0

    def _open(self) -> sqlite3.Connection:
        if self._database is None:
            self._database = database = sqlite3.connect(self.path, timeout=1)
            if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
                database.executescript(_TABLES)
            _require_schema(database, self.path)
            database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;")
            with database:
                stored = [
                    (self._hashes[name], _compact(model.model_dump(mode="json")))
                    for name, model in self._models.items()
                ]
                database.executemany("INSERT OR IGNORE INTO models VALUES (?, ?)", stored)
            self._identity = self.path.stat().st_ino
        if self.path.stat().st_ino != self._identity:  # writing on into a deleted file would look like success
            raise FileNotFoundError(self.path)
        return self._database

    def append(self, time: float, kind: str, given: Mapping[str, Any], outcome: Mapping[str, Any]) -> None:
        try:
            with self._open() as database:
                row = (utc_text(time), kind, " ".join(self._hashes.values()), _compact(given), _compact(outcome))
                database.execute("INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?)", row)
        except (sqlite3.Error, OSError):
            self.close()
            raise

    def anchors(self) -> dict[str, float]:
        """Each loop's scale from its last jar test, if that was made with the present model."""
        found = {}
        for entry in entries(self._open(), "kind != 'cycle' AND kind = 'request'"):
            if "anchor" in entry.output and self._hashes.get(entry.input["subject"]) in entry.models:
                found[entry.input["subject"]] = entry.output["anchor"]
        return found

    def close(self) -> None:
        if self._database is not None:
            self._database.close()
        self._database = None


def _require_schema(database: sqlite3.Connection, path: Path) -> None:
    if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION:
        raise InputError(_("{file} is not a dosing log.", file=path.name))
    if (version := database.execute("PRAGMA user_version").fetchone()[0]) > SCHEMA:
        raise InputError(
            _(
                "{file} has schema {version}, newer than the {ours} that this Clearwell reads. Upgrade Clearwell.",
                file=path.name,
                version=version,
                ours=SCHEMA,
            )
        )


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    if not path.is_file():
        raise InputError(_("There is no file {path}. Check its name and folder.", path=path))
    try:
        with closing(sqlite3.connect(path)) as database:
            database.execute("PRAGMA query_only = ON")
            _require_schema(database, path)
            yield database
    except (sqlite3.Error, json.JSONDecodeError):
        raise InputError(_("{file} is damaged, or is not a dosing log.", file=path.name)) from None


def entries(database: sqlite3.Connection, where: str = "1", *values: Any) -> Iterator[Entry]:
    for number, utc, kind, models, given, outcome in database.execute(
        f"SELECT * FROM entries WHERE {where} ORDER BY id", values
    ):
        yield Entry(
            number,
            datetime.fromisoformat(utc).timestamp(),
            kind,
            models.split(),
            json.loads(given),
            json.loads(outcome),
        )

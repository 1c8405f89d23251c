"""Writing the append-only log: every input, and what followed from it, committed before it takes effect."""

import errno
import json
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from clearwell.dosing.live.log import (
    APPLICATION,
    SCHEMA,
    Plain,
    is_blank,
    last_id,
    part_path,
    parts,
    schema_of,
    short_hash,
    time_at,
    utc_text,
)
from clearwell.dosing.model import DoseModel
from clearwell.durations import DAY
from clearwell.errors import InputError
from clearwell.file_faults import fault_detail

# A file of about 200 MB is still easy to copy and to replay. At the usual period of 10 s, the age comes first.
MOST_AGE = 30 * DAY
MOST_ENTRIES = 300_000
_TABLES = f"""
BEGIN IMMEDIATE;
CREATE TABLE models (hash TEXT PRIMARY KEY, model TEXT NOT NULL);
CREATE TABLE entries (
    id INTEGER PRIMARY KEY, utc TEXT NOT NULL, kind TEXT NOT NULL, models TEXT NOT NULL,
    input TEXT NOT NULL, output TEXT NOT NULL
);
CREATE TABLE memory (id INTEGER PRIMARY KEY, state TEXT NOT NULL);
CREATE INDEX notable ON entries (kind, id) WHERE kind != 'cycle';
CREATE TRIGGER no_update BEFORE UPDATE ON entries BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TRIGGER no_delete BEFORE DELETE ON entries BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
PRAGMA application_id = {APPLICATION};
PRAGMA user_version = {SCHEMA};
"""


class LogError(Exception):
    """Nothing was written. The text is the reason, which `file_faults.detail_text` puts into words."""


class Record(NamedTuple):
    time: float
    kind: str
    input: Plain
    output: Plain


def _compact(value: Plain, allow_nan: bool = True) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=allow_nan)


class Log:
    """The writer. A run opens with `begin`, and so must the first write after a `LogError`.

    A `state` is kept in the transaction of the entries that led to it, for the next service to carry on from.
    """

    def __init__(self, path: Path, models: Mapping[str, DoseModel]) -> None:
        self.path = self._file = path
        self._models = {short_hash(model): _compact(model.model_dump(mode="json")) for model in models.values()}
        self._hashes = " ".join(map(short_hash, models.values()))
        self._database: sqlite3.Connection | None = None
        self._identity = self._count = 0
        self._first_time = 0.0

    def is_full(self, now: float) -> bool:
        return _is_full(self._count, now - self._first_time)

    def begin(self, records: Sequence[Record], state: Plain) -> None:
        """Open a run: in the newest file, or in the next if that is full or of an earlier format.

        A new file gets its tables and its first entries in one transaction, so it is either whole or blank.
        """
        self.close()
        try:
            number = max(parts(self.path), default=1)
            while not self._begin_in(part_path(self.path, number), records, state):
                number += 1
        except (sqlite3.Error, OSError) as error:
            raise LogError(fault_detail(error)) from error
        except InputError as error:  # another database, or a later version's log
            raise LogError(str(error)) from error

    def _begin_in(self, file: Path, records: Sequence[Record], state: Plain) -> bool:
        with ExitStack() as opened:
            database = sqlite3.connect(file, timeout=1)
            opened.callback(database.close)
            is_new = is_blank(database)
            if not is_new and schema_of(database, file) != SCHEMA:
                return False
            if not is_new and _is_full(last_id(database), records[-1].time - time_at(database, 1)):
                _seal(database)
                return False
            database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;")
            with database:
                if is_new:
                    database.executescript(_TABLES)
                database.executemany("INSERT OR IGNORE INTO models VALUES (?, ?)", self._models.items())
                self._insert(database, records, state)
            self._identity, self._first_time = file.stat().st_ino, time_at(database, 1)
            self._file, self._database = file, database
            opened.pop_all()
        return True

    def append(self, record: Record, state: Plain | None = None) -> None:
        assert self._database is not None
        try:
            if self._file.stat().st_ino != self._identity:  # writing on into a deleted file would look like success
                raise FileNotFoundError(errno.ENOENT, "replaced by another file")
            with self._database:
                self._insert(self._database, [record], state)
        except (sqlite3.Error, OSError) as error:
            self.close()
            raise LogError(fault_detail(error)) from error

    def _insert(self, database: sqlite3.Connection, records: Sequence[Record], state: Plain | None) -> None:
        for time, kind, given, outcome in records:
            # An outcome that is not a number stops the service here, before it can become a command.
            row = (utc_text(time), kind, self._hashes, _compact(given), _compact(outcome, allow_nan=False))
            self._count = database.execute("INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid or 0
        if state is not None:
            database.execute("REPLACE INTO memory VALUES (1, ?)", [_compact(state)])

    @property
    def is_open(self) -> bool:
        return self._database is not None

    def close(self) -> None:
        database, self._database = self._database, None
        if database is not None:
            database.close()


def _is_full(count: int, age: float) -> bool:
    return count >= MOST_ENTRIES or abs(age) >= MOST_AGE


def _seal(database: sqlite3.Connection) -> None:
    """Make a finished file whole by itself, to be copied or read from a read-only archive.

    If a reader has it open this fails, and SQLite folds the `-wal` file in when that reader closes.
    """
    with suppress(sqlite3.OperationalError):
        database.execute("PRAGMA journal_mode = DELETE")

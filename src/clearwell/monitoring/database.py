"""The monitor's part of the data folder: one SQLite database, its locks, and the secrets that are kept out of it."""

import json
import secrets
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from clearwell.errors import InputError
from clearwell.file_faults import fault_reason, is_out_of_reach
from clearwell.messages import _
from clearwell.migrations import upgrade
from clearwell.monitoring import schema
from clearwell.output import whole_file

Db = sqlite3.Connection
Row = sqlite3.Row
SECRETS = "secrets"
_PATIENCE = 600  # seconds; years of a network's history are one transaction
_LEAST_FREE = 100_000  # bytes
_LOG_BYTES = 64_000_000  # what the write-ahead log shrinks to after such a one


class StorageError(InputError):
    """The data folder cannot be used just now, which is no fault of the readings or their source."""


class DataFolder:
    """What can be done there without opening the database for use."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()

    @contextmanager
    def faults_named(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.DatabaseError) as error:
            if isinstance(error, sqlite3.Error) and not (is_out_of_reach(error) or _is_damage(error)):
                raise
            raise StorageError(self.fault_text(error)) from error

    def fault_text(self, error: Any) -> str:
        """SQLite has only an input or output error for a disk that is too full to open a database on."""
        is_full = self.folder.is_dir() and shutil.disk_usage(self.folder).free < _LEAST_FREE
        reason = _("the disk is full") if is_full else fault_reason(error)
        return _("{path} cannot be written: {reason}.", path=self.folder, reason=reason)

    @contextmanager
    def last_saved(self) -> Iterator[Db]:
        """The database without its write-ahead log, which cannot be opened on a full disk."""
        address = f"{(self.folder / schema.FILE).as_uri()}?immutable=1"
        with self.faults_named(), closing(sqlite3.connect(address, uri=True)) as db:
            db.row_factory = sqlite3.Row
            yield db

    def keep_secret(self, text: str) -> str:
        """Return the key by which the database knows it."""
        key = secrets.token_hex(8)
        with self.faults_named():
            (self.folder / SECRETS).mkdir(mode=0o700, exist_ok=True)
        with whole_file(self.folder / SECRETS / key) as draft:
            draft.touch(mode=0o600)
            draft.write_text(text, encoding="utf-8")
        return key

    def secret(self, key: str) -> str:
        try:
            return (self.folder / SECRETS / key).read_text(encoding="utf-8")
        except OSError:
            raise InputError(
                _("Its password or address is missing, as after a restore. Set it again, under the same name.")
            ) from None

    def forget_secret(self, key: str | None) -> None:
        if key:
            (self.folder / SECRETS / key).unlink(missing_ok=True)


class Database(DataFolder):
    """No connection outlives its transaction, so any thread or process may use it, and the folder can be moved."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        with self.faults_named():
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self.lock("schema"), self._connection() as db:
            upgrade(db, schema.STEPS, self.folder)

    @contextmanager
    def _connection(self) -> Iterator[Db]:
        path = self.folder / schema.FILE
        with self.faults_named(), closing(sqlite3.connect(path, _PATIENCE, isolation_level=None)) as db:
            db.row_factory = sqlite3.Row
            db.execute(f"PRAGMA journal_size_limit = {_LOG_BYTES}")
            yield db

    @contextmanager
    def reading(self) -> Iterator[Db]:
        """One moment's view, whatever is written meanwhile."""
        with self._connection() as db:
            db.execute("BEGIN")
            yield db

    @contextmanager
    def writing(self) -> Iterator[Db]:
        """All or nothing."""
        with self._connection() as db:
            db.execute("BEGIN IMMEDIATE")
            yield db
            db.execute("COMMIT")

    @contextmanager
    def lock(self, name: str, *, waits: bool = True) -> Iterator[bool]:
        """Yield whether it is held. The system frees it when its process dies."""
        lock = FileLock(self.folder / f"{name}.lock")
        with self.faults_named(), suppress(Timeout):
            lock.acquire(blocking=waits)
        try:
            yield lock.is_locked
        finally:
            lock.release()


def _is_damage(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))


def one(db: Db, query: str, *values: Any) -> Any:
    """The first value of the first row; None without one."""
    row = db.execute(query, values).fetchone()
    return None if row is None else row[0]


def kept(db: Db, name: str, default: Any = None) -> Any:
    value = one(db, "SELECT value FROM settings WHERE name = ?", name)
    return default if value is None else json.loads(value)


def keep(db: Db, name: str, value: Any) -> None:
    db.execute("REPLACE INTO settings VALUES (?, ?)", (name, json.dumps(value)))


def call_for_round(db: Db) -> None:
    """Tell a running server that there is something new to judge or to send."""
    keep(db, "calls", kept(db, "calls", 0) + 1)


def judge_all_again(db: Db) -> None:
    db.execute("UPDATE places SET revision = revision + 1")
    call_for_round(db)

"""How people reach a running service: a small database beside its log, for their requests and its answers.

Whoever may write that file may operate the plant. The command line and the web console both come this way.
"""

import json
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from math import isfinite
from pathlib import Path

from clearwell.dosing.live.actions import ACTIONS, DOUBTS, MODES
from clearwell.dosing.live.log import Plain
from clearwell.dosing.live.status import beside, log_path, status
from clearwell.dosing.live.wording import Names, refusal_text, request_text
from clearwell.dosing.signals import as_number
from clearwell.durations import DAY
from clearwell.errors import InputError
from clearwell.file_faults import fault_reason
from clearwell.messages import _, listed

__all__ = ["DoubtError", "Inbox", "ask", "log_path", "status"]

_PATIENCE = 20  # seconds; a request that waits longer is withdrawn, and never acts later
_KEPT = 30 * DAY  # an answer outlives any page that might send its request again
_LONGEST = 200  # characters of a subject, a value or a key
_LAYOUT = 2
_TABLES = f"""
CREATE TABLE requests (id INTEGER PRIMARY KEY, key TEXT UNIQUE, until REAL, request TEXT, taken, outcome TEXT);
PRAGMA user_version = {_LAYOUT};
"""
# The last is a missing table or column. A file that is only locked, or on a full disk, keeps its answers.
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")
_NO_ANSWER = json.dumps({"refused": "no_answer"})
# Refusals of keyed requests that no inbox could hold. They must stay refused once there is one.
_undelivered: dict[tuple[Path, str], str] = {}
_MOST_UNDELIVERED = 1000


class DoubtError(InputError):
    """The request looks like a slip, and nothing was changed. A person who is sure may `insist`."""


@contextmanager
def _opened(path: Path, timeout: float) -> Iterator[sqlite3.Connection]:
    """Nobody keeps the file open, so that damage is seen at once, and it can be made anew on Windows too."""
    if not path.is_file():
        raise sqlite3.DatabaseError(_("it or its folder is not there"))
    with closing(sqlite3.connect(path, timeout=timeout, isolation_level=None)) as database:
        yield database


class Inbox:
    """The service's end. It never raises for want of the file, since control must not stop for that."""

    def __init__(self, log: Path) -> None:
        self._path = beside(log, "inbox")
        self.mend()
        with suppress(sqlite3.Error), self._opened() as database:  # what was asked of the last service is void
            database.execute("UPDATE requests SET outcome = ? WHERE outcome IS NULL", [_NO_ANSWER])

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        with _opened(self._path, timeout=0.5) as database:
            yield database

    def mend(self) -> None:
        """Make the file anew if it is missing, damaged or of another layout."""
        if self._path.is_file() and not self._is_damaged():
            return
        with suppress(sqlite3.Error, OSError):
            self._path.write_bytes(b"")  # emptied and not deleted, so that it keeps its permissions
            for ending in ("-journal", "-wal", "-shm"):
                self._path.with_name(self._path.name + ending).unlink(missing_ok=True)
            with self._opened() as database:
                database.executescript(_TABLES)

    def _is_damaged(self) -> bool:
        try:
            with self._opened() as database:
                database.execute("SELECT key, until, request, taken, outcome FROM requests LIMIT 1").fetchall()
                found = [database.execute(f"PRAGMA {name}").fetchone()[0] for name in ("user_version", "quick_check")]
        except sqlite3.Error as error:
            return getattr(error, "sqlite_errorname", "").startswith(_DAMAGE)
        return found != [_LAYOUT, "ok"]

    def answer(self, handle: Callable[[Plain], Plain]) -> None:
        for number, request in self._take():
            outcome = json.dumps(handle(request))
            with suppress(sqlite3.Error), self._opened() as database:
                database.execute("UPDATE requests SET outcome = ? WHERE id = ?", [outcome, number])
                database.execute("DELETE FROM requests WHERE until < ?", [time.time() - _KEPT])

    def _take(self) -> list[tuple[int, Plain]]:
        """A request is marked before it acts, so that it cannot act twice, or after it has been withdrawn."""
        taken, waiting = [], "taken IS NULL AND outcome IS NULL AND until > ?"
        with suppress(sqlite3.Error), self._opened() as database:
            rows = database.execute(f"SELECT id, request FROM requests WHERE {waiting} ORDER BY id", [time.time()])
            for number, text in rows.fetchall():
                marking = f"UPDATE requests SET taken = 1 WHERE id = ? AND {waiting}"
                if database.execute(marking, [number, time.time()]).rowcount:
                    with suppress(ValueError, TypeError):  # a damaged row
                        taken.append((number, _checked(**json.loads(text))))
        return taken


def _checked(
    by: str, action: str, subject: str, value: str | float | None, insist: bool = False, seen_mode: str | None = None
) -> Plain:
    """The request as the log will hold it."""
    by = " ".join(str(by).split())
    if not 0 < len(by) <= 80 or not by.isprintable():
        raise InputError(_("An action needs the name of the person who takes it, in at most 80 characters."))
    if action not in ACTIONS:
        raise InputError(_("The actions are: {names}.", names=listed(ACTIONS)))
    if seen_mode not in (None, "stopped", *MODES):
        raise InputError(_("The modes are shadow, advisory and auto."))
    for text in (str(subject), str(value)):
        if len(text) > _LONGEST or not "".join(text.split()).isprintable():
            raise InputError(_("A name or a value must be plain text of at most {n} characters.", n=_LONGEST))
    request: Plain = {"by": by, "action": action, "subject": str(subject), "value": None}
    if action == "mode":
        request["value"] = str(value)
    elif action in ("accept", "jar_test"):
        request["value"] = as_number(value)
        if not isfinite(request["value"]):
            raise InputError(_("A dose must be a number, in mg/L."))
    if insist:
        request["insist"] = True
    if seen_mode:
        request["seen_mode"] = seen_mode
    return request


def ask(
    plant: Path,
    by: str,
    action: str,
    subject: str,
    value: str | float | None = None,
    *,
    key: str | None = None,
    insist: bool = False,
    seen_mode: str | None = None,
) -> str:
    """Have the service do something in a person's name, and say what it did.

    `action` is mode, accept or jar_test, with a loop as its `subject`; ack, with an alarm's name or "all"; or confirm,
    with a signal. A `key` that has been used before, with the same `insist`, gets its first answer again and does
    nothing. With `seen_mode`, it is refused if the loop has changed to another mode.
    """
    request, log = _checked(by, action, subject, value, insist, seen_mode), log_path(plant)
    if key is not None:
        key = json.dumps([key[:_LONGEST], insist])
        if (log, key) in _undelivered:
            raise InputError(_undelivered[log, key])
    try:
        latest = status(log)
        request, outcome = _exchange(log, request, key, latest)
    except InputError as error:
        if key is not None:
            _undelivered[log, key] = str(error)
        if len(_undelivered) > _MOST_UNDELIVERED:
            del _undelivered[next(iter(_undelivered))]
        raise
    names = Names(latest)
    if outcome.get("refused") in DOUBTS:
        raise DoubtError(refusal_text(request, outcome, names))
    if "refused" in outcome:
        raise InputError(refusal_text(request, outcome, names))
    return request_text(request, outcome, names)


def _exchange(log: Path, request: Plain, key: str | None, latest: Plain) -> tuple[Plain, Plain]:
    """Return the request that was first made under `key`, and its outcome."""
    refusal = None
    if latest["is_stale"]:
        refusal = {"refused": "not_running"}
    elif not latest["can_log"]:
        refusal = {"refused": "log"}
    try:
        with _opened(beside(log, "inbox"), timeout=5) as database:
            row = (key, time.time() + _PATIENCE, json.dumps(request), refusal and json.dumps(refusal))
            added = database.execute("INSERT OR IGNORE INTO requests VALUES (NULL, ?, ?, ?, NULL, ?)", row)
            which = ("id", added.lastrowid) if key is None else ("key", key)
            return _awaited(database, *which)
    except (sqlite3.Error, json.JSONDecodeError) as error:
        reason = fault_reason(error) if isinstance(error, sqlite3.Error) else _("it is damaged")
        code = refusal or {"refused": "no_inbox", "detail": reason}
        raise InputError(refusal_text(request, code, Names(latest))) from error


def _awaited(database: sqlite3.Connection, column: str, value: object) -> tuple[Plain, Plain]:
    while rows := database.execute(
        f"SELECT until, request, outcome FROM requests WHERE {column} = ?", [value]
    ).fetchall():
        ((until, request, outcome),) = rows
        if outcome is not None:
            return json.loads(request), json.loads(outcome)
        if abs(until - time.time()) > _PATIENCE + 2 or time.time() > until + 2:  # the first is a clock set back
            withdrawal = f"UPDATE requests SET outcome = ? WHERE {column} = ? AND outcome IS NULL"
            database.execute(withdrawal, [_NO_ANSWER, value])
        time.sleep(0.05)
    raise sqlite3.DatabaseError(_("it was made anew meanwhile"))

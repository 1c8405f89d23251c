"""The monitor as a server runs it: rounds in one process, and training in another."""

import logging
import threading
import time
from collections.abc import Callable
from pathlib import Path

from joblib import cpu_count

from clearwell.monitoring.database import Database, StorageError, kept
from clearwell.monitoring.sources.polling import read_sources
from clearwell.monitoring.telling.lifeline import tell_failure
from clearwell.monitoring.telling.outbox import deliver
from clearwell.monitoring.training import train_due
from clearwell.monitoring.updating import judge
from clearwell.monitoring.words import RefusedError, contained

_LOOK_SECONDS, _FAILURE_SECONDS = 0.5, 10
_TELL_AGAIN = 6 * 3600
_log = logging.getLogger(__name__)


def keep_judging(folder: Path, every: float) -> None:
    """A round every so many seconds, and at once when something calls for one."""
    told_at, failures = None, 0
    while True:
        try:
            database = Database(folder)
            calls = _calls(database)
            read_sources(database, is_eager=False)
            judge(database, "now", None)
            threading.Thread(target=_deliver, args=[database], daemon=True).start()
            told_at, failures = None, 0
            _wait(every, lambda database=database, calls=calls: _calls(database) != calls)  # type: ignore[misc]
        except Exception as error:  # a full disk or a locked file passes, and the monitor must outlast it
            _log.error("The monitor will try again: %s", error, exc_info=not isinstance(error, StorageError))
            failures += 1
            if failures > 1 and (told_at is None or time.monotonic() - told_at > _TELL_AGAIN):
                told_at = time.monotonic() if tell_failure(folder, error) else None
            time.sleep(_FAILURE_SECONDS)


def keep_training(folder: Path, scheduler: str | None) -> None:
    """A core is left for the rounds and the pages. Without its cluster, it trains here rather than not at all."""
    count = max(cpu_count() - 1, 1)
    while True:
        try:
            database = Database(folder)
            try:
                contained(lambda database=database: train_due(database, count, scheduler, waits=False))  # type: ignore[misc]
            except RefusedError as refusal:
                _log.error("%s", refusal.words["en"])
                train_due(database, count, None, waits=False)
            time.sleep(4 * _LOOK_SECONDS)
        except Exception as error:
            _log.error("Training will try again: %s", error, exc_info=not isinstance(error, StorageError))
            time.sleep(_FAILURE_SECONDS)


def _deliver(database: Database) -> None:
    """Beside the rounds, which must not wait for a mail server."""
    try:
        deliver(database, waits=False)
    except StorageError as error:
        _log.error("Notices will be tried again: %s", error)


def _calls(database: Database) -> int:
    with database.reading() as db:
        return kept(db, "calls", 0)


def _wait(seconds: float, is_called: Callable[[], bool]) -> None:
    end = time.monotonic() + seconds
    while time.monotonic() < end and not is_called():
        time.sleep(_LOOK_SECONDS)

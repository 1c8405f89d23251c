"""An update from end to end. Alerts go out before any model is trained, so that none waits for that."""

from dataclasses import dataclass
from typing import Any

from clearwell.monitoring.database import Database, one
from clearwell.monitoring.rounds import close_round, judge_due, now_from
from clearwell.monitoring.sources.folders import Reading
from clearwell.monitoring.sources.polling import read_sources
from clearwell.monitoring.telling.outbox import deliver
from clearwell.monitoring.training import train_due


@dataclass
class Update:
    reading: Reading
    judged: int = 0
    trained: int = 0
    failed: int = 0
    sent: int = 0
    raised: int = 0
    cleared: int = 0


def update(database: Database, now: Any, workers: int | None, scheduler: str | None, *, trains: bool) -> Update:
    with database.reading() as db:
        basis = now_from(db, now).basis  # a slip is refused before anything is done
        logged = one(db, "SELECT coalesce(max(id), 0) FROM alert_log")
    done = Update(read_sources(database))
    _round(database, now, workers, done)
    if trains:
        # A scheduler's next run must not queue up behind an hour of training. A caller with a time of its own waits.
        done.trained, done.failed = train_due(database, workers, scheduler, waits=basis != "clock")
        _round(database, now, workers, done, is_second=True)
    with database.reading() as db:
        count = "SELECT count(*) FROM alert_log WHERE id > ? AND change = ?"
        done.raised, done.cleared = (one(db, count, logged, change) for change in ("raised", "cleared"))
    return done


def _round(database: Database, given: Any, workers: int | None, done: Update, *, is_second: bool = False) -> None:
    judged = judge(database, given, workers, is_second=is_second)
    done.judged = max(done.judged, judged)
    if judged or not is_second:
        done.sent += deliver(database)


def judge(database: Database, given: Any, workers: int | None, *, is_second: bool = False) -> int:
    """Return how many places were judged. A second pass, for the new models, is no round of its own."""
    with database.lock("round"):
        with database.reading() as db:
            now = now_from(db, given)
        judged = judge_due(database, now, workers)
        with database.writing() as db:
            close_round(db, now, is_second)
    return judged

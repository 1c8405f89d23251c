"""Silences for maintenance. Alerts are still raised and shown; only their notices wait."""

from clearwell.durations import DAY, duration_seconds
from clearwell.errors import InputError
from clearwell.messages import _
from clearwell.monitoring.archive.catalogue import column_named, station_key, stations_named
from clearwell.monitoring.database import Db, Row, call_for_round, one
from clearwell.monitoring.description import Silence

_LONGEST = 366 * DAY
_CLOCK_ERROR = 600  # seconds


def add_silence(db: Db, asked: Silence, by: str, now: int) -> int:
    seconds = duration_seconds(asked.duration, "`duration`")
    if not 0 < seconds <= _LONGEST:
        raise InputError(_("A silence lasts for a stated time, of a year at most."))
    if not by.strip():
        raise InputError(_("Give your name."))
    station = stations_named(db, [asked.station])[0] if asked.station else None
    target = column_named(db, asked.target).name if asked.target else None
    return one(
        db,
        "INSERT INTO silences (key, station, target, since, until, by, comment) "
        "VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id",
        *(station and station_key(station), station, target, now, now + seconds, by.strip(), asked.comment),
    )


def end_silence(db: Db, number: int) -> None:
    if not db.execute("DELETE FROM silences WHERE id = ?", (number,)).rowcount:
        raise InputError(_("There is no silence {number}.", number=number))
    call_for_round(db)


def silences_at(db: Db, now: int) -> list[Row]:
    """A clock that is set back must not stretch one."""
    return db.execute("SELECT * FROM silences WHERE ? BETWEEN since - ? AND until - 1", (now, _CLOCK_ERROR)).fetchall()


def is_silenced(alert: Row, silences: list[Row]) -> bool:
    """`alert` has its station's `key`."""
    return any(each["key"] in (None, alert["key"]) and each["target"] in (None, alert["target"]) for each in silences)

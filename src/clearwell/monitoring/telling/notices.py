"""Writing notices into the outbox, in the transaction that marks their alerts as told."""

from collections.abc import Sequence

from clearwell.messages import _, speaking
from clearwell.monitoring.clock import SiteClock
from clearwell.monitoring.database import Db, Row, kept, one
from clearwell.monitoring.findings import LEVELS
from clearwell.monitoring.settings import settings_of
from clearwell.monitoring.telling.alerts import gravity, open_alerts
from clearwell.monitoring.telling.maintenance import is_silenced, silences_at
from clearwell.monitoring.telling.recipients import Addressee, addressees
from clearwell.monitoring.telling.wording import ENDINGS, paragraphs_of, title_of

_DUE = (
    "SELECT alerts.*, key, station, sample_type, alert_log.id AS entry, change, alert_log.words AS told "
    "FROM alert_log JOIN alerts ON alerts.id = alert LEFT JOIN places ON places.id = place "
    "WHERE notice = 'due' ORDER BY alert_log.id"
)


def queue(
    db: Db, addressee: Addressee, kind: str, now: int, title: str, paragraphs: Sequence[str], weight: int = 0
) -> int:
    """In the addressee's language, which must be the one being spoken."""
    footer = [_("Clearwell, {time}", time=SiteClock.of(db).minute_text(now)), settings_of(db).link or ""]
    if kept(db, "is_simulated"):
        title = _("Simulated: {change}", change=title)
    return one(
        db,
        "INSERT INTO outbox (recipient, kind, created, title, body, gravity) VALUES (?, ?, ?, ?, ?, ?) RETURNING id",
        *(addressee.name, kind, now, " ".join(title.split()), "\n\n".join([*paragraphs, " ".join(footer).strip()])),
        weight,
    )


def queue_changes(db: Db, now: int) -> None:
    """One notice for each recipient, however many stations have fired."""
    silences, by_alert = silences_at(db, now), dict[int, list[Row]]()
    for entry in db.execute(_DUE).fetchall():
        by_alert.setdefault(entry["id"], []).append(entry)
    changes: list[tuple[Row, str]] = []
    for entries in by_alert.values():
        alert, kinds = entries[-1], [entry["change"] for entry in entries]
        is_quiet = is_silenced(alert, silences)
        if is_quiet and alert["cleared"] is None:
            continue  # it is told if it outlasts the silence
        is_withheld = "raised" in kinds and alert["cleared"] is not None and _was_in_silence(db, alert)
        if not is_withheld:
            changes += [(alert, kind) for kind in kinds[:1] if kind not in ENDINGS]
            changes += [(alert, kind) for kind in kinds if kind in ENDINGS]
        marks = [("withheld" if is_withheld else "queued", entry["entry"]) for entry in entries]
        db.executemany("UPDATE alert_log SET notice = ? WHERE id = ?", marks)
    changes.sort(key=lambda pair: (pair[1] in ENDINGS, gravity(pair[0])))
    for addressee in addressees(db):
        _queue_alerts(db, addressee, now, changes)


def _was_in_silence(db: Db, alert: Row) -> bool:
    return is_silenced(alert, silences_at(db, alert["raised"]))


def _queue_alerts(db: Db, addressee: Addressee, now: int, changes: list[tuple[Row, str]]) -> None:
    if own := [pair for pair in changes if addressee.wants(pair[0])]:
        with speaking(addressee.language):
            alert, change = own[0]
            weight = 0 if change in ENDINGS else 1 + LEVELS.index(alert["level"])
            queue(db, addressee, "alert", now, title_of(own), paragraphs_of(own, SiteClock.of(db)), weight)


def queue_open_alerts(db: Db, addressee: Addressee, now: int) -> None:
    """For a new recipient: what the others have been told, and is still going on."""
    untold = {entry["id"] for entry in db.execute(_DUE)}
    _queue_alerts(db, addressee, now, [(alert, "raised") for alert in open_alerts(db) if alert["id"] not in untold])

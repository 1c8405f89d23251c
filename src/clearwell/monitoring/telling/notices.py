"""Writing notices into the outbox, in the transaction that marks their alerts as told."""

from collections import Counter
from collections.abc import Sequence

from clearwell.durations import DAY, HOUR
from clearwell.forecasting.alerts import state_names
from clearwell.forecasting.states import STATES
from clearwell.messages import _, listed, speaking
from clearwell.monitoring.clock import SiteClock, as_seconds
from clearwell.monitoring.database import Db, Row, kept, one
from clearwell.monitoring.settings import settings_of
from clearwell.monitoring.telling.maintenance import is_silenced, silences_at
from clearwell.monitoring.telling.recipients import Addressee, addressees
from clearwell.monitoring.telling.wording import gravity, paragraphs_of, title_of
from clearwell.monitoring.words import place_title

ALERTS = "SELECT alerts.*, key, station, sample_type FROM alerts LEFT JOIN places ON places.id = place"
_DUE = (
    "SELECT alerts.*, key, station, sample_type, alert_log.id AS entry, change, alert_log.words AS told "
    "FROM alert_log JOIN alerts ON alerts.id = alert LEFT JOIN places ON places.id = place "
    "WHERE notice = 'due' ORDER BY alert_log.id"
)


def queue(db: Db, addressee: Addressee, kind: str, now: int, title: str, paragraphs: Sequence[str]) -> int:
    """In the addressee's language, which must be the one being spoken."""
    footer = [_("Clearwell, {time}", time=SiteClock.of(db).minute_text(now)), settings_of(db).link or ""]
    if kept(db, "is_simulated"):
        title = _("Simulated: {change}", change=title)
    return one(
        db,
        "INSERT INTO outbox (recipient, kind, created, title, body) VALUES (?, ?, ?, ?, ?) RETURNING id",
        *(addressee.name, kind, now, " ".join(title.split()), "\n\n".join([*paragraphs, " ".join(footer).strip()])),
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
            changes += [(alert, kind) for kind in kinds[:1] if kind != "cleared"]
            changes += [(alert, kind) for kind in kinds if kind == "cleared"]
        marks = [("withheld" if is_withheld else "queued", entry["entry"]) for entry in entries]
        db.executemany("UPDATE alert_log SET notice = ? WHERE id = ?", marks)
    changes.sort(key=lambda pair: (pair[1] == "cleared", gravity(pair[0])))
    for addressee in addressees(db):
        _queue_alerts(db, addressee, now, changes)


def _was_in_silence(db: Db, alert: Row) -> bool:
    return is_silenced(alert, silences_at(db, alert["raised"]))


def _queue_alerts(db: Db, addressee: Addressee, now: int, changes: list[tuple[Row, str]]) -> None:
    if own := [pair for pair in changes if addressee.wants(pair[0])]:
        with speaking(addressee.language):
            kind = "cleared" if own[0][1] == "cleared" else "alert"
            queue(db, addressee, kind, now, title_of(own), paragraphs_of(own, SiteClock.of(db)))


def open_alerts(db: Db) -> list[Row]:
    return sorted(db.execute(f"{ALERTS} WHERE cleared IS NULL"), key=gravity)


def queue_open_alerts(db: Db, addressee: Addressee, now: int) -> None:
    """For a new recipient: what the others have been told, and is still going on."""
    untold = {entry["id"] for entry in db.execute(_DUE)}
    _queue_alerts(db, addressee, now, [(alert, "raised") for alert in open_alerts(db) if alert["id"] not in untold])


def queue_digests(db: Db, now: int) -> None:
    """Once in each day that begins at the digest's hour. A new recipient's first is at the next such hour."""
    local = int(as_seconds(SiteClock.of(db).local([now]).tz_localize(None))[0])
    day = (local - settings_of(db).digest_hour * HOUR) // DAY
    for addressee in addressees(db):
        if addressee.digest_day == day:
            continue
        db.execute("UPDATE recipients SET digest_day = ? WHERE name = ?", (day, addressee.name))
        if addressee.options.digest and addressee.digest_day is not None:
            statement = "DELETE FROM outbox WHERE recipient = ? AND kind = 'digest' AND sent_wall IS NULL"
            db.execute(statement, (addressee.name,))
            with speaking(addressee.language):
                queue(db, addressee, "digest", now, *_digest(db, addressee, now))


def _digest(db: Db, addressee: Addressee, now: int) -> tuple[str, list[str]]:
    clock = SiteClock.of(db)
    query = (
        "SELECT key, station, sample_type, json_extract(standing, '$.state') AS state FROM places "
        "JOIN standings ON place = id WHERE newest IS NOT NULL"
    )
    places = [row for row in db.execute(query) if addressee.follows(row["key"])]
    counts = Counter(row["state"] for row in places)
    states = listed(f"{state_names()[state]} {counts[state]:,}" for state in STATES if counts[state])
    standing = [alert for alert in open_alerts(db) if addressee.wants(alert)]
    lately = db.execute(f"{ALERTS} WHERE cleared BETWEEN ? AND ?", (now - DAY, now))
    paragraphs = [
        _(
            "Open alerts: {open:,}, of which {waiting:,} are not acknowledged. Cleared in the last day: {cleared:,}.",
            open=len(standing),
            waiting=sum(alert["acknowledged"] is None for alert in standing),
            cleared=sum(map(addressee.wants, lately)),
        )
    ]
    for state in STATES[:-1]:
        if names := [place_title(row["station"], row["sample_type"]) for row in places if row["state"] == state]:
            paragraphs.append(_("{title}: {value}", title=state_names()[state], value=listed(names, 20)))
    paragraphs += paragraphs_of([(alert, "raised") for alert in standing], clock)
    for silence in silences_at(db, now):
        name = silence["station"] or _("Every station")
        paragraphs.append(_("Silenced until {time}: {name}.", time=clock.text(silence["until"]), name=name))
    if failing := [
        row[0] for row in db.execute("SELECT DISTINCT recipient FROM outbox WHERE sent_wall IS NULL AND tries")
    ]:
        paragraphs.append(_("Notices have not been delivered to: {names}.", names=listed(failing)))
    paragraphs.append(_("This comes every day. If it does not, the monitor has stopped."))
    return _("Daily digest: {states}", states=states or _("no stations")), paragraphs

"""The daily digest, which doubles as proof that the monitor is alive."""

from clearwell.durations import DAY, HOUR
from clearwell.forecasting.alerts import state_names
from clearwell.forecasting.states import STATES
from clearwell.messages import _, listed, speaking
from clearwell.monitoring.clock import SiteClock, as_seconds
from clearwell.monitoring.database import Db
from clearwell.monitoring.overview import counts_text, silence_text
from clearwell.monitoring.settings import settings_of
from clearwell.monitoring.status import Status
from clearwell.monitoring.telling.alerts import ALERTS
from clearwell.monitoring.telling.notices import queue
from clearwell.monitoring.telling.recipients import Addressee, addressees
from clearwell.monitoring.telling.wording import paragraphs_of

_MOST_NAMED = 20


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
    status = Status.of(db)
    stations = [station for station in status.stations if addressee.follows(station.key)]
    standing = list(filter(addressee.wants, status.alerts))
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
        if names := [station.title for station in stations if station.standing.state == state]:
            paragraphs.append(_("{title}: {value}", title=state_names()[state], value=listed(names, _MOST_NAMED)))
    paragraphs += paragraphs_of([(alert, "raised") for alert in standing], status.clock)
    paragraphs += [silence_text(silence, status.clock) for silence in status.silences]
    if failing := [row["recipient"] for row in status.undelivered if row["recipient"] != addressee.name]:
        paragraphs.append(_("When this was written, notices had not reached: {names}.", names=listed(failing)))
    paragraphs.append(_("This comes every day. If it does not, the monitor has stopped."))
    return _("Daily digest: {states}", states=counts_text(stations)), paragraphs

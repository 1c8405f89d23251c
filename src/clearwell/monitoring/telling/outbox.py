"""Delivering the outbox. A notice leaves it once a server has taken it: one may come twice, but none is lost."""

import hashlib
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from clearwell.messages import _, speaking
from clearwell.monitoring.database import Database, DataFolder, Row
from clearwell.monitoring.description import MailServer
from clearwell.monitoring.telling import channels
from clearwell.monitoring.telling.recipients import Addressee, addressees
from clearwell.monitoring.words import RefusedError, Words, contained, stored, worded

_MOST_APART, _MOST_JOINED, _AT_ONCE = 3, 20, 8


def deliver(database: Database, only: str | None = None, *, waits: bool = True) -> int:
    """Return how many notices went. Each recipient has a thread, so that one that hangs holds up no other."""
    with database.reading() as db:
        waiting = {row[0] for row in db.execute("SELECT DISTINCT recipient FROM outbox WHERE sent_wall IS NULL")}
        due = [each for each in addressees(db) if each.name in waiting and only in (None, each.name)]
        server = channels.mail_server_of(db)
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        return sum(pool.map(partial(_deliver_to, database, server, waits=waits), due))


def _deliver_to(database: Database, server: MailServer | None, addressee: Addressee, *, waits: bool) -> int:
    """Two senders take turns, so that neither repeats the other's."""
    turn = hashlib.sha256(addressee.name.encode(errors="replace")).hexdigest()[:8]
    with database.lock(f"outbox-{turn}", waits=waits) as is_held:
        with database.reading() as db:
            query = "SELECT * FROM outbox WHERE recipient = ? AND sent_wall IS NULL ORDER BY id"
            notices = db.execute(query, (addressee.name,)).fetchall() if is_held else []
        sent = 0
        for own in _bundles(notices):
            with speaking(addressee.language):
                title = own[0]["title"]
                if len(own) > 1:
                    title = _("{title} (one of {n} delayed notices)", title=title, n=len(own))
            body = "\n\n".join(row["body"] for row in own)
            trouble = trouble_sending(database, server, addressee, title, body, is_grave=own[0]["gravity"] > 0)
            with database.writing() as db:
                if trouble:
                    statement = "UPDATE outbox SET tries = tries + 1, trouble = ? WHERE id = ? AND sent_wall IS NULL"
                    db.executemany(statement, [(stored(trouble), row["id"]) for row in notices])
                    break
                statement = "UPDATE outbox SET tries = tries + 1, trouble = NULL, sent_wall = ? WHERE id = ?"
                db.executemany(statement, [(time.time(), row["id"]) for row in own])
            sent += len(own)
        return sent


def _bundles(notices: list[Row]) -> list[list[Row]]:
    """After a long outage, the backlog comes as a few long notices, the gravest first."""
    if len(notices) <= _MOST_APART:
        return [[notice] for notice in notices]
    ordered = sorted(notices, key=lambda notice: (-notice["gravity"], -notice["id"]))
    return [ordered[first : first + _MOST_JOINED] for first in range(0, len(ordered), _MOST_JOINED)]


def trouble_sending(
    database: DataFolder, server: MailServer | None, addressee: Addressee, title: str, body: str, is_grave: bool
) -> Words | None:
    try:
        url = contained(partial(_url_of, database, server, addressee))
    except RefusedError as refusal:
        return refusal.words
    if channels.send(url, title, body, is_grave):
        return None
    if addressee.secret:
        return worded(lambda: _("The webhook could not be reached, or refused it. Check it, and its robot's settings."))
    return worded(
        lambda: _("The server could not be reached, or refused it. Check its address, port, encryption and password.")
    )


def _url_of(database: DataFolder, server: MailServer | None, addressee: Addressee) -> str:
    if addressee.secret:
        return database.secret(addressee.secret)
    return channels.mail_url(database, server, addressee.options.address)

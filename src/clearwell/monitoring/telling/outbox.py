"""Delivering the outbox. A notice leaves it once a server has taken it: one may come twice, but none is lost."""

import time
from functools import partial

from clearwell.messages import _, speaking
from clearwell.monitoring.database import Database, DataFolder, Row
from clearwell.monitoring.description import MailServer
from clearwell.monitoring.telling import channels
from clearwell.monitoring.telling.recipients import Addressee, addressees
from clearwell.monitoring.words import RefusedError, Words, contained, stored, worded

_MOST_APART, _MOST_JOINED = 3, 20  # after a long outage, the backlog comes as a few long notices


def deliver(database: Database, only: str | None = None) -> int:
    """Return how many notices went. Two senders take turns, so that neither repeats the other's."""
    with database.lock("outbox"):
        with database.reading() as db:
            waiting = db.execute("SELECT * FROM outbox WHERE sent_wall IS NULL ORDER BY id").fetchall()
            everyone, server = addressees(db), channels.mail_server_of(db)
        return sum(
            _deliver_to(database, server, addressee, [row for row in waiting if row["recipient"] == addressee.name])
            for addressee in everyone
            if only in (None, addressee.name)
        )


def _deliver_to(database: Database, server: MailServer | None, addressee: Addressee, notices: list[Row]) -> int:
    size = 1 if len(notices) <= _MOST_APART else _MOST_JOINED
    for first in range(0, len(notices), size):
        own = notices[first : first + size]
        with speaking(addressee.language):
            title = own[0]["title"] if len(own) == 1 else _("{n} notices that could not be sent in time", n=len(own))
        body = "\n\n".join(row["body"] for row in own)
        trouble = trouble_sending(database, server, addressee, title, body, any(row["kind"] == "alert" for row in own))
        with database.writing() as db:
            if trouble:
                statement = "UPDATE outbox SET tries = tries + 1, trouble = ? WHERE id = ?"
                db.executemany(statement, [(stored(trouble), row["id"]) for row in notices[first:]])
                return first
            statement = "UPDATE outbox SET tries = tries + 1, trouble = NULL, sent_wall = ? WHERE id = ?"
            db.executemany(statement, [(time.time(), row["id"]) for row in own])
    return len(notices)


def trouble_sending(
    database: DataFolder, server: MailServer | None, addressee: Addressee, title: str, body: str, is_grave: bool
) -> Words | None:
    try:
        url = contained(partial(_url_of, database, server, addressee))
    except RefusedError as refusal:
        return refusal.words
    if channels.send(url, title, body, is_grave):
        return None
    return worded(
        lambda: _("The server could not be reached, or refused it. Check its address, port, encryption and password.")
    )


def _url_of(database: DataFolder, server: MailServer | None, addressee: Addressee) -> str:
    if addressee.secret:
        return database.secret(addressee.secret)
    return channels.mail_url(database, server, addressee.options.address)

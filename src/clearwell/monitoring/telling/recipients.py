"""Who is told, of what, and in which language."""

import json
from dataclasses import dataclass

from clearwell.errors import InputError
from clearwell.messages import _, language, listed
from clearwell.monitoring.archive.catalogue import is_empty, station_key, stations_named
from clearwell.monitoring.database import Database, Db, Row, call_for_round, one
from clearwell.monitoring.description import Recipient
from clearwell.monitoring.findings import OF_THE_WATER
from clearwell.monitoring.telling.channels import address_from, mail_server_of


@dataclass(frozen=True)
class Addressee:
    """`options.address` is what may be shown of the address, and `secret` the key of the rest."""

    options: Recipient
    secret: str | None
    digest_day: int | None
    upstream: frozenset[str] = frozenset()  # of its stations

    @property
    def name(self) -> str:
        return self.options.name

    @property
    def language(self) -> str:
        return self.options.language or "en"

    @property
    def shown(self) -> str:
        return _(self.options.address) if self.secret else self.options.address

    def follows(self, key: str | None) -> bool:
        """A source's trouble is at no station, and may leave any of them unwatched."""
        return key is None or not self.options.station or key in map(station_key, self.options.station)

    def wants(self, alert: Row) -> bool:
        about = "water" if alert["kind"] in OF_THE_WATER else "equipment"
        is_coming = alert["kind"] == "event" and alert["key"] in self.upstream
        return self.options.about in ("all", about) and (self.follows(alert["key"]) or is_coming)


def addressees(db: Db) -> list[Addressee]:
    found = []
    for row in db.execute("SELECT * FROM recipients ORDER BY rowid").fetchall():
        options = Recipient.model_validate_json(row["options"])
        upstream = db.execute(
            "SELECT value FROM register, json_each(entry, '$.upstream') "
            "WHERE register.key IN (SELECT value FROM json_each(?))",
            (json.dumps(list(map(station_key, options.station))),),
        )
        found.append(Addressee(options, row["secret"], row["digest_day"], frozenset(each[0] for each in upstream)))
    return found


def addressee_named(db: Db, name: str) -> Addressee:
    known = {each.name: each for each in addressees(db)}
    if name not in known:
        raise InputError(
            _("There is no recipient {name!r}. There are: {names}.", name=name, names=listed(known) or _("none"))
        )
    return known[name]


def set_recipient(database: Database, asked: Recipient) -> bool:
    """Return whether it is new. One of the same name is replaced, and keeps what is waiting for it."""
    address = address_from(asked.address, asked.signing_key)
    with database.writing() as db:
        if address.url is None and mail_server_of(db) is None:
            raise InputError(_("Email needs a mail server. Set that first."))
        stations = asked.station if is_empty(db) else stations_named(db, asked.station)
        settled = {"address": address.shown, "signing_key": None, "language": asked.language or language()}
        options = asked.model_copy(update=settled | {"station": stations})
        before = db.execute("SELECT secret FROM recipients WHERE name = ?", (asked.name,)).fetchone()
        db.execute(
            "INSERT INTO recipients (name, options, secret) VALUES (?, ?, ?) "
            "ON CONFLICT DO UPDATE SET options = excluded.options, secret = excluded.secret",
            (asked.name, options.model_dump_json(), address.url and database.keep_secret(address.url)),
        )
        call_for_round(db)
    if before:
        database.forget_secret(before["secret"])
    return before is None


def remove_recipient(database: Database, name: str) -> None:
    with database.writing() as db:
        secret = addressee_named(db, name).secret
        db.execute("DELETE FROM recipients WHERE name = ?", (name,))
        db.execute("DELETE FROM outbox WHERE recipient = ? AND sent_wall IS NULL", (name,))
    database.forget_secret(secret)


def has_recipients(db: Db) -> bool:
    return one(db, "SELECT 1 FROM recipients") is not None

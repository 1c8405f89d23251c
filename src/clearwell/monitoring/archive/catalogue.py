"""The archive's places and columns, and finding them by the names that people type."""

import json
from collections.abc import Iterable
from difflib import get_close_matches

import pandas as pd

from clearwell.errors import InputError
from clearwell.messages import _, listed
from clearwell.monitoring.database import Db
from clearwell.tables import Samples
from clearwell.tables.described import Column
from clearwell.tables.words import sample_type_of
from clearwell.water.spelling import folded, squash
from clearwell.water.units import Conversion

HAS_READINGS = "EXISTS (SELECT 1 FROM readings WHERE readings.series = series.id)"


def station_key(name: str) -> str:
    """Punctuation counts, since 1-11 and 11-1 are two stations.

    >>> station_key("Ｗ－1 斷面") == station_key("w-1断面"), station_key("1-11") == station_key("11-1")
    (True, False)
    """
    return folded(name).casefold().replace(" ", "")


def columns_in(db: Db) -> dict[str, Column]:
    """Those that have readings. One whose imports were all undone is forgotten, and may come back in another unit."""
    columns = {}
    for name, description in db.execute("SELECT name, description FROM columns ORDER BY rowid"):
        fields = json.loads(description)
        columns[name] = Column(**fields | {"conversion": Conversion(*fields["conversion"])})
    return columns


def keep_column(db: Db, column: Column) -> None:
    db.execute(
        "INSERT INTO columns VALUES (?, ?) ON CONFLICT DO UPDATE SET description = excluded.description",
        (column.name, json.dumps(column._asdict(), ensure_ascii=False)),
    )


def column_named(db: Db, name: str) -> Column:
    """By any name that a job would take for it."""
    columns = columns_in(db)
    return Samples(pd.DataFrame(columns=list(columns), dtype=float), _("The archive"), list(columns.values())).column(
        name
    )


def stations_in(db: Db) -> dict[str, str]:
    """Each name by its key."""
    return dict(db.execute("SELECT key, station FROM places WHERE newest IS NOT NULL ORDER BY id").fetchall())


def stations_named(db: Db, wishes: Iterable[str]) -> list[str]:
    """As the archive writes them."""
    known = stations_in(db)
    return list(dict.fromkeys(_station_named(known, str(wish)) for wish in wishes))


def _station_named(known: dict[str, str], wish: str) -> str:
    if station_key(wish) in known:
        return known[station_key(wish)]
    if len(alike := [name for name in known.values() if squash(name) == squash(wish)]) == 1:
        return alike[0]
    names = [name for name in known.values() if name]
    likeliest = listed(dict.fromkeys([*get_close_matches(wish, names), *names])) or _("none")
    raise InputError(_("The archive has no station {wish!r}. It has: {names}.", wish=wish, names=likeliest))


def sample_type_named(db: Db, wish: str) -> str:
    known = [row[0] for row in db.execute("SELECT DISTINCT sample_type FROM places WHERE newest IS NOT NULL")]
    for name in known:
        if squash(name) == squash(wish) or name == sample_type_of(wish):
            return name
    raise InputError(
        _(
            "{file} has no {wish!r} for {option}. It has: {names}.",
            file=_("The archive"),
            wish=wish,
            option="`sample_type`",
            names=listed(filter(None, known)) or _("none"),
        )
    )


def is_empty(db: Db) -> bool:
    return db.execute("SELECT 1 FROM readings LIMIT 1").fetchone() is None

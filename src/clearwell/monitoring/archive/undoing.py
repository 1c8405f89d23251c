"""Undoing an import, so that the archive is as if it had never been made."""

import time
from typing import NamedTuple

import numpy as np

from clearwell.errors import InputError
from clearwell.messages import _
from clearwell.monitoring.archive import repeats
from clearwell.monitoring.archive.catalogue import HAS_READINGS
from clearwell.monitoring.clock import FOREVER
from clearwell.monitoring.database import Db, call_for_round

_IS_TAKEN_BACK = "(series, time) IN (SELECT series, time FROM brought WHERE heir IS NULL)"


class Undone(NamedTuple):
    removed: int
    restored: int
    kept: dict[int, int]  # how many readings stay, by the later import that has them too


def undo(db: Db, number: int, by: str) -> Undone:
    found = db.execute("SELECT * FROM imports WHERE id = ?", (number,)).fetchone()
    if found is None:
        raise InputError(_("There is no import {number}.", number=number))
    if found["undone_wall"] is not None:
        raise InputError(_("Import {number} has been undone already.", number=number))
    span = {"number": number, "first": found["first"], "last": found["last"]}
    _find_brought(db, span)
    kept = _hand_on(db, span)

    is_own = f"import = :number AND {_IS_TAKEN_BACK}"
    db.execute(f"INSERT INTO earlier SELECT *, NULL FROM readings WHERE {is_own}", span)
    taken_back = db.execute(f"DELETE FROM readings WHERE {is_own}", span).rowcount
    db.execute(f"UPDATE earlier SET replaced_by = NULL WHERE {is_own}", span)
    # What it had replaced now gives way to whatever replaced it, or else is the present value again.
    db.execute(
        """
        UPDATE earlier SET replaced_by = coalesce(heir, brought.replaced_by, :number) FROM brought
        WHERE earlier.series = brought.series AND earlier.time = brought.time AND earlier.replaced_by = :number
        """,
        span,
    )
    is_freed = f"replaced_by = :number AND {_IS_TAKEN_BACK}"
    restored = db.execute(
        f"INSERT INTO readings SELECT series, time, turn, value, flag, import FROM earlier WHERE {is_freed}", span
    ).rowcount
    db.execute(f"DELETE FROM earlier WHERE {is_freed}", span)
    db.execute("UPDATE imports SET undone_wall = ?, undone_by = ? WHERE id = ?", (time.time(), by, number))
    _reopen_places(db, number)
    db.execute("DROP TABLE brought")
    return Undone(max(taken_back - restored, 0), restored, kept)


def _find_brought(db: Db, span: dict[str, int]) -> None:
    """Each series is searched within the import's period, so that no index on imports has to be kept up."""
    db.execute(
        "CREATE TEMP TABLE brought (series INTEGER, time INTEGER, replaced_by INTEGER, heir INTEGER, "
        "PRIMARY KEY (series, time)) WITHOUT ROWID"
    )
    is_own = "series IN (SELECT id FROM series) AND time BETWEEN :first AND :last AND import = :number"
    for table, successor in (("readings", "NULL"), ("earlier", "replaced_by")):
        db.execute(
            f"INSERT OR IGNORE INTO brought SELECT series, time, {successor}, NULL FROM {table} WHERE {is_own}", span
        )


def _hand_on(db: Db, span: dict[str, int]) -> dict[int, int]:
    """A value that a later import repeated becomes that import's."""
    later = db.execute(
        "SELECT id, repeats FROM imports WHERE id > :number AND undone_wall IS NULL AND repeats IS NOT NULL "
        "AND first <= :last AND last >= :first ORDER BY id",
        span,
    ).fetchall()
    if not later:
        return {}
    rows = db.execute(f"SELECT series, time, coalesce(replaced_by, {FOREVER}) FROM brought")
    brought = np.fromiter(map(tuple, rows), [("series", "i8"), ("time", "i8"), ("replaced_by", "i8")])
    kept = {}
    for heir, content in later:
        is_repeated = np.isin(repeats.keys_of(brought["series"], brought["time"]), repeats.unpacked(content))
        is_handed = is_repeated & (heir < brought["replaced_by"])
        slots = [(heir, *slot) for slot in brought[is_handed][["series", "time"]].tolist()]
        db.executemany("UPDATE brought SET heir = ? WHERE series = ? AND time = ?", slots)
        for table in ("readings", "earlier"):
            statement = f"UPDATE {table} SET import = ? WHERE series = ? AND time = ? AND import = {span['number']}"
            db.executemany(statement, slots)
        if standing := int(np.count_nonzero(is_handed & (brought["replaced_by"] == FOREVER))):
            kept[heir] = standing
        brought = brought[~is_handed]
    return kept


def _reopen_places(db: Db, number: int) -> None:
    """They are judged again, and a model that learnt from the import is trained again."""
    db.execute(
        """
        CREATE TEMP TABLE touched AS
        SELECT place, min(time) AS first FROM brought JOIN series ON series.id = brought.series
        WHERE heir IS NULL GROUP BY place
        """
    )
    db.execute(
        """
        UPDATE places SET
            revision = revision + 1, brought = NULL, changed_from = min(coalesce(changed_from, first), first),
            newest = (
                SELECT max((SELECT max(time) FROM readings WHERE series = series.id)) FROM series
                WHERE series.place = places.id
            )
        FROM touched WHERE touched.place = places.id
        """
    )
    misled = "SELECT id FROM watches WHERE trained_after >= ? AND place IN (SELECT place FROM touched)"
    db.execute(f"DELETE FROM models WHERE watch IN ({misled})", (number,))
    db.execute(f"UPDATE watches SET is_due = 1, training = training + 1 WHERE id IN ({misled})", (number,))
    db.execute("UPDATE watches SET failed_at = NULL WHERE place IN (SELECT place FROM touched)")
    db.execute(f"DELETE FROM columns WHERE name NOT IN (SELECT name FROM series WHERE {HAS_READINGS})")
    db.execute("DROP TABLE touched")
    call_for_round(db)

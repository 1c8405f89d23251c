"""Part of the archive, from the stations and the period that a person names."""

import re
from datetime import date, datetime
from typing import Any, NamedTuple

import pandas as pd

from clearwell.errors import InputError
from clearwell.messages import _
from clearwell.monitoring.archive.catalogue import column_named, sample_type_named, stations_named
from clearwell.monitoring.archive.extracts import Archive, Place
from clearwell.monitoring.clock import FOREVER, NEVER, SiteClock
from clearwell.monitoring.database import Db
from clearwell.tables.selection import Names, as_names


class Chosen(NamedTuple):
    archive: Archive
    places: list[Place]
    target: str | None
    first: int
    last: int


def chosen(
    db: Db,
    station: Names | None,
    sample_type: str | None,
    target: str | None,
    since: Any,
    until: Any,
    *,
    with_emptied: bool = False,
) -> Chosen:
    """`with_emptied` takes in the places whose imports have all been undone."""
    archive, stations = Archive(db), stations_named(db, as_names(station))
    if with_emptied and not stations:
        places = list(map(Place.of, db.execute("SELECT * FROM places ORDER BY id")))
    else:
        places = archive.places(stations, sample_type_named(db, sample_type) if sample_type else None)
    first = NEVER if since in (None, "") else archive.clock.moment(since, "`since`")
    last = FOREVER if until in (None, "") else _end_of(archive.clock, until)
    if first > last:
        raise InputError(_("`since` is later than `until`."))
    return Chosen(archive, places, column_named(db, target).name if target else None, first, last)


def _end_of(clock: SiteClock, until: Any) -> int:
    """A year, a month or a day lasts to its end."""
    start = clock.moment(until, "`until`")
    if isinstance(until, datetime) or not isinstance(until, str | int | date):
        return start
    digits = re.findall(r"\d+", str(until))
    unit = "days" if len(digits[0]) == 8 and len(digits) == 1 else {1: "years", 2: "months", 3: "days"}.get(len(digits))
    if unit is None:
        return start
    return clock.moment(clock.local([start])[0].tz_localize(None) + pd.DateOffset(**{unit: 1}), "`until`") - 1

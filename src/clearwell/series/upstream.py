"""What a station register says lies upstream of what."""

import re

import pandas as pd

from clearwell.errors import InputError
from clearwell.messages import _
from clearwell.output import PathLike
from clearwell.tables import Samples
from clearwell.tables.grid import row_place
from clearwell.tables.settings_files import STATION_HEADERS, UPSTREAM_HEADERS, read_settings
from clearwell.water.spelling import squash

_NONE = ("", "none", "na", "n/a", "无", "-", "/", "—")


def read_upstream(register: PathLike | pd.DataFrame, samples: Samples) -> dict[str, list[str]]:
    """The stations directly above each, by squashed name. Each must be in the register or among the samples."""
    source, table = read_settings(register, {"station": STATION_HEADERS, "upstream": UPSTREAM_HEADERS})
    if table["upstream"].eq("").all():
        raise InputError(_("{file} names nothing upstream. Give it a column “upstream”.", file=source))
    stations = samples.table["station"].unique() if "station" in samples.table else []
    known = {*map(squash, stations), *map(squash, table["station"])}
    upstream: dict[str, list[str]] = {}
    for row, station, cell in zip(table.index, table["station"], table["upstream"], strict=True):
        names = [cell] if squash(cell) in known else re.split(r"[,;，；、\n]", cell)  # a name may hold a comma
        names = [name.strip() for name in names if name.strip().lower() not in _NONE]
        if strays := [name for name in names if squash(name) not in known]:
            raise InputError(
                _(
                    "{place}: {name!r} is a station of neither the register nor the readings.",
                    place=row_place(source, row),
                    name=strays[0],
                )
            )
        if squash(station) in map(squash, names):
            place = row_place(source, row)
            raise InputError(_("{place}: {name!r} cannot lie upstream of itself.", place=place, name=station))
        upstream.setdefault(squash(station), []).extend(map(squash, names))
    return upstream

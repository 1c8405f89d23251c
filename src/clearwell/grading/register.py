"""The station register: each station's city, basin, kind of water and target class."""

import re
from pathlib import Path

import pandas as pd

from clearwell.errors import InputError
from clearwell.grading.wording import grade_text
from clearwell.messages import _, listed
from clearwell.output import PathLike
from clearwell.tables import read
from clearwell.tables.grid import row_place
from clearwell.tables.settings_files import COORDINATE_HEADERS, STATION_HEADERS, UPSTREAM_HEADERS, read_settings
from clearwell.tables.sources import file_name
from clearwell.water.spelling import squash
from clearwell.water.standards import Standard

_HEADERS = {
    "station": STATION_HEADERS,
    "city": ("城市", "地市", "所在城市", "考核城市"),
    "basin": ("流域", "所属流域", "水系"),
    "water": ("type", "kind", "river or lake", "water body", "水体类型", "类型", "断面类型"),
    "target": ("target class", "goal", "目标", "目标类别", "水质目标", "目标水质"),
}
_MOST_BYTES = 5_000_000  # several times a register of every national section, so a large upload is never read twice


def is_register(path: PathLike) -> bool:
    """Whether a file lists stations, one to a row, with facts such as their city or target, and holds no samples."""
    file = Path(path)
    if not file.is_file() or file.stat().st_size > _MOST_BYTES:
        return False
    try:
        table = read_settings(path, _HEADERS | {"upstream": UPSTREAM_HEADERS} | COORDINATE_HEADERS)[1].drop_duplicates()
    except InputError:
        return False
    describes_stations = table.drop(columns="station").ne("").any(axis=None)
    return bool(describes_stations and table["station"].map(squash).is_unique and not _holds_samples(path))


def _holds_samples(path: PathLike) -> bool:
    """A register may have numbers of its own, such as a catchment's area, but they are neither dated nor indicators."""
    try:
        samples = read(path)
    except InputError:
        return False
    is_dated = "time" in samples.table or samples.yearless is not None
    return any(column.holds or (is_dated and column.is_reading) for column in samples.columns)


def register_name(data: PathLike | pd.DataFrame) -> str:
    return _("The table") if isinstance(data, pd.DataFrame) else file_name(data)


def read_register(data: PathLike | pd.DataFrame, standard: Standard) -> pd.DataFrame:
    """Return the register indexed by squashed station name, with `water` as river, lake or "", and `target` a rank."""
    source, table = read_settings(data, _HEADERS)
    waters, targets = [], []
    for row, water, target in zip(table.index, table["water"], table["target"], strict=True):
        place = row_place(source, row)
        kinds = [
            kind
            for kind, words in (("river", "river|stream|河|江"), ("lake", "lake|reservoir|湖|库"))
            if re.search(words, water.lower())
        ]
        if water and len(kinds) != 1:
            raise InputError(_("{place}: write river or lake, not {text!r}.", place=place, text=water))
        if target and standard.rank_of(target) is None:
            raise InputError(
                _(
                    "{place}: the target {text!r} is none of {classes}.",
                    place=place,
                    text=target,
                    classes=listed(map(grade_text, standard.classes)),
                )
            )
        waters.append("".join(kinds))
        targets.append(standard.rank_of(target))
    table = table.assign(
        water=waters, target=pd.array(targets, "Float64").to_numpy(float, na_value=float("nan"))
    ).drop_duplicates()
    table = table.set_axis(table["station"].map(squash).rename(None))
    if (twice := table.index.duplicated()).any():
        raise InputError(
            _(
                "{file} lists {name} twice, differently. Keep one row.",
                file=source,
                name=table["station"][twice].iloc[0],
            )
        )
    return table


def looked_up(register: pd.DataFrame, stations: pd.Series) -> pd.DataFrame:
    """The register's row for each of `stations`."""
    codes, names = pd.factorize(stations)
    found = register.reindex([squash(name) for name in names]).fillna(dict.fromkeys(("city", "basin", "water"), ""))
    return found.iloc[codes].reset_index(drop=True)

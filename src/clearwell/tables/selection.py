"""Picking one series out of a table that holds several, since they must never be mixed."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from clearwell.errors import InputError
from clearwell.messages import _, listed
from clearwell.tables import words
from clearwell.tables.blocks import is_blank
from clearwell.tables.described import Column
from clearwell.tables.flags import SUFFIX
from clearwell.tables.options import column_as
from clearwell.tables.samples import Samples
from clearwell.tables.wording import sample_type_name
from clearwell.water.headings import indicator_name
from clearwell.water.spelling import squash

Names = str | Sequence[str]
_ISO_MARKS = str.maketrans("/年月日号时点分秒", "---  ::: ")
_CLOCK = ("now", "today", "现在", "今天")


def as_names(given: Names | None) -> list[str]:
    if given is None or (isinstance(given, str) and not given):
        return []
    if isinstance(given, str) or not isinstance(given, Iterable):
        return [given]
    return list(given)


def numeric_column(samples: Samples, name: str) -> Column:
    column = samples.column(name)
    if samples.table[column.name].dtype.kind not in "iuf":
        raise InputError(
            _(
                "{file}: the column {name!r} has no usable numbers. These have: {names}.",
                file=samples.source,
                name=name,
                names=listed(map(indicator_name, samples.readings), 40),
            )
        )
    return column


def one_series(samples: Samples, needing: str, station: str | None, sample_type: str | None) -> Samples:
    """Keep the rows of one station and sample type. Those that never measure `needing` do not count as a choice."""
    table = samples.table[~is_blank(samples.table)]
    for key, wish, option in (("station", station, "`station`"), ("sample_type", sample_type, "`sample_type`")):
        table = narrowed(samples.source, table, key, wish, option, needing)
    refuse_unnamed_series(samples.source, table[table[needing].notna()])
    return replace(samples, table=table)


def narrowed(source: str, table: pd.DataFrame, key: str, wish: str | None, option: str, needing: str) -> pd.DataFrame:
    if key not in table:
        if wish is None:
            return table
        blanks = {"file": source, "option": option, "remedy": column_as(key)}
        if key == "station":
            raise InputError(_("{file} has no station column for {option}. Name it with {remedy}.", **blanks))
        raise InputError(_("{file} has no column of sample types for {option}. Name it with {remedy}.", **blanks))
    names = list(table[key].unique())
    if wish is None:
        found = list(table[key][table[needing].notna()].unique())
        if not found:
            found = names[:1]
    else:
        found = _names_meant(key, str(wish), names)
    if len(found) == 1:
        return table[table[key] == found[0]]
    word = sample_type_name if key == "sample_type" else str
    if wish is None:
        raise InputError(
            _(
                "{file} holds several series, which are never mixed. Choose one with {option}: {names}.",
                file=source,
                option=option,
                names=listed(map(word, found), 30),
            )
        )
    raise InputError(
        _(
            "{file} has no {wish!r} for {option}. It has: {names}.",
            file=source,
            wish=word(wish),
            option=option,
            names=listed(map(word, names), 30),
        )
    )


def station_meant(samples: Samples, wish: str) -> str:
    """The station's name as the table writes it. One that the table lacks stays as it was typed."""
    found = _names_meant("station", str(wish), list(samples.table["station"].unique()))
    return found[0] if len(found) == 1 else wish


def _names_meant(key: str, wish: str, names: list[str]) -> list[str]:
    if wish in names:
        return [wish]
    spellings = [squash(wish)]
    if key == "sample_type" and (known := words.sample_type_of(wish)) is not None:
        spellings.append(known)
    return [name for name in names if squash(name) in spellings]


def refuse_unnamed_series(source: str, table: pd.DataFrame) -> None:
    """Times that repeat, once for each value of some column, are stations under a header that is not known."""
    if "time" not in table:
        return
    repeats = table["time"].duplicated().sum()
    if not repeats or repeats < 0.3 * len(table):
        return
    most_stations = min(len(table) / 3, 2 * table["time"].value_counts().max())
    for name, column in table.items():
        if column.dtype.kind not in "Oiu" or words.role(str(name)) == "id" or str(name).endswith(SUFFIX):
            continue
        if 1 < column.nunique() <= most_stations and table.duplicated(["time", name]).sum() < 0.1 * repeats:
            raise InputError(
                _(
                    "{file}: times repeat for each value of {name!r} ({values}), so these look like stations. "
                    "Give {as_station} and `station`, or {ignored} to average them.",
                    file=source,
                    name=name,
                    as_station=column_as("station", str(name)),
                    ignored=column_as("ignore", str(name)),
                    values=listed(column.unique(), 4),
                )
            )


def given_time(now: Any, samples: Samples) -> pd.Timestamp | None:
    times = samples.table["time"]
    if now is None:
        return None
    if isinstance(now, str) and now.strip().lower() in _CLOCK:
        if times.dt.tz is None and samples.utc_offset is not None:  # the file's clock may not be this computer's
            return pd.Timestamp.now("UTC").tz_localize(None) + pd.Timedelta(hours=samples.utc_offset)
        return pd.Timestamp.now(times.dt.tz)
    return parse_time(now, times, "`now`")


def _in_iso_marks(text: str) -> str:
    """
    >>> _in_iso_marks("2025年6月22日 8时05分"), _in_iso_marks("2025/6/22 8：05"), _in_iso_marks("2025年6月")
    ('2025-6-22 8:05', '2025-6-22 8:05', '2025-6')
    """
    return " ".join(unicodedata.normalize("NFKC", text).translate(_ISO_MARKS).split()).rstrip("-:")


def parse_time(value: Any, like: pd.Series, option: str) -> pd.Timestamp:
    """Read an option's date so that it compares with the times `like`. Only year-first, since 03/04 is ambiguous."""
    text = f"{value:.0f}" if isinstance(value, int | float) else value
    try:
        time = pd.to_datetime(_in_iso_marks(text), format="ISO8601") if isinstance(text, str) else pd.Timestamp(text)
    except (ValueError, TypeError):
        time = pd.NaT
    if pd.isna(time):
        raise InputError(_("{option}: {text!r} is not a date. Write it like 2024-06-30.", option=option, text=value))
    if time.tz is not None and like.dt.tz is not None:
        return time
    return time.tz_localize(like.dt.tz, ambiguous=True, nonexistent="shift_forward")

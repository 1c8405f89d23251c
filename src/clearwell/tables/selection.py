"""Picking one series out of a table that holds several, since they must never be mixed."""

from dataclasses import replace
from typing import Any

import pandas as pd

from clearwell.errors import InputError
from clearwell.messages import _, listed
from clearwell.tables import words
from clearwell.tables.blocks import is_blank
from clearwell.tables.options import column_as
from clearwell.tables.samples import Column, Samples
from clearwell.water.spelling import squash


def numeric_column(samples: Samples, name: str) -> Column:
    column = samples.column(name)
    if samples.table[column.name].dtype.kind not in "iuf":
        raise InputError(
            _(
                "{file}: the column {name!r} has no usable numbers. These have: {names}.",
                file=samples.source,
                name=name,
                names=listed(samples.readings, 40),
            )
        )
    return column


def one_series(samples: Samples, needing: str, station: str | None, sample_type: str | None) -> Samples:
    """Keep the rows of one station and sample type. Those that never measure `needing` do not count as a choice."""
    table = samples.table[~is_blank(samples.table)]
    for key, wish, option in (("station", station, "`station`"), ("sample_type", sample_type, "`sample_type`")):
        table = narrowed(samples.source, table, key, wish, option, needing)
    _refuse_unnamed_series(samples.source, table[table[needing].notna()])
    return replace(samples, table=table)


def narrowed(source: str, table: pd.DataFrame, key: str, wish: str | None, option: str, needing: str) -> pd.DataFrame:
    if key not in table:
        if wish is not None:
            raise InputError(
                _(
                    "{file} has no {key} column for {option}. Name it with {remedy}.",
                    file=source,
                    key=key,
                    remedy=column_as(key),
                    option=option,
                )
            )
        return table
    names = list(table[key].unique())
    if wish is None:
        found = list(table[key][table[needing].notna()].unique()) or names[:1]
    else:
        meant = (squash(str(wish)), words.sample_type_of(str(wish)) if key == "sample_type" else None)
        found = [name for name in names if name == str(wish)] or [name for name in names if squash(name) in meant]
    if len(found) == 1:
        return table[table[key] == found[0]]
    raise InputError(
        _(
            "{file} holds several series, which are never mixed. Choose one with {option}: {names}.",
            file=source,
            option=option,
            names=listed(found, 30),
        )
        if wish is None
        else _(
            "{file} has no {wish!r} for {option}. It has: {names}.",
            file=source,
            wish=wish,
            option=option,
            names=listed(names, 30),
        )
    )


def _refuse_unnamed_series(source: str, table: pd.DataFrame) -> None:
    """Times that repeat, once for each value of some column, are stations under a header that is not known."""
    if "time" not in table or (repeats := table["time"].duplicated().sum()) < 0.3 * len(table) or not repeats:
        return
    for name, column in table.items():
        is_name = (
            column.dtype.kind in "Oiu"
            and (words.role_of(str(name)) or "-")[0] != "id"
            and not str(name).endswith("_flag")
        )
        if (
            is_name
            and 1 < column.nunique() <= min(len(table) / 3, 2 * table["time"].value_counts().max())
            and table.duplicated(["time", name]).sum() < 0.1 * repeats
        ):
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


def parse_time(value: Any, like: pd.Series, option: str) -> pd.Timestamp:
    """Read an option's date so that it compares with the times `like`. Only year-first, since 03/04 is ambiguous."""
    try:
        text = f"{value:.0f}" if isinstance(value, int | float) else value
        time = pd.to_datetime(text.replace("/", "-"), format="ISO8601") if isinstance(text, str) else pd.Timestamp(text)
    except (ValueError, TypeError):
        time = pd.NaT
    if pd.isna(time):
        raise InputError(_("{option}: {text!r} is not a date. Write it like 2024-06-30.", option=option, text=value))
    return (
        time.tz_localize(like.dt.tz, ambiguous=True, nonexistent="shift_forward")
        if None in (time.tz, like.dt.tz)
        else time
    )

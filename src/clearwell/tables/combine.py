"""Joining the tables of several sheets or files."""

import re
from itertools import combinations

import numpy as np
import pandas as pd

from clearwell.messages import _, listed
from clearwell.tables.blocks import Part
from clearwell.tables.described import KEYS, Column
from clearwell.tables.flags import SUFFIX
from clearwell.tables.grid import Account, as_text


def combine(parts: list[Part], account: Account) -> tuple[pd.DataFrame, list[Column]]:
    if len(parts) > 1:
        _name_stations(parts, account)
    described: dict[str, Column] = {}
    for column in (column for part in parts for column in part.columns):
        described.setdefault(column.name, column)
    table = parts[0].table if len(parts) == 1 else _joined(parts, account)
    for name, column in described.items():
        if column.is_reading and table[name].dtype.kind == "O":  # numbers in one sheet and text in another
            described[name] = column._replace(is_reading=False)
    names = [key for key in KEYS if key in table] + [name for name in described if name not in KEYS]
    order = [column for name in names for column in (name, name + SUFFIX) if column in table]
    return table[list(dict.fromkeys(order))], [described[name] for name in names]


def _readings(part: Part) -> set[str]:
    return {column.name for column in part.columns if column.is_reading}


def _name_stations(parts: list[Part], account: Account) -> None:
    """Sheets or files that name no station are one series in instalments, unless they disagree about the same days."""
    unnamed = [part for part in parts if "station" not in part.table]
    if not unnamed:
        return
    names = [_without_period(part.name) for part in unnamed]
    if len(unnamed) == len(parts) and _are_instalments(parts, names):
        account.note(_("{names} were read as one series.", names=listed(dict.fromkeys(part.name for part in parts), 4)))
        return
    for part, name in zip(unnamed, names, strict=True):
        part.table = part.table.assign(station=name)
        part.columns.append(Column("station", "", role="station"))
    account.note(
        _(
            "Sheets or files with no station column were taken as stations: {names}.",
            names=listed(dict.fromkeys(names), 4),
        )
    )


def _without_period(name: str) -> str:
    """A name that is nothing but a year or a month stays."""
    rest = re.sub(r"[-_ ]*(?:19|20)\d\d(?:年度?)?(?:[-_ ]?\d{1,2}月)?[-_ ]*", "", name)
    return rest if rest else name


def _are_instalments(parts: list[Part], names: list[str]) -> bool:
    if len(set(names)) == 1:
        return True
    return not any(_rival(*pair) for pair in combinations(parts[:200], 2))


def _rival(first: Part, second: Part) -> bool:
    shared = sorted(_readings(first) & _readings(second))
    if not shared or "time" not in first.table or "time" not in second.table:
        return False
    start = max(first.table["time"].min(), second.table["time"].min())
    end = min(first.table["time"].max(), second.table["time"].max())
    one, other = (part.table.loc[part.table["time"].between(start, end), ["time", *shared]] for part in (first, second))
    return len(one.merge(other.drop_duplicates())) * 2 < max(len(one), len(other))


def _joined(parts: list[Part], account: Account) -> pd.DataFrame:
    for part in parts:
        if "time" in part.table:
            part.table["time"] = part.table["time"].dt.tz_localize(None)
    table = pd.concat([part.table for part in parts], ignore_index=True)
    for name in table.columns[table.dtypes == np.dtype(object)]:
        if pd.api.types.infer_dtype(table[name]) in ("mixed", "mixed-integer"):
            table[name] = as_text(table[name]).replace("", None)
    keys = [key for key in KEYS if key in table]
    overlap = sum(len(_readings(part)) for part in parts) > len(set().union(*map(_readings, parts)))
    if keys and not overlap and not any(part.table.reindex(columns=keys).duplicated().any() for part in parts):
        table = table.groupby(keys, sort=False, dropna=False, as_index=False).first()  # one sample over several sheets
    for name in table.columns[table.columns.str.endswith(SUFFIX) | table.columns.isin(KEYS[1:])]:
        table[name] = table[name].fillna("")
    return _without_copies(table, parts, account) if "time" in keys else table


def _without_copies(table: pd.DataFrame, parts: list[Part], account: Account) -> pd.DataFrame:
    """Rows that repeat within one sheet stay."""
    origin = pd.Series(range(len(parts))).repeat([len(part.table) for part in parts]).to_numpy()
    if len(origin) != len(table):  # the sheets' rows were joined side by side
        return table
    again = table.duplicated() & ~table.assign(origin=origin).duplicated()
    if not again.any():
        return table
    account.note(_("Rows that stand alike in two sheets or files were kept once: {n}.", n=int(again.sum())))
    return table[~again].reset_index(drop=True)

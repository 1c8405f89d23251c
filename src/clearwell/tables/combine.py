"""Joining the tables of several sheets or files."""

from collections import defaultdict

import numpy as np
import pandas as pd

from clearwell.messages import _
from clearwell.tables.blocks import Part
from clearwell.tables.described import KEYS, Column, with_flags
from clearwell.tables.flags import SUFFIX
from clearwell.tables.grid import Account, as_text
from clearwell.tables.instalments import name_stations
from clearwell.tables.overlaps import without_overlaps
from clearwell.tables.stray_dates import flag_stray_dates
from clearwell.tables.withdrawals import withdraw_rejected
from clearwell.water.spelling import squash
from clearwell.water.stages import names_a_line


def combine(parts: list[Part], account: Account) -> tuple[pd.DataFrame, list[Column]]:
    for part in reversed(parts):  # each note goes first
        part.stray_rows = flag_stray_dates(part, account)
    if len(parts) > 1:
        _note_missing_years(parts, account)
        _on_one_clock(parts, account)
        _join_respelled_stages(parts)
        _keep_namesakes_apart(parts, account)
        name_stations(parts, account)
        withdraw_rejected(parts, account)
    described: dict[str, Column] = {}
    for column in (column for part in parts for column in part.columns):
        described.setdefault(column.name, column)
    table = parts[0].table if len(parts) == 1 else _end_to_end(parts)
    for name, column in described.items():
        if column.is_reading and table[name].dtype.kind == "O":  # numbers in one sheet and text in another
            described[name] = column._replace(is_reading=False)
    if len(parts) > 1:
        table = without_overlaps(table, parts, list(described.values()), account)
    names = [key for key in KEYS if key in table] + [name for name in described if name not in KEYS]
    columns = [described[name] for name in names]
    return table[[name for name in dict.fromkeys(with_flags(columns)) if name in table]], columns


def _note_missing_years(parts: list[Part], account: Account) -> None:
    if not any("time" in part.table for part in parts):
        return
    for part in reversed(parts):
        if part.yearless:
            note = _(
                "{place}: the dates have no year, so these rows have no time. Put the year in the sheet's name or "
                "title, or give it with `year`.",
                place=part.place,
            )
            account.note_first(note)


def _on_one_clock(parts: list[Part], account: Account) -> None:
    """A logger that is set up again in summer writes its next file an hour ahead."""
    for part in parts:
        if "time" in part.table:
            part.table["time"] = part.table["time"].dt.tz_localize(None)
    offsets = {part.offset for part in parts if part.offset is not None}
    if len(offsets) < 2:
        return
    if max(offsets) - min(offsets) != 1:
        account.note(_("The sheets or files are in different time zones; each keeps its own clock."))
        return
    for part in parts:
        if part.offset == max(offsets):
            part.table["time"] -= pd.Timedelta(hours=1)
            part.offset = min(offsets)
    account.note(_("Daylight-saving times were moved to standard time."))


def _join_respelled_stages(parts: list[Part]) -> None:
    """原水浊度 in one file and 源水浑浊度 in the next are one column, unless some file has two of that water."""
    by_meaning: dict[tuple[str, str], list[tuple[Part, int]]] = defaultdict(list)
    for part in parts:
        for at, column in enumerate(part.columns):
            if column.measures and column.is_reading and not names_a_line(column.header):
                by_meaning[column.stage, column.measures].append((part, at))
    for (stage, _key), held in by_meaning.items():
        if stage == "process" or len({id(part) for part, _at in held}) < len(held):
            continue
        first = held[0][0].columns[held[0][1]]
        for part, at in held[1:]:
            column = part.columns[at]
            if column.conversion == first.conversion and first.name not in part.table:
                _rename(part, at, column._replace(name=first.name, unit=first.unit))


def _keep_namesakes_apart(parts: list[Part], account: Account) -> None:
    """Known indicators are in one unit by now. Other columns may share a header and nothing else."""
    firsts: dict[str, Column] = {}
    for part in parts:
        for at, column in enumerate(part.columns):
            first = firsts.setdefault(column.name, column)
            if not first.unit and column.unit and first.measures == column.measures:
                firsts[column.name] = column
            if column.key or not _differ_in_meaning(first, column):
                continue
            name = f"{column.name} ({column.unit if column.unit != first.unit else part.name})"
            _rename(part, at, column._replace(name=name))
            account.note(
                _(
                    "“{header}” has another unit or meaning in {place}, and is kept apart as “{name}”.",
                    header=column.header,
                    place=part.place,
                    name=name,
                )
            )


def _rename(part: Part, at: int, column: Column) -> None:
    old = part.columns[at].name
    part.table = part.table.rename(columns={old: column.name, old + SUFFIX: column.name + SUFFIX})
    part.columns[at] = column


def _differ_in_meaning(one: Column, other: Column) -> bool:
    if not one.is_reading or not other.is_reading:
        return False
    differ_in_unit = bool(one.unit and other.unit) and squash(one.unit) != squash(other.unit)
    return differ_in_unit or (one.measures, one.conversion) != (other.measures, other.conversion)


def _end_to_end(parts: list[Part]) -> pd.DataFrame:
    table = pd.concat([part.table for part in parts], ignore_index=True)
    for name in table.columns[table.dtypes == np.dtype(object)]:
        if pd.api.types.infer_dtype(table[name]) in ("mixed", "mixed-integer"):
            table[name] = as_text(table[name]).replace("", None)
    for name in table.columns[table.columns.str.endswith(SUFFIX) | table.columns.isin(KEYS[1:])]:
        table[name] = table[name].fillna("")
    return table

"""From a block of cells to a table with `time`, `station`, `sample_type` and readings."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from clearwell.errors import InputError
from clearwell.messages import _, listed, ngettext
from clearwell.tables import words
from clearwell.tables.columns import read_columns
from clearwell.tables.flags import SUFFIX, Flags
from clearwell.tables.grid import Account, Block, as_text, distinct_cells, map_distinct, where_distinct
from clearwell.tables.long import fill_merged, is_long, stack_sample_types, widen
from clearwell.tables.options import ReadOptions
from clearwell.tables.samples import Column
from clearwell.tables.times import TimeColumns, Times, find_time, read_times
from clearwell.water.headers import parse_header
from clearwell.water.indicators import indicators
from clearwell.water.spelling import plain, squash


@dataclass
class Part:
    """What one block holds. Several parts make one `Samples`."""

    name: str
    place: str
    table: pd.DataFrame
    columns: list[Column]
    date_orders: set[str] = field(default_factory=set)
    yearless: str | None = None  # the header of dates that have no year


def read_block(block: Block, options: ReadOptions, account: Account, order: str | None, keep_rows: bool) -> Part:
    """`order` is the date order that other blocks proved. With `keep_rows`, no row is dropped."""
    block = stack_sample_types(block)
    roles, mapped = _roles(block, options)
    if is_long(block.headers):
        block, keep_rows = widen(block, roles, account), False
        roles, mapped = _roles(block, options)
    taken = roles.pop("ignore", [])
    free = [at for at, name in enumerate(block.headers) if at not in (*mapped, *taken) and not words.is_indicator(name)]
    found = find_time(block, roles, free) or _time_in_titles(block)
    keys: dict[str, object] = {}
    described = []

    station, at = _stations(block, roles, found)
    if found is not None:
        if (
            found.day.dtype.kind == "O"
            and found.day.eq("").any()
            and (found.clock is not None or _takes_turns(station))
        ):
            found.day = fill_merged(as_text(found.day))
        times = read_times(block, found, options, order)
        if times.values is not None:
            keys["time"] = _on_one_clock(times, station, account).array
            taken += found.used
            described.append(Column("time", " + ".join(block.headers[at] for at in found.used)))
    if station is not None:
        keys["station"] = station.array
        taken += [] if at is None else [at]
        described.append(Column("station", "" if at is None else block.headers[at]))
    if (typed := _sample_types(block, roles)) is not None:
        taken.append(typed[1])
        if typed[0].ne("").any():
            keys["sample_type"] = typed[0].array
            described.append(Column("sample_type", block.headers[typed[1]]))

    rest = [at for at in range(len(block.headers)) if at not in taken]
    columns = read_columns(block, rest, mapped, options.decimal, account)
    table = pd.DataFrame(keys | columns.data, index=block.body.index, copy=False)
    _mark_out_of_service(block, roles, table, columns.described, account)
    if not keep_rows:
        keep = _rows_to_keep(block, table, columns.has_reading, found, account)
        table = table if keep.all() else table[keep]
    part = Part(block.name, block.place, table, described + columns.described)
    if found is not None:
        part.date_orders = times.orders
        part.yearless = block.headers[found.used[0]] if times.values is None and found.used else None
    return part


def _roles(block: Block, options: ReadOptions) -> tuple[dict[str, list[int]], dict[int, str]]:
    """Return the columns by role, and the user's own mapping of columns to indicators."""
    wishes = {squash(header): meaning.strip() for header, meaning in options.columns.items()}
    mapped = {at: wishes[squash(header)] for at, header in enumerate(block.headers) if squash(header) in wishes}
    roles = words.columns_by_role(["" if at in mapped else header for at, header in enumerate(block.headers)])
    for at, meaning in list(mapped.items()):
        if meaning in (*words.ROLES, "ignore"):
            roles.setdefault(mapped.pop(at), []).insert(0, at)
        elif meaning.partition("(")[0].strip() not in indicators():
            raise InputError(
                _(
                    "`columns`: {meaning!r} is not an indicator's key, nor time, station, sample_type or ignore. "
                    "The keys are: {keys}.",
                    meaning=meaning,
                    keys=listed(indicators(), most=200),
                )
            )
    # The user's choice of a column for an indicator sets its rivals aside.
    chosen = {meaning.partition("(")[0].strip() for meaning in mapped.values()}
    for at, header in enumerate(block.headers):
        if at not in mapped and (indicator := parse_header(header).indicator) and indicator.key in chosen:
            roles.setdefault("ignore", []).append(at)
    return roles, mapped


def _labelled_in_titles(block: Block, role: str) -> str | None:
    for title in block.titles:
        for label, value in re.findall(
            r"([^\s:]+(?: [a-z]+)?)\s*:\s*(\S+(?: \d+:\S+| [^\s:]+(?!\S|\s*:))*)", plain(title)
        ):
            if (words.role_of(label) or "-")[0] == role:
                return value
    return None


def _time_in_titles(block: Block) -> TimeColumns | None:
    text = _labelled_in_titles(block, "time")
    return None if text is None else TimeColumns(pd.Series(text, block.body.index, "str"), [])


def _stations(
    block: Block, roles: dict[str, list[int]], time: TimeColumns | None
) -> tuple[pd.Series | None, int | None]:
    """Return each row's station and the column that names it."""
    named = [at for role in ("station", "station_code", "water_body") for at in roles.get(role, [])]
    at = next((at for at in named if any(distinct_cells(block.body.iloc[:, at])[1])), None)
    if at is None:
        titled = _labelled_in_titles(block, "station")
        return None if titled is None else pd.Series(titled, block.body.index, "str"), None
    station = fill_merged(map_distinct(block.body.iloc[:, at], lambda name: " ".join(name.lstrip("'").split())))
    if time is None:
        return station, at
    # Two stations may share a name. They show as readings at one time with different codes, rivers or cities.
    for other in [
        other for role in ("station_code", "area", "water_body") for other in roles.get(role, []) if other != at
    ]:
        detail = fill_merged(as_text(block.body.iloc[:, other]))
        rows = pd.DataFrame({"station": station.array, "detail": detail.array})
        if len(rows[rows["detail"] != ""].drop_duplicates()) > station.nunique():
            rows = rows.assign(when=0 if other in roles.get("station_code", []) else time.day.array).drop_duplicates()
            shared = station.isin(rows["station"][rows.duplicated(["station", "when"])]) & (detail != "")
            station = station.mask(shared, station + " (" + detail + ")")
    return station, at


def _takes_turns(station: pd.Series | None) -> bool:
    """Whether stations alternate, as they do under a date that is written once for all of them."""
    return station is not None and bool((station != station.shift()).mean() > 0.9)


def _on_one_clock(times: Times, station: pd.Series | None, account: Account) -> pd.Series:
    """Put a logger's times on standard time, so that no hour repeats or goes missing. Lone samples keep their clock."""
    assert times.values is not None
    if times.offsets is None or times.values.dt.tz is not None:
        return times.values
    rows = pd.DataFrame(
        {"time": times.values.array, "offset": times.offsets, "station": "" if station is None else station.array}
    )
    moves = rows.dropna().sort_values("time").groupby("station")[["time", "offset"]].diff()
    changing = moves.index[(moves["offset"].abs() > 0) & (moves["time"] < pd.Timedelta(hours=13))]
    ahead = (rows["offset"] - rows.groupby("station")["offset"].transform("min")).fillna(0)
    ahead = ahead.where(rows["station"].isin(rows["station"][changing]), 0).to_numpy()
    if ahead.any():
        account.note(_("Daylight-saving times were moved to standard time."))
    return times.values - pd.to_timedelta(ahead, unit="h").as_unit("us")


def _sample_types(block: Block, roles: dict[str, list[int]]) -> tuple[pd.Series, int] | None:
    for at in roles.get("sample_type", []):
        texts = as_text(block.body.iloc[:, at])
        known = {text: words.sample_type_of(text) for text in texts.unique()[:1000]}
        is_vague = squash(block.headers[at]) in ("type", "类型", "水样", "样品名称", "水样名称")
        if any(known.values()) or not is_vague:
            # Names such as "末梢水 1" and "末梢水 2" are different places, so they stay as they are written.
            kinds = list(known.values())
            names = {
                text: text
                if kind is None or (kinds.count(kind) > 1 and re.search(r"\d", text) and kind not in ("blank", "qc"))
                else kind
                for text, kind in known.items()
            }
            return map_distinct(texts, lambda text: names.get(text, text)), at  # noqa: B023
    return None


def _mark_out_of_service(
    block: Block, roles: dict[str, list[int]], table: pd.DataFrame, columns: list[Column], account: Account
) -> None:
    marked = np.zeros(len(table), bool)
    for at in roles.get("status", []):
        marked |= where_distinct(block.body.iloc[:, at], lambda text: words.says("out_of_service", text))
    if not marked.any():
        return
    for column in columns:
        if column.is_reading:
            flags = Flags.of(table, column.name)
            flags.add(marked & table[column.name].notna().to_numpy(), "maintenance")
            table[column.name + SUFFIX] = flags.texts()
    account.note(
        ngettext(
            "{n} row is marked by the station as out of service; its readings are flagged.",
            "{n} rows are marked by the station as out of service; their readings are flagged.",
            int(marked.sum()),
        )
    )


def is_blank(table: pd.DataFrame) -> np.ndarray:
    """Which rows are blanks or other quality-control samples, and so no water's quality."""
    blank = np.zeros(len(table), bool)
    if "sample_type" in table:
        blank |= table["sample_type"].isin(["blank", "qc"]).to_numpy()
    if "station" in table:
        blank |= where_distinct(
            table["station"], lambda name: re.fullmatch(r"(\w+ )?blank( ?\d+)?|.{0,5}空白样?\d*", str(name).lower())
        )
    return blank


def _rows_to_keep(
    block: Block, table: pd.DataFrame, has_reading: np.ndarray, time: TimeColumns | None, account: Account
) -> np.ndarray:
    keep = has_reading.copy()
    account.skip(block.place, block.body[~keep], _("no reading"))
    blank = is_blank(table) & keep
    account.skip(block.place, block.body[blank], _("blank or control sample"))
    keep &= ~blank
    if time is not None and "time" in table and (undated := table["time"].isna().to_numpy() & keep).any():
        worded = undated & as_text(time.day).str.fullmatch(r"[^\d]*[^\W\d][^\d]*").to_numpy(bool)
        account.skip(block.place, block.body[worded], _("a word in place of the time"))
        keep &= ~worded
        if (undated := undated & keep).any():
            account.note(
                ngettext(
                    "{n} row has no readable time ({place}: {text!r}).",
                    "{n} rows have no readable time (first: {place}: {text!r}).",
                    int(undated.sum()),
                    place=block.at(table.index[undated][0]),
                    text=as_text(time.day[undated]).iloc[0],
                )
            )
    return keep

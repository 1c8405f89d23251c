"""Finding the tables in a sheet: titles, headers over several rows, indicators in rows, summaries."""

import re
from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd

from clearwell.errors import InputError
from clearwell.messages import _, ngettext
from clearwell.tables import words
from clearwell.tables.cells import Kind, parse_cell
from clearwell.tables.dates import parse_clock, parse_day
from clearwell.tables.grid import Account, Block, Sheet, distinct_cells, row_place, without_unused
from clearwell.tables.long import is_long
from clearwell.tables.options import MAX_COLUMNS
from clearwell.water.headers import parse_header
from clearwell.water.spelling import squash
from clearwell.water.units import looks_like_unit

_HEAD_ROWS = 200  # a header is sought this far down

Row = list[str]


def find_blocks(sheet: Sheet, account: Account) -> list[Block]:
    filled = sheet.cells.ne("")
    rows, columns = filled.any(axis=1), filled.any()
    cells = sheet.cells if rows.all() and columns.all() else sheet.cells.loc[rows, columns]
    if cells.empty:
        return []
    if (labels := _indicator_column(cells)) is not None:
        return [_block(sheet, *_transposed(cells, labels), account, transposed=True)]
    header = _header_row(_head(cells))
    return [_block(sheet, part, at, account) for part, at in _split_at_repeated_headers(cells, header, sheet, account)]


def _head(cells: pd.DataFrame, rows: int = _HEAD_ROWS) -> list[Row]:
    return cells.iloc[:rows].to_numpy(object).tolist()


def _is_data(cell: str) -> bool:
    """Whether a cell is a reading or starts with a date."""
    if not cell or parse_cell(cell).kind in (Kind.NUMBER, Kind.AMBIGUOUS):
        return bool(cell)
    return any(map(str.isdigit, cell)) and bool(parse_day(re.split(r"[ T](?=\d+:)", cell)[0]) or parse_clock(cell))


def _known(row: Row) -> int:
    return sum(map(words.is_known_header, set(row)))


def _is_title(row: Row) -> bool:
    texts = set(row) - {""}
    return (len(texts) == 1 and len(row) > 1) or any(re.search(r"^\D[^:：]*[:：]|^#", text) for text in texts) > _known(
        row
    )


def _header_row(head: list[Row]) -> int:
    """The row with the most known headers; failing that, the fullest row of text above the first data."""
    candidates, data_rows = [], 0
    for at, row in enumerate(head):
        names = [cell for cell in row if cell and not _is_data(cell)]
        if _is_title(row):
            continue
        if len(names) * 2 > sum(map(bool, row)) and (not data_rows or _known(row) > 1):
            wide = len(set(names)) * 2 > len(row)
            candidates.append((_known(row) if wide or _known(row) > 1 else 0, len(set(names)), -at))
        if len(names) < sum(map(bool, row)) and (data_rows := data_rows + 1) > 12:
            break
    return -max(candidates)[2] if candidates else 0


def _indicator_column(cells: pd.DataFrame) -> int | None:
    """The column that lists the indicators, in a table that has its samples across."""
    head = _head(cells, 60)
    across = max(sum(map(words.is_indicator, set(row))) for row in head[:20])
    header = head[_header_row(head)]
    if len(cells) > MAX_COLUMNS or is_long(header):
        return None
    for at in range(min(3, len(head[0]) - 1)):
        labels = [row[at] for row in head]
        names = list(filter(words.is_indicator, labels))
        lone = len(names) == 1 and not across - 1 and _known(header) < 2 and not any(map(_is_data, labels))
        if len(names) < 1.5 * len(set(names)) and (
            len(set(names)) > max(across, 1) or (lone and names[0] not in header)
        ):
            return at
    return None


def _transposed(cells: pd.DataFrame, labels: int) -> tuple[pd.DataFrame, int]:
    """Turn the table. Titles stay on top, and a corner such as "项目" is named after what its row holds."""
    titles = 0
    while _is_title(row := cells.iloc[titles].tolist()) and not words.is_known_header(row[labels]):
        titles += 1
    turned = cells.iloc[titles:, labels:].T.astype(object)
    turned.index = turned.index + 1
    for at, name in enumerate(turned.iloc[0]):
        if words.is_indicator(name):
            break
        entries = [cell for cell in turned.iloc[1:, at] if cell and not _is_label_of_row(cell)]
        if entries and words.role_of(name) is None and len(set(entries)) > 1 - (len(entries) == 1):
            dated = all(_is_data(cell) and parse_day(re.split(r"[ T](?=\d+:)", cell)[0]) for cell in entries)
            turned.iloc[0, at] = "time" if dated else name if any(map(_is_data, entries)) else "station"
    above = pd.DataFrame(
        [[" ".join(dict.fromkeys(filter(None, row)))] for row in _head(cells, titles)], index=[0] * titles
    )
    turned.columns = range(turned.shape[1])
    return pd.concat([above, turned]).fillna("").astype("str"), titles


def _is_label_of_row(cell: str) -> bool:
    return words.says("limits", cell) or words.says("summary", cell) or words.role_of(cell, "long") is not None


def _split_at_repeated_headers(
    cells: pd.DataFrame, header: int, sheet: Sheet, account: Account
) -> list[tuple[pd.DataFrame, int]]:
    """A header that comes again, after a page break or for another station, may have other columns or titles."""
    names = {name for name in cells.iloc[header] if name and not _is_data(name) and not looks_like_unit(name)}
    matches = np.array([column.isin(names) for _at, column in cells.items()]).sum(axis=0, dtype=np.int16)
    rows = [at for at in np.flatnonzero(matches > 0).tolist() if at > header + 1][:5000]
    rows = [at for at in rows if _repeats_header(cells.iloc[at].tolist(), matches[at])]
    starts, headers, repeats = [0], [header], []
    for at in rows:
        if at <= headers[-1] + 2 and not any(map(_is_data, cells.iloc[headers[-1] + 1 : at].to_numpy(object).flat)):
            continue
        start = at
        while _is_title(above := cells.iloc[start - 1].tolist()) and not any(map(_is_data, above)):
            start -= 1
        same = cells.iloc[at].tolist() == cells.iloc[headers[-1]].tolist()
        if same and start == at and at + 1 < len(cells) and any(map(_is_data, cells.iloc[at + 1])):
            repeats.append(at)
        else:
            starts.append(start)
            headers.append(at)
    account.skip(sheet.place, cells.iloc[repeats], _("repeated header"))
    parts = [cells.iloc[start:end] for start, end in pairwise([*starts, len(cells)])]
    return [
        (part.drop(index=cells.index[repeats], errors="ignore") if repeats else part, at - start)
        for part, start, at in zip(parts, starts, headers, strict=True)
    ]


def _repeats_header(row: Row, matches: int) -> bool:
    return (matches > 1 or _known(row) > 1) and not any(map(_is_data, row)) and not _is_title(row)


def _block(sheet: Sheet, cells: pd.DataFrame, header: int, account: Account, transposed: bool = False) -> Block:
    head = _head(cells, header + 12)
    top, end = header, header + 1
    while top > max(0, header - 2) and not _is_title_above(head[top - 1], head[header]):
        top -= 1
    while end < len(head) and _continues_header(head[end], head[header]):
        end += 1
    limit_rows = [at for at in range(header + 1, end) if _is_limit_row(head[at])]
    below = [head[at] for at in range(header + 1, end) if at not in limit_rows]
    headers = _column_names(head[top:header], head[header], below)
    titles = [" ".join(dict.fromkeys(filter(None, row))) for row in head[:top]]
    block = Block(sheet.place, sheet.name, headers, cells.iloc[end:], titles, sheet.separator, transposed)
    account.skip(sheet.place, cells.iloc[:top], _("title"))
    account.skip(sheet.place, cells.iloc[limit_rows], _("limits or methods"))
    _drop_summaries(block, account)
    if sheet.field_counts is not None and not transposed:
        _check_field_counts(block, sheet.field_counts, cells.index[top:end], account)
    block.body = pd.DataFrame({at: without_unused(column) for at, column in block.body.items()}, copy=False)
    return block


def _is_title_above(row: Row, header: Row) -> bool:
    """A row above the header belongs to it if it names a blank column, or groups repeated names."""
    if any(cell and not name and words.role_of(cell) for cell, name in zip(row, header, strict=True)):
        return False
    if _is_title(row):
        return True
    names = [name for name in header if name]
    groups = len(set(names)) < len(names) or any(map(words.sample_type_of, row))
    return not (groups or any(cell and cell == name for cell, name in zip(row, header, strict=True)))


def _is_limit_row(row: Row) -> bool:
    return any(words.says("limits", cell) for cell in [cell for cell in row if cell][:2])


def _continues_header(row: Row, header: Row) -> bool:
    if _is_limit_row(row):
        return True
    if any(map(_is_data, row)):
        return False
    own = [(cell, name) for cell, name in zip(row, header, strict=True) if cell and cell != name]
    if any(
        looks_like_unit(cell.strip("()（）[]")) and parse_cell(cell).kind is not Kind.MISSING for cell, _name in own
    ):
        return "parameter" not in words.columns_by_role(header, "long")
    repeated = {name for name, count in Counter(header).items() if count > 1} | {""}
    return (
        not own or any(name in repeated for _cell, name in own) or _known([cell for cell, _name in own]) * 2 > len(own)
    )


def _column_names(above: list[Row], header: Row, below: list[Row]) -> list[str]:
    """Join each column's header cells: its name, then what stands under it in brackets, and its group in front."""
    names, last = [], ""
    for at, main in enumerate(header):
        under = [row[at].strip("()（）[]") for row in below if parse_cell(row[at]).kind is not Kind.MISSING]
        over = [row[at] for row in above if row[at]]
        named_below = next(
            (
                cell
                for cell in under
                if words.is_known_header(cell) and words.role_of(cell, "long") is None and not looks_like_unit(cell)
            ),
            "",
        )
        if named_below and not words.is_known_header(main):
            main = named_below
        main = last = main or (over[-1] if over and words.role_of(over[-1]) else last if under else "")
        extras = [cell for cell in dict.fromkeys(under) if cell != main and not _restates(cell, main)]
        names.append(
            " ".join([re.sub(r"\s*[\r\n]\s*|^'(?=[-=+@])", " ", main), *(f"({cell})" for cell in extras)]).strip()
        )
    groups = pd.Series(above[-1] if above else [""] * len(names)).replace("", None).ffill().fillna("").tolist()
    counts = Counter(map(_identity, names))
    return [
        f"{group}: {name}"
        if group
        and group != name
        and words.role_of(name) is None
        and (counts[_identity(name)] > 1 or words.sample_type_of(group))
        else name
        for group, name in zip(groups, names, strict=True)
    ]


def _identity(name: str) -> str:
    indicator = parse_header(name).indicator
    return indicator.key if indicator else name


def _restates(cell: str, main: str) -> bool:
    """Under "时间", a unit row holds its own label or a date format; under "pH", the word pH."""
    return (
        f"({squash(cell)})" in re.sub(r"[(（[](.*?)[])）]", lambda inner: f"({squash(inner[1])})", main)
        or words.role_of(main) is not None
        or (words.role_of(cell, "long") or "-")[0] == "unit"
    )


def _drop_summaries(block: Block, account: Account) -> None:
    """Drop rows that are labelled, in one of the first or the naming columns, as a summary, limits or a footnote."""
    roles = words.columns_by_role(block.headers)
    long = words.columns_by_role(block.headers, "long")
    named = [at for role in ("time", "month", "day", "station") for at in roles.get(role, [])]
    first = [at for at in range(min(2, len(block.headers))) if not words.is_indicator(block.headers[at])]
    labels = sorted({*first, *named} - {at for role, some in long.items() if "parameter" in long for at in some})
    reasons = {"summary": _("summary"), "limits": _("limits or methods"), "footnote": _("footnote")}
    found = np.zeros(len(block.body), np.int8)
    for at in labels:
        codes, distinct = distinct_cells(block.body.iloc[:, at])
        kinds = np.zeros(len(distinct), np.int8)
        for code in np.flatnonzero(distinct.str.contains(r"[^-\d :/.T]")):
            kinds[code] = next((n for n, kind in enumerate(reasons, start=1) if words.says(kind, distinct[code])), 0)
        # A column that says "mean" in most rows describes its data.
        if kinds.any() and np.count_nonzero(kinds[codes]) < (1 if at in named else 0.8) * len(codes):
            found = np.maximum(found, kinds[codes])
    if found.any():
        for n, reason in enumerate(reasons.values(), start=1):
            account.skip(block.place, block.body[found == n], reason)
        block.body = block.body[found == 0]


def _check_field_counts(block: Block, counts: pd.Series, header_rows: pd.Index, account: Account) -> None:
    """A separator too many, as in an unquoted 1,210, shifts readings into the wrong columns."""
    expected, counts = counts.loc[header_rows].max(), counts.reindex(block.body.index)
    beyond = block.body.loc[:, block.body.columns >= expected].ne("").any(axis=1)
    if beyond.any():
        row = beyond.idxmax()
        raise InputError(
            _(
                "{place} has {count} fields, but the header has {expected}. A number or a name may hold an "
                "unquoted {separator!r}; put it in quotation marks.",
                place=row_place(block.place, row),
                count=counts[row],
                expected=expected,
                separator=block.separator,
            )
        )
    named = max((column for column, name in zip(block.body.columns, block.headers, strict=True) if name), default=0)
    if len(short := counts.index[counts <= named]):
        account.note(
            ngettext(
                "{n} line has fewer fields than the header ({place}); its last columns were taken as empty.",
                "{n} lines have fewer fields than the header (first: {place}); their last columns were taken as empty.",
                len(short),
                place=row_place(block.place, short[0]),
            )
        )

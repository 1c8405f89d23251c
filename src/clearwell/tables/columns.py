"""Deciding what each column of readings is, and settling two columns that claim one indicator."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from clearwell.messages import _, listed
from clearwell.tables import words
from clearwell.tables.cells import Kind, parse_cell
from clearwell.tables.flags import SUFFIX, Flags
from clearwell.tables.grid import Account, Block, as_text, distinct_cells, map_distinct
from clearwell.tables.long import qualifier_sign
from clearwell.tables.numbers import Numbers, decimal_mark, is_typed_number, marks_with_commas, parse_numbers
from clearwell.tables.options import column_as
from clearwell.tables.readings import Reading, as_reading
from clearwell.tables.samples import Column
from clearwell.water.headers import Header, parse_header
from clearwell.water.indicators import indicators
from clearwell.water.units import conversion, parse_unit

_QUALIFIER_WORD = r"qualifier|qual|remark|flag|sign|符号|标记|标识"


@dataclass
class Columns:
    """A block's columns other than time, station and the like."""

    data: dict[str, object] = field(default_factory=dict)
    described: list[Column] = field(default_factory=list)
    has_reading: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))


def read_columns(
    block: Block, positions: list[int], mapped: dict[int, str], decimal: str | None, account: Account
) -> Columns:
    own_flags, qualifiers = _companions(block, positions)
    positions = [at for at in positions if at not in (*own_flags.values(), *qualifiers.values())]
    marks = {} if decimal else marks_with_commas(block, positions)
    found: dict[int, Reading | pd.Series] = {}
    headers = {at: _header(block, at, mapped.get(at)) for at in positions}
    for at, header in headers.items():
        name, column = block.headers[at], block.body.iloc[:, at]
        if _is_label(column, header, name, block.is_frame):
            found[at] = _as_label(column, block.is_frame)
            continue
        numbers = parse_numbers(block, at, decimal or decimal_mark(block, at, marks))
        count = int(np.count_nonzero(~np.isnan(numbers.values)))
        if header.indicator is None and (numbers.unread >= max(count, 1) or len(numbers.units) > 1):
            found[at] = _as_label(column, block.is_frame)
            continue
        if at in qualifiers:
            _apply_qualifiers(numbers, as_text(block.body.iloc[:, qualifiers[at]]))
        if at in own_flags:
            texts = as_text(block.body.iloc[:, own_flags[at]]).str.lstrip("'")
            numbers.flags.add((texts != "").to_numpy(), texts[texts != ""].tolist())
        found[at] = as_reading(name, header, numbers, account, trusted=at in mapped or name in indicators())
    return _gather(block, found, headers, account)


def _header(block: Block, at: int, mapped: str | None) -> Header:
    name = block.headers[at]
    header = parse_header(name)
    if mapped:
        key = mapped.partition("(")[0].strip()
        header = parse_header(mapped if "(" in mapped else name, key)
    # "单位：mg/L" above a table is the unit of every concentration that names none.
    titled = re.search(r"(?:单位|units?)\s*[:：]\s*([^\s,，;；(（)）]+)", " ".join(block.titles), re.IGNORECASE)
    if titled and header.indicator and header.conversion and not header.unit:
        change, unit = conversion(titled[1], header.indicator.unit), parse_unit(titled[1])
        if change and unit and unit.kind == "concentration":
            factor = header.conversion.factor * change.factor
            header = replace(header, unit=titled[1], conversion=change._replace(factor=factor))
    return header


def _companions(block: Block, positions: list[int]) -> tuple[dict[int, int], dict[int, int]]:
    """Pair columns with our own `<name>_flag` columns, and with a laboratory's columns of "<" signs."""
    by_name = {block.headers[at]: at for at in positions}
    own = {
        by_name[name.removesuffix(SUFFIX)]: at
        for name, at in by_name.items()
        if name.removesuffix(SUFFIX) in by_name and name.endswith(SUFFIX)
    }
    theirs = {}
    for at in set(positions) - set(own.values()):
        column = block.body.iloc[:, at]
        stem = re.sub(rf"[\W_]*(?:{_QUALIFIER_WORD})\W*$", "", block.headers[at], flags=re.IGNORECASE)
        cells = distinct_cells(column)[1] if column.dtype.kind == "O" else pd.Index([])
        if stem == block.headers[at] and not cells.isin(["<", ">", "＜", "＞"]).any():
            continue
        if len(cells) > 12 or not any(map(qualifier_sign, cells)) or any(re.search(r"\d", cell) for cell in cells):
            continue
        key = parse_header(stem).indicator
        named = [
            other
            for other in (at - 1, at + 1, *positions)
            if other in positions
            and other != at
            and stem
            and (block.headers[other].startswith(stem) or (key and parse_header(block.headers[other]).indicator is key))
        ]
        # A sign is written before its number; a flag or remark, after.
        beside = at - 1 if at + 1 not in positions or re.search("flag|remark|标", block.headers[at].lower()) else at + 1
        if (owner := next(iter(named), beside)) in positions:
            theirs[owner] = at
    return own, theirs


def _apply_qualifiers(numbers: Numbers, qualifiers: pd.Series) -> None:
    signs = map_distinct(qualifiers, qualifier_sign).to_numpy(object)
    unmarked = ~numbers.flags.has("<", ">", "unread")
    below = (signs == "<") & unmarked
    numbers.values[below] = np.nan_to_num(numbers.values[below]) / 2
    numbers.flags.add(below, "<")
    numbers.flags.add((signs == ">") & unmarked, ">")


def _is_label(column: pd.Series, header: Header, name: str, is_frame: bool) -> bool:
    if header.indicator is not None:
        return header.indicator.is_text
    if is_typed_number(column):
        return False
    if column.dtype.kind != "O" or (is_frame and isinstance(column.dtype, pd.CategoricalDtype)):
        return True
    cells = distinct_cells(column)[1][:2000]
    if name.endswith(SUFFIX) or any(re.fullmatch(r"0\d+|\d{16,}", cell) for cell in cells):
        return True  # as a number, a code would lose its zeros or its last digits
    said = [cell for cell in cells if parse_cell(cell).kind is not Kind.MISSING]
    return bool(said) and not header.unit and not any(re.search(r"\d", cell) for cell in said)


def _as_label(column: pd.Series, is_frame: bool) -> pd.Series:
    if is_frame:
        return column
    column = as_text(column)
    lowered = column.iloc[:100].str.lower()
    if lowered.isin(["true", "false"]).all() and column.str.lower().isin(["true", "false"]).all():
        return column.str.lower() == "true"
    return column.str.replace(r"^'([-=+@])", r"\1", regex=True).replace("", None)


def _gather(
    block: Block, found: dict[int, Reading | pd.Series], headers: dict[int, Header], account: Account
) -> Columns:
    claims = defaultdict(list)
    for at, reading in found.items():
        if isinstance(reading, Reading) and reading.indicator:
            claims[reading.indicator.key].append(at)
    unused = {
        at: header.indicator.key for at, header in headers.items() if header.indicator and not header.indicator.is_text
    }
    for key, rivals in claims.items():
        readings = [reading for at in rivals if isinstance(reading := found[at], Reading)]
        merged = readings[0] if len(rivals) == 1 else _merged(readings) if block.pivoted else None
        if merged is not None:
            found[rivals[0]] = merged
            for at in rivals:
                del unused[at]
            for at in rivals[1:]:
                del found[at]
            continue
        account.note(
            _(
                "Several columns hold {key} ({names}), so none is read as it. Choose one with {option}.",
                key=key,
                option=column_as(key),
                names=listed(block.headers[at] for at in rivals),
            )
        )
        for at in rivals:
            numbers = parse_numbers(
                block, at, "." if block.pivoted else decimal_mark(block, at, marks_with_commas(block, list(found)))
            )
            found[at] = as_reading(block.headers[at], Header(unit=headers[at].unit), numbers, account, trusted=False)

    columns = Columns(has_reading=np.zeros(len(block.body), bool))
    for at, reading in found.items():
        header = block.headers[at] or _("column {n}", n=at + 1)
        indicator = reading.indicator if isinstance(reading, Reading) else headers[at].indicator
        name = _free_name(indicator.key if indicator else header, columns.data, taken=at in unused)
        unit = indicator.shown_unit if indicator else reading.unit if isinstance(reading, Reading) else ""
        is_reading = (words.role_of(header) or "-")[0] not in ("id", "verdict", "year", "depth")
        if isinstance(reading, Reading):
            _add_reading(columns, name, reading, block.body.iloc[:, at], is_reading)
        else:
            columns.data[name] = reading.array
            if indicator:
                columns.has_reading |= reading.notna().to_numpy()
        resembled = headers[at].resembles
        described = Column(name, header, indicator.key if indicator else None, unit, headers[at].unit)
        described = described._replace(not_read_as=unused.get(at) or (resembled.key if resembled else None))
        if isinstance(reading, Reading):
            described = described._replace(
                is_reading=is_reading,
                assumed_unit=reading.assumed_unit,
                may_be_codmn=reading.may_be_codmn,
                assumed_basis=headers[at].bare,
            )
        columns.described.append(described)
    return columns


def _free_name(name: str, used: dict[str, object], taken: bool) -> str:
    """A column that was refused as an indicator must not sit under that indicator's key."""
    free, count = name, 1
    while free in used or free in ("time", "station") or (taken and free in indicators()):
        count += 1
        free = f"{name} #{count}"
    return free


def _add_reading(columns: Columns, name: str, reading: Reading, source: pd.Series, counts: bool) -> None:
    values = reading.values
    present = ~np.isnan(values)
    whole = reading.indicator is None and source.dtype.kind != "f" and present.all() and not (values % 1).any()
    columns.data[name] = values.astype(np.int64) if whole and np.abs(values).max(initial=0) < 2**53 else values
    if reading.flags:
        columns.data[name + SUFFIX] = reading.flags.texts()
    if counts:
        columns.has_reading |= present | reading.flags.has("impossible")


def _merged(readings: list[Reading]) -> Reading | None:
    """Join one indicator's results in several units or bases. None if they differ where they overlap."""
    first, *others = sorted(readings, key=lambda reading: reading.converted_basis)
    values, texts = first.values.copy(), first.flags.texts().copy()
    for other in others:
        both = ~np.isnan(values) & ~np.isnan(other.values)
        if not other.converted_basis and not np.allclose(values[both], other.values[both], rtol=0.02, atol=0):
            return None
        gaps = np.isnan(values) & (~np.isnan(other.values) | (texts == ""))
        values[gaps], texts[gaps] = other.values[gaps], other.flags.texts()[gaps]
    return replace(first, values=values, flags=Flags.from_column(pd.Series(texts)))

"""Whether a column holds dates or clock times, judged on a few of its cells."""

import re
from itertools import pairwise

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clearwell.tables.clocks import is_clock
from clearwell.tables.dates import LEAP_YEAR, NO_DAY, TIME_OF_DAY_START, Day, is_real, parse_day
from clearwell.tables.grid import as_text
from clearwell.tables.roc_years import marked_by_neighbours
from clearwell.tables.titled_dates import MONTH_NAME
from clearwell.water.spelling import plain

_SURELY_A_DATE = re.compile(
    rf"\d+\D+\d+\D+\d+|\d{{4}}\s*[-/年]\s*[\dq]|[a-z]{{3}}\W+\d{{4}}|\d{{4}} ?q|q\d\W\d{{4}}|[月季]|{MONTH_NAME}"
)
_WHOLE_DATE = (
    r"(?:民[国國] ?)?\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{7,8}|\d{1,2}-[A-Za-z]{3}-\d{2,4}"
    r"|\d{1,2} [A-Za-z]{3,9},? \d{4}|[A-Za-z]{3,9} \d{1,2},? \d{4}"
)
# Whatever follows a whole date is its clock. After part of a date, only what looks like a clock is.
_SPLIT = (
    rf"^(?:(?P<whole>{_WHOLE_DATE})[\sT_,]+(?P<after>.*)"
    r"|(?P<chinese>.*?月[^日号號]{1,3}[日号號])[\s,]*(?P<rest>.*)"
    rf"|(?P<day>.*?)(?:(?:^|[\sT_,]+|[日号號])(?P<clock>{TIME_OF_DAY_START}.*))?)$"
)


def split_dates(cells: pa.Array) -> tuple[pd.Series, pd.Series]:
    """Return each cell's date and its clock, as text."""
    split = pc.extract_regex(pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "\n", " "), _SPLIT)
    nothing = pa.scalar("", split.field("day").type)
    days = pc.binary_join_element_wise(*map(split.field, ("whole", "chinese", "day")), nothing)
    clocks = pc.binary_join_element_wise(*map(split.field, ("after", "rest", "clock")), nothing)
    return days.to_pandas(), clocks.to_pandas()


def split_date(cell: str) -> tuple[str, str]:
    found = re.match(_SPLIT, plain(cell))
    assert found is not None  # the last form fits any line
    parts = found.groupdict("")
    return parts["whole"] + parts["chinese"] + parts["day"], parts["after"] + parts["rest"] + parts["clock"]


def some_cells(column: pd.Series) -> list[str]:
    spread_out = column.iloc[:: max(1, len(column) // 2000)]
    if column.dtype.kind == "M":  # slow to write out, and none is blank once the gaps are gone
        spread_out = spread_out.dropna()
        spread_out = spread_out.iloc[:: max(1, len(spread_out) // 40)]
    cells = [cell for cell in as_text(spread_out).tolist() if cell]
    return [cell[:80] for cell in cells[:: max(1, len(cells) // 40)]]


def mostly(pattern: str, cells: list[str]) -> bool:
    return sum(bool(re.fullmatch(pattern, plain(cell).lower())) for cell in cells) > len(cells) / 2


def holds_clocks(column: pd.Series) -> bool:
    """Small numbers pass, so that under an unknown header this is no proof."""
    cells = some_cells(column)
    clocks = [cell for cell in cells if is_clock(cell)]
    return len(clocks) > len(cells) / 2 and not all(re.fullmatch(r"(19|20)\d\d", cell) for cell in clocks)


def holds_dates(column: pd.Series, *, named: bool) -> bool:
    """Where the header has `named` it a time, a number such as 5.13 or 45425 is enough."""
    return bool(some_days(column, named=named))


def some_days(column: pd.Series, *, named: bool) -> list[Day]:
    """A few of a column's dates; none unless most of its cells are dates."""
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if column.dtype.kind in "iufb" and not named:
        return []
    cells = some_cells(column)
    if column.dtype.kind == "M" and not cells:
        return [Day((LEAP_YEAR, 1, 1))]
    likely = [cell for cell in cells if named or _SURELY_A_DATE.search(plain(cell).lower())]
    split = [split_date(cell) for cell in likely if not NO_DAY.match(cell)]
    written = [day for day, clock in split if named or is_clock(clock)]  # a remark may start with a date
    days = map(parse_day, marked_by_neighbours(written))
    real = [day for day in days if day and is_real(day)]
    return real if len(real) > len(cells) / 2 else []


def holds_dates_with_clocks(column: pd.Series) -> bool:
    clocks = [split_date(cell)[1] for cell in some_cells(column)]
    return any(re.search("[1-9]", clock) for clock in clocks) and holds_dates(column, named=True)


def holds_decimal_months(column: pd.Series) -> bool:
    """Whether numbers such as 2021.3 count months. Readings would leave the twelve endings, or move unevenly."""
    cells = [cell for cell in as_text(column.iloc[:2000]).unique() if cell]
    if not all(re.fullmatch(r"(?:19[5-9]|20[0-5])\d\.(?:0?[1-9]|1[0-2])", cell) for cell in cells):
        return False
    months = [12 * int(cell[:4]) + int(cell[5:]) for cell in cells]
    steps = [later - earlier for earlier, later in pairwise(months)]
    if len(steps) < 2:
        return False
    usual = max(steps, key=steps.count)
    octobers = sum(cell.endswith(".1") for cell in cells)  # each may make two odd steps
    return abs(usual) <= 6 and steps.count(usual) >= max(2, 0.75 * (len(steps) - 2 * octobers))

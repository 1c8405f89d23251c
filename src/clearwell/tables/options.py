"""What a user can tell the reader, and how much it will read."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from clearwell.errors import InputError
from clearwell.messages import _, listed
from clearwell.parameters import parameter
from clearwell.tables.corrections import require_meaning
from clearwell.tables.zones import zone_named

MAX_FILE_BYTES = 500_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_CELLS = 50_000_000
MAX_COLUMNS = 5_000
ANY_HEADER = "…"


@dataclass(frozen=True)
class ReadOptions:
    """Each is needed only where the file cannot settle the matter; the reader's message then names it."""

    columns: Mapping[str, str] = field(default_factory=dict)  # header -> key, "key (unit)", a role, or "ignore"
    date_order: str | None = None
    decimal: str | None = None
    year: int | None = None
    timezone: str | None = None
    sheet: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.date_order not in (None, "dmy", "mdy", "ymd"):
            choices = listed(parameter("date_order", order) for order in ("dmy", "mdy", "ymd"))
            raise InputError(
                _("{text!r} is no order of dates. Give one of: {choices}.", text=self.date_order, choices=choices)
            )
        if self.decimal not in (None, ".", ","):
            raise InputError(_("`decimal` takes a point or a comma."))
        if self.year is not None and not 1800 <= self.year <= 2200:
            raise InputError(_("`year` takes a year with four digits, such as 2024."))
        if self.timezone:
            zone_named(self.timezone)
        for header, meaning in self.columns.items():
            require_meaning(header, meaning)


def column_as(meaning: str, header: str = ANY_HEADER) -> str:
    """Name the correction that would read a column so, for a message."""
    return parameter("columns", {header: meaning})


def require_size(place: str, rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS or columns > MAX_COLUMNS:
        raise InputError(
            _(
                "{place} spans {rows:,} rows and {columns:,} columns; the limits are {cells:,} cells and {most:,} "
                "columns. Split it, or delete stray cells far from the table.",
                place=place,
                rows=rows,
                columns=columns,
                cells=MAX_CELLS,
                most=MAX_COLUMNS,
            )
        )

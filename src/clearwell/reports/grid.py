"""A listing packed for the grid on a page: each column's distinct texts, and a code for each row."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from clearwell.listings import Heading, Listing, column_texts
from clearwell.messages import _
from clearwell.reports.layout import identifying_columns, text_width
from clearwell.reports.wording import in_titles

# Within these a table is a few megabytes, and a search answers as it is typed.
MOST_CELLS, MOST_ROWS, MOST_COLUMNS = 1_000_000, 50_000, 250
PAGE_ROWS = 20


@dataclass(frozen=True)
class GridColumn:
    title: str
    unit: str
    texts: list[str]  # the first is the blank
    codes: list[int]
    colours: dict[int, str]  # by code
    is_number: bool
    is_ordered: bool  # whether the codes sort it; the browser sorts words, as it knows the order of Chinese
    width: int  # of the longest text


@dataclass(frozen=True)
class Grid:
    title: str
    rows: int
    columns: list[GridColumn]
    identifying: int
    left_out: list[str]  # sentences on what did not fit

    @property
    def for_script(self) -> dict[str, Any]:
        return {
            "rows": self.rows,
            "pageRows": PAGE_ROWS,
            "identifying": self.identifying,
            "columns": [vars(column) for column in self.columns],
            "words": _words(),
        }


def grid(listing: Listing, most_rows: int = MOST_ROWS) -> Grid:
    all_rows, all_columns = listing.table.shape
    columns = min(all_columns, MOST_COLUMNS)
    rows = min(all_rows, most_rows, MOST_CELLS // columns)
    shown, left_out = replace(listing, table=listing.table.iloc[:rows, :columns]), []
    if rows < all_rows:
        left_out.append(
            _(
                "Only the first {shown:,} of {all:,} rows are on this page, to search or sort. The rest are in the "
                "Excel or CSV file.",
                shown=rows,
                all=all_rows,
            )
        )
    if columns < all_columns:
        left_out.append(
            _(
                "Only the first {shown:,} of {all:,} columns are on this page. The rest are in the Excel or CSV file.",
                shown=columns,
                all=all_columns,
            )
        )
    packed = [_packed(shown.heading(name), column.reset_index(drop=True)) for name, column in shown.table.items()]
    return Grid(listing.title, rows, packed, identifying_columns(shown), left_out)


def _packed(heading: Heading, column: pd.Series) -> GridColumn:
    cells, order = np.array(column_texts(heading, column), object), _order(heading, column)
    in_order = cells if order is None else cells[order]
    distinct = pd.Index(["", *in_order], dtype=object).unique()
    codes, colours = distinct.get_indexer(pd.Index(cells, dtype=object)), {}
    if heading.colours:
        for row, value in column.drop_duplicates().items():
            if str(value) in heading.colours:
                colours[int(codes[row])] = heading.colours[str(value)]
    is_number = column.dtype.kind in "iuf" and not heading.words
    texts = list(distinct) if is_number else [in_titles(text) for text in distinct]
    return GridColumn(
        title=heading.title,
        unit=heading.unit,
        texts=texts,
        codes=codes.tolist(),
        colours=colours,
        is_number=is_number,
        is_ordered=order is not None,
        width=max(map(text_width, texts)),
    )


def _order(heading: Heading, column: pd.Series) -> pd.Index | None:
    """The rows from least to greatest, or None for words. Classes go in the order of their colours."""
    if heading.colours:
        ranks = {code: rank for rank, code in enumerate(heading.colours)}
        return column.astype("str").map(ranks).sort_values().index
    if column.dtype.kind in "iufbmM" or (isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered):
        return column.sort_values().index
    return None


def _words() -> dict[str, Any]:
    """The script fills the blanks."""
    return {
        "search": _("Search this table"),
        "sort": _("Sort by this column"),
        "none": _("No row matches the search."),
        "all": _("Rows: {all}", all="{all}"),
        "found": _("Rows found: {found} of {all}", found="{found}", all="{all}"),
        "printed": _(
            "The first {shown} of {all} rows are printed. Search to narrow them, or print the Excel file.",
            shown="{shown}",
            all="{all}",
        ),
        "pager": {
            "first": "«",
            "prev": "‹",
            "next": "›",
            "last": "»",
            "first_title": _("First page"),
            "prev_title": _("Previous page"),
            "next_title": _("Next page"),
            "last_title": _("Last page"),
            "page_title": _("Go to page"),
            "page_size": _("Rows on a page"),
        },
    }

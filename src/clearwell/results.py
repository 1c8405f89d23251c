"""What every job's result offers, so that the front doors can show and save any of them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from math import floor, isfinite, log10
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from clearwell.messages import _, language
from clearwell.titles import fixed_column_title

_SHARES = ("p_exceed", "coverage", "crossed", "probability", "recall", "mape", "largest_relative_error")


class Result(ABC):
    kind: ClassVar[str]  # names the module of `clearwell.reports` that draws it
    if TYPE_CHECKING:  # at run time, pydantic would make these fields of every model that is also a result

        @property
        def table(self) -> pd.DataFrame: ...

        @property
        def notes(self) -> list[str]: ...

    @property
    @abstractmethod
    def headline(self) -> str:
        """The answer in one sentence."""

    @property
    def remarks(self) -> list[str]:
        """How far to trust the answer. These travel with it; `notes` are about the input."""
        return []

    @property
    def facts(self) -> Mapping[str, Any]:
        """The summary for a program, under names that do not change with the language."""
        return {}

    @property
    def details(self) -> Mapping[str, pd.DataFrame]:
        """Further tables, by a name that does not change with the language."""
        return {}

    @property
    def shown(self) -> pd.DataFrame:
        """The table that says most on one screen."""
        return self.table

    def __repr__(self) -> str:
        return "\n".join([self.headline, table_text(self.shown), *self.remarks])

    def __str__(self) -> str:
        return repr(self)


def number_text(value: float, digits: int = 3) -> str:
    """Round for people, never to an exponent.

    >>> number_text(0.000123456), number_text(4.5), number_text(123456.7)
    ('0.000123', '4.50', '123,457')
    """
    if value == 0 or not isfinite(value):
        return "0" if value == 0 else ""
    return f"{value:,.{min(max(digits - 1 - floor(log10(abs(value))), 0), 12)}f}"


def time_text(time: pd.Timestamp) -> str:
    return f"{time:%Y-%m-%d %H:%M}".removesuffix(" 00:00")


def as_texts(table: pd.DataFrame) -> pd.DataFrame:
    """Every cell as it is shown to people."""
    return pd.DataFrame({name: _column_texts(str(name), column) for name, column in table.items()})


def _column_texts(name: str, column: pd.Series) -> list[str]:
    known = column.dropna()
    if column.dtype.kind == "M":
        has_clock = (known != known.dt.normalize()).any()
        return list(column.dt.strftime("%Y-%m-%d %H:%M" if has_clock else "%Y-%m-%d").fillna(""))
    if column.dtype.kind == "f" and (name in _SHARES or name.startswith("share_")):
        return ["" if pd.isna(value) else f"{value:.1%}" for value in column]
    if column.dtype.kind == "f" and len(known):
        places = [len(number_text(value, 4).partition(".")[2].rstrip("0")) for value in known]
        sizes = known.abs()[known != 0]
        if sizes.empty or sizes.max() < 30 * sizes.min():  # like numbers line up; unlike ones each keep their digits
            return ["" if pd.isna(value) else f"{value:,.{max(places)}f}" for value in column]
    return [_cell_text(value) for value in column]


def _cell_text(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return _("yes") if value else _("no")
    if isinstance(value, float) and "." in (text := number_text(value, 4)):
        return text.rstrip("0").rstrip(".")
    return "" if pd.isna(value) else number_text(value) if isinstance(value, float) else str(value)


def table_text(table: pd.DataFrame, most: int = 60) -> str:
    if table.empty:
        return ""
    texts = as_texts(table.head(most))
    if language() != "en":  # in English, the names that programs use are readable as they are
        texts = texts.set_axis([fixed_column_title(str(name)) for name in texts], axis=1)
    with pd.option_context("display.unicode.east_asian_width", True):
        text = texts.to_string(index=False)
    if len(table) <= most:
        return text
    return text + "\n" + _("... and {n:,} more rows; --out writes them all.", n=len(table) - most)

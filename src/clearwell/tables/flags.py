"""The text in a `<name>_flag` column: words joined by "; ", each with the raw cell after ": " where it was left out."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from clearwell.tables.grid import distinct_cells, rows_with, text_array

SUFFIX = "_flag"
LEFT_OUT = ("impossible", "unread", "rejected")
DOUBTFUL = ("spike", "stuck", "filled", "maintenance", "stray_date")
UNSURE_COD = "unsure_cod"  # a COD that may be the permanganate index


class Flags:
    """One column's flags, as a code per row into a short list of texts."""

    def __init__(self, rows: int) -> None:
        self._texts = [""]
        self._codes = np.zeros(rows, np.int8)  # widened as the texts grow in number

    @classmethod
    def from_codes(cls, texts: Sequence[str] | np.ndarray, codes: np.ndarray) -> Self:
        flags = cls(0)
        renumbered, distinct = pd.factorize(np.array(["", *texts], object))
        flags._texts, flags._codes = list(distinct), renumbered[1:].astype(_code_type(len(distinct)))[codes]
        return flags

    @classmethod
    def from_column(cls, column: pd.Series) -> Self:
        marked = np.flatnonzero(column.array != "")  # few rows have a flag
        codes, distinct = distinct_cells(column.iloc[marked])
        flags = cls(len(column))
        flags._extend(distinct)
        flags._codes[marked] = np.where(distinct == "", 0, np.arange(len(distinct)) + 1)[codes]
        return flags

    @classmethod
    def of(cls, table: pd.DataFrame, name: str) -> Self:
        return cls.from_column(table[name + SUFFIX]) if name + SUFFIX in table else cls(len(table))

    @staticmethod
    def with_raw(word: str, raw: str) -> str:
        return f"{word}: {raw[:40].replace(';', ',')}"

    def __bool__(self) -> bool:
        return bool(self._codes.any())

    def has(self, *words: str) -> np.ndarray:
        wanted = [any(part.partition(":")[0] in words for part in text.split("; ")) for text in self._texts]
        return rows_with(self._codes, np.array(wanted))

    def counts(self, *words: str) -> dict[str, int]:
        """The number of rows with each of these words that occurs."""
        used = "".join(self._texts)
        counts = {word: int(np.count_nonzero(self.has(word))) for word in words if word in used}
        return {word: count for word, count in counts.items() if count}

    def add(self, rows: np.ndarray, texts: str | Sequence[str]) -> None:
        """Add one text to all of `rows`, a mask or positions, or one text to each."""
        old = self._codes[rows]
        if not len(old):
            return
        if isinstance(texts, str):
            added, distinct = 0, [texts]
        else:
            added, distinct = pd.factorize(np.array(texts, object))
        pairs, inverse = np.unique(old.astype(np.int64) * len(distinct) + added, return_inverse=True)
        first, joined = len(self._texts), []
        for before, word in zip(*np.divmod(pairs, len(distinct)), strict=True):
            parts = [*self._texts[before].split("; "), *distinct[word].split("; ")]
            joined.append("; ".join(dict.fromkeys(filter(None, parts))))
        self._extend(joined)
        self._codes[rows] = first + inverse

    def _extend(self, texts: Iterable[str]) -> None:
        self._texts += list(texts)
        self._codes = self._codes.astype(_code_type(len(self._texts)), copy=False)

    def without(self, word: str) -> Self:
        texts = ["; ".join(part for part in text.split("; ") if part != word) for text in self._texts]
        return self.from_codes(texts, self._codes)

    def texts(self) -> Any:
        return text_array(self._texts, self._codes)


def _code_type(texts: int) -> np.dtype:
    return np.min_scalar_type(-texts)

"""Putting columns on the scale that a model learns on. Everything here is fitted on training rows only."""

import warnings
from collections.abc import Callable
from typing import Self

import numpy as np

from clearwell.learning.stored import Array, Stored

_Statistic = Callable[[np.ndarray, int], np.ndarray]  # of a table, along an axis


class Transform(Stored):
    """`log(x + shift)` for a skewed column that is never negative; without a shift, no change."""

    shift: float | None = None

    @classmethod
    def suited_to(cls, values: np.ndarray, offset: float = 0.2) -> Self:
        """`offset` is the shift as a share of the median; it keeps readings near zero from dominating."""
        known = values[~np.isnan(values)]
        if len(known) < 3 or known.min() < 0 or len(np.unique(known)) < 3:
            return cls()
        low, middle, high = np.quantile(known, [0.05, 0.5, 0.95])
        skewed = high - middle > 1.3 * (middle - low) or known.max() > 5 * high
        return cls(shift=offset * float(np.median(known[known > 0]))) if skewed else cls()

    def apply(self, values: np.ndarray) -> np.ndarray:
        if self.shift is None:
            return values
        # Below zero, which training never saw, it goes on as a straight line.
        return np.log(np.maximum(values, 0) + self.shift) + np.minimum(values, 0) / self.shift

    def undo(self, transformed: np.ndarray) -> np.ndarray:
        if self.shift is None:
            return transformed
        zero = np.log(self.shift)
        return np.exp(np.clip(transformed, zero, 200)) - self.shift + np.minimum(transformed - zero, 0) * self.shift


class Scaler(Stored):
    """Centres and scales each column, sets a missing value to `fill`, and clips to `± clip`."""

    centre: Array
    spread: Array
    fill: Array
    clip: float | None = None

    @classmethod
    def standard(cls, table: np.ndarray, clip: float | None = 4.0) -> Self:
        return cls._from(table, np.nanmean, np.nanstd, clip)

    @classmethod
    def to_range(cls, table: np.ndarray) -> Self:
        """Map the training range to [-1, 1], as the papers do."""

        def middle(table: np.ndarray, axis: int) -> np.ndarray:
            return (np.nanmax(table, axis) + np.nanmin(table, axis)) / 2

        return cls._from(table, middle, lambda table, axis: np.nanmax(table, axis) - middle(table, axis), None)

    @classmethod
    def _from(cls, table: np.ndarray, centre_of: _Statistic, spread_of: _Statistic, clip: float | None) -> Self:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a column may be all missing
            centre, spread, fill = (np.nan_to_num(of(table, 0)) for of in (centre_of, spread_of, np.nanmedian))
        # Nothing was learned from a column that never varied, so it gets no say later either.
        return cls(centre=centre, spread=np.where(spread > 1e-9 * np.abs(centre), spread, 0), fill=fill, clip=clip)

    def apply(self, table: np.ndarray) -> np.ndarray:
        scaled = (np.where(np.isnan(table), self.fill, table) - self.centre) / np.where(
            self.spread, self.spread, np.inf
        )
        return scaled if self.clip is None else np.clip(scaled, -self.clip, self.clip)

    def undo(self, scaled: np.ndarray) -> np.ndarray:
        return scaled * self.spread + self.centre

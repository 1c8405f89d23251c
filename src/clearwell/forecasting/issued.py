"""Forecasts as they were issued, and the record of them that a model keeps."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from clearwell.forecasting.crossings import consistent
from clearwell.forecasting.limits import WarningLimit
from clearwell.learning.stored import Array, PackedArray, Stored

_MAY_BE_REAL = 1 / 3  # a judgement, since few series have leaps enough to count: too large to ignore, too small to warn


@dataclass(frozen=True)
class Issued:
    """Arrays of [origin, step], in the target's own unit. Without a limit the chances are NaN."""

    forecast: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    p_exceed: np.ndarray
    p_any: np.ndarray
    errors_seen: np.ndarray
    choice: np.ndarray

    @classmethod
    def stacked(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def take(self, rows: np.ndarray | slice, steps: np.ndarray | slice = slice(None)) -> Self:
        return type(self)(**{name: values[rows, steps] for name, values in vars(self).items()})

    def then_steps(self, longer: Self) -> Self:
        """Add the further steps of a longer forecast from the same origins."""
        reach = self.forecast.shape[1]
        further = replace(longer, p_any=longer.p_any - longer.p_any[:, reach - 1, None] + self.p_any[:, -1:])
        names = [field.name for field in fields(self)]
        return type(self)(*(np.hstack([getattr(self, name), getattr(further, name)[:, reach:]]) for name in names))

    def allowing_for(self, doubted: np.ndarray, limit: WarningLimit | None) -> Self:
        """`doubted` is each origin's reading that was set aside but may be real, or NaN."""
        doubted = doubted[:, None]
        share = _MAY_BE_REAL * limit.crossed(doubted) if limit else 0
        return replace(
            self,
            lower=np.where(doubted < self.lower, doubted, self.lower),
            upper=np.where(doubted > self.upper, doubted, self.upper),
            p_exceed=self.p_exceed + share * (1 - self.p_exceed),
            p_any=self.p_any + share * (1 - self.p_any),
        )

    def made_consistent(self) -> Self:
        return replace(self, p_any=consistent(self.p_any, self.p_exceed))


class Record(Stored):
    """What was issued at the ledger's origins, so that a new forecast need not work it all out again."""

    edges: Array  # the limit that `p_any` is for; null for a side without one
    blend: PackedArray
    lower: PackedArray
    upper: PackedArray
    p_any: PackedArray

    def __len__(self) -> int:
        return len(self.blend)

    def is_for(self, edges: np.ndarray) -> bool:
        return np.array_equal(self.edges, np.where(np.isfinite(edges), edges, np.nan), equal_nan=True)

    def then(self, later: Self) -> Self:
        joined = {name: np.concatenate([rows, getattr(later, name)]) for name, rows in self if name != "edges"}
        return type(self)(edges=later.edges, **joined)

    def take(self, rows: slice) -> Self:
        return type(self)(edges=self.edges, **{name: values[rows] for name, values in self if name != "edges"})

"""The ledger: every member's past forecasts beside what then happened.

Blend weights, the fallback and the intervals at an origin come from the entries whose outcome was known by then.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.signal import lfilter

from clearwell.forecasting import simple
from clearwell.learning.blending import as_absolute, blend_weights
from clearwell.learning.scaling import Transform
from clearwell.learning.stored import Array, PackedArray, Stored

_SIMPLE = len(simple.NAMES)
BLEND = _SIMPLE  # as a choice, it comes after the simple answers
_MEMORY = 1000  # origins, for the blend's weights
RECENT = 1000  # origins, for judging the candidates
_LUCK = 2.5  # standard errors
_LONG_RECORD = 100
_PRIOR_ORIGINS = 150  # the equal weights count as much as this many origins


class Ledger(Stored):
    """In the transformed unit. The simple answers come first among the members."""

    slots: Array
    members: PackedArray  # [origin, step, member]
    observed: PackedArray  # [origin, step]
    roughness: PackedArray

    def then(self, later: Self) -> Self:
        return type(self)(**{name: np.concatenate([value, getattr(later, name)]) for name, value in self})

    def take(self, rows: slice | np.ndarray) -> Self:
        return type(self)(**{name: value[rows] for name, value in self})


@dataclass(frozen=True)
class Ensemble:
    """The members combined: at each origin of a ledger, the blend's weights and the candidate to forecast by."""

    ledger: Ledger
    transform: Transform
    as_published: bool = False  # the last member is a recipe that the user asked for; it is neither blended nor dropped

    @cached_property
    def known_from(self) -> np.ndarray:
        """For each origin and step, the first origin at which its outcome is known."""
        slots = self.ledger.slots
        return np.searchsorted(slots, slots[:, None] + np.arange(1, self.ledger.observed.shape[1] + 1))

    @property
    def has_blend(self) -> bool:
        return self.ledger.members.shape[2] > _SIMPLE

    def _arrivals(self, amounts: np.ndarray, steps: slice) -> np.ndarray:
        """Sum `amounts` [origin, step, ...] by the origin at which they become known. NaN counts as nothing."""
        totals = np.zeros((len(amounts) + 1, *amounts.shape[2:]))
        np.add.at(totals, self.known_from[:, steps], np.nan_to_num(amounts))
        return totals[:-1]

    def _so_far(self, amounts: np.ndarray, steps: slice) -> np.ndarray:
        """The running sum of what is known, forgetting slowly."""
        return lfilter([1.0], [1.0, 1 / _MEMORY - 1], self._arrivals(amounts, steps), axis=0)

    @cached_property
    def _weights_and_blend(self) -> tuple[np.ndarray, np.ndarray]:
        members, observed = self.ledger.members, self.ledger.observed
        count = members.shape[2]
        prior = np.r_[np.zeros(_SIMPLE), np.full(count - _SIMPLE, 1 / (count - _SIMPLE))]
        blend, overall = np.empty(observed.shape), np.zeros((len(observed), count))
        for steps in _bands(observed.shape[1]):
            errors = as_absolute((members[:, steps] - observed[:, steps, None]).astype(float), prior)
            products = np.zeros((len(observed), count, count))
            for at in range(errors.shape[1]):
                step = slice(steps.start + at, steps.start + at + 1)
                products += self._so_far(errors[:, at, None, :, None] * errors[:, at, None, None, :], step)
            seen = self._so_far(~np.isnan(observed[:, steps]) / errors.shape[1], steps)
            weights = blend_weights(products, prior, 0.1 * _PRIOR_ORIGINS / (seen + 1e-3))
            blend[:, steps] = np.einsum("osm,om->os", members[:, steps], weights)
            overall += weights * errors.shape[1] / observed.shape[1]
        return overall, blend

    @property
    def weights(self) -> np.ndarray:
        """The blend's weights, averaged over the steps, as [origin, member]."""
        return self._weights_and_blend[0]

    def candidate(self, choice: int) -> np.ndarray:
        if choice == BLEND and not self.as_published:
            return self._weights_and_blend[1]
        return self.ledger.members[:, :, choice].astype(float)

    @cached_property
    def _errors(self) -> np.ndarray:
        """Each candidate's absolute errors, in the target's own unit, summed by the origin that learns of them."""
        observed = self.transform.undo(self.ledger.observed.astype(float))
        candidates = list(range(_SIMPLE))
        if self.has_blend:
            candidates.append(BLEND)
        errors = (np.abs(self.transform.undo(self.candidate(at)) - observed) for at in candidates)
        return np.column_stack([self._arrivals(error, slice(None)) for error in errors])

    @cached_property
    def best_simple(self) -> np.ndarray:
        """The median, unless another answer has beaten it too steadily for luck."""
        errors = self._errors[:, :_SIMPLE]
        leads = errors[:, [simple.MEDIAN]] - errors
        steady = _recent_sums(leads) > _LUCK * np.sqrt(_recent_sums(leads**2))
        losses = _recent_sums(errors)
        # Over a long record, even an unsteady lead is more than luck.
        allowed = steady | (np.arange(len(errors))[:, None] >= _LONG_RECORD) | (np.arange(_SIMPLE) == simple.MEDIAN)
        return np.where(allowed, losses, np.inf).argmin(axis=1)

    @cached_property
    def choice(self) -> np.ndarray:
        """The blend while it beats the last reading, and is not far behind the best simple answer."""
        if self.as_published:
            return np.full(len(self.ledger.slots), BLEND)
        if not self.has_blend:
            return self.best_simple
        losses = _recent_sums(self._errors)
        margin = 1 + 0.5 / np.sqrt(np.minimum(np.arange(len(losses)) + 1, RECENT))
        trusted = (losses[:, BLEND] < losses[:, simple.LAST]) & (losses[:, BLEND] < margin * losses.min(axis=1))
        return np.where(trusted, BLEND, self.best_simple)


def _recent_sums(amounts: np.ndarray) -> np.ndarray:
    totals = amounts.cumsum(axis=0)
    totals[RECENT:] = totals[RECENT:] - totals[:-RECENT]
    return totals


def _bands(horizon: int) -> list[slice]:
    """Near and far steps want different weights, but a single step has too few errors to settle its own."""
    edges = np.unique(np.round(np.geomspace(1, horizon + 1, 4))).astype(int) - 1
    return [slice(first, last) for first, last in pairwise(edges)]

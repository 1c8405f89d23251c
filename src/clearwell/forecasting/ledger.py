"""The ledger: every member's past forecasts beside what then happened.

Blend weights, the fallback and the intervals at an origin come from the entries whose outcome was known by then.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal, Self

import numpy as np
from pydantic import AliasChoices, Field

from clearwell.forecasting import simple
from clearwell.learning.blending import as_absolute, blend_weights
from clearwell.learning.scaling import Transform
from clearwell.learning.stored import ExactArray, PackedArray, Stored
from clearwell.series.history import running_median, running_sum

_SIMPLE = len(simple.NAMES)
BLEND = _SIMPLE  # as a choice, it comes after the simple answers
_KEPT = 1 - 1 / 1000  # from one origin to the next, of the errors behind the blend's weights
RECENT = 1000  # origins, for judging the candidates
_LUCK = 2.5  # standard errors
_LONG_RECORD = 100
_SHIFT = 10  # times the usual distance from the median
_PRIOR_ORIGINS = 150  # the equal weights count as much as this many origins


class Ledger(Stored):
    """In the transformed unit. The simple answers come first among the members."""

    slots: ExactArray
    members: PackedArray  # [origin, step, member]
    observed: PackedArray  # [origin, step]
    # How large an error to expect. Format 1 has one for each origin, and not for each of its steps.
    scale: PackedArray = Field(validation_alias=AliasChoices("scale", "roughness"))
    correction: PackedArray | None = None  # what following the neighbours added to the trained members

    @property
    def scales(self) -> np.ndarray:
        """As [origin, step]."""
        return np.broadcast_to(self.scale[:, None] if self.scale.ndim == 1 else self.scale, self.observed.shape)

    @property
    def corrections(self) -> np.ndarray:
        return np.zeros(self.observed.shape, np.float32) if self.correction is None else self.correction

    def then(self, later: Self) -> Self:
        names = ("slots", "members", "observed")
        joined = {name: np.concatenate([getattr(self, name), getattr(later, name)]) for name in names}
        if self.correction is not None:
            joined["correction"] = np.concatenate([self.correction, later.corrections])
        return type(self)(**joined, scale=np.concatenate([self.scales, later.scales]))

    def take(self, rows: slice | np.ndarray) -> Self:
        return type(self)(**{name: value[rows] for name, value in self if value is not None})


@dataclass(frozen=True)
class Ensemble:
    """The members combined: at each origin of a ledger, the blend's weights and the candidate to forecast by."""

    ledger: Ledger
    transform: Transform
    # A recipe that the user asked for is neither blended nor dropped. A pooled model has proved itself on the network.
    trained: Literal["blend", "recipe", "pooled"] = "blend"
    before: np.ndarray | None = None  # the reading before each origin, by which to see a shift
    blended: np.ndarray | None = None  # the blend at the first origins, where it has been worked out before

    @cached_property
    def known_from(self) -> np.ndarray:
        """For each origin and step, the first origin at which its outcome is known."""
        slots = self.ledger.slots
        return np.searchsorted(slots, slots[:, None] + np.arange(1, self.ledger.observed.shape[1] + 1))

    @property
    def has_blend(self) -> bool:
        return self.ledger.members.shape[2] > _SIMPLE

    @cached_property
    def _weights_and_blend(self) -> tuple[np.ndarray, np.ndarray]:
        members, observed = self.ledger.members, self.ledger.observed
        count, first = members.shape[2], 0 if self.blended is None else len(self.blended)
        prior = np.r_[np.zeros(_SIMPLE), np.full(count - _SIMPLE, 1 / (count - _SIMPLE))]
        blend, newest = np.empty(observed.shape, np.float32), np.zeros(count)
        if self.blended is not None:
            blend[:first] = self.blended
        for steps in _bands(observed.shape[1]):
            products, seen = self._errors_so_far(steps, prior, first)
            weights = blend_weights(products, prior, 0.1 * _PRIOR_ORIGINS / (seen + 1e-3))
            blend[first:, steps] = np.einsum("osm,om->os", members[first:, steps], weights)
            newest += weights[-1] * (steps.stop - steps.start) / observed.shape[1]
        return newest, blend

    def _errors_so_far(self, steps: slice, prior: np.ndarray, first: int) -> tuple[np.ndarray, np.ndarray]:
        """At each origin from `first`: the products of the members' known errors, and how many origins gave them.

        Both are sums that forget slowly.
        """
        ledger, count = self.ledger, len(prior)
        origin, step = np.nonzero(
            ~np.isnan(ledger.observed[:, steps]) & (self.known_from[:, steps] < len(ledger.slots))
        )
        step += steps.start
        errors = (ledger.members[origin, step] - ledger.observed[origin, step, None]).astype(float)
        errors, arrival = as_absolute(errors, prior), self.known_from[origin, step] - first
        weight, row = _KEPT ** np.maximum(-arrival, 0), np.maximum(arrival, 0)
        order = np.argsort(row, kind="stable")
        errors, weight = errors[order], weight[order]
        edges = np.searchsorted(row[order], np.arange(len(ledger.slots) - first + 1))
        products, seen = np.zeros((len(edges), count, count)), np.zeros(len(edges))
        for at, (start, end) in enumerate(pairwise(edges.tolist())):
            arrived = errors[start:end]
            products[at + 1] = _KEPT * products[at] + (arrived.T * weight[start:end]) @ arrived
            seen[at + 1] = _KEPT * seen[at] + weight[start:end].sum()
        return products[1:], seen[1:] / (steps.stop - steps.start)

    @property
    def weights(self) -> np.ndarray:
        """The blend's weights at the last origin, averaged over the steps."""
        return self._weights_and_blend[0]

    def candidate(self, choice: int) -> np.ndarray:
        if choice == BLEND and self.trained == "blend":
            return self._weights_and_blend[1].astype(float)
        return self.ledger.members[:, :, choice].astype(float)

    @cached_property
    def _errors(self) -> np.ndarray:
        """Each candidate's absolute errors, in the target's own unit, summed by the origin that learns of them."""
        is_known, origins = ~np.isnan(self.ledger.observed), len(self.ledger.slots)
        observed, arrival = self.transform.undo(self.ledger.observed[is_known].astype(float)), self.known_from[is_known]
        forecasts = [self.ledger.members[:, :, at] for at in range(_SIMPLE)]
        if self.has_blend:
            forecasts.append(self.candidate(BLEND))
        errors = (np.abs(self.transform.undo(each[is_known].astype(float)) - observed) for each in forecasts)
        return np.column_stack([np.bincount(arrival, error, origins + 1)[:-1] for error in errors])

    @cached_property
    def best_simple(self) -> np.ndarray:
        return _unless_beaten(simple.MEDIAN, self._errors[:, :_SIMPLE])

    @cached_property
    def choice(self) -> np.ndarray:
        """After a shift, a median is no answer, however well it did before."""
        if self.before is None or self.trained == "recipe":
            return self._by_record
        is_trained = (self._by_record == BLEND) & (self.trained == "blend")
        return np.where(self._has_shifted(self.before) & ~is_trained, simple.LAST, self._by_record)

    def _has_shifted(self, before: np.ndarray) -> np.ndarray:
        """Whether the last two readings both lie far to one side of the median."""
        last, median = (self.ledger.members[:, 0, at].astype(float) for at in (simple.LAST, simple.MEDIAN))
        far = _SHIFT * running_median(np.abs(last - median), _LONG_RECORD, least=12) + 1e-6 * np.abs(median)
        return (np.minimum(last, before) > median + far) | (np.maximum(last, before) < median - far)

    @cached_property
    def _by_record(self) -> np.ndarray:
        """The blend while it beats the last reading, and is not far behind the best simple answer."""
        if self.trained == "recipe":
            return np.full(len(self.ledger.slots), BLEND)
        if self.trained == "pooled":
            return _unless_beaten(BLEND, self._errors)
        if not self.has_blend:
            return self.best_simple
        losses = running_sum(self._errors, RECENT)
        margin = 1 + 0.5 / np.sqrt(np.minimum(np.arange(len(losses)) + 1, RECENT))
        trusted = (losses[:, BLEND] < losses[:, simple.LAST]) & (losses[:, BLEND] < margin * losses.min(axis=1))
        return np.where(trusted, BLEND, self.best_simple)


def _unless_beaten(favourite: int, errors: np.ndarray) -> np.ndarray:
    """At each origin the favourite, unless another candidate has beaten it too steadily for luck."""
    leads = errors[:, [favourite]] - errors
    steady = running_sum(leads, RECENT) > _LUCK * np.sqrt(running_sum(leads**2, RECENT))
    # Over a long record, even an unsteady lead is more than luck.
    allowed = steady | (np.arange(len(errors))[:, None] >= _LONG_RECORD) | (np.arange(errors.shape[1]) == favourite)
    return np.where(allowed, running_sum(errors, RECENT), np.inf).argmin(axis=1)


def _bands(horizon: int) -> list[slice]:
    """Near and far steps want different weights, but a single step has too few errors to settle its own."""
    edges = np.unique(np.round(np.geomspace(1, horizon + 1, 4))).astype(int) - 1
    return [slice(first, last) for first, last in pairwise(edges)]

"""Correcting the trained members by how their recent errors have followed the neighbours' changes.

Travel times and mixing change with the flow, so what held in the training rows holds only roughly in another season.
"""

import numpy as np

from clearwell.forecasting import simple
from clearwell.forecasting.features import Design
from clearwell.forecasting.ledger import Ledger
from clearwell.forecasting.neighbours import recent_size
from clearwell.series.grid import Series
from clearwell.series.history import lagged, latest

_REFRESH = 12  # slots between fits
_MEMORY = 300  # slots
_PENALTY = 100
_TYPICAL_ERROR = 0.7  # of the recent change; a larger one counts by its size and not by its square


def following_neighbours(ledger: Ledger, first: int, series: Series, design: Design) -> Ledger:
    """Correct the entries from `first` on, each by a ridge regression on the errors that were known before it."""
    if not design.neighbours:
        return ledger
    trained, steps = slice(len(simple.NAMES), None), np.arange(1, ledger.observed.shape[1] + 1)
    signs, unit = _signs_at(ledger.slots, series, design)
    unit = unit[:, None] * np.sqrt(steps)
    errors = (ledger.observed - ledger.members[:, :, trained].mean(axis=2) + ledger.corrections) / unit
    weight = np.nan_to_num(1 / np.maximum(np.abs(errors) / _TYPICAL_ERROR, 1))
    errors, correction = np.nan_to_num(errors), ledger.corrections.copy()

    count = signs.shape[1]
    products, targets = np.zeros((len(steps), count, count)), np.zeros((len(steps), count, 1))
    fits, starts = np.unique(ledger.slots[first:] // _REFRESH * _REFRESH, return_index=True)
    fitted_at = -np.inf
    for fit, rows in zip(fits, np.split(np.arange(first, len(signs)), starts[1:]), strict=True):
        since = slice(*np.searchsorted(ledger.slots, [fitted_at - len(steps), fit]))
        known_at = ledger.slots[since, None] + steps
        is_new = (known_at > fitted_at) & (known_at <= fit)
        weighted = signs[since].T * (weight[since] * is_new * _kept(fit - known_at)).T[:, None, :]
        products = products * _kept(fit - fitted_at) + weighted @ signs[since]
        targets = targets * _kept(fit - fitted_at) + weighted @ errors[since].T[:, :, None]
        slopes = np.linalg.solve(products + _PENALTY * np.eye(count), targets)[:, :, 0]
        correction[rows], fitted_at = np.nan_to_num(signs[rows] @ slopes.T * unit[rows]), fit
    members = ledger.members.copy()
    members[first:, :, trained] += correction[first:, :, None]
    return ledger.model_copy(update={"members": members, "correction": correction})


def _kept(slots: np.ndarray | float) -> np.ndarray:
    return np.exp(-np.maximum(slots, 0) / _MEMORY)


def _signs_at(slots: np.ndarray, series: Series, design: Design) -> tuple[np.ndarray, np.ndarray]:
    """With the target's recent change, which is NaN for an entry older than the series."""
    own, positions = design.transform.apply(series.values), np.maximum(slots - series.first_slot, 0)
    signs = np.hstack([neighbour.signs(series, own)[positions] for neighbour in design.neighbours])
    return signs, recent_size(own - lagged(latest(own), 1))[positions]

"""The chance of any crossing up to each step, from whole paths of past errors.

Errors at neighbouring steps go together, so the chance is neither the largest single step's nor their sum.
"""

import numpy as np

from clearwell.forecasting.ledger import Ensemble
from clearwell.forecasting.spread import WINDOW

_MOST_TRIED = 400  # of the last `WINDOW` paths; neighbouring origins have much the same path
_REFRESH = 16  # paths, once there are plenty
_PLENTY = 64
LEAST_PATHS = 8


def crossing_chances(
    ensemble: Ensemble, rows: np.ndarray, candidates: np.ndarray, forecast: np.ndarray, edges: np.ndarray, skip: int = 0
) -> np.ndarray:
    """Lay each past path on the `forecast` at `rows`, and count those that pass `edges` after the first `skip` steps.

    `candidates` names the method at each row, whose errors are taken. The chance is 0 until there are paths enough.
    """
    ledger, chances = ensemble.ledger, np.zeros(forecast.shape)
    scored = np.flatnonzero(~np.isnan(ledger.observed).all(axis=1))
    finished = np.searchsorted(ensemble.known_from[scored, -1], rows, side="right")
    finished = np.where(finished > _PLENTY, finished - finished % _REFRESH, finished)
    room = [((edge - forecast) / ledger.scales[rows]).astype(np.float32).T[skip:, :, None] for edge in edges]
    for candidate in np.unique(candidates):
        errors = ((ledger.observed - ensemble.candidate(candidate)) / ledger.scales).astype(np.float32).T[skip:]
        chosen = np.flatnonzero((candidates == candidate) & (finished >= LEAST_PATHS))
        counts, starts = np.unique(finished[chosen], return_index=True)
        for count, group in zip(counts, np.split(chosen, starts)[1:], strict=True):
            paths = errors[:, None, scored[_thinned(count)]]
            chances[group, skip:] = _share_crossed(paths, room[0][:, group], room[1][:, group]).T
    return chances


def _thinned(count: int) -> np.ndarray:
    first = max(count - WINDOW, 0)
    return np.linspace(first, count - 1, min(count - first, _MOST_TRIED)).round().astype(int)


def _share_crossed(paths: np.ndarray, down: np.ndarray, up: np.ndarray) -> np.ndarray:
    """All are [step, origin, path]. A step that had no reading crosses nothing."""
    crossed = (paths < down) | (paths > up)
    for step in range(1, len(crossed)):
        crossed[step] |= crossed[step - 1]
    return np.count_nonzero(crossed, axis=2) / paths.shape[2]


def consistent(chance_of_any: np.ndarray, chance_at_step: np.ndarray) -> np.ndarray:
    """Hold it between the largest single step's chance and their sum. A few paths cannot show a rare crossing.

    >>> consistent(np.array([[0.0, 0.5, 0.5]]), np.array([[0.1, 0.2, 0.6]])).round(2).tolist()
    [[0.1, 0.3, 0.6]]
    """
    least, most = np.maximum.accumulate(chance_at_step, axis=1), np.cumsum(chance_at_step, axis=1)
    return np.maximum(np.minimum(chance_of_any, np.minimum(most, 0.998)), least)

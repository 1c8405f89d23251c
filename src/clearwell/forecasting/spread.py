"""From past errors to the spread of a forecast: its 90% interval, and the chance of passing a limit."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from clearwell.forecasting.ledger import Ensemble

WINDOW = 1500  # past errors
LEVELS = np.r_[0.002, 0.01, 0.025, np.arange(1, 20) / 20, 0.975, 0.99, 0.998]
_LOWER, _UPPER = 3, -4
_FEW = 40  # fewer errors than this cannot show their own tails, so Student's t gives them
_REFRESH = 8


@dataclass(frozen=True)
class Outlook:
    """Arrays of [origin, step], in the transformed unit. `chance` is that of a reading outside the limits."""

    forecast: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    chance: np.ndarray
    errors_seen: np.ndarray


def outlook(ensemble: Ensemble, rows: np.ndarray, choice: np.ndarray, limits: np.ndarray | None) -> Outlook:
    """Issue forecasts at `rows` of the ledger. `choice` names the candidate for each of them and each step."""
    result = Outlook(*(np.full(choice.shape, np.nan) for _field in range(5)))
    for candidate in np.unique(choice):
        centres = ensemble.candidate(candidate)
        for step, (offsets, seen) in enumerate(_offsets(ensemble, centres, rows)):
            chosen = choice[:, step] == candidate
            centre = centres[rows[chosen], step]
            quantiles = centre[:, None] + offsets[chosen]
            result.forecast[chosen, step], result.errors_seen[chosen, step] = centre, seen[chosen]
            result.lower[chosen, step] = np.minimum(quantiles[:, _LOWER], centre)
            result.upper[chosen, step] = np.maximum(quantiles[:, _UPPER], centre)
            if limits is not None:
                under = _level_of(limits[0], quantiles) if limits[0] > -np.inf else 0
                over = 1 - _level_of(limits[1], quantiles) if limits[1] < np.inf else 0
                result.chance[chosen, step] = np.minimum(under + over, LEVELS[-1])
    return result


def _offsets(ensemble: Ensemble, centres: np.ndarray, rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield, step by step, the quantiles of the error at each of `rows`, and how many past errors gave them."""
    ledger = ensemble.ledger
    scale = ledger.scales.astype(float)
    scores = (ledger.observed - centres) / scale
    is_scored = ~np.isnan(scores)
    # Where samples are further apart than the step, the first steps have no errors, and take the nearest that has.
    first_scored = int(is_scored.any(axis=0).argmax())
    nearer = np.full((len(rows), len(LEVELS)), np.nan)
    for step in range(scores.shape[1]):
        source = max(step, first_scored)
        seen = np.searchsorted(ensemble.known_from[is_scored[:, source], source], rows, side="right")
        quantiles = _running_quantiles(scores[is_scored[:, source], source], seen)
        # A step beyond what the history can test gets the step before it, widened as a random walk would be.
        widened = nearer * np.sqrt((step + 1) / max(step, 1))
        nearer = np.where((seen[:, None] < 8) & ~np.isnan(nearer), widened, quantiles)
        yield nearer * scale[rows, step, None], seen if source == step else np.zeros_like(seen)


def _running_quantiles(scores: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """The quantiles of the latest `WINDOW` among the first `seen` scores, for each entry of `seen`."""
    counts, inverse = np.unique(np.where(seen > 8 * _FEW, seen - seen % _REFRESH, seen), return_inverse=True)
    width = min(WINDOW, max(len(scores), 1))
    padded = np.concatenate([np.full(width, np.nan), scores])
    windows = np.sort(padded[counts[:, None] + np.arange(width)], axis=1)
    sizes = np.minimum(counts, WINDOW)[:, None]
    position = np.clip(LEVELS * (sizes + 1) - 1, 0, np.maximum(sizes - 1, 0))
    below, above = (
        windows[np.arange(len(counts))[:, None], side(position).astype(int)] for side in (np.floor, np.ceil)
    )
    quantiles = below + (above - below) * (position % 1)
    if (few := counts < _FEW).any():
        size = np.maximum(sizes[few], 1)
        typical = np.sqrt(np.nansum(np.square(windows[few]), axis=1, keepdims=True) / size)
        quantiles[few] = np.where(sizes[few] > 0, typical * stdtrit(size, LEVELS), np.nan)
    return quantiles[inverse]


def _level_of(limit: float, quantiles: np.ndarray) -> np.ndarray:
    """Read each row's distribution at `limit`, between the quantiles on either side of it."""
    above = np.clip((quantiles <= limit).sum(axis=1), 1, len(LEVELS) - 1)
    low, high = (quantiles[np.arange(len(quantiles)), at] for at in (above - 1, above))
    share = np.clip(np.where(high > low, (limit - low) / np.where(high > low, high - low, 1), limit >= high), 0, 1)
    return np.where(np.isnan(low), np.nan, LEVELS[above - 1] + share * (LEVELS[above] - LEVELS[above - 1]))

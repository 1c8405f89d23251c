"""Looking back along a grid. Entry t of every result depends on entries up to t only."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from clearwell.neural.runtime import kernel


def lagged(x: np.ndarray, steps: int) -> np.ndarray:
    """Entry t is x[t - steps]. A negative number looks ahead, which is for targets only."""
    shifted = np.full(x.shape, np.nan)
    if steps >= 0:
        shifted[steps:] = x[: max(len(x) - steps, 0)]
    else:
        shifted[:steps] = x[-steps:]
    return shifted


def last_where(holds: np.ndarray) -> np.ndarray:
    """The latest position so far at which it holds, or else 0."""
    return np.maximum.accumulate(np.where(holds, np.arange(len(holds)), 0))


def latest(x: np.ndarray, limit: int | None = None) -> np.ndarray:
    """Each gap filled with the reading before it, for `limit` steps at most."""
    read = last_where(~np.isnan(x))
    return x[read] if limit is None else np.where(np.arange(len(x)) - read <= limit, x[read], np.nan)


def running_sum(x: np.ndarray, window: int) -> np.ndarray:
    """Of the last `window` rows.

    >>> running_sum(np.array([True, True, False, True]), 2).tolist()
    [1, 2, 1, 1]
    """
    totals = x.cumsum(axis=0)
    totals[window:] = totals[window:] - totals[:-window]
    return totals


def smoothed(x: np.ndarray, span: float) -> np.ndarray:
    """The exponentially weighted mean of the readings, column by column.

    >>> smoothed(np.array([np.nan, 3, np.nan, 6]), span=3).tolist()
    [nan, 3.0, 3.0, 5.0]
    """
    columns = _as_columns(x)
    _smooth(columns, 1 - 2 / (span + 1))
    return columns.reshape(x.shape)


@kernel()
def _smooth(columns: Any, kept: float) -> None:
    for column in range(columns.shape[1]):
        mean, weight = np.nan, 0.0
        for row in range(len(columns)):
            value = columns[row, column]
            if not np.isnan(value):
                weight = weight * kept + 1
                mean = value if np.isnan(mean) else mean + (value - mean) / weight
            columns[row, column] = mean


def running_quantiles(x: np.ndarray, window: int, shares: Sequence[float], least: int = 1) -> np.ndarray:
    """Of the readings in the last `window` rows of each column, as [share, ...]; NaN with fewer than `least`.

    >>> running_quantiles(np.array([4, np.nan, 2, 9]), 3, [0, 0.5]).tolist()
    [[4.0, 4.0, 2.0, 2.0], [4.0, 4.0, 3.0, 5.5]]
    """
    columns = _as_columns(x)
    quantiles = np.full((len(shares), *columns.shape), np.nan)
    _slide(columns, window, np.array(shares, float), least, quantiles)
    return quantiles.reshape(len(shares), *x.shape)


def running_median(x: np.ndarray, window: int, least: int = 1) -> np.ndarray:
    return running_quantiles(x, window, [0.5], least)[0]


@kernel()
def _slide(columns: Any, window: int, shares: Any, least: int, quantiles: Any) -> None:
    """The window's readings are kept sorted. The new one takes the place of the oldest, and moves from there."""
    ranked = np.empty(window + 1)
    for column in range(columns.shape[1]):
        count = 0
        for row in range(len(columns)):
            new, old = columns[row, column], columns[row - window, column] if row >= window else np.nan
            at = count
            if np.isnan(old):
                count += 1
            else:
                at, end = 0, count - 1
                while at < end:
                    middle = (at + end) // 2
                    at, end = (middle + 1, end) if ranked[middle] < old else (at, middle)
            while at > 0 and ranked[at - 1] > new:
                ranked[at], at = ranked[at - 1], at - 1
            while at < count - 1 and not ranked[at + 1] >= new:  # a gap moves to the end, and is dropped
                ranked[at], at = ranked[at + 1], at + 1
            ranked[at] = new
            if np.isnan(new):
                count -= 1
            for number in range(len(shares) if count >= least else 0):
                place = shares[number] * (count - 1)
                low, high = ranked[int(place)], ranked[min(int(place) + 1, count - 1)]
                quantiles[number, row, column] = low + (high - low) * (place - int(place))


def _as_columns(x: np.ndarray) -> np.ndarray:
    """A copy of the one type that the kernels are compiled for."""
    return np.array(x[:, None] if x.ndim == 1 else x, float, order="C")


def by_phase(x: np.ndarray, cycle: int) -> np.ndarray:
    """Fold into one row per cycle; `.ravel()[: len(x)]` unfolds it."""
    return np.concatenate([x, np.full(-len(x) % cycle, np.nan)]).reshape(-1, cycle)


def median_at_phase(x: np.ndarray, cycle: int, cycles: int, least: int = 1) -> np.ndarray:
    return running_median(by_phase(x, cycle), cycles, least).ravel()[: len(x)]


def at_target_phase(x: np.ndarray, origins: np.ndarray, horizon: int, cycle: int) -> np.ndarray:
    """For each origin and step, the latest entry that is a whole number of cycles before the target time."""
    back = origins[:, None] - (-np.arange(1, horizon + 1) % cycle)
    return np.where(back >= 0, x[np.maximum(back, 0)], np.nan)


def ahead(x: np.ndarray, origins: np.ndarray, horizon: int) -> np.ndarray:
    """For each origin and step, the entry at the target time."""
    return np.concatenate([x, np.full(horizon, np.nan)])[origins[:, None] + np.arange(1, horizon + 1)]

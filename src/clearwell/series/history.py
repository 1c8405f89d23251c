"""Looking back along a grid. Entry t of every result depends on entries up to t only."""

import numpy as np
import pandas as pd


def lagged(x: np.ndarray, steps: int) -> np.ndarray:
    """Entry t is x[t - steps]. A negative number looks ahead, which is for targets only."""
    shifted = np.full(len(x), np.nan)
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


def smoothed(x: np.ndarray, span: float) -> np.ndarray:
    """The exponentially weighted mean of the readings, column by column."""
    return pd.DataFrame(x).ewm(span=span, ignore_na=True).mean().to_numpy().reshape(x.shape)


def running_quantile(x: np.ndarray, window: int, share: float = 0.5) -> np.ndarray:
    return latest(pd.Series(x).rolling(window, min_periods=1).quantile(share).to_numpy())


def by_phase(x: np.ndarray, cycle: int) -> np.ndarray:
    """Fold into one row per cycle; `.ravel()[: len(x)]` unfolds it."""
    return np.pad(x, (0, -len(x) % cycle), constant_values=np.nan).reshape(-1, cycle)


def median_at_phase(x: np.ndarray, cycle: int, cycles: int, least: int = 1) -> np.ndarray:
    return pd.DataFrame(by_phase(x, cycle)).rolling(cycles, min_periods=least).median().to_numpy().ravel()[: len(x)]


def at_target_phase(x: np.ndarray, origins: np.ndarray, horizon: int, cycle: int) -> np.ndarray:
    """For each origin and step, the latest entry that is a whole number of cycles before the target time."""
    back = origins[:, None] - (-np.arange(1, horizon + 1) % cycle)
    return np.where(back >= 0, x[np.maximum(back, 0)], np.nan)


def ahead(x: np.ndarray, origins: np.ndarray, horizon: int) -> np.ndarray:
    """For each origin and step, the entry at the target time."""
    return np.pad(x.astype(float), (0, horizon), constant_values=np.nan)[origins[:, None] + np.arange(1, horizon + 1)]

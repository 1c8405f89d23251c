"""Answers that need no training. They are members of the blend, and the fallback when it cannot be trusted."""

import numpy as np

from clearwell.messages import _
from clearwell.series.history import at_target_phase, median_at_phase, running_median

NAMES = ("last", "median", "recent", "seasonal", "usual", "drift")
LAST, MEDIAN = NAMES.index("last"), NAMES.index("median")
MEDIAN_READINGS, RECENT_READINGS = 36, 5


def described(name: str) -> str:
    return {
        "last": _("the last reading"),
        "median": _("the median of up to 36 recent readings"),
        "recent": _("the median of the last 5 readings"),
        "seasonal": _("the reading one cycle earlier"),
        "usual": _("the median at this point of recent cycles"),
        "drift": _("the last reading plus its damped trend"),
    }[name]


def simple_answers(values: np.ndarray, origins: np.ndarray, horizon: int, cycles: list[int]) -> np.ndarray:
    """Return forecasts as [origin, step, answer]."""
    known = np.flatnonzero(~np.isnan(values))
    readings, at = values[known], np.searchsorted(known, origins)
    last = values[origins, None]
    median, recent = (running_median(readings, count)[at, None] for count in (MEDIAN_READINGS, RECENT_READINGS))
    seasonal = usual = median
    if cycles:
        seasonal = at_target_phase(values, origins, horizon, cycles[0])
        usual = at_target_phase(median_at_phase(values, cycles[0], 7, least=2), origins, horizon, cycles[0])
        usual = np.where(np.isnan(usual), median, usual)
        seasonal = np.where(np.isnan(seasonal), usual, seasonal)
    earlier = known[np.maximum(at - 12, 0)]
    slope = (values[origins] - values[earlier]) / np.maximum(origins - earlier, 1)
    drift = last + slope[:, None] * np.cumsum(0.97 ** np.arange(horizon))
    return np.stack(np.broadcast_arrays(last, median, recent, seasonal, usual, drift), axis=2)

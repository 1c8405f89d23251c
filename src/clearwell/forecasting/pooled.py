"""One model across the stations of a network, for a station whose own history is too short to train on.

It learns how far such stations go on from their last readings, and how far they return to their medians.
"""

from collections.abc import Iterable
from typing import ClassVar, Literal, Self

import numpy as np

from clearwell.forecasting import simple
from clearwell.learning.blending import as_absolute, blend_weights
from clearwell.learning.members import Curve
from clearwell.learning.scaling import Transform
from clearwell.learning.stored import Array, Stored
from clearwell.series.grid import LEAST_READINGS, Series, slot_means
from clearwell.series.history import lagged, running_median
from clearwell.series.traces import Trace

_LEAST_STATIONS = 8
_MOST_SLOTS = 150
_ANSWERS = [simple.NAMES.index(name) for name in ("last", "median", "recent")]
_MEDIAN_ALONE = np.array([0.0, 1.0, 0.0])
_LUCK = 1.5  # standard errors, over the stations


class Pooled(Stored):
    kind: ClassVar[Literal["pooled"]] = "pooled"
    names: ClassVar = ("pooled",)
    curves: ClassVar[list[Curve]] = []

    weights: Array  # [step, answer]
    stations: int
    ratio: float  # its held-out error, to that of each station's median

    @classmethod
    def fit(cls, history: Series, traces: Iterable[Trace], transform: Transform, horizon: int) -> Self | None:
        """None unless it beats the stations' own medians on their latest third, by more than luck."""
        readings = transform.apply(_side_by_side(history, traces))
        if readings.shape[1] < _LEAST_STATIONS:
            return None
        errors = _errors(readings, horizon)
        split = 2 * len(readings) // 3
        is_known_by_split = np.arange(len(readings))[:, None] + np.arange(1, horizon + 1) <= split
        weights = _weights(np.where(is_known_by_split[:, None, :, None], errors, np.nan))
        pooled, median = (
            np.nansum(np.abs((errors[split:] * by_step).sum(axis=3)), axis=(0, 2))
            for by_step in (weights, _MEDIAN_ALONE)
        )
        lead = median - pooled
        if not lead.mean() > _LUCK * lead.std() / np.sqrt(len(lead)):
            return None
        return cls(weights=_weights(errors), stations=readings.shape[1], ratio=pooled.sum() / median.sum())

    def predict(self, answers: np.ndarray) -> np.ndarray:
        """From the simple answers, as [origin, step, member]."""
        return (answers[:, :, _ANSWERS] * self.weights).sum(axis=2, keepdims=True)


def _side_by_side(history: Series, traces: Iterable[Trace]) -> np.ndarray:
    """The stations' latest readings as [slot, station], with none that came after this station's last."""
    last = history.origins[-1]
    first = history.first_slot + last + 1 - _MOST_SLOTS
    columns = [slot_means(history.first_slot + history.origins - first, history.values[history.origins], _MOST_SLOTS)]
    for trace in traces:
        known = trace.take(trace.times <= history.read_at[last])
        columns.append(slot_means(history.step.slots(known.times) - first, known.sound_values, _MOST_SLOTS))
    readings = np.column_stack(columns)
    readings = readings[:, np.count_nonzero(~np.isnan(readings), axis=0) >= LEAST_READINGS]
    return readings[np.isnan(readings).all(axis=1).argmin() :]


def _errors(readings: np.ndarray, horizon: int) -> np.ndarray:
    """Of the simple answers, as [origin, station, step, answer], with each station's in its own usual size."""
    median = running_median(readings, simple.MEDIAN_READINGS, least=3)
    answers = np.stack([readings, median, running_median(readings, simple.RECENT_READINGS)], axis=2)
    outcomes = np.stack([lagged(readings, -step) for step in range(1, horizon + 1)], axis=2)
    errors = answers[:, :, None, :] - outcomes[..., None]
    errors[np.isnan(errors).any(axis=3)] = np.nan
    sizes = np.nansum(np.abs(errors), axis=(0, 2, 3)) / np.maximum(
        np.count_nonzero(~np.isnan(errors), axis=(0, 2, 3)), 1
    )
    return errors / np.where(sizes > 0, sizes, np.nan)[:, None, None]


def _weights(errors: np.ndarray) -> np.ndarray:
    """Stations share their weather, so the pull toward the median eases with the origins and not with the stations."""
    is_known = ~np.isnan(errors[..., 0])
    absolute = as_absolute(np.nan_to_num(errors), _MEDIAN_ALONE)
    origins = np.count_nonzero(is_known.any(axis=1), axis=0)
    products = np.einsum("onsi,onsj->sij", absolute, absolute)
    return blend_weights(products, _MEDIAN_ALONE, 0.01 + 0.3 / np.maximum(origins, 1))

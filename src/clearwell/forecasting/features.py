"""What the trained members see at an origin. Only that slot and earlier ones go in, and inputs known ahead."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import ConfigDict, Field

from clearwell.durations import DAY, MONTH
from clearwell.forecasting.neighbours import Neighbour, helpful_neighbours
from clearwell.learning.scaling import Transform
from clearwell.learning.stored import Stored
from clearwell.series.grid import Series
from clearwell.series.history import (
    ahead,
    at_target_phase,
    by_phase,
    lagged,
    latest,
    median_at_phase,
    running_median,
    running_quantiles,
    smoothed,
)
from clearwell.series.interpolation import is_interpolated

_MOST_INPUTS = 8


@dataclass(frozen=True)
class Features:
    """One row per origin. `moves` and `paths` are in the transformed target's unit, relative to its last reading."""

    moves: np.ndarray
    context: np.ndarray
    paths: np.ndarray  # [origin, step, path]: where the recent daily or weekly shape would lead
    foreseen: np.ndarray  # [origin, step, input]
    phases: np.ndarray  # [origin, step, cycle]
    roughness: np.ndarray
    cycle: int
    own_moves: int  # those that come first, and are not the neighbours'
    own_paths: int

    def take(self, rows: np.ndarray | slice) -> "Features":
        arrays: dict[str, Any] = {
            name: value[rows] for name, value in vars(self).items() if isinstance(value, np.ndarray)
        }
        return replace(self, **arrays)

    @property
    def without_neighbours(self) -> "Features":
        return replace(self, moves=self.moves[:, : self.own_moves], paths=self.paths[:, :, : self.own_paths])


class Design(Stored):
    """How features are made from a series. It is settled on the training rows."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    transform: Transform = Field(validation_alias="warp", serialization_alias="warp")  # its key in format 1
    usual_change: float
    inputs: dict[str, Transform]
    known_ahead: dict[str, Transform]
    yearly: bool
    neighbours: list[Neighbour] = Field(default_factory=list)
    rains: dict[str, float] = Field(default_factory=dict)  # the inputs known ahead that come in bursts, by mean size

    @classmethod
    def suited_to(cls, history: Series, known_ahead: list[str], horizon: int, *, with_neighbours: bool) -> Self:
        transform = Transform.suited_to(history.values)
        transformed = transform.apply(history.values)
        change = float(np.abs(np.diff(transformed[history.origins])).mean())
        transforms = {name: Transform.suited_to(values) for name, values in history.others.items()}
        strengths = {
            name: _strength(transformed, transforms[name].apply(values))
            for name, values in history.others.items()
            if name not in known_ahead and not is_interpolated(values)
        }
        most = min(_MOST_INPUTS, len(history.origins) // 50)
        chosen = sorted(filter(strengths.__getitem__, strengths), key=lambda name: -strengths[name])[:most]
        return cls(
            transform=transform,
            usual_change=change or 1.0,
            inputs={name: transforms[name] for name in chosen},
            known_ahead={name: transforms[name] for name in known_ahead},
            yearly=len(history.values) * history.step.length > 13 * MONTH,
            neighbours=helpful_neighbours(history, transformed, horizon) if with_neighbours else [],
            rains={
                name: float(np.nanmean(history.others[name]))
                for name in known_ahead
                if transforms[name].shift is not None
            },
        )

    def surge(self, series: Series, origins: np.ndarray, horizon: int) -> np.ndarray:
        """The largest of the neighbours', since one spill passes them all."""
        surges = [each.surge(series, origins, horizon) for each in self.neighbours if each.steps]
        return np.max([np.zeros((len(origins), horizon)), *surges], axis=0)

    def roughness(self, series: Series) -> np.ndarray:
        """How much the series has moved lately; about 1 in usual times."""
        short, long = self._recent_changes(series)
        return 0.3 * short + 0.4 * long + 0.3

    def _recent_changes(self, series: Series) -> tuple[np.ndarray, np.ndarray]:
        transformed, cycle = self.transform.apply(series.values), _cycle(series)
        changes = np.abs(transformed - lagged(latest(transformed), 1)) / self.usual_change
        changes[0] = 1
        return smoothed(changes, max(cycle, 6)), smoothed(changes, 10 * cycle)

    def features(self, series: Series, origins: np.ndarray, horizon: int) -> Features:
        transformed, cycle = self.transform.apply(series.values), _cycle(series)
        last = latest(transformed)
        levels = [lagged(last, steps) for steps in sorted({1, 2, 3, 4, 5, 6, cycle // 2, cycle - 1, cycle, 2 * cycle})]
        levels += [smoothed(transformed, span) for span in (4, 12, 36, 108, 324)]
        middle, *deciles = running_quantiles(transformed, 4 * cycle, (0.5, 0.1, 0.9))
        levels += [running_median(transformed, 3), running_median(transformed, cycle), middle]
        levels += [
            running_median(transformed, 15 * cycle),
            *running_quantiles(transformed, 2 * cycle, (0, 1)),
            *deciles,
        ]
        usual = median_at_phase(transformed, cycle, 7)
        moves = [level - last for level in (*levels, lagged(usual, cycle))]
        seasonal = at_target_phase(last, origins, horizon, cycle)
        paths = [
            seasonal - last[origins, None],
            seasonal - lagged(last, cycle)[origins, None],
            at_target_phase(usual, origins, horizon, cycle) - last[origins, None],
        ]
        for length, memory in _shapes(series):
            shape = _shape(transformed, length, memory)
            moves += [shape, shape - lagged(shape, 1)]
            paths.append(at_target_phase(shape, origins, horizon, length) - shape[origins, None])
        own_moves, own_paths = len(moves), len(paths)
        for neighbour in self.neighbours:
            moves += neighbour.moves(series)
            paths.append(neighbour.path(series, origins, horizon))

        short, long = (np.log(changes + 0.1) for changes in self._recent_changes(series))
        turns = np.sign(transformed - lagged(last, 1))
        context = [
            last,
            short,
            long,
            short - long,
            np.isnan(lagged(transformed, 1)),
            smoothed(turns * lagged(turns, 1), 40),
        ]
        for name, transform in (self.inputs | self.known_ahead).items():
            other = transform.apply(series.others[name])
            now, mean = latest(other, 3 * cycle), smoothed(other, cycle)
            trend = np.where(np.isnan(now), np.nan, mean - smoothed(other, 8 * cycle))
            context += [now, now - lagged(now, 1), now - mean, trend]
        slots = series.first_slot + origins
        targets = slots[:, None] + np.arange(1, horizon + 1)
        return Features(
            moves=np.column_stack([move[origins] for move in moves]),
            context=np.column_stack([*(column[origins] for column in context), *self._calendar(series, slots)]),
            paths=np.stack(paths, axis=2).astype(np.float32),
            foreseen=self._foreseen(series, origins, horizon),
            phases=np.stack([targets % length for length in series.step.cycles or [1]], axis=2).astype(np.float32),
            roughness=self.roughness(series)[origins],
            cycle=cycle,
            own_moves=own_moves,
            own_paths=own_paths,
        )

    def _calendar(self, series: Series, slots: np.ndarray) -> list[np.ndarray]:
        seconds = series.step.times(slots).astype("datetime64[s]").astype(np.int64)
        spans = [DAY, 7 * DAY]
        if self.yearly:
            spans.append(12 * MONTH)
        spans = [span for span in spans if span >= 2 * series.step.length]
        return [wave(2 * np.pi * (seconds % span) / span) for span in spans for wave in (np.sin, np.cos)]

    def _foreseen(self, series: Series, origins: np.ndarray, horizon: int) -> np.ndarray:
        columns = []
        for name, transform in self.known_ahead.items():
            values = transform.apply(series.others[name])
            columns += [ahead(x, origins, horizon) for x in (values, lagged(values, 1), smoothed(values, 4))]
            columns.append(np.nancumsum(columns[-3], axis=1) / np.arange(1, horizon + 1))
        for name, usual in self.rains.items():  # on a log scale, a cloudburst looks much like a wet day
            heavy = np.sqrt(np.maximum(series.others[name] / usual, 0))
            columns += [ahead(x, origins, horizon) for x in (heavy**2, lagged(heavy, 1), smoothed(heavy**2, 4), heavy)]
        if not columns:
            return np.zeros((len(origins), horizon, 0), np.float32)
        return np.stack(columns, axis=2).astype(np.float32)


def _cycle(series: Series) -> int:
    """The shortest cycle; where there is none, a handful of steps stands in as the unit of "recent"."""
    return next(iter(series.step.cycles), 4)


def _shapes(series: Series) -> list[tuple[int, int]]:
    """Each cycle with how many of them to remember. A daily shape changes with the weather, so it gets two."""
    cycles = series.step.cycles
    shapes = [(length, 20) for length in cycles]
    if len(cycles) > 1:
        shapes.append((cycles[0], 3))
    return shapes


def _shape(transformed: np.ndarray, cycle: int, memory: int) -> np.ndarray:
    """How far above its surroundings the series has lately been at each point of the cycle."""
    last = latest(transformed)
    mean = pd.Series(transformed).rolling(cycle, min_periods=max(1, cycle // 2)).mean().to_numpy()
    # A trailing mean lags half a cycle behind a trend.
    excess = transformed - mean - np.nan_to_num(last - lagged(last, cycle)) * (cycle - 1) / (2 * cycle)
    limit = 3 * smoothed(np.abs(excess), 10 * cycle)  # so that one storm is not expected again tomorrow
    return np.nan_to_num(smoothed(by_phase(np.clip(excess, -limit, limit), cycle), memory).ravel()[: len(transformed)])


def _strength(target: np.ndarray, other: np.ndarray) -> float:
    """How much another column's recent move says of the target's next one; 0 for a column with too little in it."""
    now, other = latest(target), latest(other, 3)
    pairs = pd.DataFrame({"move": other - smoothed(other, 12), "next": lagged(target, -1) - smoothed(now, 4)}).dropna()
    if len(pairs) < 0.3 * np.count_nonzero(~np.isnan(target)) or pairs.nunique().min() < 2:
        return 0.0
    return abs(float(pairs.corr(method="spearman").iloc[0, 1]))

"""The other stations whose readings foretell a station's own, found from the training rows alone."""

from itertools import pairwise
from math import ceil

import numpy as np

from clearwell.durations import DAY
from clearwell.learning.members import robust_ridge
from clearwell.learning.scaling import Transform
from clearwell.learning.stored import Stored
from clearwell.series.grid import Series
from clearwell.series.history import lagged, latest, running_median, running_quantiles, smoothed
from clearwell.series.interpolation import is_interpolated
from clearwell.series.travel import surprises, travel_between

_MOST_USED, _MOST_TRIED = 4, 8
_LEAST_STRENGTH = 4  # standard errors; dozens of lags at dozens of stations are looked at
_LONGEST_TRAVEL = 5 * DAY
_LEAST_GAIN = 0.005
_MOST_ROWS, _OLDER = 6000, 0.6
_SPAN = 6  # steps, over which a change is compared at two stations
_MARGIN = 0.15  # of its range in training
_LATE = 2  # steps without a reading, after which a neighbour is silent
_LATELY, _LARGEST_SIGN = 100, 4


class Neighbour(Stored):
    """In all that it gives the members, a silent neighbour has moved by nothing."""

    station: str
    steps: int  # its travel time
    transform: Transform
    factor: float  # brings its changes to the size of the target's
    usual: tuple[float, float]  # the range of its level in the training rows
    passed_on: float  # the share of a change there, in those units, that arrives
    ratio: float = 1.0  # of the held-out error with it to that without

    def _level(self, series: Series) -> np.ndarray:
        values = series.neighbours.get(self.station, np.full(len(series.values), np.nan))
        return latest(self.factor * self.transform.apply(values), _LATE)

    def is_silent(self, series: Series) -> np.ndarray:
        return np.isnan(self._level(series))

    def moves(self, series: Series) -> list[np.ndarray]:
        level = self._level(series)
        lately = smoothed(level, 24)
        moves = [level - lagged(level, steps) for steps in sorted({1, 3, 6, self.steps + 1})]
        moves += [level - lately, np.where(np.isnan(level), 0, lately - smoothed(level, 192))]
        return [np.nan_to_num(move) for move in moves]

    def path(self, series: Series, origins: np.ndarray, horizon: int) -> np.ndarray:
        """As [origin, step], the change that is on its way and will have arrived by each step."""
        arrived, arriving = self._on_its_way(self._level(series), origins, horizon)
        return np.nan_to_num(arriving - arrived)

    def _on_its_way(self, level: np.ndarray, origins: np.ndarray, horizon: int) -> tuple[np.ndarray, np.ndarray]:
        """The level of the water that reaches the target at each origin, and at each of its steps."""
        travel = max(self.steps, 1)
        arriving = origins[:, None] - np.maximum(travel - np.arange(1, horizon + 1), 0)
        return lagged(level, travel)[origins, None], level[np.maximum(arriving, 0)]

    def _familiar(self, level: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """At each slot, the range that training has shown or that a new season has since crept to, with a margin."""
        lowest, highest = (lagged(side, self.steps + _SPAN) for side in running_quantiles(level, _LATELY, (0, 1)))
        margin = _MARGIN * (self.usual[1] - self.usual[0])
        return np.fmin(lowest, self.usual[0]) - margin, np.fmax(highest, self.usual[1]) + margin

    def surge(self, series: Series, origins: np.ndarray, horizon: int) -> np.ndarray:
        """As `path`, for the part of a rise that is higher than any before. No trained member can follow that."""
        level = self._level(series)
        arrived, arriving = self._on_its_way(level, origins, horizon)
        ceiling = self._familiar(level)[1][origins, None]
        return self.passed_on * np.nan_to_num(np.maximum(arriving, ceiling) - np.maximum(arrived, ceiling))

    def brings(self, series: Series, own: np.ndarray, edges: np.ndarray) -> np.ndarray:
        """At each slot, whether unfamiliar water is on its way that would take `own` past the `edges`."""
        if not self.steps:
            return np.zeros(len(own), bool)
        level, window = self._level(series), self.steps + 1
        before, (floor, ceiling) = lagged(running_median(level, 24), window), self._familiar(level)
        lowest, highest = running_quantiles(level, window, (0, 1))
        falls_past = (lowest < floor) & (latest(own) + self.passed_on * (lowest - before) < edges[0])
        rises_past = (highest > ceiling) & (latest(own) + self.passed_on * (highest - before) > edges[1])
        return falls_past | rises_past

    def signs(self, series: Series, own: np.ndarray) -> np.ndarray:
        """Its changes around the travel time, and how far it has left the target's `own`, as [slot, sign].

        Each is in units of its own recent size, so it means the same in a calm season as in a rough one.
        """
        level, first = self._level(series), max(self.steps - 6, 0)
        edges = sorted({0, *(first + steps for steps in (0, 1, 3, 6, 10))})
        signs = [lagged(level, near) - lagged(level, far) for near, far in pairwise(edges)]
        apart = level / self.factor - latest(own)
        return in_recent_size(np.column_stack([*signs, apart - smoothed(apart, 24)]))


def recent_size(x: np.ndarray) -> np.ndarray:
    size = smoothed(np.abs(x), _LATELY)
    return np.where(size > 0, size, np.nan)


def in_recent_size(x: np.ndarray) -> np.ndarray:
    return np.nan_to_num(np.clip(x / recent_size(x), -_LARGEST_SIGN, _LARGEST_SIGN))


def helpful_neighbours(history: Series, own: np.ndarray, horizon: int) -> list[Neighbour]:
    """`own` is the transformed target. Each must cut a linear model's held-out error; the best comes first."""
    candidates = _followed(history, own, horizon)
    if not candidates:
        return []
    trial = _Trial(history, own, horizon)
    alone = trial.error(None)
    tried = [candidate.model_copy(update={"ratio": trial.error(candidate) / alone}) for candidate in candidates]
    helpful = [neighbour for neighbour in tried if neighbour.ratio < 1 - _LEAST_GAIN]
    return sorted(helpful, key=lambda neighbour: neighbour.ratio)[:_MOST_USED]


def _followed(history: Series, own: np.ndarray, horizon: int) -> list[Neighbour]:
    """The stations whose changes this one follows most clearly."""
    if not history.neighbours:
        return []
    cycle = history.step.cycles[0] if history.step.length < DAY and history.step.cycles else None
    longest = min(max(round(_LONGEST_TRAVEL / history.step.length), 2 * horizon), len(own) // 10)
    ours, found = surprises(own, cycle), []
    for station, values in history.neighbours.items():
        travel = travel_between(surprises(values, cycle), ours, longest)
        if travel.strength >= _LEAST_STRENGTH and not is_interpolated(values):
            neighbour = _described(station, values, own, travel.steps)
            # One that leads is worth more than one that only shares the weather.
            found.append((travel.strength * (2 if travel.steps else 1), neighbour))
    return [neighbour for _strength, neighbour in sorted(found, key=lambda pair: -pair[0])[:_MOST_TRIED]]


def _described(station: str, values: np.ndarray, own: np.ndarray, steps: int) -> Neighbour:
    transform = Transform.suited_to(values)
    factor = _usual_change(own) / _usual_change(transform.apply(values))
    level = factor * transform.apply(values)
    there, here = lagged(level - lagged(level, _SPAN), steps), own - lagged(own, _SPAN)
    passed_on = np.nansum(there * here) / max(np.nansum(np.square(there[~np.isnan(here)])), 1e-30)
    return Neighbour(
        station=station,
        steps=steps,
        transform=transform,
        factor=factor,
        usual=(np.nanmin(level), np.nanmax(level)),
        passed_on=np.clip(passed_on, 0, 2),
    )


def _usual_change(x: np.ndarray) -> float:
    sizes = np.abs(np.diff(x))
    return float(np.median(sizes[sizes > 0]))


class _Trial:
    """A linear forecast of a few steps, fitted on the older rows and scored on the newer."""

    def __init__(self, history: Series, own: np.ndarray, horizon: int) -> None:
        self._history, self._own, self._origins = history, own, history.origins[-_MOST_ROWS:]
        self._steps = sorted({1, (horizon + 1) // 2, horizon})
        self._last = latest(own)
        levels = [lagged(self._last, steps) for steps in (1, 2, 3, 6)] + [smoothed(own, span) for span in (12, 100)]
        self._moves = in_recent_size(np.column_stack(levels) - self._last[:, None])[self._origins]
        self._unit = recent_size(own - lagged(self._last, 1))[self._origins]

    def error(self, neighbour: Neighbour | None) -> float:
        history, origins = self._history, self._origins
        cycle = next(iter(history.step.cycles), 1)
        is_older, total = np.arange(len(origins)) < _OLDER * len(origins), 1e-12
        for step in self._steps:
            change = lagged(self._own, -step) - self._last
            columns = [self._moves, in_recent_size(lagged(change, cycle * ceil(step / cycle)))[origins]]
            if neighbour:
                arriving = neighbour.path(history, origins, step)[:, -1]
                columns += [neighbour.signs(history, self._own)[origins], in_recent_size(arriving)]
            x, y = np.column_stack(columns), change[origins] / (self._unit * np.sqrt(step))
            fitted = is_older & ~np.isnan(y)
            if fitted.any():
                slopes = robust_ridge(x[fitted], y[fitted], np.ones(np.count_nonzero(fitted)), penalty=10, delta=0.2)
                errors = np.abs(x @ slopes[:-1] + slopes[-1] - y)[~is_older]
                total += np.nansum(np.minimum(errors, _LARGEST_SIGN))
        return total

"""A fitted forecaster: what it holds, and carrying it on over new readings."""

from collections.abc import Collection
from typing import ClassVar, Self, TypeVar

import numpy as np
from pydantic import Field

from clearwell.durations import DAY
from clearwell.forecasting import simple
from clearwell.forecasting.by_recipe import ByRecipe
from clearwell.forecasting.crossings import crossing_chances
from clearwell.forecasting.entries import Members, answers_at, entries
from clearwell.forecasting.error_scale import ErrorScale
from clearwell.forecasting.features import Design
from clearwell.forecasting.following import following_neighbours
from clearwell.forecasting.issued import Issued, Record
from clearwell.forecasting.ledger import BLEND, Ensemble, Ledger
from clearwell.forecasting.limits import StoredLimit, WarningLimit
from clearwell.forecasting.memory import Memory
from clearwell.forecasting.spread import WINDOW, outlook
from clearwell.forecasting.trained import Trained
from clearwell.forecasting.training import learn
from clearwell.learning.recipes import Recipe
from clearwell.learning.rereading import KeptCorrections
from clearwell.learning.stored import StoredModel
from clearwell.messages import _
from clearwell.series.grid import Series
from clearwell.series.history import ahead, lagged, latest
from clearwell.series.interpolation import resolution
from clearwell.series.steps import Step
from clearwell.series.traces import Trace
from clearwell.tables.stages import bounds_of
from clearwell.water.headings import indicator_name

_MOST_ENTRIES = 2 * WINDOW
_UNSEEN_DAYS = 31
_DRIFT, _DRIFT_SECONDS, _LEAST_FOR_DRIFT = 1.3, 7 * DAY, 60  # a shorter or smaller rise is mostly the weather
_HUGE = 1e30  # a range worked out in logarithms must still fit the record's float32
_LEAST_FOR_DIGIT = 20  # readings; fewer may all be round by chance
_COARSE = 0.1  # a last digit of this share of the usual change decides whether a reading near the limit passes it


class Forecaster(StoredModel):
    """Trained members, and a ledger of how members trained on older rows fared on the newest.

    The fields that have defaults are those that format 1 lacks.
    """

    kind: ClassVar[str] = "forecast"
    format: ClassVar[int] = 2

    target: str
    unit: str
    station: str | None
    step: Step
    horizon: int
    asked: int  # less than `horizon` where the latest rows lacked the target
    seed: int
    trained_until: int  # the slot of the last reading
    readings: int
    training_range: tuple[float, float]
    bounds: tuple[float | None, float | None]
    days_seen: list[int]  # of the year, from 0
    design: Design
    members: Members
    ledger: Ledger

    sample_type: str | None = None
    units: dict[str, str] = Field(default_factory=dict)  # of the inputs
    waits: bool = False  # for a period to be whole, since the step was asked for and averages readings
    follows_shifts: bool = False
    last_digit: float = 0  # of the readings, where it is coarse
    error_scale: ErrorScale | None = None  # without one, errors go by roughness alone
    limit: StoredLimit | None = None
    corrections: KeptCorrections = KeptCorrections()
    memory: Memory | None = None
    record: Record | None = None

    @classmethod
    def fit(
        cls,
        history: Series,
        horizon: int,
        seed: int,
        known_ahead: list[str],
        recipe: Recipe | None,
        network: Collection[Trace] = (),
    ) -> Self:
        origins, learned = history.origins, learn(history, horizon, seed, known_ahead, recipe, network)
        values = history.values[origins]
        return cls(
            target=history.target.name,
            unit=history.target.unit,
            station=history.station,
            sample_type=history.sample_type,
            step=history.step,
            horizon=horizon,
            asked=horizon,
            seed=seed,
            trained_until=history.first_slot + int(origins[-1]),
            readings=len(origins),
            training_range=(values.min(), values.max()),
            bounds=bounds_of(history.target, values),
            days_seen=np.unique(day_of_year(history.times(origins))).tolist(),
            follows_shifts=True,
            last_digit=0 if recipe else _coarse_digit(values),
            **learned._asdict(),
        )

    def __repr__(self) -> str:
        reach = self.step.text(self.horizon)
        return _("Forecast model for {target}, {horizon} ahead", target=indicator_name(self.target), horizon=reach)

    __str__ = __repr__

    @property
    def input_names(self) -> list[str]:
        if isinstance(self.members, ByRecipe):
            return self.members.inputs
        if isinstance(self.members, Trained):
            return [*self.design.inputs, *self.design.known_ahead]
        return []

    @property
    def neighbour_names(self) -> list[str]:
        return [neighbour.station for neighbour in self.design.neighbours]

    @property
    def recipe(self) -> Recipe | None:
        """None for the blend."""
        return self.members.network.recipe if isinstance(self.members, ByRecipe) else None

    @property
    def member_names(self) -> tuple[str, ...]:
        return simple.NAMES + (self.members.names if self.members else ())

    def ensemble(self, series: Series) -> Ensemble:
        """Carry the ledger on over the readings that it has not seen. Its last entry is the series' last origin."""
        slots = series.origins + series.first_slot
        kept = int(np.searchsorted(self.ledger.slots, slots[-1]))
        ledger = self._with_outcomes(self.ledger.take(slice(kept)), series)
        origins = series.origins[slots >= min(np.max(ledger.slots + 1, initial=self.trained_until), slots[-1])]
        answers = answers_at(series, self.design, self.members, origins, self.horizon)
        ledger = ledger.then(entries(series, self.design, self.error_scale, origins, answers))
        return Ensemble(
            following_neighbours(ledger, kept, series, self.design),
            self.design.transform,
            trained=self.members.kind if self.members else "blend",
            before=self._readings_before(series, ledger.slots),
            blended=self.record.blend[:kept] if self.record else None,
        )

    def _readings_before(self, series: Series, slots: np.ndarray) -> np.ndarray | None:
        if not self.follows_shifts:
            return None
        before = lagged(latest(self.design.transform.apply(series.with_leaps)), 1)
        return before[np.maximum(slots - series.first_slot, 0).astype(np.int64)]

    def _with_outcomes(self, ledger: Ledger, series: Series) -> Ledger:
        """Fill in what has happened since the latest entries were made."""
        first = np.max(ledger.slots - self.horizon, initial=max(self.trained_until, series.first_slot))
        rows = np.flatnonzero(ledger.slots >= first)
        observed = ledger.observed.copy()
        origins = ledger.slots[rows].astype(np.int64) - series.first_slot
        observed[rows] = ahead(self.design.transform.apply(series.values), origins, self.horizon)
        return ledger.model_copy(update={"observed": observed})

    def simple_ensemble(self, series: Series, horizon: int) -> Ensemble:
        """An ensemble of the simple answers alone, which can reach any step."""
        origins = series.origins[-WINDOW:]
        answers = answers_at(series, self.design, None, origins, horizon)
        ledger = entries(series, self.design, None, origins, answers)
        return Ensemble(ledger, self.design.transform, before=self._readings_before(series, ledger.slots))

    def issue(self, ensemble: Ensemble, rows: np.ndarray, limit: WarningLimit | None, skip: int = 0) -> Issued:
        """Forecast at `rows` of the ledger, by the method chosen at each. `p_any` counts from after `skip` steps."""
        ledger = ensemble.ledger
        unseen = self.in_unseen_season(ledger.slots[rows].astype(np.int64), ledger.observed.shape[1])
        choice = np.where(unseen, ensemble.best_simple[rows, None], ensemble.choice[rows, None])
        edges = None if limit is None else self.design.transform.apply(self._edges(limit))
        seen = outlook(ensemble, rows, choice, edges)
        p_any = seen.chance
        if edges is not None:
            p_any = crossing_chances(ensemble, rows, choice[:, 0], seen.forecast, edges, skip)
        forecast, lower, upper = map(self.in_own_unit, (seen.forecast, seen.lower, seen.upper))
        if self.last_digit:  # the middle of what a coarse instrument will read is one of its readings
            forecast = rounded(np.round(forecast / self.last_digit) * self.last_digit)
            lower, upper = np.minimum(lower, forecast), np.maximum(upper, forecast)
        return Issued(forecast, lower, upper, seen.chance, p_any, seen.errors_seen, choice)

    def crossings_upstream(self, series: Series, limit: WarningLimit) -> dict[str, np.ndarray]:
        """For each neighbour and slot, whether it has seen a change that would take the target past the limit."""
        own, edges = self.design.transform.apply(series.values), self.design.transform.apply(self._edges(limit))
        return {neighbour.station: neighbour.brings(series, own, edges) for neighbour in self.design.neighbours}

    def _edges(self, limit: WarningLimit | None) -> np.ndarray:
        """Where the water itself must be for its rounded reading to pass the limit."""
        if limit is None:
            return np.array([-np.inf, np.inf])
        if not (digit := self.last_digit):
            return np.array([limit.low, limit.high])
        low, high = np.round(np.array([limit.low, limit.high]) / digit, 6)
        return np.array([np.ceil(low) - 0.5, np.floor(high) + 0.5]) * digit

    def record_of(self, ensemble: Ensemble, limit: WarningLimit | None) -> tuple[Record, Issued]:
        """What was issued at every origin of the ledger, and in full for those that the model had no record of."""
        origins, edges = len(ensemble.ledger.slots), self._edges(limit)
        kept = self.record.take(slice(origins - 1)) if self.record and self.record.is_for(edges) else None
        rows = np.arange(len(kept) if kept else 0, origins)
        issued = self.issue(ensemble, rows, limit).made_consistent()
        blend = ensemble.candidate(BLEND if ensemble.has_blend else simple.LAST)[rows]
        added = Record(
            edges=np.where(np.isfinite(edges), edges, np.nan),
            blend=blend,
            lower=issued.lower,
            upper=issued.upper,
            p_any=issued.p_any,
        )
        return kept.then(added) if kept else added, issued

    def having_seen(self, ensemble: Ensemble, record: Record) -> Self:
        """With the ledger carried on. Its last entry is left out, since that reading may yet be corrected."""
        rows = slice(-_MOST_ENTRIES - 1, -1)
        return self.model_copy(update={"ledger": ensemble.ledger.take(rows), "record": record.take(rows)})

    def has_drifted(self) -> bool:
        """Whether the trained members, once better than the last reading or near it, have lately fallen well behind."""
        count = int(np.clip(_DRIFT_SECONDS / self.step.length, _LEAST_FOR_DRIFT, WINDOW))
        is_new = self.ledger.slots > self.trained_until
        if self.members is None or self.record is None or np.count_nonzero(is_new) < count:
            return False
        observed = self.ledger.observed
        errors, naive = (
            np.nansum(np.abs(guess - observed), axis=1)
            for guess in (self.record.blend, self.ledger.members[:, :1, simple.LAST])
        )
        before = errors[:-count].sum() / naive[:-count].sum() if naive[:-count].any() else 1.0
        return bool(errors[-count:].sum() > max(1.0, _DRIFT * before) * naive[-count:].sum())

    def in_own_unit(self, transformed: np.ndarray) -> np.ndarray:
        low, high = self.bounds
        values = rounded(self.design.transform.undo(transformed.astype(float)))
        return np.clip(values, -_HUGE if low is None else low, _HUGE if high is None else high)

    def in_unseen_season(self, slots: np.ndarray, horizon: int) -> np.ndarray:
        """Which target times lie over a month from any day of the year that was trained on or has passed since."""
        beyond_origin = np.arange(1, horizon + 1) * self.step.length > _UNSEEN_DAYS * DAY
        has_seen_a_year = self.step.length > 16 * DAY and self.readings >= 12
        if isinstance(self.members, ByRecipe) or has_seen_a_year or not beyond_origin.any():
            return np.zeros((len(slots), horizon), bool)
        apart = np.abs(np.arange(366)[:, None] - np.array(self.days_seen))
        far = np.minimum(apart, 366 - apart).min(axis=1) > _UNSEEN_DAYS
        targets = slots[:, None] + np.arange(1, horizon + 1)
        return far[day_of_year(self.step.times(targets))] & beyond_origin


# A result keeps the class of the model that made it, without having to import that class.
Fitted = TypeVar("Fitted", bound=Forecaster)


def _coarse_digit(values: np.ndarray) -> float:
    """0 for a fine instrument, and for a series that hardly ever moves, whose few steps are not its digit."""
    digit, usual_change = resolution(values), np.abs(np.diff(values)).mean()
    is_coarse = len(values) >= _LEAST_FOR_DIGIT and _COARSE * usual_change < digit < usual_change / _COARSE
    return digit if is_coarse else 0


def rounded(values: np.ndarray) -> np.ndarray:
    """Six significant digits, so that a median of 4.2 comes back from the ledger as 4.2."""
    with np.errstate(divide="ignore", invalid="ignore"):
        scale = 10.0 ** np.clip(5 - np.floor(np.log10(np.abs(values))), -20, 12)
    return np.round(values * scale) / scale


def day_of_year(times: np.ndarray) -> np.ndarray:
    return (times.astype("datetime64[D]") - times.astype("datetime64[Y]")).astype(int)

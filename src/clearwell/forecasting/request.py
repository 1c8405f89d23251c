"""Checking what the user asked for, and turning it into a series."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import pandas as pd

from clearwell.durations import Duration
from clearwell.errors import InputError
from clearwell.forecasting.limits import Watch
from clearwell.forecasting.model import ForecastModel
from clearwell.forecasting.series import Series, make_series
from clearwell.forecasting.steps import MAX_HORIZON, Step
from clearwell.learning.recipes import AUTO, recipe_named
from clearwell.messages import _, listed
from clearwell.tables import Samples
from clearwell.tables.selection import numeric_column, one_series


@dataclass(frozen=True)
class Request:
    """The options that `forecast` and `backtest` share; `forecast` explains them."""

    horizon: Duration | None = None
    station: str | None = None
    sample_type: str | None = None
    step: Duration | None = None
    known_ahead: Sequence[str] = ()
    limit: float | str | None = None
    standard: Any = "gb3838"
    below: bool | None = None
    threshold: float = 0.5
    action: str = ""
    recipe: str = AUTO
    settings: Mapping[str, Any] | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise InputError(_("`seed` takes a whole number from 0 up."))

    def series(
        self,
        samples: Samples,
        target: str,
        notes: list[str],
        step: Step | None = None,
        start: pd.Timestamp | None = None,
    ) -> Series:
        column = numeric_column(samples, target)
        samples.require_time()
        chosen = one_series(samples, column.name, self.station, self.sample_type)
        ahead = self.inputs_ahead(samples)
        if column.name in ahead:
            raise InputError(_("{name} is the target, so it cannot be known ahead.", name=column.name))
        return make_series(chosen, column, step or self.step, notes, settled_by=start, known_ahead=ahead)

    def inputs_ahead(self, samples: Samples) -> list[str]:
        names = [self.known_ahead] if isinstance(self.known_ahead, str) else self.known_ahead
        return [numeric_column(samples, name).name for name in names]

    def steps(self, series: Series) -> int:
        """The horizon in steps. By default a day for sub-daily readings, a week for daily ones, and else 3 steps."""
        cycles = series.step.cycles
        default = min(cycles[0], 96) if cycles and series.step.length <= 86400 else 3
        steps = default if self.horizon is None else series.step.count(self.horizon)
        if steps > MAX_HORIZON:
            raise InputError(
                _(
                    "The horizon is {steps:,} steps of {step}; the limit is {most}. Shorten it, or give a longer "
                    "`step`.",
                    steps=steps,
                    step=series.step.text(),
                    most=MAX_HORIZON,
                )
            )
        return steps

    def fit(self, samples: Samples, history: Series, steps: int) -> ForecastModel:
        recipe = recipe_named(self.recipe, self.settings)
        if recipe and self.known_ahead:
            raise InputError(_("Only the recipe auto takes inputs that are known ahead."))
        return ForecastModel.fit(history, steps, self.seed, self.inputs_ahead(samples), recipe)

    def watch(self, series: Series) -> Watch | None:
        if self.limit is None:
            return None
        return Watch.of(series.target, self.limit, self.standard, self.below, self.threshold, self.action)


def require_same_series(model: ForecastModel, series: Series, samples: Samples) -> None:
    """A saved model must meet the indicator, station and schedule that it was fitted to."""
    if series.target.name != model.target:
        raise InputError(_("The model forecasts {ours}, not {asked}.", ours=model.target, asked=series.target.name))
    if model.station and series.station and model.station != series.station:
        raise InputError(
            _(
                "The model was fitted to {ours}, not {asked}. Fit one for each station.",
                ours=model.station,
                asked=series.station,
            )
        )
    if missing := [name for name in model.input_names if name not in series.others]:
        raise InputError(
            _(
                "{file} lacks columns that the model uses: {names}. Add them, or fit again.",
                file=samples.source,
                names=listed(missing),
            )
        )
    if series.first_slot + series.origins[-1] < model.trained_until:
        raise InputError(
            _(
                "{file} ends before the readings that the model was fitted to. Use newer readings, or backtest.",
                file=samples.source,
            )
        )
    spacing = pd.Series(series.origins[-100:]).diff().quantile(0.25)
    if spacing > 3:
        raise InputError(
            _(
                "{file} is sampled less often than the model's step of {step}. Fit again.",
                file=samples.source,
                step=model.step.text(),
            )
        )

"""Fitting a model to one target at one station, and forecasting from it."""

import numpy as np
import pandas as pd

from clearwell.errors import InputError
from clearwell.forecasting.issuing import forecast_from, grid_notes, steps_without_target
from clearwell.forecasting.limits import WarningLimit
from clearwell.forecasting.memory import Memory
from clearwell.forecasting.model import ForecastModel
from clearwell.forecasting.request import Request
from clearwell.forecasting.results import Forecast
from clearwell.learning.recipes import recipe_named
from clearwell.messages import _, listed
from clearwell.series.grid import Series, on_grid, require_readings
from clearwell.series.interpolation import is_interpolated
from clearwell.series.observations import Observations
from clearwell.series.steps import Step
from clearwell.water.headings import indicator_name


def forecast_series(
    observations: Observations, request: Request, limit: WarningLimit | None, notes: list[str]
) -> Forecast[ForecastModel]:
    checked = observations.checked()
    series = gridded(checked, request)
    horizon = request.steps(series)
    model = fitted(checked, request, series, horizon + steps_without_target(series, horizon))
    memory = Memory.of(observations, checked, model.step, model.input_names, model.neighbour_names)
    model = model.model_copy(update={"asked": horizon, "memory": memory})
    notes = [*notes, *grid_notes(series), *interpolation_notes(series)]
    return forecast_from(model, series, horizon, limit, observations.now, notes)


def gridded(checked: Observations, request: Request, settled_by: pd.Timestamp | None = None) -> Series:
    """Unless it was asked for, the step is found from the readings up to `settled_by`."""
    times = require_readings(checked, settled_by)
    if request.step is None:
        return on_grid(checked, Step.found_in(times), waits=False)
    return on_grid(checked, Step.named(request.step), waits=True)


def fitted(checked: Observations, request: Request, history: Series, steps: int) -> ForecastModel:
    recipe = recipe_named(request.recipe, request.settings)
    if recipe and checked.known_ahead:
        raise InputError(_('The published recipes take no `known_ahead`. Leave it out, or use `recipe="auto"`.'))
    if np.diff(history.origins).min() > steps:
        raise InputError(
            _(
                "{file}: the readings are always further apart than the horizon, so no forecast can be tested. Give a "
                "longer `step` or `horizon`.",
                file=history.source,
            )
        )
    model = ForecastModel.fit(history, steps, request.seed, checked.known_ahead, recipe, checked.neighbours.values())
    units = {name: checked.columns[name].unit for name in model.input_names}
    return model.model_copy(
        update={"units": units, "waits": request.step is not None, "corrections": request.corrections}
    )


def interpolation_notes(history: Series) -> list[str]:
    drawn = [indicator_name(name) for name, values in history.others.items() if is_interpolated(values)]
    if not drawn:
        return []
    return [_("Not learned from, since they were filled in along straight lines: {names}.", names=listed(drawn))]

"""Forecasting from new readings with a model that was fitted before."""

from dataclasses import replace

import numpy as np

from clearwell.errors import InputError
from clearwell.forecasting.forecaster import Fitted, Forecaster
from clearwell.forecasting.issuing import forecast_from, grid_notes
from clearwell.forecasting.limits import WarningLimit
from clearwell.forecasting.memory import Memory, count_beyond_gap
from clearwell.forecasting.request import Request
from clearwell.forecasting.results import Forecast
from clearwell.learning.recipes import AUTO, recipe_named
from clearwell.listings import time_text
from clearwell.messages import _, listed
from clearwell.parameters import parameter
from clearwell.series.grid import on_grid
from clearwell.series.observations import Observations
from clearwell.series.steps import Step
from clearwell.series.traces import Status, Trace, is_doubted
from clearwell.tables import Samples
from clearwell.tables.selection import as_names


def forecast_again(
    model: Fitted, new: Observations, request: Request, limit: WarningLimit | None, notes: list[str]
) -> Forecast[Fitted]:
    _require_later_readings(model, new)
    observations = model.memory.before(new) if model.memory else new
    _require_no_later_run(new, observations)
    checked = observations.checked()
    used = checked if model.memory else _doubting_only_the_newest(checked)
    if len(new.row_times) and new.row_times[-1] < observations.own.times.max(initial=new.row_times[-1]):
        note = _(
            "{file} ends before the newest readings that the model has seen; the forecast is from those.",
            file=new.source,
        )
        notes = [*notes, note]
    series = on_grid(used, model.step, waits=model.waits)
    horizon = model.asked if request.horizon is None else request.steps(series)
    if horizon > model.horizon:
        raise InputError(
            _("The model reaches {reach} ahead. Shorten `horizon`, or fit again.", reach=model.step.text(model.horizon))
        )
    memory = Memory.of(observations, checked, model.step, model.input_names, model.neighbour_names)
    model = model.model_copy(update={"memory": memory, "corrections": model.corrections.updated(request.corrections)})
    return forecast_from(model, series, horizon, limit, new.now, [*notes, *grid_notes(series)])


def _doubting_only_the_newest(checked: Observations) -> Observations:
    """A model of format 1 was trained and tested on every reading, and must forecast from them as it did."""

    def believed(trace: Trace, count: int) -> Trace:
        is_believed = is_doubted(trace.status) & ~np.isnan(trace.values) & (np.arange(len(trace)) < count)
        return trace.with_status(np.where(is_believed, Status.PLAIN, trace.status))

    traces = {name: believed(trace, len(trace)) for name, trace in checked.traces.items()}
    traces[checked.target.name] = believed(checked.own, np.flatnonzero(~is_doubted(checked.own.status)).max(initial=0))
    return replace(checked, traces=traces)


def _require_later_readings(model: Forecaster, new: Observations) -> None:
    """The table must go on from where the model is, at its step."""
    if not len(new.row_times):
        return
    slots = np.unique(model.step.slots(new.own.times))
    if model.step.slots(new.row_times[-1:])[0] < model.trained_until:
        raise InputError(
            _(
                "{file} ends before the readings that the model was fitted to. Use newer readings, or fit again "
                "without `model`.",
                file=new.source,
            )
        )
    if len(slots) > 4 and np.quantile(np.diff(slots[-100:]), 0.25) > 3:
        raise InputError(
            _(
                "{file} is sampled less often than the model's step of {step}. Fit again without `model`.",
                file=new.source,
                step=model.step.text(),
            )
        )


def _require_no_later_run(new: Observations, merged: Observations) -> None:
    """The file may fill an old gap, or else a whole run of readings that the model took in was misdated."""
    if len(new.own) and count_beyond_gap(merged.own, new.own.times[-1]):
        raise InputError(
            _(
                "The model has seen readings up to {time}, long after {file} ends. If those were misdated, give `now` "
                "and they are dropped; otherwise add the newest rows to the file.",
                time=time_text(merged.standard_time.timestamp(merged.own.times[-1])),
                file=new.source,
            )
        )


def ignored_notes(model: Forecaster, samples: Samples, request: Request, has_register: bool) -> list[str]:
    """Name the options that differ from the model's. One at its default counts as not given."""
    known_ahead = {column.name if (column := samples.find(name)) else name for name in as_names(request.known_ahead)}
    differs = {
        "recipe": request.recipe != AUTO and (model.recipe is None or request.recipe != model.recipe.name),
        "settings": bool(request.settings) and not _has_settings(model, request),
        "step": request.step is not None and Step.named(request.step).length != model.step.length,
        "seed": request.seed not in (0, model.seed),
        "known_ahead": bool(known_ahead) and known_ahead != set(model.design.known_ahead),
        "register": has_register,
    }
    ignored = [parameter(name) for name, is_different in differs.items() if is_different]
    if not ignored:
        return []
    return [
        _(
            "Not used, since the saved model keeps what it was fitted with: {options}. To change that, fit again "
            "without `model`.",
            options=listed(ignored),
        )
    ]


def _has_settings(model: Forecaster, request: Request) -> bool:
    if model.recipe is None:
        return False
    asked = recipe_named(model.recipe.name, request.settings)
    return all(getattr(asked, name) == getattr(model.recipe, name) for name in request.settings or ())

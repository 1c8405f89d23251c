"""`forecast` and `backtest`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from clearwell.durations import Duration
from clearwell.errors import InputError
from clearwell.forecasting.backtesting import backtest_series
from clearwell.forecasting.batch import run_batch, stations_of
from clearwell.forecasting.folders import corrections_in
from clearwell.forecasting.limit_options import LimitOption, LimitOptions, StandardOption
from clearwell.forecasting.limits import WarningLimit
from clearwell.forecasting.many import Many, gather
from clearwell.forecasting.model import ForecastModel
from clearwell.forecasting.observing import Observer, Register
from clearwell.forecasting.one_series import forecast_series
from clearwell.forecasting.request import Request, require_workers, targets_in
from clearwell.forecasting.results import Backtest, Forecast
from clearwell.forecasting.tasks import Batch
from clearwell.learning.recipes import AUTO
from clearwell.learning.rereading import KeptCorrections
from clearwell.messages import _
from clearwell.output import PathLike
from clearwell.series.observations import Observations
from clearwell.tables import Data, Samples, as_samples
from clearwell.tables.selection import Names, as_names


def forecast(
    data: Data,
    target: Names | None = None,
    horizon: Duration | None = None,
    *,
    station: str | None = None,
    sample_type: str | None = None,
    step: Duration | None = None,
    known_ahead: Names = (),
    register: Register = None,
    limit: LimitOption = None,
    standard: StandardOption = "gb3838",
    below: bool | None = None,
    threshold: float | None = None,
    action: str | None = None,
    now: Any = None,
    recipe: str = AUTO,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    model: ForecastModel | PathLike | None = None,
    save: PathLike | None = None,
) -> Forecast[ForecastModel] | Many:
    """Forecast `target` for `horizon`: a number of steps, or a duration such as "7d".

    `limit`, a number or a class of `standard`, adds the chance of crossing it (downward with `below`) and a state. A
    chance of `threshold`, by default 0.5, makes a warning, which ends with `action`. Readings are old against the
    newest in the table, or against `now`: a time, or "now" for the clock. `save` writes the model with its limit, and
    `model` reuses one. `register` is a table of what lies upstream of each station.
    `station` and `sample_type` pick one series. `step` averages readings to a coarser step. `known_ahead` names inputs
    whose future rows are in the table. `recipe` and its `settings` run a published method in place of the blend.

    Several targets or stations each get a model of their own, in `workers` processes or on a Dask `scheduler`.
    `save` and `model` are then folders, and `limit` may map each target to its own.
    """
    saved = opened(model)
    if isinstance(saved, ForecastModel):
        return saved.predict(
            data,
            target=target,
            horizon=horizon,
            station=station,
            sample_type=sample_type,
            step=step,
            known_ahead=known_ahead,
            register=register,
            limit=limit,
            standard=standard,
            below=below,
            threshold=threshold,
            action=action,
            now=now,
            recipe=recipe,
            settings=settings,
            seed=seed,
            workers=workers,
            scheduler=scheduler,
            save=save,
        )
    require_workers(workers, scheduler)
    options = LimitOptions(limit, standard, below, threshold, action)
    samples = corrections_in(saved).read(data) if saved and not isinstance(data, Samples) else as_samples(data)
    corrections = KeptCorrections.of(samples)
    request = Request(horizon, station, sample_type, step, known_ahead, recipe, settings, seed, now, corrections)
    if saved is None and not as_names(target):
        raise InputError(_("Say what to forecast with `target`, or give a saved `model`."))
    samples.require_time()
    targets = targets_in(samples, target) if as_names(target) else []
    saves_to_folder = save is not None and os.path.isdir(save)  # noqa: PTH112  so on a day with one station too
    if saved or saves_to_folder or len(targets) > 1 or len(stations_of(samples, station)) > 1:
        save_folder = None if save is None else Path(save)
        batch = Batch("forecast", request, targets, options, register, model_folder=saved, save_folder=save_folder)
        return gather(samples, batch, run_batch(samples, batch, workers, scheduler))
    observations, own_limit = _one_series(samples, request, targets[0], options, register)
    result = forecast_series(observations, request, own_limit, samples.provenance)
    if save is not None:
        result.model.save(save)
    return result


def backtest(
    data: Data,
    target: Names,
    horizon: Duration | None = None,
    *,
    start: Any = None,
    refit: Duration = "never",
    station: str | None = None,
    sample_type: str | None = None,
    step: Duration | None = None,
    known_ahead: Names = (),
    register: Register = None,
    limit: LimitOption = None,
    standard: StandardOption = "gb3838",
    below: bool | None = None,
    threshold: float | None = None,
    action: str | None = None,
    recipe: str = AUTO,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Backtest[ForecastModel] | Many:
    """Forecast from every reading from `start` on (by default the last quarter), using nothing later than it.

    `refit` is "never", or how often to train again, in steps or as a duration. Other options are as for `forecast`.
    """
    require_workers(workers, scheduler)
    options = LimitOptions(limit, standard, below, threshold, action)
    samples = as_samples(data)
    corrections = KeptCorrections.of(samples)
    request = Request(horizon, station, sample_type, step, known_ahead, recipe, settings, seed, None, corrections)
    targets = targets_in(samples, target)
    if len(targets) > 1 or len(stations_of(samples, station)) > 1:
        batch = Batch("backtest", request, targets, options, register, start, refit)
        return gather(samples, batch, run_batch(samples, batch, workers, scheduler))
    observations, own_limit = _one_series(samples, request, targets[0], options, register)
    return backtest_series(observations, request, own_limit, start, refit, samples.provenance)


def _one_series(
    samples: Samples, request: Request, target: str, options: LimitOptions, register: Register
) -> tuple[Observations, WarningLimit | None]:
    given = options.by_target(samples, [target]).get(target)
    observations = Observer(samples, request, register).to_fit(request.station, target)
    return observations, options.resolved(samples, target, given, observations.sample_type, None)


def opened(model: ForecastModel | PathLike | None) -> ForecastModel | Path | None:
    """One model, or a folder of them."""
    if model is None or isinstance(model, ForecastModel):
        return model
    if not isinstance(model, str | os.PathLike):
        raise InputError(_("`model` takes a forecast model, its file, or a folder of them."))
    if os.path.isdir(model):  # noqa: PTH112  Path.is_dir raises on an overlong name
        return Path(model)
    return ForecastModel.load(model)

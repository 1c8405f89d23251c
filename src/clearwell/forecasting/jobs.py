"""`forecast` and `backtest`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from clearwell.durations import Duration
from clearwell.errors import InputError
from clearwell.forecasting.many import Many, gather
from clearwell.forecasting.model import ForecastModel
from clearwell.forecasting.one_series import backtest_series, forecast_series
from clearwell.forecasting.pieces import Work, limit_for, run_pieces, stations_of
from clearwell.forecasting.request import Request
from clearwell.forecasting.results import Backtest, Forecast
from clearwell.messages import _
from clearwell.output import PathLike
from clearwell.tables import Data, Samples, as_samples
from clearwell.tables.selection import numeric_column

Limit = float | str | Mapping[str, float | str] | None


def forecast(
    data: Data,
    target: str | Sequence[str] | None = None,
    horizon: Duration | None = None,
    *,
    limit: Limit = None,
    model: ForecastModel | PathLike | None = None,
    save: PathLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> Forecast | Many:
    """Forecast `target` for `horizon`: a number of steps, or a duration such as "7d".

    `limit`, a number or a class of `standard`, adds the chance of crossing it (downward with `below`); a chance of
    `threshold` makes a warning, which ends with `action`. `save` writes the fitted model, and `model` reuses one.
    `station` and `sample_type` pick one series. `step` averages readings to a coarser step. `known_ahead` names inputs
    whose future rows are in the table. `recipe` and its `settings` run a published method in place of the blend.

    Several targets or stations each get a model of their own, in `workers` processes or on a Dask `scheduler`.
    `save` and `model` are then folders, and `limit` may map each target to its own.
    """
    samples, request = as_samples(data), Request(horizon, **options)
    folder = (
        Path(model) if model is not None and not isinstance(model, ForecastModel) and Path(model).is_dir() else None
    )
    saved = (
        None if model is None or folder else model if isinstance(model, ForecastModel) else ForecastModel.load(model)
    )
    targets = _targets(samples, target or (saved.target if saved else None))
    if saved is None and (folder or len(targets) > 1 or len(stations_of(samples, request.station)) > 1):
        work = Work(
            "forecast", request, targets, limit, model_folder=folder, save_folder=None if save is None else Path(save)
        )
        return gather(samples, work, run_pieces(samples, work, workers, scheduler))
    if len(targets) > 1:
        raise InputError(_("The model forecasts {ours}, not {asked}.", ours=saved and saved.target, asked=targets[-1]))
    result = forecast_series(samples, targets[0], limit_for(samples, request, limit, targets[0], targets), saved)
    if save is not None:
        result.model.save(save)
    return result


def backtest(
    data: Data,
    target: str | Sequence[str],
    horizon: Duration | None = None,
    *,
    start: Any = None,
    refit: Duration = "never",
    limit: Limit = None,
    workers: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> Backtest | Many:
    """Forecast from every reading from `start` on (by default the last quarter), using nothing later than it.

    `refit` is "never", or how often to train again, in steps or as a duration. Other options are as for `forecast`.
    """
    samples, request = as_samples(data), Request(horizon, **options)
    targets = _targets(samples, target)
    if len(targets) > 1 or len(stations_of(samples, request.station)) > 1:
        work = Work("backtest", request, targets, limit, start, refit)
        return gather(samples, work, run_pieces(samples, work, workers, scheduler))
    return backtest_series(samples, targets[0], limit_for(samples, request, limit, targets[0], targets), start, refit)


def _targets(samples: Samples, target: str | Sequence[str] | None) -> list[str]:
    if not target:
        raise InputError(_("Say what to forecast with `target`, or give a saved `model`."))
    names = [numeric_column(samples, name).name for name in ([target] if isinstance(target, str) else target)]
    samples.require_time()
    return list(dict.fromkeys(names))

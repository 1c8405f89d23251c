"""One task of a batch: one target at one station, and what came of it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from clearwell import progress
from clearwell.durations import Duration
from clearwell.errors import InputError
from clearwell.forecasting.backtesting import backtest_series
from clearwell.forecasting.folders import SeriesKey
from clearwell.forecasting.limit_options import LimitOptions
from clearwell.forecasting.limits import WarningLimit
from clearwell.forecasting.model import ForecastModel
from clearwell.forecasting.observing import Register
from clearwell.forecasting.one_series import forecast_series
from clearwell.forecasting.request import Request
from clearwell.forecasting.results import Backtest, Forecast
from clearwell.forecasting.reuse import forecast_again
from clearwell.messages import speaking
from clearwell.series.observations import Observations


@dataclass(frozen=True)
class Batch:
    """What is asked of every series."""

    job: Literal["forecast", "backtest"]
    request: Request
    targets: list[str]
    limit_options: LimitOptions
    register: Register = None
    start: Any = None
    refit: Duration = "never"
    model_folder: Path | None = None
    save_folder: Path | None = None


@dataclass(frozen=True)
class Outcome:
    """A series' table and its row of the overview, or else the reason that it was left out."""

    key: SeriesKey
    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    overview_row: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    limit: WarningLimit | None = None
    reason: str | None = None


@dataclass(frozen=True)
class SeriesTask:
    """All that a worker needs: one station's readings, and the target at a bounded number of others."""

    key: SeriesKey
    observations: Observations
    batch: Batch
    language: str
    limit: WarningLimit | None
    notes: list[str]
    model: ForecastModel | None = None


def run_task(task: SeriesTask | Outcome) -> tuple[Outcome, ForecastModel | None]:
    """Bad input at one station must not stop two thousand; a fault of the program's own must."""
    if isinstance(task, Outcome):  # it was refused before it began
        return task, None
    try:
        with speaking(task.language), progress.muted():
            result = _result(task)
            row = {"station": result.station, "sample_type": result.sample_type, "target": task.key.target}
            outcome = Outcome(task.key, result.table, row | result.overview_row, result.notes, task.limit)
    except InputError as error:
        return Outcome(task.key, reason=str(error)), None
    except Exception as error:
        error.add_note(f"In the {task.batch.job} of {task.key.target!r} at the station {task.key.station!r}.")
        raise
    return outcome, result.model if task.batch.save_folder else None


def _result(task: SeriesTask) -> Forecast[ForecastModel] | Backtest[ForecastModel]:
    batch = task.batch
    if batch.job == "backtest":
        return backtest_series(task.observations, batch.request, task.limit, batch.start, batch.refit, task.notes)
    if task.model is None:
        return forecast_series(task.observations, batch.request, task.limit, task.notes)
    return forecast_again(task.model, task.observations, batch.request, task.limit, task.notes)

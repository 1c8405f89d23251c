"""One task of a batch: one target at one station, and what came of it."""

import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

import pandas as pd

from clearwell import progress
from clearwell.durations import Duration
from clearwell.errors import InputError
from clearwell.forecasting.limits import WarningLimit
from clearwell.forecasting.model import ForecastModel
from clearwell.forecasting.one_series import backtest_series, forecast_series
from clearwell.forecasting.request import Request
from clearwell.forecasting.results import Backtest, Forecast
from clearwell.forecasting.reuse import forecast_again, require_target
from clearwell.messages import speaking
from clearwell.tables import Samples


@dataclass(frozen=True)
class Batch:
    """What is asked of every series."""

    job: Literal["forecast", "backtest"]
    request: Request
    targets: list[str]
    limits: dict[str, WarningLimit]
    start: Any = None
    refit: Duration = "never"
    model_folder: Path | None = None
    save_folder: Path | None = None


class SeriesKey(NamedTuple):
    station: str | None
    target: str

    @property
    def file_stem(self) -> str:
        """Saved folders of models have these names, so they must not change."""
        readable = re.sub(r"\W+", "_", f"{self.station or ''} {self.target}").strip("_")[:40]
        return f"{readable}-{hashlib.sha256(repr(tuple(self)).encode()).hexdigest()[:10]}"


@dataclass(frozen=True)
class SeriesTask:
    """All that a worker needs. It sees one station's rows and no other's."""

    key: SeriesKey
    samples: Samples
    batch: Batch
    language: str
    model: ForecastModel | None = None
    refusal: str | None = None  # why its saved model could not be opened


@dataclass(frozen=True)
class Outcome:
    """A series' table and its row of the overview, or else the reason that it was left out."""

    key: SeriesKey
    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    overview_row: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    reason: str | None = None


def run_task(task: SeriesTask) -> tuple[Outcome, ForecastModel | None]:
    """Bad input at one station must not stop two thousand; a fault of the program's own must."""
    if task.refusal is not None:
        return Outcome(task.key, reason=task.refusal), None
    try:
        with speaking(task.language), progress.listening(lambda _text, _share: None):
            result = _result(task)
            row = {"station": result.station, "sample_type": result.sample_type, "target": task.key.target}
            notes = [note for note in result.notes if note not in task.samples.provenance]
            outcome = Outcome(task.key, result.table, row | result.overview_row, notes)
    except InputError as error:
        return Outcome(task.key, reason=str(error)), None
    except Exception as error:
        error.add_note(f"In the {task.batch.job} of {task.key.target!r} at the station {task.key.station!r}.")
        raise
    return outcome, result.model if task.batch.save_folder else None


def _result(task: SeriesTask) -> Forecast[ForecastModel] | Backtest[ForecastModel]:
    batch, target = task.batch, task.key.target
    limit = batch.limits.get(target)
    if batch.job == "backtest":
        return backtest_series(task.samples, target, batch.request, limit, batch.start, batch.refit)
    if task.model is None:
        return forecast_series(task.samples, target, batch.request, limit)
    require_target(task.model, [target])
    return forecast_again(task.model, task.samples, batch.request, limit)

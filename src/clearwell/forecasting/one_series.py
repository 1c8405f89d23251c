"""Fitting a model to one target at one station, to forecast or to backtest."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from clearwell import progress
from clearwell.durations import Duration
from clearwell.errors import InputError
from clearwell.forecasting.history import ahead
from clearwell.forecasting.issuing import forecast_from, issued_table, readings_of, steps_without_target
from clearwell.forecasting.ledger import BLEND
from clearwell.forecasting.limits import WarningLimit, warning_scores
from clearwell.forecasting.model import ForecastModel
from clearwell.forecasting.request import Request
from clearwell.forecasting.results import Backtest, Forecast, Skill
from clearwell.forecasting.series import Series
from clearwell.learning.recipes import recipe_named
from clearwell.listings import time_text
from clearwell.messages import _
from clearwell.tables import Samples
from clearwell.tables.selection import one_series, parse_time
from clearwell.water.headings import indicator_name

MAX_BACKTEST_ROWS = 3_000_000
MAX_REFITS = 100


def forecast_series(
    samples: Samples, target: str, request: Request, limit: WarningLimit | None
) -> Forecast[ForecastModel]:
    notes = samples.provenance
    series = request.series(samples, target, notes)
    horizon = request.steps(series)
    model = _fit(samples, request, series, horizon + steps_without_target(series, horizon))
    return forecast_from(model.model_copy(update={"asked": horizon}), series, horizon, limit, notes)


def _fit(samples: Samples, request: Request, history: Series, steps: int) -> ForecastModel:
    recipe, known_ahead = recipe_named(request.recipe, request.settings), request.inputs_ahead(samples)
    if recipe and known_ahead:
        raise InputError(_('The published recipes take no `known_ahead`. Leave it out, or use `recipe="auto"`.'))
    return ForecastModel.fit(history, steps, request.seed, known_ahead, recipe)


def backtest_series(
    samples: Samples, target: str, request: Request, limit: WarningLimit | None, start: Any, refit: Duration
) -> Backtest[ForecastModel]:
    notes = samples.provenance
    start = _start_time(samples, target, request, start)
    series = request.series(samples, target, notes, start=start)
    horizon = request.steps(series)
    origins = series.origins[series.read_at[series.origins] >= series.standard_time.from_local(pd.Series([start]))[0]]
    edges = _refit_edges(series, origins, horizon, refit)
    tables, fallbacks = [], 0
    for done, (first, end) in enumerate(pairwise(edges)):
        with progress.share(done / (len(edges) - 1), (done + 1) / (len(edges) - 1)):
            model = _fit(samples, request, series.until(origins[first] + 1), horizon)
            progress.report(_("Forecasting from each reading"), 0.8)
        ensemble = model.ensemble(series.until(origins[end - 1] + horizon + 1))
        issued = model.issue(
            ensemble, len(model.ledger.slots) + np.arange(end - first), (limit.low, limit.high) if limit else None
        )
        tables.append(issued_table(series, issued, limit))
        fallbacks += int((issued.choice[:, 0] != BLEND).sum())
    table = pd.concat(tables, ignore_index=True)
    observed = ahead(np.where(series.is_filled, np.nan, series.values), origins, horizon)
    # A filled reading was drawn toward a later one, so a forecast from it has had a look at the future.
    table["observed"] = np.where(series.is_filled[origins, None], np.nan, observed).ravel()
    last = np.repeat(series.values[origins], horizon)

    cautions = []
    if filled := int(series.is_filled[origins].sum()):
        cautions.append(_("Readings that were filled in along straight lines, and so not scored: {n:,}.", n=filled))
    if fallbacks:
        cautions.append(
            _("It fell back to a simple answer at {n:,} of {all:,} origins.", n=fallbacks, all=len(origins))
        )
    if model.design.known_ahead:
        cautions.append(_("Inputs known ahead were given their true values, which flatters a forecast such as rain."))
    result = Backtest(
        table=table,
        label=series.target.label,
        station=series.station,
        sample_type=series.sample_type,
        limit=limit,
        model=model,
        history=readings_of(series),
        skill=Skill.of(table, last),
        notes=notes,
        cautions=cautions,
        last=last,
    )
    if limit:
        past_share = (
            pd.Series(limit.crossed(series.values[series.origins])).expanding().mean().to_numpy()[-len(origins) :]
        )
        result.warning_scores = warning_scores(limit, table, last, np.repeat(past_share, horizon))
    return result


def _start_time(samples: Samples, target: str, request: Request, start: Any) -> pd.Timestamp:
    samples.require_time()
    name = samples.column(target).name
    table = one_series(samples, name, request.station, request.sample_type).table
    times = table["time"][table[name].notna()].dropna().sort_values()
    if times.empty:
        raise InputError(_("{file} has no usable rows for {name}.", file=samples.source, name=indicator_name(name)))
    if start is None:
        return times.iloc[len(times) * 3 // 4]
    time = parse_time(start, times, "`start`")
    if time > times.iloc[-1]:
        raise InputError(_("`start` is after the last reading, of {time}.", time=time_text(times.iloc[-1])))
    return time


def _refit_edges(series: Series, origins: np.ndarray, horizon: int, refit: Duration) -> list[int]:
    """Where in `origins` each training begins, and their end."""
    if not 0 < len(origins) * horizon <= MAX_BACKTEST_ROWS:
        raise InputError(
            _(
                "The backtest would have {rows:,} rows; it needs from 1 to {most:,}. Change `start` or `horizon`.",
                rows=len(origins) * horizon,
                most=MAX_BACKTEST_ROWS,
            )
        )
    if refit == "never":
        return [0, len(origins)]
    firsts = np.unique((origins - origins[0]) // series.step.count(refit, "`refit`"), return_index=True)[1]
    if len(firsts) > MAX_REFITS:
        raise InputError(
            _("`refit` would train {n:,} times; the limit is {most}. Refit less often.", n=len(firsts), most=MAX_REFITS)
        )
    return [*firsts.tolist(), len(origins)]

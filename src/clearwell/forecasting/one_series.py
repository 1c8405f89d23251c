"""Forecasting and backtesting one target at one station."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from clearwell import progress
from clearwell.durations import Duration
from clearwell.errors import InputError
from clearwell.forecasting.cautions import cautions_for
from clearwell.forecasting.history import ahead
from clearwell.forecasting.ledger import BLEND, RECENT, Verdicts
from clearwell.forecasting.limits import Alert, Watch, warning_scores
from clearwell.forecasting.model import ForecastModel, Issued
from clearwell.forecasting.request import Request, require_same_series
from clearwell.forecasting.results import Backtest, Forecast, Skill
from clearwell.forecasting.series import Series
from clearwell.forecasting.steps import MAX_HORIZON
from clearwell.listings import time_text
from clearwell.messages import _
from clearwell.tables import Samples
from clearwell.tables.selection import one_series, parse_time

MAX_BACKTEST_ROWS = 3_000_000
MAX_REFITS = 100


def forecast_series(samples: Samples, target: str, request: Request, model: ForecastModel | None) -> Forecast:
    notes = samples.provenance
    if model is not None:
        station = request.station or (
            model.station if "station" in samples.table and samples.table["station"].nunique() > 1 else None
        )
        request = replace(request, station=station, known_ahead=list(model.design.known_ahead))
    series = request.series(samples, target, notes, model.step if model else None)
    horizon = model.asked if model and request.horizon is None else request.steps(series)
    watch, origin = request.watch(series), series.origins[-1]
    # Where the latest rows lack the target, the steps count on from the last row and so reach further.
    gap = series.last_row - origin if series.last_row - origin <= min(max(3 * horizon, 14), MAX_HORIZON) else 0
    if model is None:
        model = request.fit(samples, series, horizon + gap)
        model = model.model_copy(update={"asked": horizon})
    else:
        require_same_series(model, series, samples)
        if horizon > model.horizon:
            raise InputError(
                _(
                    "The model reaches {reach} ahead. Shorten `horizon`, or fit again.",
                    reach=model.step.text(model.horizon),
                )
            )
    _require_future_inputs(model, series, horizon + gap)

    progress.report(_("Forecasting"), 0.9)
    verdicts = model.verdicts(series)
    issued = _at_last_origin(model, verdicts, watch)
    if (beyond := horizon + gap - model.horizon) > 0:
        issued = issued.then_steps(_at_last_origin(model, model.simple_verdicts(series, horizon + gap), watch), beyond)
    shown = slice(gap, gap + horizon)
    table = _table(series, issued, watch).iloc[shown].drop(columns=["origin", "observed"]).reset_index(drop=True)
    table["step"] -= gap
    choice = verdicts.choice[-1]
    is_blend = choice == BLEND and not verdicts.as_published
    held_out, last = _held_out(model, series, verdicts)
    return Forecast(
        table=table,
        label=series.target.label,
        station=series.station,
        model=model,
        history=_history(series),
        skill=Skill.of(held_out, last),
        notes=notes,
        cautions=cautions_for(model, series, table, gap, max(beyond, 0), issued),
        method="blend" if is_blend else model.member_names[choice],
        weights=dict(zip(model.member_names, verdicts.weights[-1].round(3).tolist(), strict=True)) if is_blend else {},
        held_out=held_out,
        alert=Alert.of(watch, table, issued.errors_seen[0, shown]) if watch else None,
    )


def _require_future_inputs(model: ForecastModel, series: Series, steps: int) -> None:
    for name in model.design.known_ahead:
        if (missing := np.isnan(ahead(series.others[name], series.origins[-1:], steps)[0])).any():
            time = series.times(series.origins[-1:] + 1 + missing.argmax())[0]
            raise InputError(
                _(
                    "{file}: {name} is known ahead, but has no value for {time}. Add future rows up to the horizon.",
                    file=series.source,
                    name=name,
                    time=time_text(pd.Timestamp(time)),
                )
            )


def _at_last_origin(model: ForecastModel, verdicts: Verdicts, watch: Watch | None) -> Issued:
    return model.issue(verdicts, np.array([len(verdicts.ledger.slots) - 1]), (watch.low, watch.high) if watch else None)


def _held_out(model: ForecastModel, series: Series, verdicts: Verdicts) -> tuple[pd.DataFrame, np.ndarray]:
    """The recent record of the method now in use, and the last reading at each of its rows."""
    count = len(verdicts.ledger.slots)
    rows = np.arange(max(count - RECENT, min(3, count - 2)), count - 1)
    issued = model.issue(verdicts, rows, None, verdicts.choice[-1])
    return _table(series, issued, None), np.repeat(issued.last, model.horizon)


def _history(series: Series) -> pd.Series:
    return pd.Series(
        series.values[series.origins], series.clock.shown(series.times(series.origins)), name=series.target.name
    )


def _table(series: Series, issued: Issued, watch: Watch | None) -> pd.DataFrame:
    origins, steps = issued.slots - series.first_slot, np.arange(1, issued.forecast.shape[1] + 1)
    columns = {
        "origin": series.clock.shown(series.times(np.repeat(origins, len(steps)))),
        "time": series.clock.shown(series.times((origins[:, None] + steps).ravel())),
        "step": np.tile(steps, len(origins)),
        **{name: getattr(issued, name).ravel() for name in ("observed", "forecast", "lower", "upper")},
        **({"p_exceed": issued.chance.ravel().round(3)} if watch else {}),
    }
    return pd.DataFrame(({} if series.station is None else {"station": series.station}) | columns)


def backtest_series(samples: Samples, target: str, request: Request, start: Any, refit: Duration) -> Backtest:
    notes = samples.provenance
    start = _start_time(samples, target, request, start)
    series = request.series(samples, target, notes, start=start)
    horizon, watch = request.steps(series), request.watch(series)
    origins = series.origins[series.read_at[series.origins] >= series.clock.plain(pd.Series([start]))[0]]
    edges = _refit_edges(series, origins, horizon, refit)
    pieces, fallbacks = [], 0
    for done, (first, end) in enumerate(pairwise(edges)):
        with progress.share(done / (len(edges) - 1), (done + 1) / (len(edges) - 1)):
            model = request.fit(samples, series.until(origins[first] + 1), horizon)
            progress.report(_("Forecasting from each reading"), 0.8)
        verdicts = model.verdicts(series.until(origins[end - 1] + horizon + 1))
        issued = model.issue(
            verdicts, len(model.ledger.slots) + np.arange(end - first), (watch.low, watch.high) if watch else None
        )
        pieces.append(_table(series, issued, watch))
        fallbacks += int((issued.choice[:, 0] != BLEND).sum())
    table = pd.concat(pieces, ignore_index=True)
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
    if request.known_ahead:
        cautions.append(_("Inputs known ahead were given their true values, which flatters a forecast such as rain."))
    result = Backtest(
        table,
        series.target.label,
        series.station,
        model,
        _history(series),
        Skill.of(table, last),
        notes,
        cautions,
        last,
        watch,
    )
    if watch:
        past_share = (
            pd.Series(watch.crossed(series.values[series.origins])).expanding().mean().to_numpy()[-len(origins) :]
        )
        result.warning_scores = warning_scores(watch, table, last, np.repeat(past_share, horizon))
    return result


def _start_time(samples: Samples, target: str, request: Request, start: Any) -> pd.Timestamp:
    samples.require_time()
    name = samples.column(target).name
    table = one_series(samples, name, request.station, request.sample_type).table
    times = table["time"][table[name].notna()].dropna().sort_values()
    if times.empty:
        raise InputError(_("{file} has no usable rows for {name}.", file=samples.source, name=name))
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

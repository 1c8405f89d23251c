"""Forecasting from every reading of one series, each time with nothing later than it."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from clearwell import progress
from clearwell.durations import Duration
from clearwell.errors import InputError
from clearwell.forecasting import simple
from clearwell.forecasting.issued import Issued
from clearwell.forecasting.issuing import grid_notes
from clearwell.forecasting.ledger import BLEND
from clearwell.forecasting.limits import WarningLimit
from clearwell.forecasting.memory import Memory
from clearwell.forecasting.model import ForecastModel
from clearwell.forecasting.one_series import fitted, gridded, interpolation_notes
from clearwell.forecasting.request import Request
from clearwell.forecasting.results import Backtest, Skill
from clearwell.forecasting.scores import warning_scores
from clearwell.forecasting.states import STATE_OF, Chances, Reason, reasons_at
from clearwell.forecasting.tabulating import issued_table, readings_of
from clearwell.forecasting.track_record import Outcomes, TrackRecord, watch_levels
from clearwell.listings import time_text
from clearwell.messages import _, listed
from clearwell.series.grid import Series
from clearwell.series.history import ahead, latest
from clearwell.series.interpolation import is_interpolated
from clearwell.series.observations import Observations
from clearwell.series.traces import Status, is_doubted
from clearwell.tables.selection import parse_time
from clearwell.water.headings import indicator_name

MAX_BACKTEST_ROWS = 3_000_000
MAX_REFITS = 100


def backtest_series(
    observations: Observations,
    request: Request,
    limit: WarningLimit | None,
    start: Any,
    refit: Duration,
    notes: list[str],
) -> Backtest[ForecastModel]:
    checked, start = observations.checked(), _start_time(observations, start)
    series = gridded(checked, request, start)
    horizon, origins = request.steps(series), _origins(series, start)
    edges = _refit_edges(series, origins, horizon, refit)
    parts, levels, is_coming = [], [], np.zeros(len(origins), bool)
    for done, (first, end) in enumerate(pairwise(edges)):
        history = series.until(origins[first] + 1)
        with progress.share(done / (len(edges) - 1), (done + 1) / (len(edges) - 1)):
            model = fitted(checked, request, history, horizon)
            progress.report(_("Forecasting from each reading"), 0.8)
        part, level = _issued_at(model, series.until(origins[end - 1] + 1), origins[first:end], limit)
        parts.append(part)
        levels.append(level)
        for seen in model.crossings_upstream(series, limit).values() if limit else ():
            is_coming[first:end] |= seen[origins[first:end]]
    issued, observed = Issued.stacked(parts), _observed(series, origins, horizon)
    shown, last = issued.allowing_for(series.in_doubt[origins], limit), latest(series.values)[origins]
    read, judged = (each.until(history.read_at[-1]) for each in (observations, checked))
    memory = Memory.of(read, judged, model.step, model.input_names, model.neighbour_names)
    result = Backtest(
        table=issued_table(series, origins, shown, limit, observed),
        label=series.target.label,
        station=series.station,
        sample_type=series.sample_type,
        limit=limit,
        model=model.model_copy(update={"limit": limit, "memory": memory}),
        history=readings_of(series),
        skill=Skill.of(observed, shown.forecast, shown.lower, shown.upper, last[:, None]),
        notes=[*notes, *grid_notes(series), *interpolation_notes(history)],
        cautions=_cautions(model, series, origins, issued),
        last=np.repeat(last, horizon),
    )
    if limit is None:
        return result
    chances = Chances.of(issued.p_any, issued.errors_seen, limit.threshold, np.concatenate(levels))
    states = np.array([STATE_OF[reason] for reason in Reason])[reasons_at(series, limit, origins, chances, is_coming)]
    result.table["state"] = np.repeat(states, horizon)
    is_beyond = np.where(np.isnan(series.values), np.nan, limit.crossed(series.values))
    past_share = pd.Series(is_beyond).expanding().mean().to_numpy()[origins]
    outcomes = Outcomes.of(limit, origins, series.with_leaps[origins], observed)
    return replace(
        result,
        warning_scores=warning_scores(limit, result.table, result.last, np.repeat(past_share, horizon)),
        track_record=TrackRecord.of(outcomes, np.isin(states, ("watch", "warning")), np.ones(len(origins), bool)),
    )


def _issued_at(
    model: ForecastModel, series: Series, origins: np.ndarray, limit: WarningLimit | None
) -> tuple[Issued, np.ndarray]:
    """The forecasts and their watch levels. Where a reading is set aside, the last sound one's forecast runs on."""
    ensemble = model.ensemble(series)
    ledger, slots = ensemble.ledger, origins + series.first_slot
    rows = np.searchsorted(ledger.slots, slots, side="right") - 1
    first = 0 if limit else rows[0]  # the earlier chances set the watch level
    issued = model.issue(ensemble, np.arange(first, len(ledger.slots)), limit).made_consistent()
    steps = np.minimum((slots - ledger.slots[rows])[:, None] + np.arange(model.horizon), model.horizon - 1)
    levels = np.full(len(origins), np.nan)
    if limit:
        last, observed = map(model.in_own_unit, (ledger.members[:, 0, simple.LAST], ledger.observed))
        levels = watch_levels(Outcomes.of(limit, ledger.slots, last, observed), issued.p_any[:, -1])[rows]
    return issued.take(rows[:, None] - first, steps), levels


def _observed(series: Series, origins: np.ndarray, horizon: int) -> np.ndarray:
    is_filled = series.status == Status.FILLED
    observed = ahead(np.where(is_filled, np.nan, series.with_leaps), origins, horizon)
    # A filled reading was drawn toward a later one, so a forecast from it has had a look at the future.
    return np.where(is_filled[origins, None], np.nan, observed)


def _cautions(model: ForecastModel, series: Series, origins: np.ndarray, issued: Issued) -> list[str]:
    texts, status = [], series.status[origins]
    if filled := np.count_nonzero(status == Status.FILLED):
        texts.append(_("Readings that were filled in along straight lines, and so not scored: {n:,}.", n=filled))
    if faulty := np.count_nonzero(np.isnan(series.with_leaps[origins])):
        texts.append(_("Readings that were set aside as faulty, and so not scored: {n:,}.", n=faulty))
    used = {name: series.others[name] for name in model.input_names if name not in model.design.known_ahead}
    used |= {station: series.neighbours[station] for station in model.neighbour_names}
    if not filled:
        used[series.target.name] = series.values
    if drawn := [indicator_name(name) for name, values in used.items() if is_interpolated(values[origins[0] :])]:
        texts.append(
            _(
                "These were filled in along straight lines, which show what comes next and flatter the test: {names}.",
                names=listed(drawn),
            )
        )
    if fallbacks := np.count_nonzero(issued.choice[:, 0] != BLEND):
        texts.append(_("It fell back to a simple answer at {n:,} of {all:,} origins.", n=fallbacks, all=len(origins)))
    if model.design.known_ahead:
        texts.append(_("Inputs known ahead were given their true values, which flatters a forecast such as rain."))
    return texts


def _start_time(observations: Observations, start: Any) -> pd.Timestamp:
    own = observations.own
    times = pd.Series(observations.standard_time.to_local(own.times[~np.isnan(own.values)]))
    if times.empty:
        name = indicator_name(observations.target.name)
        raise InputError(_("{file} has no usable rows for {name}.", file=observations.source, name=name))
    if start is None:
        return times.iloc[len(times) * 3 // 4]
    time = parse_time(start, times, "`start`")
    if time > times.iloc[-1]:
        raise InputError(_("`start` is after the last reading, of {time}.", time=time_text(times.iloc[-1])))
    return time


def _origins(series: Series, start: pd.Timestamp) -> np.ndarray:
    """Each slot from `start` with a number in it, believed or not."""
    has_number = ~np.isnan(series.values) | (is_doubted(series.status) & ~np.isnan(series.as_read))
    return np.flatnonzero(has_number & (series.read_at >= series.standard_time.moment(start)))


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

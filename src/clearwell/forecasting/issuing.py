"""Issuing a forecast from a fitted model and one series."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from clearwell import progress
from clearwell.errors import InputError
from clearwell.forecasting import simple
from clearwell.forecasting.alerts import Alert
from clearwell.forecasting.cautions import cautions_for
from clearwell.forecasting.forecaster import Fitted, Forecaster, rounded
from clearwell.forecasting.issued import Issued, Record
from clearwell.forecasting.ledger import BLEND, RECENT, Ensemble
from clearwell.forecasting.limits import WarningLimit
from clearwell.forecasting.results import Forecast, Skill
from clearwell.forecasting.states import LEAST_ERRORS, STATE_OF, Chances, Reason, is_suspect, reasons_at
from clearwell.forecasting.tabulating import next_steps_table, readings_of, set_aside_of, table_by_origin
from clearwell.forecasting.track_record import Outcomes, TrackRecord, watch_levels
from clearwell.listings import time_text
from clearwell.messages import _
from clearwell.series.freshness import Newest
from clearwell.series.grid import Series
from clearwell.series.history import ahead
from clearwell.series.steps import MAX_HORIZON
from clearwell.series.traces import Status
from clearwell.water.headings import indicator_name


def steps_without_target(series: Series, horizon: int) -> int:
    """Where the latest rows lack the target, the steps count on from the last row and so reach further."""
    gap = int(series.last_row - series.origins[-1])
    if gap > min(max(3 * horizon, 14), MAX_HORIZON):  # too long to bridge, so it starts from the last reading
        return 0
    return gap


def grid_notes(series: Series) -> list[str]:
    if series.is_unfinished:
        return [_("The last period is incomplete, so it is forecast and not taken as a reading.")]
    if series.has_shared_slots:
        return [_("Readings that share one step of {step} were averaged.", step=series.step.text())]
    return []


def forecast_from(
    model: Fitted, series: Series, horizon: int, limit: WarningLimit | None, now: np.datetime64 | None, notes: list[str]
) -> Forecast[Fitted]:
    """The result's model has taken in the series' new readings."""
    gap = steps_without_target(series, horizon)
    _require_future_inputs(model, series, horizon + gap)

    progress.report(_("Forecasting"), 0.9)
    ensemble = model.ensemble(series)
    record, added = model.record_of(ensemble, limit)
    if gap:
        issued = _across_gap(model, series, ensemble, limit, gap, horizon)
    else:
        issued = added.take(slice(-1, None), slice(horizon))
    shown = issued.allowing_for(series.in_doubt[series.read_slots[-1:]], limit)
    table = next_steps_table(series, series.origins[-1] + gap, shown, limit)
    past = _past(model, ensemble, record, horizon)
    newest = Newest.of(series, now, reach=gap + horizon)
    alert = _alert(model, limit, series, newest, table, issued, ensemble.ledger.slots, past) if limit else None
    if alert and alert.voids_chances:
        table[["p_exceed", "p_any"]] = np.nan
    rows = slice(max(len(record) - RECENT, min(3, len(record) - 2)), -1)
    held_out = {name: past[name][rows] for name in ("observed", "forecast", "lower", "upper")}
    method, weights = _method(model, ensemble)
    return Forecast(
        table=table,
        label=series.target.label,
        station=series.station,
        sample_type=series.sample_type,
        limit=limit,
        model=model.having_seen(ensemble, record).model_copy(update={"limit": limit}),
        history=readings_of(series),
        skill=Skill.of(**held_out, last=past["last"][rows]),
        notes=notes,
        cautions=cautions_for(model, series, gap, issued),
        method=method,
        weights=weights,
        newest=newest,
        set_aside=set_aside_of(series),
        alert=alert,
        make_held_out=partial(
            table_by_origin, series, ensemble.ledger.slots[rows].astype(np.int64) - series.first_slot, held_out
        ),
    )


def _require_future_inputs(model: Forecaster, series: Series, steps: int) -> None:
    for name in model.design.known_ahead:
        if (missing := np.isnan(ahead(series.others[name], series.origins[-1:], steps)[0])).any():
            time = series.times(series.origins[-1:] + 1 + missing.argmax())[0]
            raise InputError(
                _(
                    "{file}: {name} is in `known_ahead`, but has no value for {time}. Add future rows, or shorten "
                    "`horizon`.",
                    file=series.source,
                    name=indicator_name(name),
                    time=time_text(pd.Timestamp(time)),
                )
            )


def _across_gap(
    model: Forecaster, series: Series, ensemble: Ensemble, limit: WarningLimit | None, gap: int, horizon: int
) -> Issued:
    """The steps that follow a gap. Simple answers give those past the model's reach."""

    def at_last_origin(ensemble: Ensemble) -> Issued:
        return model.issue(ensemble, np.array([len(ensemble.ledger.slots) - 1]), limit, skip=gap)

    issued = at_last_origin(ensemble)
    if gap + horizon > model.horizon:
        issued = issued.then_steps(at_last_origin(model.simple_ensemble(series, gap + horizon)))
    return issued.take(slice(None), slice(gap, gap + horizon)).made_consistent()


def _past(model: Forecaster, ensemble: Ensemble, record: Record, horizon: int) -> dict[str, np.ndarray]:
    """As [origin, step] of the ledger: what the method now in use gave, what was issued, and what followed."""
    ledger = ensemble.ledger
    past = {name: rounded(getattr(record, name)[:, :horizon].astype(float)) for name in ("lower", "upper")}
    return past | {
        "forecast": model.in_own_unit(ensemble.candidate(ensemble.choice[-1])[:, :horizon]),
        "p_any": record.p_any[:, :horizon].astype(float),
        "observed": model.in_own_unit(ledger.observed[:, :horizon]),
        "last": model.in_own_unit(ledger.members[:, :1, simple.LAST]),
    }


def _alert(
    model: Forecaster,
    limit: WarningLimit,
    series: Series,
    newest: Newest,
    table: pd.DataFrame,
    issued: Issued,
    slots: np.ndarray,
    past: dict[str, np.ndarray],
) -> Alert:
    outcomes, chances = Outcomes.of(limit, slots, past["last"][:, 0], past["observed"]), past["p_any"][:, -1].round(3)
    levels = watch_levels(outcomes, chances)
    is_told = chances >= np.minimum(levels, limit.threshold)
    is_judged = np.searchsorted(slots + outcomes.horizon, slots, side="right") >= LEAST_ERRORS
    now = Chances.of(issued.p_any, issued.errors_seen, limit.threshold, levels[-1:])
    last = series.read_slots[-1:]
    coming_from = [name for name, seen in model.crossings_upstream(series, limit).items() if seen[last[0] :].any()]
    reason = Reason(reasons_at(series, limit, last, now, np.array([bool(coming_from)]), newest)[0])
    p_any = table["p_any"].to_numpy()
    alert = Alert(
        limit=limit,
        reason=reason,
        p_any=float(p_any[-1]),
        highest=float(table["p_exceed"].max()),
        first=None,
        step=series.step,
        horizon=len(table),
        watch_level=float(min(levels[-1], limit.threshold)),
        track_record=TrackRecord.of(outcomes, is_told & is_judged, is_judged),
        is_old=newest.is_old,
        is_unmeasured=newest.status == Status.ABOVE and newest.value == limit.high,
        may_be_dead=reason == Reason.CONFIRMED and bool(is_suspect(series, limit)[-1]),
        reads_beyond=bool(limit.crossed(series.in_doubt[last[0]])),
        coming_from=coming_from,
    )
    if STATE_OF[reason] == "warning":  # a crossing that is confirmed now has begun already
        return replace(
            alert, first=table["time"].iloc[0 if reason == Reason.CONFIRMED else (p_any >= limit.threshold).argmax()]
        )
    return alert


def _method(model: Forecaster, ensemble: Ensemble) -> tuple[str, dict[str, float]]:
    choice = ensemble.choice[-1]
    if choice != BLEND or ensemble.trained != "blend":
        return model.member_names[choice], {}
    weights = dict(zip(model.member_names, ensemble.weights.round(3).tolist(), strict=True))
    return "blend", weights

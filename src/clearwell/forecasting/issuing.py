"""Issuing a forecast from a fitted model and one series."""

import numpy as np
import pandas as pd

from clearwell import progress
from clearwell.errors import InputError
from clearwell.forecasting.cautions import cautions_for
from clearwell.forecasting.forecaster import Fitted, Forecaster, Issued
from clearwell.forecasting.history import ahead
from clearwell.forecasting.ledger import BLEND, RECENT, Ensemble
from clearwell.forecasting.limits import Alert, WarningLimit
from clearwell.forecasting.results import Forecast, Skill
from clearwell.forecasting.series import Series
from clearwell.forecasting.steps import MAX_HORIZON
from clearwell.listings import time_text
from clearwell.messages import _
from clearwell.water.headings import indicator_name


def steps_without_target(series: Series, horizon: int) -> int:
    """Where the latest rows lack the target, the steps count on from the last row and so reach further."""
    gap = series.last_row - series.origins[-1]
    if gap > min(max(3 * horizon, 14), MAX_HORIZON):  # too long to bridge, so it starts from the last reading
        return 0
    return gap


def forecast_from(
    model: Fitted, series: Series, horizon: int, limit: WarningLimit | None, notes: list[str]
) -> Forecast[Fitted]:
    gap = steps_without_target(series, horizon)
    _require_future_inputs(model, series, horizon + gap)

    progress.report(_("Forecasting"), 0.9)
    ensemble = model.ensemble(series)
    issued = _at_last_origin(model, ensemble, limit)
    beyond = max(horizon + gap - model.horizon, 0)
    if beyond:
        issued = issued.then_steps(_at_last_origin(model, model.simple_ensemble(series, horizon + gap), limit), beyond)
    asked = slice(gap, gap + horizon)
    table = issued_table(series, issued, limit).iloc[asked].drop(columns=["origin", "observed"]).reset_index(drop=True)
    table["step"] -= gap
    choice = ensemble.choice[-1]
    if choice == BLEND and not ensemble.as_published:
        method, weights = "blend", dict(zip(model.member_names, ensemble.weights[-1].round(3).tolist(), strict=True))
    else:
        method, weights = model.member_names[choice], {}
    held_out, last = _held_out(model, series, ensemble)
    return Forecast(
        table=table,
        label=series.target.label,
        station=series.station,
        sample_type=series.sample_type,
        limit=limit,
        model=model,
        history=readings_of(series),
        skill=Skill.of(held_out, last),
        notes=notes,
        cautions=cautions_for(model, series, table, gap, beyond, issued),
        method=method,
        weights=weights,
        held_out=held_out,
        alert=Alert.of(limit, table, issued.errors_seen[0, asked]) if limit else None,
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


def _at_last_origin(model: Forecaster, ensemble: Ensemble, limit: WarningLimit | None) -> Issued:
    return model.issue(ensemble, np.array([len(ensemble.ledger.slots) - 1]), (limit.low, limit.high) if limit else None)


def _held_out(model: Forecaster, series: Series, ensemble: Ensemble) -> tuple[pd.DataFrame, np.ndarray]:
    """The recent record of the method now in use, and the last reading at each of its rows."""
    count = len(ensemble.ledger.slots)
    rows = np.arange(max(count - RECENT, min(3, count - 2)), count - 1)
    issued = model.issue(ensemble, rows, None, ensemble.choice[-1])
    return issued_table(series, issued, None), np.repeat(issued.last, model.horizon)


def readings_of(series: Series) -> pd.Series:
    times = series.standard_time.to_local(series.times(series.origins))
    return pd.Series(series.values[series.origins], times, name=series.target.name)


def issued_table(series: Series, issued: Issued, limit: WarningLimit | None) -> pd.DataFrame:
    origins, steps = issued.slots - series.first_slot, np.arange(1, issued.forecast.shape[1] + 1)
    keys = {"station": series.station, "sample_type": series.sample_type}
    columns = {
        **{key: value for key, value in keys.items() if value is not None},
        "origin": series.standard_time.to_local(series.times(np.repeat(origins, len(steps)))),
        "time": series.standard_time.to_local(series.times((origins[:, None] + steps).ravel())),
        "step": np.tile(steps, len(origins)),
        **{name: getattr(issued, name).ravel() for name in ("observed", "forecast", "lower", "upper")},
    }
    if limit:
        columns["p_exceed"] = issued.chance.ravel().round(3)
    return pd.DataFrame(columns)

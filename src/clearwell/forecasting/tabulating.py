"""Forecasts and readings as tables, under the user's own times."""

import numpy as np
import pandas as pd

from clearwell.forecasting.issued import Issued
from clearwell.forecasting.limits import WarningLimit
from clearwell.series.grid import Series
from clearwell.series.traces import Status, is_doubted


def readings_of(series: Series) -> pd.Series:
    times = series.standard_time.to_local(series.read_at[series.origins])
    return pd.Series(series.values[series.origins], times, name=series.target.name)


def set_aside_of(series: Series) -> pd.Series:
    """The readings that are not believed, but for error codes, which are no level."""
    rows = np.flatnonzero(is_doubted(series.status) & (series.status != Status.CODE) & ~np.isnan(series.as_read))
    return pd.Series(series.as_read[rows], series.standard_time.to_local(series.read_at[rows]))


def issued_table(
    series: Series, origins: np.ndarray, issued: Issued, limit: WarningLimit | None, observed: np.ndarray
) -> pd.DataFrame:
    """A row for each origin and step."""
    values = {"observed": observed, **_values(issued, limit)}
    return table_by_origin(series, origins, values)


def table_by_origin(series: Series, origins: np.ndarray, values: dict[str, np.ndarray]) -> pd.DataFrame:
    """`values` are [origin, step]."""
    steps = np.arange(1, values["forecast"].shape[1] + 1)
    times = {
        "origin": series.standard_time.to_local(series.times(np.repeat(origins, len(steps)))),
        "time": series.standard_time.to_local(series.times((origins[:, None] + steps).ravel())),
        "step": np.tile(steps, len(origins)),
    }
    return pd.DataFrame(_keys(series) | times | {name: array.ravel() for name, array in values.items()})


def next_steps_table(series: Series, after: int, issued: Issued, limit: WarningLimit | None) -> pd.DataFrame:
    """One origin's forecast, for the steps that follow the position `after`."""
    steps = np.arange(1, issued.forecast.shape[1] + 1)
    times = {"time": series.standard_time.to_local(series.times(after + steps)), "step": steps}
    return pd.DataFrame(_keys(series) | times | {name: array[0] for name, array in _values(issued, limit).items()})


def _keys(series: Series) -> dict[str, object]:
    keys = {"station": series.station, "sample_type": series.sample_type}
    return {key: value for key, value in keys.items() if value is not None}


def _values(issued: Issued, limit: WarningLimit | None) -> dict[str, np.ndarray]:
    values = {"forecast": issued.forecast, "lower": issued.lower, "upper": issued.upper}
    if limit:
        values |= {"p_exceed": issued.p_exceed.round(3), "p_any": issued.p_any.round(3)}
    return values

"""The figures of a forecast."""

import pandas as pd
import plotly.graph_objects as go

from clearwell.forecasting import Forecast
from clearwell.forecasting.limits import Watch
from clearwell.messages import _
from clearwell.reports.drawing import BLUE, INK, ORANGE, add_band, add_limit, add_line, new_figure, training_figure


def figures(result: Forecast) -> list[go.Figure]:
    table, watch = result.table, result.alert.watch if result.alert else None
    ahead = new_figure(_("Forecast"), y=result.label, height=420)
    recent = result.history.tail(max(8 * len(table), 40))
    # The band opens from the last reading.
    joined = {name: [recent.iloc[-1], *table[name]] for name in ("forecast", "lower", "upper")}
    times = [recent.index[-1], *table["time"]]
    add_band(ahead, times, joined["lower"], joined["upper"])
    add_line(ahead, times, joined["forecast"], _("Forecast"), BLUE)
    add_line(ahead, recent.index, recent, _("Readings"), INK)
    history = new_figure(_("Whole history"), y=result.label, height=300)
    add_line(history, result.history.index, result.history, _("Readings"), INK)
    for figure in (ahead, history):
        add_watch(figure, watch)
    made = [ahead, history, record_figure(result.held_out, result.label, result.model.step.text(), 1)]
    members = result.model.members
    return [*made, training_figure(members.curves)] if members else made


def add_watch(figure: go.Figure, watch: Watch | None) -> None:
    for value in (watch.low, watch.high) if watch else ():
        add_limit(figure, value, _("Limit {value:g}", value=value))


def record_figure(table: pd.DataFrame, label: str, lead: str, step: int) -> go.Figure:
    figure = new_figure(_("Backtest: forecasts made {lead} before", lead=lead), y=label)
    rows = table[(table["step"] == step) & table["observed"].notna()]
    add_band(figure, rows["time"], rows["lower"], rows["upper"], ORANGE)
    add_line(figure, rows["time"], rows["observed"], _("Readings"), INK)
    add_line(figure, rows["time"], rows["forecast"], _("Forecast"), ORANGE)
    return figure

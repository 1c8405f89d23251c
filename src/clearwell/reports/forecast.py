"""The figures of a forecast."""

import pandas as pd
import plotly.graph_objects as go

from clearwell.forecasting import Forecast, ForecastModel
from clearwell.forecasting.limits import WarningLimit
from clearwell.messages import _
from clearwell.reports.drawing import BLUE, INK, ORANGE, add_band, add_limit, add_line, new_figure, training_figure


def figures(result: Forecast[ForecastModel]) -> list[go.Figure]:
    table, limit = result.table, result.limit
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
    for figure, since in ((ahead, recent.index[0]), (history, result.history.index[0])):
        if len(doubted := result.set_aside[result.set_aside.index >= since]):
            add_line(figure, doubted.index, doubted, _("Set aside"), ORANGE, mode="markers")
        add_limits(figure, limit)
    made = [ahead, history, record_figure(result.held_out, result.label, result.model.step.text(), 1)]
    members = result.model.members
    return [*made, training_figure(members.curves)] if members and members.curves else made


def add_limits(figure: go.Figure, limit: WarningLimit | None) -> None:
    if limit is None:
        return
    for value in (limit.low, limit.high):
        add_limit(figure, value, _("Limit {value:g}", value=value))


def record_figure(table: pd.DataFrame, label: str, lead: str, step: int) -> go.Figure:
    figure = new_figure(_("Backtest: forecasts made {lead} before", lead=lead), y=label)
    rows = table[(table["step"] == step) & table["observed"].notna()]
    add_band(figure, rows["time"], rows["lower"], rows["upper"], ORANGE)
    add_line(figure, rows["time"], rows["observed"], _("Readings"), INK)
    add_line(figure, rows["time"], rows["forecast"], _("Forecast"), ORANGE)
    return figure

"""The figures of a sewage plan."""

from itertools import cycle

import plotly.graph_objects as go

from clearwell.messages import _
from clearwell.planning import Plan
from clearwell.reports.drawing import COLOURS, INK, ORANGE, add_band, add_line, new_figure, training_figure

_MOST_DRIVERS = 8


def figures(result: Plan) -> list[go.Figure]:
    made = []
    for name in result.paths["target"].unique():
        made += [_forecast(result, name), _backtest(result, name)]
    drivers = result.details["drivers"].columns.drop(["year", "scenario"], errors="ignore")
    made += [_driver(result, name) for name in drivers[:_MOST_DRIVERS]]
    for figure in made:
        figure.update_xaxes(tickformat="d")
    if result.curves:
        made.append(training_figure(result.curves))
    return made


def _forecast(result: Plan, name: str) -> go.Figure:
    title, past = result.columns[name].label, result.history[name]
    if result.station:
        title = _("{place}: {text}", place=result.station, text=title)
    figure = new_figure(title, height=420)
    paths = result.paths[result.paths["target"] == name]
    for (scenario, path), colour in zip(paths.groupby("scenario", sort=False), cycle(COLOURS)):
        joined = {column: [past.iloc[-1], *path[column]] for column in ("forecast", "lower", "upper")}
        years = [past.index[-1], *path["year"]]
        label = str(scenario) if "scenario" in result.table else _("Forecast")
        add_band(figure, years, joined["lower"], joined["upper"], colour, _("{name}: 90% range", name=label))
        add_line(figure, years, joined["forecast"], label, colour)
        if "usual" in path and path["usual"].notna().any():
            usual = _("{name}: usual figure", name=label)
            add_line(figure, path["year"], path["usual"], usual, colour, "dot", mode="lines")
    add_line(figure, past.index, past, _("History"), INK)
    return figure


def _backtest(result: Plan, name: str) -> go.Figure:
    tested, label = result.details["backtest"], _("Forecasts from earlier years")
    figure = new_figure(_("Backtest of {name}", name=result.columns[name].label), height=320)
    for at, (_origin, run) in enumerate(tested[tested["target"] == name].groupby("origin")):
        add_line(figure, run["year"], run["forecast"], label, ORANGE, "dot", showlegend=at == 0)
    add_line(figure, result.history.index, result.history[name], _("History"), INK)
    return figure


def _driver(result: Plan, name: str) -> go.Figure:
    future, figure = result.details["drivers"], new_figure(result.columns[name].label, height=240)
    paths = list(future.groupby("scenario", sort=False)) if "scenario" in future else [(_("Assumed"), future)]
    for (scenario, path), colour in zip(paths, cycle(COLOURS)):
        add_line(figure, path["year"], path[name], str(scenario), colour, mode="lines")
    add_line(figure, result.history.index, result.history[name], _("History"), INK)
    return figure

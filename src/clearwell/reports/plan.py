"""The figures of a sewage plan."""

from itertools import cycle

import plotly.graph_objects as go

from clearwell.messages import _
from clearwell.planning import Plan
from clearwell.reports.drawing import BLUE, COLOURS, INK, ORANGE, add_band, add_line, new_figure, training_figure


def figures(result: Plan) -> list[go.Figure]:
    made, tested, future = [], result.details["backtest"], result.details["drivers"]
    for name, paths in result.paths.groupby("target", sort=False):
        past, figure = result.history[name], new_figure(name, height=420)
        for (scenario, path), colour in zip(paths.groupby("scenario", sort=False), cycle(COLOURS)):
            joined = {column: [past.iloc[-1], *path[column]] for column in ("forecast", "lower", "upper")}
            years, label = [past.index[-1], *path["year"]], scenario if "scenario" in result.table else _("Forecast")
            add_band(figure, years, joined["lower"], joined["upper"], colour, _("{name}: 90% range", name=label))
            add_line(figure, years, joined["forecast"], label, colour)
            if "usual" in path and path["usual"].notna().any():
                add_line(
                    figure,
                    path["year"],
                    path["usual"],
                    _("{name}: usual figure", name=label),
                    colour,
                    "dot",
                    mode="lines",
                )
        add_line(figure, past.index, past, _("History"), INK)
        check = new_figure(_("Backtest of {name}", name=name), height=320)
        for at, (_origin, run) in enumerate(tested[tested["target"] == name].groupby("origin")):
            add_line(
                check, run["year"], run["forecast"], _("Forecasts from earlier years"), ORANGE, "dot", showlegend=not at
            )
        add_line(check, past.index, past, _("History"), INK)
        made += [figure, check]
    for name in future.columns.drop(["year", "scenario"], errors="ignore")[:8]:
        figure = new_figure(name, height=240)
        for (scenario, path), colour in zip(
            future.groupby("scenario", sort=False) if "scenario" in future else [(_("Assumed"), future)],
            cycle((BLUE, *COLOURS[1:])),
        ):
            add_line(figure, path["year"], path[name], scenario, colour, mode="lines")
        add_line(figure, result.history.index, result.history[name], _("History"), INK)
        made.append(figure)
    made = [figure.update_xaxes(tickformat="d") for figure in made]
    return [*made, training_figure(result.curves)] if result.curves else made

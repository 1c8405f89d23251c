"""The figures of many forecasts."""

import plotly.graph_objects as go

from clearwell.forecasting import Many
from clearwell.messages import _
from clearwell.reports.drawing import BLUE, RED, add_band, add_line, new_figure, safe

_MOST_BARS, _MOST_SERIES = 25, 6


def figures(result: Many) -> list[go.Figure]:
    top = result.overview.head(_MOST_BARS)
    titles = {
        "p_exceed": _("Highest chance of crossing"),
        "share_better_before": _("Share of past readings that were better than the forecast"),
        "ratio": _("Error as a share of repeating the last reading"),
    }
    measure = next(name for name in titles if name in top)
    bars = new_figure(titles[measure], height=110 + 24 * len(top))
    colours = [RED if warned else BLUE for warned in top.reindex(columns=["first_crossing"]).iloc[::-1, 0].notna()]
    bars.add_bar(
        x=top[measure][::-1], y=[safe(name) for name in result.names(top)][::-1], orientation="h", marker_color=colours
    )
    made = [bars.update_xaxes(tickformat=".0%").update_yaxes(type="category")]
    if result.work.job == "forecast":
        keys = [name for name in ("station", "target") if name in result.table]
        for at, name in enumerate(result.names(top[:_MOST_SERIES])):
            rows, figure = result.table.merge(top[keys][at : at + 1]), new_figure(name, height=260)
            add_band(figure, rows["time"], rows["lower"], rows["upper"])
            add_line(figure, rows["time"], rows["forecast"], _("Forecast"), BLUE)
            made.append(figure)
    return made

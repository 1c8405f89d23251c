"""The figures of many forecasts."""

import pandas as pd
import plotly.graph_objects as go

from clearwell.forecasting import Many
from clearwell.forecasting.headings import STATE_COLOURS
from clearwell.messages import _
from clearwell.reports.drawing import BLUE, add_band, add_line, new_figure, safe
from clearwell.reports.forecast import add_limits

_MOST_BARS, _MOST_SERIES = 25, 6


def figures(result: Many) -> list[go.Figure]:
    top = result.overview.head(_MOST_BARS)
    upward = top[::-1]  # bars are drawn from the bottom
    titles = {
        "p_any": _("Chance of crossing"),
        "share_better_before": _("Share of past readings that were better than the forecast"),
        "ratio": _("Error as a share of repeating the last reading"),
    }
    measure = next(name for name in titles if name in top)
    bars = new_figure(titles[measure], height=110 + 24 * len(top))
    states = upward.reindex(columns=["state"])["state"]
    bars.add_bar(
        x=upward[measure],
        y=[safe(name) for name in result.names(upward)],
        name=titles[measure],
        showlegend=False,
        orientation="h",
        marker_color=[STATE_COLOURS.get(state, BLUE) for state in states],
    )
    made = [bars.update_xaxes(tickformat=".0%").update_yaxes(type="category")]
    if result.batch.job == "forecast":
        made += [_series_figure(result, top.iloc[[at]]) for at in range(min(len(top), _MOST_SERIES))]
    return made


def _series_figure(result: Many, series: pd.DataFrame) -> go.Figure:
    """`series` is one row of the overview."""
    target = series["target"].iloc[0]
    rows = result.table.merge(series[[name for name in ("station", "target") if name in result.table]])
    figure = new_figure(result.names(series)[0], y=result.targets[target].label, height=300)
    add_band(figure, rows["time"], rows["lower"], rows["upper"])
    add_line(figure, rows["time"], rows["forecast"], _("Forecast"), BLUE)
    add_limits(figure, result.limits_of(series)[0])
    return figure

"""The figures of a grading, in the official colours."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from clearwell.grading import Grades
from clearwell.grading.verdicts import grade_text
from clearwell.messages import _
from clearwell.reports.drawing import new_figure, safe
from clearwell.titles import code_title

COLOURS = {
    **dict.fromkeys(("I", "II"), "#3d9be9"),
    **dict.fromkeys(("III", "pass"), "#4cb749"),
    "IV": "#f5d90a",
    "V": "#f7941d",
    **dict.fromkeys((">V", "fail"), "#e5322d"),
}
_MOST_STATIONS, _MOST_TIMES = 80, 60


def figures(result: Grades) -> list[go.Figure]:
    counts = result.counts
    bars = new_figure(_("Samples by grade"), y=_("Samples"), height=280)
    bars.add_bar(
        x=[safe(grade_text(label)) for label in counts],
        y=list(counts.values()),
        marker_color=[COLOURS[label] for label in counts],
        text=list(counts.values()),
    )
    return [_grid(result), bars] if "periods" in result.details else [bars]


def _grid(result: Grades) -> go.Figure:
    """Stations by time: single samples where they fit, or else periods. The worst stations come first."""
    labels, rows = result.standard.labels, result.table
    if result.period or rows["time"].nunique() > min(
        _MOST_TIMES,
        3 * len(rows) / max(len(rows.filter(["station"]).drop_duplicates()), 1) if "station" in rows else _MOST_TIMES,
    ):
        rows = result.details["periods"]
        when, title = rows["period"], _("Grade of each period's means")
    else:
        when, title = rows["time"].dt.strftime("%Y-%m-%d %H:%M").str.removesuffix(" 00:00"), _("Grade of each sample")
    names = (
        rows.filter(["station", "sample_type"]).agg(" ".join, axis=1) if {"station", "sample_type"} & set(rows) else " "
    )
    cells = pd.DataFrame(
        {"name": names, "when": when, "rank": rows["grade"].map({label: at for at, label in enumerate(labels)})}
    )
    grid = (
        cells.dropna().astype({"rank": float}).pivot_table(index="name", columns="when", values="rank", aggfunc="max")
    )
    if len(grid) > _MOST_STATIONS or grid.shape[1] > _MOST_TIMES:
        title += _(" (the latest periods of the worst stations; the export has all)")
    grid = grid.loc[grid.mean(axis=1).sort_values(ascending=False, kind="stable").index[:_MOST_STATIONS]].iloc[
        :, -_MOST_TIMES:
    ]
    texts = np.array([*(safe(code_title(label)) for label in labels), ""])
    scale = [(edge / len(labels), COLOURS[label]) for at, label in enumerate(labels) for edge in (at, at + 1)]
    figure = new_figure(title, height=150 + 24 * len(grid))
    figure.add_heatmap(
        z=grid.to_numpy(),
        x=list(grid.columns),
        y=[safe(name) for name in grid.index],
        text=texts[grid.fillna(-1).to_numpy(int)],
        texttemplate="%{text}",
        textfont={"color": "#111"},
        hovertemplate="%{y} %{x}: %{text}<extra></extra>",
        colorscale=scale,
        zmin=-0.5,
        zmax=len(labels) - 0.5,
        xgap=2,
        ygap=2,
        showscale=False,
        hoverongaps=False,
    )
    return figure.update_xaxes(type="category", showgrid=False).update_yaxes(
        type="category", autorange="reversed", showgrid=False, dtick=1
    )

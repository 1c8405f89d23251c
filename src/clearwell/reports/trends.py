"""The trends of a running dosing service."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from clearwell.messages import _
from clearwell.reports.drawing import BLUE, GREY, INK, add_limit, add_line, new_figure


def trend_figures(cycles: pd.DataFrame, loops: Mapping[str, Any]) -> list[go.Figure]:
    if cycles.empty:
        return []
    times = pd.DatetimeIndex([datetime.fromtimestamp(seconds) for seconds in cycles["time"]])

    def trend(title: str, unit: str, *lines: tuple[str, str, str]) -> go.Figure:
        figure = new_figure(title, y=unit, height=250)
        for column, label, colour in lines:
            if column in cycles:
                add_line(figure, times, cycles[column], label, colour, mode="lines")
        return figure.update_xaxes(tickformat="%H:%M", tickangle=0, nticks=6)

    made = []
    for name, loop in loops.items():
        is_coagulant = loop["chemical"] == "coagulant"
        column, unit = ("settled turbidity (NTU)", "NTU") if is_coagulant else ("residual ozone (mg/L)", "mg/L")
        title = _("Settled turbidity") if is_coagulant else _("Residual ozone")
        outlet = trend(title, unit, (f"{name}: {column}" if f"{name}: {column}" in cycles else column, title, INK))
        add_limit(outlet, loop["setpoint"], _("Set-point"))
        doses = (f"{name} advised dose (mg/L)", _("Advised"), GREY), (f"{name} dose (mg/L)", _("Applied"), BLUE)
        made += [outlet, trend(_("Dose of {name}", name=name), "mg/L", *doses)]
    return [*made, trend(_("Raw turbidity"), "NTU", ("turbidity", _("Raw turbidity"), INK))]

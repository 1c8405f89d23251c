"""The figures of a simulated comparison of dosing schemes."""

import plotly.graph_objects as go

from clearwell.dosing.simulation.comparing import Simulation
from clearwell.dosing.simulation.headings import scheme_titles
from clearwell.messages import _
from clearwell.reports.drawing import BLUE, GREY, INK, ORANGE, add_limit, add_line, new_figure


def figures(result: Simulation) -> list[go.Figure]:
    traces = result.traces
    colours = {"feedback": GREY, "paper": ORANGE, "clearwell": BLUE}

    def panel(title: str, unit: str, column: str, setpoint: float | None = None) -> go.Figure:
        figure = new_figure(_("{title}, simulated plant", title=title), _("Hours"), unit, height=320)
        for scheme, label in scheme_titles().items():
            add_line(figure, traces["hour"], traces[column.format(scheme)], label, colours[scheme], mode="lines")
        if setpoint:
            add_limit(figure, setpoint, _("Set-point"))
        return figure

    raw = new_figure(_("{title}, simulated plant", title=_("Raw turbidity")), _("Hours"), "NTU", height=300)
    add_line(raw, traces["hour"], traces["measured_turbidity"], _("As measured"), GREY, mode="lines")
    add_line(raw, traces["hour"], traces["turbidity"], _("True"), INK, mode="lines")
    return [
        panel(_("Settled turbidity"), "NTU", "alum_{}_outlet", result.plant.outlet_setpoint),
        raw,
        panel(_("Alum dose"), "mg/L", "alum_{}_dose"),
        panel(_("Residual ozone"), "mg/L", "ozone_{}_outlet", result.plant.residual_setpoint),
        panel(_("Ozone dose"), "mg/L", "ozone_{}_dose"),
    ]

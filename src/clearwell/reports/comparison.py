"""The figures of a comparison of recipes."""

import numpy as np
import plotly.graph_objects as go

from clearwell.learning.comparing import Comparison
from clearwell.learning.headings import entry_title
from clearwell.messages import _
from clearwell.reports.drawing import BLUE, add_line, new_figure


def figures(result: Comparison) -> list[go.Figure]:
    table = result.table[::-1]
    behind = result.on_screen.heading("behind")
    gaps = new_figure(_("Error beyond the best, with its 95% interval"), behind.text, height=150 + 28 * len(table))
    if behind.format == "share":
        gaps.update_xaxes(tickformat=".0%")
    margins = {"array": table["behind_high"] - table["behind"]}
    gaps.add_bar(
        x=table["behind"], y=table["recipe"].map(entry_title), orientation="h", marker_color=BLUE, error_x=margins
    )
    curves = new_figure(_("Convergence on the first seed"), _("Step"), _("Fitness (error; lower is better)"))
    for name, stages in result.curves.items():
        best = np.concatenate([stage.best for stage in stages])
        add_line(curves, np.arange(1, len(best) + 1), best, entry_title(name), mode="lines")
    return [gaps, curves.update_xaxes(type="log").update_yaxes(type="log", exponentformat="power")]

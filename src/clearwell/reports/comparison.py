"""The figures of a comparison of recipes."""

import numpy as np
import plotly.graph_objects as go

from clearwell.learning.comparing import Comparison
from clearwell.messages import _
from clearwell.reports.drawing import BLUE, add_line, new_figure


def figures(result: Comparison) -> list[go.Figure]:
    table = result.table[::-1]
    gaps = new_figure(_("Error beyond the best, with its 95% interval"), height=130 + 28 * len(table))
    margins = {"array": table["behind_high"] - table["behind"]}
    gaps.add_bar(x=table["behind"], y=table["recipe"], orientation="h", marker_color=BLUE, error_x=margins)
    curves = new_figure(_("Convergence on the first seed"), _("Step"), _("Fitness (error; lower is better)"))
    for name, stages in result.curves.items():
        best = np.concatenate([stage.best for stage in stages])
        add_line(curves, np.arange(1, len(best) + 1), best, name, mode="lines")
    return [gaps, curves.update_xaxes(type="log").update_yaxes(type="log", exponentformat="power")]

"""The figure of a model's predictions."""

import plotly.graph_objects as go

from clearwell.learning.headings import label_text
from clearwell.learning.predictions import Predictions
from clearwell.messages import _
from clearwell.reports.drawing import BLUE, add_band, add_line, new_figure, safe


def figures(result: Predictions) -> list[go.Figure]:
    table = result.table
    if result.labels:
        counts = table["prediction"].value_counts()
        figure = new_figure(_("Rows by predicted label"), result.label, _("Rows"), height=300)
        return [
            figure.add_bar(
                x=[safe(label_text(result.target, label)) for label in counts.index],
                y=counts.tolist(),
                marker_color=BLUE,
            ).update_xaxes(type="category")
        ]
    is_timed = "time" in table and table["time"].is_monotonic_increasing and table["time"].is_unique
    x = table["time"] if is_timed else range(1, len(table) + 1)
    figure = new_figure(_("Predictions"), "" if is_timed else _("Row"), result.label)
    add_band(figure, x, table["lower"], table["upper"])
    add_line(figure, x, table["prediction"], _("Predicted"), BLUE)
    return [figure]

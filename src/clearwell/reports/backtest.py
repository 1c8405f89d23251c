"""The figures of a backtest."""

import plotly.graph_objects as go

from clearwell.forecasting import Backtest, ForecastModel
from clearwell.forecasting.headings import headings
from clearwell.messages import _
from clearwell.reports.drawing import BLUE, GREY, add_line, new_figure, training_figure
from clearwell.reports.forecast import add_limits, record_figure


def figures(result: Backtest[ForecastModel]) -> list[go.Figure]:
    model, details = result.model, result.details
    made = [
        record_figure(result.table, result.label, model.step.text(step), step) for step in sorted({1, model.horizon})
    ]
    for figure in made:
        add_limits(figure, result.limit)
    errors = new_figure(_("Errors by step"), _("Step"), headings(model.unit)["mae"].text)
    by_step = details["by_step"]
    add_line(errors, by_step["step"], by_step["mae"], _("Forecast"), BLUE)
    add_line(errors, by_step["step"], by_step["mae_last_reading"], _("Repeating the last reading"), GREY)
    made.append(errors.update_yaxes(rangemode="tozero"))
    if (tenths := details.get("reliability")) is not None:
        reliability = new_figure(_("How often warnings came true"), _("Chance of crossing"), _("Share that crossed"))
        add_line(reliability, [0, 1], [0, 1], _("Perfect"), GREY, "dot", mode="lines")
        add_line(reliability, tenths["p_exceed"], tenths["crossed"], _("Forecast"), BLUE, hovertext=tenths["forecasts"])
        made.append(reliability.update_xaxes(tickformat=".0%").update_yaxes(tickformat=".0%"))
    return [*made, training_figure(model.members.curves)] if model.members and model.members.curves else made

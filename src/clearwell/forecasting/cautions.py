"""Reasons to doubt one forecast that its interval does not show."""

import numpy as np
import pandas as pd

from clearwell.durations import MONTH
from clearwell.forecasting.forecaster import Forecaster, Issued, day_of_year
from clearwell.forecasting.series import Series
from clearwell.listings import number_text, time_text
from clearwell.messages import _
from clearwell.tables.wording import flag_names
from clearwell.water.headings import indicator_name


def cautions_for(
    model: Forecaster, series: Series, table: pd.DataFrame, gap: int, beyond: int, issued: Issued
) -> list[str]:
    """`gap` steps lack the target at the end of the table, and the last `beyond` steps are past the model's reach."""
    origin, texts = series.origins[-1], []
    last, then = series.values[origin], time_text(pd.Timestamp(series.read_at[origin]))
    if gap:
        texts.append(
            _(
                "The latest rows have no {name}; its last reading is from {time}, so the range is wider.",
                name=indicator_name(model.target),
                time=then,
            )
        )
    elif series.last_row > origin:
        texts.append(
            _(
                "The readings of {name} stop on {time}, long before the file ends; the forecast starts there.",
                name=indicator_name(model.target),
                time=then,
            )
        )
    if beyond:
        texts.append(
            _(
                "The last {steps} lie beyond the saved model's reach and use a simple answer.",
                steps=series.step.text(beyond),
            )
        )
    seen = np.r_[model.days_seen, day_of_year(series.times(series.origins))]
    apart = np.abs(day_of_year(series.standard_time.from_local(table["time"]))[:, None] - np.unique(seen))
    if model.in_unseen_season(issued.slots, issued.forecast.shape[1]).any():
        texts.append(
            _("The history has never seen this season; the steps over a month into it use the best simple answer.")
        )
    elif (
        not model.design.yearly
        and len(series.values) * series.step.length < 11.5 * MONTH
        and np.minimum(apart, 366 - apart).min(axis=1).max() > 0
    ):
        texts.append(
            _("The history covers less than a year, so this season has never been seen and its effect is unknown.")
        )
    low, high = model.training_range
    if not low <= last <= high:
        texts.append(
            _(
                "The last reading is outside the range that the model was trained on ({low} to {high}).",
                low=number_text(low),
                high=number_text(high),
            )
        )
    if series.last_flag:
        texts.append(_("The forecast starts from a flagged reading ({flag}).", flag=flag_names(series.last_flag)))
    if low == high:
        texts.append(_("Every reading is the same, so the range says nothing."))
    elif issued.errors_seen[0, gap : gap + len(table)].min() < 8:
        texts.append(_("The history is too short to test the furthest steps; their range is only an estimate."))
    return texts

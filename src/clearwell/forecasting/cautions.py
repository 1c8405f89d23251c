"""Reasons to doubt one forecast that its interval does not show."""

import numpy as np

from clearwell.durations import MONTH
from clearwell.forecasting.forecaster import Forecaster, day_of_year
from clearwell.forecasting.issued import Issued
from clearwell.listings import number_text, time_text
from clearwell.messages import _, listed
from clearwell.series.freshness import patience
from clearwell.series.grid import Series
from clearwell.series.traces import Status
from clearwell.tables.wording import flag_names
from clearwell.water.headings import indicator_name

_FLAGS = {Status.BELOW: "<", Status.ABOVE: ">", Status.FILLED: "filled"}


def cautions_for(model: Forecaster, series: Series, gap: int, issued: Issued) -> list[str]:
    """`gap` steps lack the target at the end of the table, and `issued` are the steps after them."""
    horizon = issued.forecast.shape[1]
    texts = _on_gaps(model, series, gap, horizon) + _on_seasons(model, series, gap, horizon)
    origin, (low, high) = series.origins[-1], model.training_range
    if not low <= series.values[origin] <= high:
        texts.append(
            _(
                "The last reading is outside the range that the model was trained on ({low} to {high}).",
                low=number_text(low),
                high=number_text(high),
            )
        )
    if flag := _FLAGS.get(series.status[origin]):
        texts.append(_("The forecast starts from a flagged reading ({flag}).", flag=flag_names(flag)))
    if low == high:
        texts.append(_("Every reading is the same, so the range says nothing."))
    elif issued.errors_seen.min() < 8:
        texts.append(_("The history is too short to test the furthest steps; their range is only an estimate."))
    return texts


def _on_gaps(model: Forecaster, series: Series, gap: int, horizon: int) -> list[str]:
    origin, texts = series.origins[-1], []
    blanks = {
        "name": indicator_name(model.target),
        "time": time_text(series.standard_time.timestamp(series.read_at[origin])),
    }
    if gap:
        texts.append(
            _("The forecast runs on from the last sound reading of {name}, of {time}, so the range is wider.", **blanks)
        )
    elif series.last_row > origin:
        texts.append(
            _("The readings of {name} stop on {time}, long before the file ends; the forecast starts there.", **blanks)
        )
    if (beyond := min(gap + horizon - model.horizon, horizon)) > 0:
        texts.append(
            _(
                "The last {steps} lie beyond the saved model's reach and use a simple answer.",
                steps=series.step.text(beyond),
            )
        )
    if (missed := _missed_since_training(model, series)) > 0:
        texts.append(
            _(
                "The readings of {steps} are missing since the model last saw any. Give it those too, and `save` it "
                "after each run.",
                steps=series.step.text(missed),
            )
        )
    if silent := [each.station for each in model.design.neighbours if each.is_silent(series)[origin]]:
        texts.append(_("There is no recent reading from {names}, so the range is wider.", names=listed(silent)))
    return texts


def _missed_since_training(model: Forecaster, series: Series) -> int:
    """The length of a gap that lies between the last origin of the model's ledger and the new readings."""
    seen = np.max(model.ledger.slots, initial=0) - series.first_slot
    gaps = np.diff(series.read_slots[series.read_slots > seen][:2])
    return int(gaps[0]) - 1 if len(gaps) and gaps[0] > patience(series)[-1] + 1 else 0


def _on_seasons(model: Forecaster, series: Series, gap: int, horizon: int) -> list[str]:
    if model.in_unseen_season(series.origins[-1:] + series.first_slot, gap + horizon).any():
        return [_("The history has never seen this season; the steps over a month into it use the best simple answer.")]
    if model.design.yearly:
        return []
    seen = np.union1d(model.days_seen, day_of_year(series.read_at[series.origins]))
    coming = day_of_year(series.times(series.origins[-1] + gap + np.arange(1, horizon + 1)))
    # Years may lie between two short runs of readings.
    covered = np.minimum(np.diff(series.origins), max(MONTH / series.step.length, 4)).sum() + 1
    if covered * series.step.length < 11.5 * MONTH and len(seen) < 350 and not np.isin(coming, seen).all():
        return [_("The history covers less than a year, so this season has never been seen and its effect is unknown.")]
    return []

"""When a watch's model is saved, and when it is trained again."""

import numpy as np

from clearwell.durations import DAY, HOUR, duration_seconds
from clearwell.forecasting.model import ForecastModel
from clearwell.monitoring.clock import as_seconds
from clearwell.monitoring.judging.context import Case
from clearwell.series.steps import Step

_STEPS_BETWEEN_SAVES = 12  # a model catches up on these at once, for less than the cost of writing it each time
_GROWTH = 1.5
_STEPS_REVISED = 200  # a correction that reaches further back is of the history itself


def is_time_to_save(watch: int, saved: ForecastModel, later: ForecastModel) -> bool:
    """Each watch has its own turn, so that a network's are not all written in one round."""
    before, after = (
        (model.ledger.slots.max(initial=model.trained_until) + watch) // _STEPS_BETWEEN_SAVES
        for model in (saved, later)
    )
    return after > before or saved.limit != later.limit


def has_another_step(model: ForecastModel, times: np.ndarray) -> bool:
    """The station has changed its schedule."""
    return not model.waits and Step.found_in(np.unique(times)).length != model.step.length


def has_outgrown(case: Case, model: ForecastModel, readings: int, last: int) -> bool:
    trained_until = int(as_seconds(model.step.times(np.array([model.trained_until])))[0])
    reach_back = min(_STEPS_REVISED, model.readings / 2) * model.step.length
    return (
        last - trained_until >= duration_seconds(case.site.settings.retrain, "`retrain`")
        or readings >= _GROWTH * model.readings
        or (case.changed_from is not None and case.changed_from < trained_until - reach_back)
    )


def may_try_again(case: Case, has_model: bool, failed_at: int | None) -> bool:
    """On the same readings, a training would come out the same."""
    if failed_at is None:
        return not has_model or case.changed_from is not None or case.last != case.before.last
    if not has_model and case.changed_from is not None and case.changed_from <= failed_at:
        return True
    return case.last - failed_at >= (DAY if has_model else HOUR)

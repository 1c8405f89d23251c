"""From a series to the members' entries in the ledger."""

import numpy as np

from clearwell.forecasting import simple
from clearwell.forecasting.by_recipe import ByRecipe
from clearwell.forecasting.error_scale import ErrorScale, signs_of
from clearwell.forecasting.features import Design
from clearwell.forecasting.ledger import Ledger
from clearwell.forecasting.pooled import Pooled
from clearwell.forecasting.trained import Trained
from clearwell.series.grid import Series
from clearwell.series.history import ahead

Members = Trained | ByRecipe | Pooled | None


def answers_at(series: Series, design: Design, members: Members, origins: np.ndarray, horizon: int) -> np.ndarray:
    """Every member's forecasts, transformed, as [origin, step, member]."""
    transformed = design.transform.apply(series.values)
    answers = simple.simple_answers(transformed, origins, horizon, series.step.cycles)
    if members is None:
        return answers
    if isinstance(members, ByRecipe):
        own = design.transform.apply(members.predict(series, origins))[:, :, None]
    elif isinstance(members, Pooled):
        own = members.predict(answers)
    else:
        start = transformed[origins, None] + design.surge(series, origins, horizon)
        own = start[:, :, None] + members.predict(design.features(series, origins, horizon))
    return np.concatenate([answers, own], axis=2)


def entries(
    series: Series, design: Design, error_scale: ErrorScale | None, origins: np.ndarray, answers: np.ndarray
) -> Ledger:
    if error_scale is None:
        scale = design.roughness(series)[origins]
    else:
        scale = error_scale.of(signs_of(series, design, origins, answers))
        for neighbour in design.neighbours:  # without it, the errors are as large as they were before it helped
            scale[neighbour.is_silent(series)[origins]] /= neighbour.ratio
    observed = ahead(design.transform.apply(series.values), origins, answers.shape[1])
    return Ledger(slots=series.first_slot + origins, members=answers, observed=observed, scale=scale)

"""From a series to what the members are trained on, and to their entries in the ledger."""

import numpy as np

from clearwell.forecasting import simple
from clearwell.forecasting.by_recipe import ByRecipe
from clearwell.forecasting.error_scale import ErrorScale, signs_of
from clearwell.forecasting.features import Design
from clearwell.forecasting.ledger import Ledger
from clearwell.forecasting.pooled import Pooled
from clearwell.forecasting.trained import Trained, TrainingSet
from clearwell.series.grid import Series
from clearwell.series.history import ahead

_MOST_TRAINING_CELLS = 1_500_000  # origins x steps

Members = Trained | ByRecipe | Pooled | None


def has_enough_to_train(history: Series, horizon: int, real: np.ndarray) -> bool:
    values = np.where(real[: len(history.values)], history.values, np.nan)
    pairs = np.count_nonzero(~np.isnan(values[horizon:] - values[:-horizon]))
    return bool(pairs >= 30 and np.nanmax(values) > np.nanmin(values))


def training_set(history: Series, design: Design, horizon: int, real: np.ndarray) -> TrainingSet:
    """`real` marks the slots whose readings were not filled in."""
    transformed = np.where(real[: len(history.values)], design.transform.apply(history.values), np.nan)
    origins = np.flatnonzero(~np.isnan(transformed))[-min(50_000, _MOST_TRAINING_CELLS // horizon) :]
    changes = ahead(transformed, origins, horizon) - transformed[origins, None]
    weight = 0.5 ** np.linspace(1, 0, len(origins))
    if design.transform.shift is not None:  # an error in the logarithm costs more where the reading is high
        weight *= np.clip(np.exp(transformed[origins] - np.median(transformed[origins])), 0.2, 5) ** 0.75
    return TrainingSet(design.features(history, origins, horizon), changes, weight)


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
        own = transformed[origins, None, None] + members.predict(design.features(series, origins, horizon))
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

"""Training the members twice: on the older readings, to begin the ledger with honest errors, and then on all."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from clearwell import progress
from clearwell.forecasting.by_recipe import ByRecipe
from clearwell.forecasting.entries import Members, answers_at, entries
from clearwell.forecasting.error_scale import ErrorScale, signs_of
from clearwell.forecasting.features import Design
from clearwell.forecasting.following import following_neighbours
from clearwell.forecasting.ledger import Ledger
from clearwell.forecasting.pooled import Pooled
from clearwell.forecasting.spread import WINDOW
from clearwell.forecasting.trained import Trained, TrainingSet
from clearwell.learning.recipes import Recipe
from clearwell.messages import _
from clearwell.series.grid import Series
from clearwell.series.history import ahead
from clearwell.series.traces import Trace
from clearwell.tables.quality import Readings

LEAST_TO_TRAIN = 100  # readings
_LEDGER_CELLS = 40_000  # origins x steps
_MOST_TRAINING_CELLS = 1_500_000


class Learned(NamedTuple):
    design: Design
    members: Members
    error_scale: ErrorScale | None
    ledger: Ledger


def learn(
    history: Series, horizon: int, seed: int, known_ahead: list[str], recipe: Recipe | None, network: Collection[Trace]
) -> Learned:
    """`network` is the target at other stations, for a history too short to train on."""
    origins, real = history.origins, _real_slots(history)
    held_out = min(len(origins) * 3 // 10, WINDOW, max(_LEDGER_CELLS // horizon, 300, 3 * horizon))
    recent = origins[-max(held_out, 2) :]
    early = history.until(recent[0] + 1)
    can_train = recipe is None and len(origins) >= LEAST_TO_TRAIN and _has_enough_pairs(early, horizon, real)
    design = Design.suited_to(history, known_ahead, horizon, with_neighbours=can_train)

    tested: Members
    members: Members
    if recipe:
        progress.report(_("Training on the older readings, to test on the newer"), 0.1)
        tested = ByRecipe.fit(recipe, early, design, horizon, seed)
        progress.report(_("Training on all readings"), 0.5)
        members = ByRecipe.fit(recipe, history, design, horizon, seed)
    elif can_train:
        older, whole = (_training_set(rows, design, horizon, real) for rows in (early, history))
        tested, members = Trained.fit_twice(older, whole, seed)
    else:
        recent = origins[-min(WINDOW, 20 * _LEDGER_CELLS // horizon) :]
        tested = members = Pooled.fit(history, network, design.transform, horizon)

    recent = recent[:-1]  # the last origin is for the members that are trained on all
    answers = answers_at(history, design, tested, recent, horizon)
    error_scale = ErrorScale.suited_to(signs_of(history, design, recent, answers)) if can_train else None
    ledger = entries(history, design, error_scale, recent, answers)
    ledger.observed[(ahead(real, recent, horizon) == 0) | ~real[recent, None]] = np.nan
    return Learned(design, members, error_scale, following_neighbours(ledger, 0, history, design))


def _real_slots(history: Series) -> np.ndarray:
    """All but those that were filled in. They are found again, since the reader's flags may have seen later rows."""
    origins, real = history.origins, np.ones(len(history.values), bool)
    real[origins[Readings(history.values[origins], origins, np.zeros_like(origins)).filled()]] = False
    return real


def _has_enough_pairs(history: Series, horizon: int, real: np.ndarray) -> bool:
    values = np.where(real[: len(history.values)], history.values, np.nan)
    pairs = np.count_nonzero(~np.isnan(values[horizon:] - values[:-horizon]))
    return bool(pairs >= 30 and np.nanmax(values) > np.nanmin(values))


def _training_set(history: Series, design: Design, horizon: int, real: np.ndarray) -> TrainingSet:
    transformed = np.where(real[: len(history.values)], design.transform.apply(history.values), np.nan)
    origins = np.flatnonzero(~np.isnan(transformed))[-min(50_000, _MOST_TRAINING_CELLS // horizon) :]
    changes = ahead(transformed, origins, horizon) - transformed[origins, None]
    weight = 0.5 ** np.linspace(1, 0, len(origins))
    if design.transform.shift is not None:  # an error in the logarithm costs more where the reading is high
        weight *= np.clip(np.exp(transformed[origins] - np.median(transformed[origins])), 0.2, 5) ** 0.75
    return TrainingSet(design.features(history, origins, horizon), changes, weight)

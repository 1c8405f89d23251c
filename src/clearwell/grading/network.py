"""A continuous grade from a network that is trained on the standard's class bands."""

from collections.abc import Mapping

import numpy as np

from clearwell.errors import InputError
from clearwell.grading.classes import Measured, Rules
from clearwell.learning.published import Published
from clearwell.learning.recipes import Recipe, recipe_named
from clearwell.messages import _
from clearwell.water.standards import Limit, Standard

_EXAMPLES = 300


def network_grades(rules: Rules, measured: Mapping[str, Measured], recipe_name: str, seed: int) -> np.ndarray:
    """From 1, the middle of class I, to one past the last class. NaN where no banded indicator was measured."""
    recipe = recipe_named(recipe_name)
    if recipe is None or len(rules.river.classes) < 2:
        raise InputError(
            _("A network's grade needs a published `recipe`, such as ga-bp, and a `standard` with classes.")
        )
    grades = np.full(len(rules.is_lake), np.nan)
    for standard, rows in ((rules.river, ~rules.is_lake), (rules.lake, rules.is_lake)):
        bands = {key: edges for key in measured if (edges := _band_edges(standard.limits[key][""])) is not None}
        if rows.any() and bands:
            # A non-detect counts as nothing, as it does in the legal grade.
            grades[rows] = _graded(
                standard, bands, np.column_stack([measured[key].least[rows] for key in bands]), recipe, seed
            )
    return grades.round(2)


def _band_edges(limit: Limit) -> np.ndarray | None:
    """The values at grades 0.5, 1.5 and so on. None for pH, which is bad on both sides, and for yes-or-no items."""
    if np.isfinite(limit.low).all() and np.isinf(limit.high).all():
        return np.r_[1.3 * limit.low[0], limit.low, 0]
    if np.isinf(limit.low).all() and 0 < limit.high[-1] < np.inf:
        return np.r_[0, limit.high, 1.5 * limit.high[-1]]
    return None


def _graded(
    standard: Standard, bands: Mapping[str, np.ndarray], values: np.ndarray, recipe: Recipe, seed: int
) -> np.ndarray:
    rng, marks = np.random.default_rng(seed), np.arange(len(standard.classes) + 2) + 0.5
    places = np.clip(
        rng.uniform(0, marks[-1] + 0.5, (_EXAMPLES, 1)) + rng.normal(0, 1, (_EXAMPLES, len(bands))), marks[0], marks[-1]
    )

    def at_places(places: np.ndarray) -> np.ndarray:
        return np.column_stack(
            [np.interp(column, marks, edges) for column, edges in zip(places.T, bands.values(), strict=True)]
        )

    def places_of(values: np.ndarray) -> np.ndarray:
        """Where classes share a limit, the best applies."""
        signs = [np.sign(edges[-1] - edges[0]) for edges in bands.values()]
        return np.column_stack(
            [
                -np.interp(-sign * column, -sign * edges[::-1], -marks[::-1])
                for sign, column, edges in zip(signs, values.T, bands.values(), strict=True)
            ]
        )

    lowest, highest = (np.array([side(edges) for edges in bands.values()]) for side in (np.min, np.max))

    def inputs(values: np.ndarray) -> np.ndarray:  # limits grow by factors, so the network sees their logarithms
        return np.log(np.clip(values, lowest, highest) + 0.02 * highest)

    examples = at_places(places)
    network = Published.fit(recipe, inputs(examples), places_of(examples).mean(axis=1, keepdims=True), False, seed)
    known = ~np.isnan(values)
    # A missing indicator is set where the sample's other indicators are.
    usual = np.nansum(places_of(values), axis=1, keepdims=True) / np.maximum(known.sum(axis=1, keepdims=True), 1)
    filled = np.where(known, values, at_places(np.broadcast_to(usual, values.shape)))
    return np.where(known.any(axis=1), np.clip(network.predict(inputs(filled))[:, 0], 1, len(standard.labels)), np.nan)

"""A published recipe as a forecaster: one network from the latest readings to the level at each step."""

from typing import ClassVar, Literal, Self

import numpy as np

from clearwell.errors import InputError
from clearwell.forecasting.features import Design
from clearwell.learning.members import Curve
from clearwell.learning.published import Published
from clearwell.learning.recipes import Recipe
from clearwell.learning.stored import Stored
from clearwell.messages import _
from clearwell.series.grid import Series
from clearwell.series.history import ahead, lagged, latest
from clearwell.series.interpolation import is_interpolated

_MOST_ROWS, _MOST_INPUTS = 5000, 60


class ByRecipe(Stored):
    kind: ClassVar[Literal["recipe"]] = "recipe"

    lags: int
    inputs: list[str]
    network: Published

    @classmethod
    def fit(cls, recipe: Recipe, history: Series, design: Design, horizon: int, seed: int) -> Self:
        origins = history.origins[-_MOST_ROWS:]
        levels = ahead(history.values, origins, horizon)
        if (~np.isnan(levels)).sum(axis=0).min() < 3:
            raise InputError(
                _(
                    '{file} is too short to train {name} so far ahead. Shorten `horizon`, or use `recipe="auto"`.',
                    file=history.source,
                    name=recipe.name,
                )
            )
        lags, has_outcome = int(np.clip(len(origins) // 10, 1, 7)), ~np.isnan(levels).all(axis=1)
        if len(history.others) <= _MOST_INPUTS:
            inputs = [name for name, values in history.others.items() if not is_interpolated(values)]
        else:
            inputs = list(design.inputs)
        x = _inputs(history, origins[has_outcome], lags, inputs)
        return cls(lags=lags, inputs=inputs, network=Published.fit(recipe, x, levels[has_outcome], False, seed))

    def predict(self, series: Series, origins: np.ndarray) -> np.ndarray:
        return self.network.predict(_inputs(series, origins, self.lags, self.inputs))

    @property
    def names(self) -> tuple[str, ...]:
        return (self.network.recipe.name,)

    @property
    def curves(self) -> list[Curve]:
        return self.network.network.curves


def _inputs(series: Series, origins: np.ndarray, lags: int, names: list[str]) -> np.ndarray:
    columns = [lagged(latest(series.values), steps) for steps in range(lags)] + [
        latest(series.others[name]) for name in names
    ]
    return np.column_stack([column[origins] for column in columns])

"""Any search, then any descent."""

from dataclasses import replace
from typing import Protocol

import numpy as np

from clearwell.neural.descents import LBFGS
from clearwell.neural.levenberg import LevenbergMarquardt
from clearwell.neural.objective import Objective
from clearwell.neural.runs import Fitness, Run, SearchSpace, require_choice
from clearwell.neural.runtime import single_threaded_blas


class Search(Protocol):
    def run(self, fitness: Fitness, space: SearchSpace, rng: np.random.Generator) -> Run: ...


class Descent(Protocol):
    def run(self, objective: Objective, weights: np.ndarray) -> Run: ...


def train(
    objective: Objective,
    rng: np.random.Generator,
    search: Search | None = None,
    descent: Descent | str | None = "auto",
    *,
    search_loss: str | None = None,
    space: SearchSpace | None = None,
) -> tuple[np.ndarray, list[Run]]:
    """Return the trained weights and each stage's record. Without a search, the descent starts at random."""
    space = space or objective.network.start_space()
    if isinstance(descent, str):
        require_choice("descent", descent, "auto")
        descent = _suited_descent(objective)
    runs = []
    # A wild trial step may overflow; its fitness is then not finite, and it is turned down.
    with single_threaded_blas(), np.errstate(over="ignore", invalid="ignore"):
        if search is None:
            weights = space.draw(rng, 1)[0].astype(float)
        else:
            runs.append(search.run(replace(objective, loss=search_loss or objective.loss).fitness, space, rng))
            weights = runs[-1].weights
        if descent is not None:
            runs.append(descent.run(objective, weights))
            weights = runs[-1].weights
    return weights, runs


def _suited_descent(objective: Objective) -> Descent:
    short_side, long_side = sorted((objective.y.size, objective.network.size))
    return LevenbergMarquardt() if short_side**2 * long_side <= 2e8 else LBFGS()

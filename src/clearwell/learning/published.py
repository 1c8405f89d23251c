"""Training a network as a recipe says."""

from dataclasses import replace
from typing import Self

import numpy as np

from clearwell.learning.members import Networks
from clearwell.learning.pca import Components
from clearwell.learning.recipes import Recipe
from clearwell.learning.scaling import Scaler
from clearwell.learning.stored import Stored
from clearwell.neural import (
    ABPM,
    LBFGS,
    BPNetwork,
    Genetic,
    LevenbergMarquardt,
    Momentum,
    Objective,
    RandomSearch,
    RBFNetwork,
    Run,
    SearchSpace,
    Swarm,
    train,
)
from clearwell.neural.training import Descent, Search

_STALL = 50  # steps without gain


class Published(Stored):
    """One network with its scaling. For labels, targets and outputs are one-hot and are not scaled."""

    recipe: Recipe
    standardiser: Scaler | None
    components: Components | None
    input_scaler: Scaler
    target_scaler: Scaler | None
    network: Networks

    @classmethod
    def fit(cls, recipe: Recipe, x: np.ndarray, y: np.ndarray, is_label: bool, seed: int) -> Self:
        """Rows are in time order. `y` is [row, output], with NaN for a target that is not known."""
        standardiser = components = None
        if recipe.variance:
            standardiser = Scaler.standard(x, clip=None)
            components = Components.of_table(standardiser.apply(x), recipe.variance)
            x = components.scores(standardiser.apply(x))
        input_scaler, target_scaler = Scaler.to_range(x), None if is_label else Scaler.to_range(y)
        weight = (~np.isnan(y)).astype(float)
        if recipe.recency:
            weight /= np.arange(len(y), 0, -1.0)[:, None]
        if target_scaler:
            y = 0.5 + 0.4 * target_scaler.apply(y) if recipe.output == "logistic" else target_scaler.apply(y)
        data, rng = (input_scaler.apply(x), y, weight), np.random.default_rng(seed)
        if recipe.structure_steps:
            hidden = _searched_size(recipe, data, rng)
        elif recipe.hidden:
            hidden = recipe.hidden
        else:
            hidden = _tried_size(recipe, data, rng)
        objective = _objective(recipe, hidden, data)
        return cls(
            recipe=recipe,
            standardiser=standardiser,
            components=components,
            input_scaler=input_scaler,
            target_scaler=target_scaler,
            network=Networks.of(objective.network, [_trained(recipe, objective, rng)]),
        )

    def predict(self, x: np.ndarray) -> np.ndarray:
        if self.components and self.standardiser:
            x = self.components.scores(self.standardiser.apply(x))
        outputs = self.network.predict(self.input_scaler.apply(x))
        if self.target_scaler is None:
            return outputs
        return self.target_scaler.undo((outputs - 0.5) / 0.4 if self.recipe.output == "logistic" else outputs)


Table = tuple[np.ndarray, np.ndarray, np.ndarray]


def _objective(recipe: Recipe, hidden: int, data: Table) -> Objective:
    shape = (data[0].shape[1], hidden, data[1].shape[1], recipe.output)
    network = RBFNetwork(*shape) if recipe.unit == "gaussian" else BPNetwork(*shape, activation=recipe.unit)
    return Objective(network, *data)


def _start(recipe: Recipe, objective: Objective) -> SearchSpace:
    network = objective.network
    space = network.start_space()
    layers = network.layers(space.spread)
    if recipe.unit == "gaussian":  # the inputs span [-1, 1], which is about half of a standardised column
        layers.first[:] = 1
        network.layers(space.centre).offsets[:] -= 0.5
    else:
        space.spread[:] = recipe.weight_start
        layers.offsets[:] = layers.biases[:] = recipe.bias_start
    return space


def _search(recipe: Recipe, objective: Objective) -> Search | None:
    size, steps, goal = recipe.size, recipe.search_steps, recipe.search_goal / objective.total_weight
    return {
        "none": None,
        "random": RandomSearch(size, steps, goal),
        "swarm": Swarm(size, steps, recipe.inertia, goal=goal),
        "genetic": Genetic(size, steps, adaptive=recipe.adaptive_rates, goal=goal),
    }[recipe.search]


def _descent(recipe: Recipe, objective: Objective) -> Descent | None:
    steps, goal, patience = recipe.descent_steps, recipe.goal, _STALL if recipe.rounds > 1 else None
    # The classic rate multiplies the gradient of half the summed error; past a few dozen targets that would diverge.
    summed_rate = recipe.rate * min(objective.total_weight, 25) / 2
    return {
        "none": None,
        "plain": Momentum(summed_rate, 0, steps, False, goal, patience),
        "momentum": Momentum(recipe.rate, recipe.momentum, steps, True, goal, patience),
        "abpm": ABPM(summed_rate, recipe.momentum, steps, goal, patience),
        "lm": LevenbergMarquardt(steps, evidence=False, goal=goal, patience=patience),
        "lbfgs": LBFGS(steps, goal, patience),
    }[recipe.descent]


def _trained(recipe: Recipe, objective: Objective, rng: np.random.Generator) -> tuple[np.ndarray, list[Run]]:
    """Search, then descend. While the descent stalls above its goal, search again around the best weights."""
    space, search, descent = _start(recipe, objective), _search(recipe, objective), _descent(recipe, objective)
    best, runs = train(objective, rng, search, descent, search_loss=recipe.search_loss, space=space)
    again = _search(recipe.model_copy(update={"search_steps": recipe.search_steps // 8}), objective)
    for _round in range(recipe.rounds - 1):
        if runs[-1].stopped == "goal":
            break
        around = SearchSpace(best, np.full(len(best), 0.2 * recipe.weight_start))
        weights, more = train(objective, rng, again, descent, search_loss=recipe.search_loss, space=around)
        best, runs = min(best, weights, key=objective.value), runs + more
    return best, runs


def _tried_size(recipe: Recipe, data: Table, rng: np.random.Generator) -> int:
    """Train each size on three rows in four, and keep the one with the least error on the rest."""
    base = round(np.sqrt(data[0].shape[1] + data[1].shape[1]))
    aside = np.arange(len(data[0])) % 4 == 3
    if not data[2][aside].any():
        return base + 1

    def error(hidden: int) -> float:
        training, validation = (
            _objective(recipe, hidden, (data[0][rows], data[1][rows], data[2][rows])) for rows in (~aside, aside)
        )
        return validation.value(_trained(recipe, training, rng)[0])

    return min(range(base + 1, base + 11), key=error)


def _searched_size(recipe: Recipe, data: Table, rng: np.random.Generator) -> int:
    """A genetic search in which each of 2 x inputs + 1 hidden units has a gene that switches it on."""
    most = min(2 * data[0].shape[1] + 1, 60)
    objective = replace(_objective(recipe, most, data), loss=recipe.search_loss)
    network, space = objective.network, _start(recipe, objective)
    outgoing = network.layers(np.arange(network.size)).second

    def fitness(population: np.ndarray) -> np.ndarray:
        weights, switched_on = population[:, :-most].copy(), population[:, -most:] > 0
        weights[:, outgoing] *= switched_on[:, None]
        return objective.fitness(weights) * (1 + 0.002 * switched_on.sum(axis=1))

    with_switches = SearchSpace(np.r_[space.centre, np.full(most, 0.3)], np.r_[space.spread, np.ones(most)])
    run = Genetic(recipe.structure_size, recipe.structure_steps, adaptive=recipe.adaptive_rates).run(
        fitness, with_switches, rng
    )
    return max(int((run.weights[-most:] > 0).sum()), 1)

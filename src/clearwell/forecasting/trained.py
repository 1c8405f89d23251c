"""The trained members. Each predicts the change from the last reading, for all steps at once."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from math import ceil
from typing import Any, ClassVar, Literal, Self

import numpy as np

from clearwell import progress
from clearwell.forecasting.features import Features
from clearwell.learning.members import Curve, Networks, Trees, robust_ridge
from clearwell.learning.scaling import Scaler
from clearwell.learning.stored import Array, Stored
from clearwell.messages import _
from clearwell.neural import LBFGS, BPNetwork, Objective, SearchSpace, Swarm, train
from clearwell.neural.runtime import single_threaded_blas

_HUBER = 0.2  # of the mean change; so close to the absolute error that the members aim at the median
_MOST_ROWS = 12_000
_MOST_TARGETS = 300_000
_MOST_STACKED_ROWS = 60_000
_TREES = {"max_bin": 63, "bagging_fraction": 0.7, "bagging_freq": 1}
_SMOOTH_TREES = _TREES | {
    "objective": "huber",
    "alpha": 0.15,
    "learning_rate": 0.15,
    "num_iterations": 300,
    "num_leaves": 31,
    "min_data_in_leaf": 30,
    "feature_fraction": 0.6,
    "extra_trees": True,
}
_MEDIAN_TREES = _TREES | {
    "objective": "l1",
    "learning_rate": 0.05,
    "num_iterations": 200,
    "num_leaves": 24,
    "min_data_in_leaf": 60,
    "feature_fraction": 0.4,
}


@dataclass(frozen=True)
class TrainingSet:
    """`changes` is [origin, step], with NaN where the outcome is unknown."""

    features: Features
    changes: np.ndarray
    weight: np.ndarray


class Trained(Stored):
    """The smooth trees and the linear model see moves in units of recent roughness, which carries a pattern from
    calm times over to rough ones. The network and the median trees see them as they are, so the errors differ."""

    kind: ClassVar[Literal["blend"]] = "blend"
    names: ClassVar = ("network", "trees", "median trees", "linear")

    typical: Array  # the mean size of a change, per step
    network_scaler: Scaler
    network: Networks
    trees: Trees
    median_trees: Trees
    linear_scaler: Scaler
    linear: Array

    @classmethod
    def fit_twice(cls, older: TrainingSet, whole: TrainingSet, seed: int) -> tuple[Self, Self]:
        progress.report(_("Training on the older readings, to test on the newer"), 0.1)
        tested = cls.fit(older, seed)
        progress.report(_("Training on all readings"), 0.5)
        return tested, cls.fit(whole, seed)

    @classmethod
    def fit(cls, training: TrainingSet, seed: int) -> Self:
        known = ~np.isnan(training.changes)
        sizes = np.abs(np.nan_to_num(training.changes)).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
        typical = np.where(sizes > 0, sizes, sizes.max() or 1.0)
        training = TrainingSet(training.features, training.changes / typical, training.weight / training.weight.mean())
        tasks: dict[str, Callable[[], Any]] = {
            "trees": lambda: _fit_trees(training, typical, True, seed),
            "median_trees": lambda: _fit_trees(
                replace(training, features=training.features.without_neighbours), typical, False, seed
            ),
        }
        with single_threaded_blas(), ThreadPoolExecutor(2) as pool:
            running = {name: pool.submit(task) for name, task in tasks.items()}
            network_scaler, network = _fit_network(training, seed)
            linear_scaler, linear = _fit_linear(training, typical, seed)
            trees = {name: future.result() for name, future in running.items()}
        return cls(
            typical=typical,
            network_scaler=network_scaler,
            network=network,
            linear_scaler=linear_scaler,
            linear=linear,
            **trees,
        )

    @property
    def curves(self) -> list[Curve]:
        return self.network.curves

    def predict(self, features: Features) -> np.ndarray:
        """Return changes as [origin, step, member]."""
        rows = max(1, 50_000 // len(self.typical))
        chunks = [features.take(slice(at, at + rows)) for at in range(0, len(features.moves), rows)]
        with single_threaded_blas(), ThreadPoolExecutor(2) as pool:
            return np.concatenate(list(pool.map(self._predict, chunks))) * self.typical[:, None]

    def _predict(self, features: Features) -> np.ndarray:
        shape, roughness = features.paths.shape[:2], features.roughness[:, None]
        origin, step = np.indices(shape).reshape(2, -1)
        rough = _stacked(features, self.typical, True, origin, step)
        inputs = self.linear_scaler.apply(rough[:, : len(self.linear_scaler.centre)]).reshape(*shape, -1)
        members = [
            self.network.predict(self.network_scaler.apply(_wide(features))),
            self.trees.predict(rough).reshape(shape) * roughness,
            self.median_trees.predict(_stacked(features.without_neighbours, self.typical, False, origin, step)).reshape(
                shape
            ),
            (np.einsum("osi,si->os", inputs, self.linear[:, :-1]) + self.linear[:, -1]) * roughness,
        ]
        return np.stack(members, axis=2)


def _wide(features: Features) -> np.ndarray:
    """One row per origin. Paths repeat after a cycle, and a long cycle is thinned."""
    steps = min(features.paths.shape[1], features.cycle)
    paths = features.paths[:, : steps : ceil(steps / 24)]
    foreseen = features.foreseen[:, :: ceil(features.paths.shape[1] / 24), ::2]
    return np.hstack([features.moves, features.context, *(part.reshape(len(part), -1) for part in (paths, foreseen))])


def _stacked(
    features: Features, typical: np.ndarray, in_roughness: bool, origin: np.ndarray, step: np.ndarray
) -> np.ndarray:
    """One row per origin and step, so that all steps share what is learned."""
    unit = features.roughness[origin, None] if in_roughness else 1.0
    parts = [
        features.moves[origin] / unit,
        features.context[origin],
        features.paths[origin, step] / (unit * typical[step, None]),
        features.foreseen[origin, step],
        features.phases[origin, step],
        step[:, None],
    ]
    return np.hstack(parts, dtype=np.float32)


def _some_rows(training: TrainingSet, rng: np.random.Generator) -> np.ndarray:
    rows, steps = training.changes.shape
    return rng.permutation(rows)[: min(_MOST_ROWS, max(_MOST_TARGETS // steps, 1000))]


def _fit_network(training: TrainingSet, seed: int) -> tuple[Scaler, Networks]:
    """Three swarm-started networks, from lightly to heavily decayed."""
    table = _wide(training.features)
    scaler = Scaler.standard(table)
    x, y = scaler.apply(table).astype(np.float32), np.nan_to_num(training.changes).astype(np.float32)
    weight = np.where(np.isnan(training.changes), 0, training.weight[:, None]).astype(np.float32)
    network = BPNetwork(x.shape[1], 12, y.shape[1], linear_path=True)
    space = network.start_space()
    space = SearchSpace(space.centre, 0.15 * space.spread)
    rng, trained = np.random.default_rng(seed), []
    for decay in (12, 24, 60):
        rows = _some_rows(training, rng)
        few = rows[:500]  # enough to pick a start
        start = Objective(network, x[few], y[few], weight[few], "huber", decay * len(few) / len(rows), _HUBER)
        found, searched = train(start, rng, Swarm(size=20, steps=30), None, space=space)
        objective = Objective(network, x[rows], y[rows], weight[rows], "huber", decay, _HUBER)
        descended = LBFGS(steps=100).run(objective, found)
        trained.append((descended.weights, [*searched, descended]))
    return scaler, Networks.of(network, trained)


def _fit_trees(training: TrainingSet, typical: np.ndarray, in_roughness: bool, seed: int) -> Trees:
    origin, step = np.nonzero(~np.isnan(training.changes))
    some = np.random.default_rng(seed).permutation(len(origin))[:_MOST_STACKED_ROWS]
    origin, step = origin[some], step[some]
    unit = training.features.roughness[origin] if in_roughness else 1.0
    x = _stacked(training.features, typical, in_roughness, origin, step)
    settings = _SMOOTH_TREES if in_roughness else _MEDIAN_TREES
    return Trees.fit(x, training.changes[origin, step] / unit, training.weight[origin] * unit, seed, **settings)


def _fit_linear(training: TrainingSet, typical: np.ndarray, seed: int) -> tuple[Scaler, np.ndarray]:
    """One robust ridge regression per step."""
    features, steps = training.features, len(typical)
    rows = _some_rows(training, np.random.default_rng(seed))
    width = -1 - features.phases.shape[2]  # a phase or a step is a label, which a line cannot use
    scaler = Scaler.standard(_stacked(features, typical, True, rows, rows % steps)[:, :width])
    coefficients = np.zeros((steps, len(scaler.centre) + 1))
    for step in range(steps):
        known = rows[~np.isnan(training.changes[rows, step])]
        if len(known):
            x = scaler.apply(_stacked(features, typical, True, known, np.full(len(known), step))[:, :width])
            unit = features.roughness[known]
            y = training.changes[known, step] / unit
            coefficients[step] = robust_ridge(x, y, training.weight[known] * unit, penalty=60, delta=_HUBER)
    return scaler, coefficients

"""The trained members. Each predicts the change from the last reading, for all steps at once."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from math import ceil
from typing import Any, ClassVar, Literal, Self

import numpy as np

from clearwell import progress
from clearwell.forecasting.features import Features
from clearwell.forecasting.forest import Forest
from clearwell.learning.members import Curve, Networks, Trees, robust_ridge
from clearwell.learning.scaling import Scaler
from clearwell.learning.stored import Array, ExactArray, Stored
from clearwell.messages import _
from clearwell.neural import LBFGS, BPNetwork, Objective, SearchSpace, Swarm, train
from clearwell.neural.runtime import single_threaded_blas

_HUBER = 0.2  # of the mean change; so close to the absolute error that the members aim at the median
_MOST_ROWS = 12_000
_MOST_TARGETS = 300_000
_MOST_STACKED_ROWS = 60_000
_TREES: dict[str, Any] = {
    "max_bin": 63,
    "bin_construct_sample_cnt": 4000,
    "bagging_fraction": 0.5,
    "bagging_freq": 2,
}
_SMOOTH_TREES = _TREES | {
    "objective": "huber",
    "alpha": 0.15,
    "learning_rate": 0.26,
    "num_iterations": 140,
    "num_leaves": 31,
    "min_data_in_leaf": 30,
    "feature_fraction": 0.6,
    "extra_trees": True,
}
_MEDIAN_TREES = _TREES | {
    "objective": "l1",
    "learning_rate": 0.15,
    "num_iterations": 50,
    "num_leaves": 24,
    "min_data_in_leaf": 60,
    "feature_fraction": 0.3,
}
_ROWS_FOR_ROUNDS = 25_000  # more rows than this repay more rounds, in proportion
# Trees that only fill the ledger take fewer and longer strides, for much the same errors.
_HASTY_ROUNDS, _HASTY_RATE = 0.4, 1.7


@dataclass(frozen=True)
class TrainingSet:
    """`changes` is [origin, step], with NaN where the outcome is unknown."""

    features: Features
    changes: np.ndarray
    weight: np.ndarray

    def in_units_of(self, typical: np.ndarray) -> "TrainingSet":
        return TrainingSet(self.features, self.changes / typical, self.weight / self.weight.mean())


class _PackedNetworks(Networks):
    weights: ExactArray


class Trained(Stored):
    """The smooth trees and the linear model see moves in units of recent roughness, which carries a pattern from
    calm times over to rough ones. The network and the median trees see them as they are, so the errors differ.

    The median trees never see the neighbours, so the blend has them to lean on when a neighbour misleads.
    """

    kind: ClassVar[Literal["blend"]] = "blend"
    names: ClassVar = ("network", "trees", "median trees", "linear")

    typical: Array  # the mean size of a change, per step
    network_scaler: Scaler
    network: _PackedNetworks
    trees: Forest
    median_trees: Forest
    linear_scaler: Scaler
    linear: ExactArray

    @classmethod
    def fit_twice(cls, older: TrainingSet, whole: TrainingSet, seed: int) -> tuple[Self, Self]:
        """Members trained on the `older` rows, to be tested on the rest, and members trained on all."""
        known = ~np.isnan(whole.changes)
        sizes = np.abs(np.nan_to_num(whole.changes)).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
        typical = np.where(sizes > 0, sizes, sizes.max() or 1.0)
        older, whole = older.in_units_of(typical), whole.in_units_of(typical)
        with single_threaded_blas(), ThreadPoolExecutor(2) as pool:
            forests = [
                {
                    name: pool.submit(_fit_trees, training, typical, seed, is_smooth=name == "trees", is_hasty=is_hasty)
                    for name in ("trees", "median_trees")
                }
                for training, is_hasty in ((older, True), (whole, False))
            ]
            progress.report(_("Training on the older readings, to test on the newer"), 0.1)
            tested = _fit_others(older, typical, seed, None)
            progress.report(_("Training on all readings"), 0.5)
            final = _fit_others(whole, typical, seed, tested["network"])
            for members, running in zip((tested, final), forests, strict=True):
                members.update({name: forest.result() for name, forest in running.items()})
        return cls(typical=typical, **tested), cls(typical=typical, **final)

    @property
    def curves(self) -> list[Curve]:
        return self.network.curves

    def predict(self, features: Features) -> np.ndarray:
        """Return changes as [origin, step, member]."""
        rows = max(1, 50_000 // len(self.typical))
        chunks = [features.take(slice(at, at + rows)) for at in range(0, len(features.moves), rows)]
        with single_threaded_blas():
            return np.concatenate([self._predict(chunk) for chunk in chunks]) * self.typical[:, None]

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


def _fit_others(training: TrainingSet, typical: np.ndarray, seed: int, earlier: Networks | None) -> dict[str, Any]:
    network_scaler, network = _fit_network(training, seed, earlier)
    linear_scaler, linear = _fit_linear(training, typical, seed)
    return {"network_scaler": network_scaler, "network": network, "linear_scaler": linear_scaler, "linear": linear}


def _fit_network(training: TrainingSet, seed: int, earlier: Networks | None) -> tuple[Scaler, Networks]:
    """Three swarm-started networks, from lightly to heavily decayed. They go on from `earlier` ones, if given."""
    table = _wide(training.features)
    scaler = Scaler.standard(table)
    x, y = scaler.apply(table).astype(np.float32), np.nan_to_num(training.changes).astype(np.float32)
    weight = np.where(np.isnan(training.changes), 0, training.weight[:, None]).astype(np.float32)
    network = BPNetwork(x.shape[1], 12, y.shape[1], linear_path=True)
    space = network.start_space()
    space = SearchSpace(space.centre, 0.15 * space.spread)
    rng, trained = np.random.default_rng(seed), []
    curves = earlier.curves[:1] if earlier else []  # the swarm's
    for number, decay in enumerate((12, 24, 60)):
        rows = _some_rows(training, rng)
        objective = Objective(network, x[rows], y[rows], weight[rows], "huber", decay, _HUBER)
        if earlier:
            runs = [LBFGS(steps=60).run(objective, earlier.weights[number])]
        else:
            few = rows[:500]  # enough to pick a start
            start = Objective(network, x[few], y[few], weight[few], "huber", decay * len(few) / len(rows), _HUBER)
            found, runs = train(start, rng, Swarm(size=20, steps=30), None, space=space)
            runs.append(LBFGS(steps=60).run(objective, found))
        trained.append((runs[-1].weights, runs))
    networks = _PackedNetworks.of(network, trained)
    return scaler, networks.model_copy(update={"curves": curves + networks.curves})


def _fit_trees(training: TrainingSet, typical: np.ndarray, seed: int, *, is_smooth: bool, is_hasty: bool) -> Forest:
    features = training.features if is_smooth else training.features.without_neighbours
    origin, step = np.nonzero(~np.isnan(training.changes))
    some = np.random.default_rng(seed).permutation(len(origin))[:_MOST_STACKED_ROWS]
    origin, step = origin[some], step[some]
    unit = features.roughness[origin] if is_smooth else 1.0
    settings: dict[str, Any] = dict(_SMOOTH_TREES if is_smooth else _MEDIAN_TREES)
    rounds = max(len(origin) / _ROWS_FOR_ROUNDS, 1) * (_HASTY_ROUNDS if is_hasty else 1)
    settings["num_iterations"] = round(settings["num_iterations"] * rounds)
    settings["learning_rate"] *= _HASTY_RATE if is_hasty else 1
    x, y = _stacked(features, typical, is_smooth, origin, step), training.changes[origin, step] / unit
    return Forest.model_validate(Trees.fit(x, y, training.weight[origin] * unit, seed, **settings).model_dump())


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

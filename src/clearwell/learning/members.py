"""Trained members of a blend, in the form that a model file holds."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from clearwell.learning.stored import Array, Stored
from clearwell.neural import BPNetwork, RBFNetwork, Run
from clearwell.neural.networks import Network
from clearwell.neural.runtime import single_threaded_blas


class Curve(Stored):
    """The record of one search or descent."""

    method: str
    best: Array
    mean: Array
    stopped: str
    evaluations: int

    @classmethod
    def of(cls, run: Run) -> Self:
        return cls(method=run.method, best=run.best, mean=run.mean, stopped=run.stopped, evaluations=run.evaluations)


class Networks(Stored):
    """Networks of one shape, whose outputs are averaged. `curves` are those of the first."""

    unit: Literal["tanh", "logistic", "gaussian"]
    inputs: int
    hidden: int
    outputs: int
    output: str
    linear_path: bool
    weights: Array
    curves: list[Curve]

    @classmethod
    def of(cls, network: Network, trained: Sequence[tuple[np.ndarray, list[Run]]]) -> Self:
        shape: dict[str, Any] = dict(vars(network))
        return cls(
            unit=shape.pop("activation", "gaussian"),
            **shape,
            weights=np.array([weights for weights, _runs in trained]),
            curves=[Curve.of(run) for run in trained[0][1]],
        )

    @cached_property
    def _network(self) -> Network:
        shape = (self.inputs, self.hidden, self.outputs, self.output, self.linear_path)
        return RBFNetwork(*shape) if self.unit == "gaussian" else BPNetwork(*shape, self.unit)

    def outputs_for(self, x: np.ndarray) -> np.ndarray:
        """`predict` for networks too small for BLAS to use threads, without the cost of limiting them."""
        return np.sum([self._network.predict(weights, x) for weights in self.weights], axis=0) / len(self.weights)

    def predict(self, x: np.ndarray) -> np.ndarray:
        with single_threaded_blas():
            return self.outputs_for(x)


class Trees(Stored):
    """A LightGBM model, as its own text format."""

    text: str

    @classmethod
    def fit(cls, x: np.ndarray, y: np.ndarray, weight: np.ndarray | None, seed: int, **settings: Any) -> Self:
        import lightgbm

        # One thread, so that the result does not depend on the machine.
        fixed = {"verbose": -1, "num_threads": 1, "force_col_wise": True, "seed": seed % 2**31}
        rows = lightgbm.Dataset(x, y, weight=weight)
        return cls(text=lightgbm.train(settings | fixed, rows, keep_training_booster=True).model_to_string())

    @cached_property
    def _booster(self) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=self.text)

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self._booster.predict(x, num_threads=1)


def robust_ridge(x: np.ndarray, y: np.ndarray, weight: np.ndarray, penalty: float, delta: float) -> np.ndarray:
    """Return the slopes and then the intercept of a ridge regression whose loss turns from e^2 to |e| at `delta`."""
    design = np.column_stack([x, np.ones(len(x), x.dtype)])
    ridge = np.diag([penalty] * x.shape[1] + [1e-6])
    errors = y - np.median(y)
    for _round in range(6):
        weighted = design * (weight / np.sqrt(1 + np.square(errors / delta))).astype(x.dtype)[:, None]
        coefficients = np.linalg.solve(weighted.T @ design + ridge, y.astype(x.dtype) @ weighted)
        errors = y - design @ coefficients.astype(x.dtype)
    return coefficients

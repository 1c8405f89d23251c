"""Descents that need the gradient only."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import OptimizeResult, minimize

from clearwell.neural.objective import Objective
from clearwell.neural.runs import Recorder, Run, require_between
from clearwell.neural.settings import Settings

_SMALL_REBOUND = 1.04  # a step that raises the error by more than this factor is taken back


@dataclass(repr=False)
class Momentum(Settings):
    """Batch back-propagation: `step = momentum x last step - rate x (1 - momentum) x gradient`.

    With `adaptive`, the rate grows by 5% while the error falls. A rise of over 4% undoes the step, drops the
    momentum and cuts the rate by 30%.
    """

    rate: float = 0.1
    momentum: float = 0.9
    steps: int = 1000
    adaptive: bool = True
    goal: float | None = 1e-5
    patience: int | None = None

    def run(self, objective: Objective, weights: np.ndarray) -> Run:
        require_between("rate", self.rate, 0)
        require_between("momentum", self.momentum, 0, 1)
        record = Recorder(self, self.steps, self.goal, self.patience)
        error, gradient = objective.value_and_gradient(weights)
        record.add(weights, error)
        rate, step = self.rate, np.zeros_like(weights)
        while not (stopped := record.reason_to_stop()):
            step = self.momentum * step - rate * (1 - self.momentum) * gradient
            new_error, new_gradient = objective.value_and_gradient(weights + step)
            if self.adaptive and not new_error <= _SMALL_REBOUND * error:
                rate, step = 0.7 * rate, np.zeros_like(weights)
            elif not np.isfinite(new_error):
                return record.finish("diverged")
            else:
                rate *= 1.05 if self.adaptive and new_error < error else 1
                weights, error, gradient = weights + step, new_error, new_gradient
            record.add(weights, error)
        return record.finish(stopped)


@dataclass(repr=False)
class ABPM(Settings):
    """`W += a_k ((1 - m) D_k + m D_(k-1))` with `a_k = 2^sign(D_k . D_(k-1)) a_(k-1)`; D is the negative gradient.

    The rate grows only while the error falls. It does not grow on a rebound of up to 4%; a larger one undoes the
    step and halves the rate.
    """

    rate: float = 0.01
    momentum: float = 0.5
    steps: int = 1000
    goal: float | None = 1e-5
    patience: int | None = None

    def run(self, objective: Objective, weights: np.ndarray) -> Run:
        require_between("rate", self.rate, 0)
        require_between("momentum", self.momentum, 0, 1)
        record = Recorder(self, self.steps, self.goal, self.patience)
        error, gradient = objective.value_and_gradient(weights)
        record.add(weights, error)
        rate, previous = self.rate, gradient
        while not (stopped := record.reason_to_stop()):
            moved = weights - rate * ((1 - self.momentum) * gradient + self.momentum * previous)
            new_error, new_gradient = objective.value_and_gradient(moved)
            previous = gradient
            if new_error <= _SMALL_REBOUND * error:
                rate *= min(2.0 ** np.sign(new_gradient @ gradient), 2 if new_error < error else 1)
                weights, error, gradient = moved, new_error, new_gradient
            else:
                rate /= 2
            record.add(weights, error)
        return record.finish(stopped)


@dataclass(repr=False)
class LBFGS(Settings):
    """Limited-memory BFGS: the descent for long tables."""

    steps: int = 200
    goal: float | None = None
    patience: int | None = None

    def run(self, objective: Objective, weights: np.ndarray) -> Run:
        record = Recorder(self, self.steps, self.goal, self.patience)
        record.add(weights, objective.value(weights))
        if stopped := record.reason_to_stop():
            return record.finish(stopped)

        def after_step(intermediate_result: OptimizeResult) -> None:  # SciPy picks the call form by this name
            record.add(intermediate_result.x, intermediate_result.fun, evaluations=0)
            if record.reason_to_stop():
                raise StopIteration

        options = {"maxiter": self.steps, "maxfun": 25 * self.steps}
        result = minimize(
            objective.value_and_gradient, weights, jac=True, method="L-BFGS-B", callback=after_step, options=options
        )
        record.evaluations += result.nfev
        return record.finish(record.reason_to_stop() or ("converged" if result.success else "stalled"))

"""Levenberg-Marquardt descent, with weight decay tuned by the evidence."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve, lapack

from clearwell.neural.objective import Objective
from clearwell.neural.runs import Recorder, Run, Stop, require_between
from clearwell.neural.settings import Settings

_DAMPING_RANGE = (1e-8, 1e10)
_DECAY_RANGE = (1e-6, 1e4)


class LocalModel:
    """The misfit near some weights as `|r + J d|^2`, held through the smaller of J'J and JJ'."""

    def __init__(self, objective: Objective, weights: np.ndarray) -> None:
        self._weights = weights
        self._in_sample_space = objective.y.size < len(weights)
        if self._in_sample_space:
            jacobians, residuals = zip(*objective.linearise(weights), strict=True)
            self._jacobian, self._residual = np.vstack(jacobians), np.concatenate(residuals)
            self._gram = self._jacobian @ self._jacobian.T
        else:
            self._gram, self._slope = np.zeros((len(weights), len(weights))), np.zeros(len(weights))
            for jacobian, residual in objective.linearise(weights):
                self._gram += jacobian.T @ jacobian
                self._slope += jacobian.T @ residual

    def _factor(self, ridge: float) -> tuple[np.ndarray, bool]:
        return cho_factor(self._gram + ridge * np.eye(len(self._gram)), lower=True, check_finite=False)

    def step(self, decay: float, damping: float) -> np.ndarray:
        """Solve `(J'J + (decay + damping) I) d = -(J'r + decay w)`."""
        factor = self._factor(decay + damping)
        if not self._in_sample_space:
            return -cho_solve(factor, self._slope + decay * self._weights, check_finite=False)
        shrink = decay / (decay + damping) * self._weights
        remainder = self._residual - self._jacobian @ shrink
        return -shrink - self._jacobian.T @ cho_solve(factor, remainder, check_finite=False)

    def effective_weights(self, decay: float) -> float:
        """How many weights the data determine: the sum of `e / (e + decay)` over the eigenvalues e of J'J."""
        inverse = np.tril(lapack.dtrtri(self._factor(decay)[0], lower=1)[0])
        return len(inverse) - decay * float(np.square(inverse).sum())


@dataclass(repr=False)
class LevenbergMarquardt(Settings):
    """Damped Gauss-Newton steps, solved in sample space when the weights outnumber the targets.

    With `evidence`, the weight decay is re-estimated at each step (MacKay 1992). With g effective weights and N
    targets it becomes `g / |w|^2 x misfit / (N - g)`; the last factor, the noise, is 1 for the log loss. The run
    then returns its last weights, since the lowest training error is no longer the aim.
    """

    steps: int = 100
    evidence: bool = True
    damping: float = 1.0
    tolerance: float = 1e-5
    goal: float | None = None
    patience: int | None = None

    def run(self, objective: Objective, weights: np.ndarray) -> Run:
        require_between("damping", self.damping, *_DAMPING_RANGE)
        record = Recorder(self, self.steps, self.goal, self.patience)
        decay, damping, misfit = objective.decay, self.damping, objective.misfit(weights)
        if self.evidence:
            decay = decay or 0.01
        record.add(weights, objective.value(weights))
        stopped: Stop | None
        taken = 0
        while not (stopped := record.reason_to_stop()):
            model = LocalModel(objective, weights)
            earlier_decay = decay
            if self.evidence and taken >= 3:  # the misfit of random weights says nothing about the noise
                decay = _evidence_decay(objective, model, weights, misfit, decay)
            before = misfit + decay * weights @ weights
            while damping <= _DAMPING_RANGE[1]:
                record.evaluations += 1
                moved, moved_misfit = _try_step(objective, model, weights, decay, damping)
                if (after := moved_misfit + decay * moved @ moved) < before:
                    break
                damping *= 4
            else:
                stopped = "converged"
                break
            weights, misfit, damping, taken = moved, moved_misfit, max(damping / 3, _DAMPING_RANGE[0]), taken + 1
            record.add(weights, (misfit + objective.decay * weights @ weights) / objective.total_weight, evaluations=0)
            if taken > 3 and before - after <= self.tolerance * before and abs(decay - earlier_decay) <= 0.01 * decay:
                stopped = record.reason_to_stop() or "converged"
                break
        if self.evidence:
            record.weights = weights
        return record.finish(stopped)


def _try_step(
    objective: Objective, model: LocalModel, weights: np.ndarray, decay: float, damping: float
) -> tuple[np.ndarray, float]:
    try:
        moved = weights + model.step(decay, damping)
    except LinAlgError:  # too little damping for this rounding error; the caller adds more
        return weights, np.inf
    return moved, objective.misfit(moved)


def _evidence_decay(objective: Objective, model: LocalModel, weights: np.ndarray, misfit: float, decay: float) -> float:
    try:
        effective = model.effective_weights(decay)
    except LinAlgError:
        return 10 * decay
    noise = 1.0 if objective.loss == "log" else misfit / max(objective.total_weight - effective, 1.0)
    wanted = effective * noise / max(weights @ weights, 1e-12)
    # Jumping straight to the estimate can crush a network that has not yet found the signal.
    return float(np.clip(np.clip(wanted, decay / 3, decay * 1.5), *_DECAY_RANGE))

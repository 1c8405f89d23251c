"""What searches and descents share: where to look, and the record of a run."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Literal

import numpy as np

from clearwell.messages import _

Fitness = Callable[[np.ndarray], np.ndarray]
Stop = Literal["goal", "steps", "stalled", "converged", "diverged"]


@dataclass(frozen=True)
class SearchSpace:
    """The box `centre ± spread` in which a search starts. It may leave the box later."""

    centre: np.ndarray
    spread: np.ndarray

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        offsets = 2 * rng.random((count, len(self.centre)), dtype=np.float32) - 1
        return self.centre.astype(np.float32) + self.spread.astype(np.float32) * offsets


@dataclass(frozen=True)
class Run:
    """One search or descent. Fitness is an error, so lower is better; entry 0 of each curve is the start."""

    method: str
    weights: np.ndarray
    best: np.ndarray  # the lowest fitness so far, per step
    mean: np.ndarray  # over the population's finite members; for a descent, the fitness at that step
    stopped: Stop
    evaluations: int


class Recorder:
    """Keeps a run's curves and best weights, and knows when the run is over."""

    def __init__(self, method: object, steps: int, goal: float | None, patience: int | None) -> None:
        require_count("steps", steps, least=0)
        if patience is not None:
            require_count("patience", patience)
        self._method, self._steps, self._goal, self._patience = type(method).__name__, steps, goal, patience
        self._best: list[float] = []
        self._mean: list[float] = []
        self.weights = np.empty(0)
        self.evaluations = 0

    def add(self, weights: np.ndarray, fitness: float, mean: float | None = None, evaluations: int = 1) -> None:
        fitness = fitness if np.isfinite(fitness) else np.inf
        if not self._best or fitness < self._best[-1]:
            self.weights = weights.copy()
        self._best.append(min(fitness, self._best[-1]) if self._best else fitness)
        self._mean.append(fitness if mean is None else mean)
        self.evaluations += evaluations

    def score(self, fitness: Fitness, population: np.ndarray) -> np.ndarray:
        """Score and record a population. A fitness that is not finite becomes +inf, so it ranks last."""
        scores = np.asarray(fitness(population), dtype=float)
        finite = np.isfinite(scores)
        scores = np.where(finite, scores, np.inf)
        fittest, count = scores.argmin(), np.count_nonzero(finite)
        self.add(population[fittest], scores[fittest], scores[finite].sum() / count if count else np.inf, len(scores))
        return scores

    def reason_to_stop(self) -> Stop | None:
        best, taken = self._best, len(self._best) - 1
        if self._goal is not None and best[-1] <= self._goal:
            return "goal"
        if taken >= self._steps:
            return "steps"
        if self._patience is not None and taken >= self._patience:
            earlier = best[-1 - self._patience]
            if best[-1] >= earlier - 1e-4 * abs(best[-1]):
                return "stalled"
        return None

    def finish(self, stopped: Stop) -> Run:
        stopped = stopped if np.isfinite(self._best[-1]) else "diverged"
        curves = np.array(self._best), np.array(self._mean)
        return Run(self._method, self.weights.astype(float), *curves, stopped, self.evaluations)


def require_count(name: str, value: object, least: int = 1) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(
            _("{name} must be a whole number of at least {least}, not {value!r}.", name=name, least=least, value=value)
        )


def require_choice(name: str, value: object, *choices: str) -> None:
    if value not in choices:
        raise ValueError(
            _("{name} must be one of {choices}, not {value!r}.", name=name, choices=", ".join(choices), value=value)
        )


def require_between(name: str, value: float, low: float, high: float = np.inf) -> None:
    if not low <= value <= high:
        raise ValueError(
            _("{name} must be from {low} to {high}, not {value!r}.", name=name, low=low, high=high, value=value)
        )

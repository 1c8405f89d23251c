"""Particle swarm search."""

from dataclasses import dataclass

import numpy as np

from clearwell.neural.kernels import move_swarm
from clearwell.neural.runs import Fitness, Recorder, Run, SearchSpace, require_between, require_choice, require_count
from clearwell.neural.settings import Settings


@dataclass(repr=False)
class Swarm(Settings):
    """Global-best particle swarm: `v = w v + c1 r1 (own best - x) + c2 r2 (swarm best - x)`, then `x += v`.

    At step k of K the inertia w is `high - (high - low) (k / K)^2` ("quadratic", after Zhang and Gong),
    the same with power 1 ("linear"), or halfway between the two ends ("constant"). A number fixes it.
    Velocity is clamped to `max_velocity` times each gene's starting spread.

    >>> Swarm(steps=50, inertia="quadratic").inertia_at(25)
    0.775
    """

    size: int = 40
    steps: int = 50
    inertia: str | float = "linear"
    inertia_range: tuple[float, float] = (0.9, 0.4)
    c1: float = 1.49
    c2: float = 1.49
    max_velocity: float = 0.15
    goal: float | None = None
    patience: int | None = None

    def inertia_at(self, step: int) -> float:
        if not isinstance(self.inertia, str):
            return float(self.inertia)
        require_choice("inertia", self.inertia, "constant", "linear", "quadratic")
        high, low = self.inertia_range
        share = step / max(self.steps, 1)
        return high - (high - low) * {"constant": 0.5, "linear": share, "quadratic": share**2}[self.inertia]

    def run(self, fitness: Fitness, space: SearchSpace, rng: np.random.Generator) -> Run:
        """Minimise `fitness`, which maps a float32 array [individual, gene] to one number per individual."""
        require_count("size", self.size)
        require_between("max_velocity", self.max_velocity, 0)
        record = Recorder(self, self.steps, self.goal, self.patience)
        top_speed = (self.max_velocity * space.spread).astype(np.float32)
        position = space.draw(rng, self.size)
        velocity = SearchSpace(np.zeros_like(top_speed), top_speed).draw(rng, self.size)
        own_best, own_score = position.copy(), record.score(fitness, position)
        keys = rng.integers(2**32, size=self.steps, dtype=np.uint32)
        step = 0
        while not (stopped := record.reason_to_stop()):
            pulls = (self.inertia_at(step + 1), float(self.c1), float(self.c2))
            move_swarm(position, velocity, own_best, record.weights, top_speed, pulls, keys[step])
            scores = record.score(fitness, position)
            improved = (scores < own_score).nonzero()[0]
            own_best[improved], own_score[improved] = position[improved], scores[improved]
            step += 1
        return record.finish(stopped)

"""Blind search: the baseline that a swarm or a genetic search has to beat."""

from dataclasses import dataclass

import numpy as np

from clearwell.neural.runs import Fitness, Recorder, Run, SearchSpace, require_count
from clearwell.neural.settings import Settings


@dataclass(repr=False)
class RandomSearch(Settings):
    """Draws a new population at every step, and keeps the best individual."""

    size: int = 40
    steps: int = 50
    goal: float | None = None

    def run(self, fitness: Fitness, space: SearchSpace, rng: np.random.Generator) -> Run:
        require_count("size", self.size)
        record = Recorder(self, self.steps, self.goal, None)
        while True:
            record.score(fitness, space.draw(rng, self.size))
            if stopped := record.reason_to_stop():
                return record.finish(stopped)

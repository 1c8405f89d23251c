"""The population kernel against this machine's float32 matrix multiply, on simulated data.

    python benchmarks/engine_speed.py

Two counts are given. The strict one has only the layers' multiplies and adds; the full one adds the 16 operations of
each tanh.
"""

import sys
import timeit

import numpy as np

from clearwell.neural import BPNetwork
from clearwell.neural.objective import Objective

SHAPES = [(15, 8, 100), (4, 8, 1_000), (24, 16, 10_000)]
POPULATION, TANH_OPERATIONS, GOAL = 40, 16, 0.7


def best_seconds(call):
    timer = timeit.Timer(call)
    calls = timer.autorange()[0]
    return min(timer.repeat(7, calls)) / calls


def kernel_rates(inputs, hidden, rows, rng):
    network, x, y = BPNetwork(inputs, hidden), rng.standard_normal((rows, inputs)), rng.standard_normal((rows, 1))
    objective = Objective(network, x, y, np.ones_like(y))
    population = network.start_space().draw(rng, POPULATION)
    objective.fitness(population)
    units_a_second = POPULATION * rows * hidden / best_seconds(lambda: objective.fitness(population))
    return units_a_second * np.array([2 * inputs + 2, 2 * inputs + 2 + TANH_OPERATIONS]) / 1e9


def main():
    rng = np.random.default_rng(0)
    rates = {shape: kernel_rates(*shape, rng) for shape in SHAPES}
    square = rng.standard_normal((2048, 2048), np.float32)
    matmul = 2 * len(square) ** 3 / best_seconds(lambda: square @ square) / 1e9
    print(f"float32 matrix multiply: {matmul:.0f} GFLOP/s")
    for shape, (strict, full) in rates.items():
        print(f"{shape}: strict {strict:.0f} GFLOP/s ({strict / matmul:.0%}), full {full:.0f} ({full / matmul:.0%})")
    return 0 if rates[SHAPES[-1]][0] / matmul >= GOAL else 1


if __name__ == "__main__":
    sys.exit(main())

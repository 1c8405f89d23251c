"""Time a whole swarm fit against pyswarms driving a batched float32 NumPy loss, on simulated data.

    pip install pyswarms && python benchmarks/swarm_speed.py

Both sides get the same network, starting box, pulls, falling inertia, velocity clamp and number of steps.
"""

import contextlib
import logging
import sys
import tempfile
import time
from statistics import geometric_mean, median

import numpy as np

from clearwell.neural import BPNetwork, BPRegressor, Swarm

SHAPES = [(28, 30, 15), (15, 8, 100), (4, 8, 1_000), (24, 16, 10_000)]
SWARM = Swarm(size=40, steps=100)
SEEDS = 20
GOAL = 5


def simulated_table(inputs, rows, seed):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((rows, inputs))
    y = np.tanh(x @ rng.standard_normal((inputs, 4)) / np.sqrt(inputs)) @ rng.standard_normal(4)
    y += 0.1 * rng.standard_normal(rows)
    return (x - x.mean(axis=0)) / x.std(axis=0), (y - y.mean()) / y.std()


def batched_loss(x, y, hidden):
    """The fastest NumPy form found: one matrix product for all particles, on rows that stay in the cache."""
    inputs = x.shape[1]
    x = np.column_stack([x, np.ones(len(x))]).astype(np.float32)
    y = y.astype(np.float32)
    pieces = [(np.ascontiguousarray(x[at : at + 1024].T), y[at : at + 1024]) for at in range(0, len(y), 1024)]

    def loss(population):
        genes = population.astype(np.float32)
        first, biases, second, offset = np.split(genes, np.cumsum([hidden * inputs, hidden, hidden]), axis=1)
        first = np.hstack([first.reshape(-1, inputs), biases.reshape(-1, 1)])
        total = 0
        for piece, targets in pieces:
            units = first @ piece
            np.tanh(units, out=units)
            errors = (second[:, None] @ units.reshape(len(genes), hidden, -1))[:, 0] + offset - targets
            total = total + np.einsum("pr,pr->p", errors, errors)
        return total / len(y)

    return loss


def fit_with_pyswarms(x, y, hidden, seed):
    from pyswarms.single import GlobalBestPSO

    network = BPNetwork(x.shape[1], hidden)
    space = network.start_space()
    np.random.seed(seed)  # noqa: NPY002  pyswarms draws from the global generator
    top_speed = SWARM.max_velocity * space.spread
    optimiser = GlobalBestPSO(
        SWARM.size,
        network.size,
        {"c1": SWARM.c1, "c2": SWARM.c2, "w": SWARM.inertia_range[0]},
        oh_strategy={"w": "lin_variation"},
        velocity_clamp=(-top_speed, top_speed),
        init_pos=space.draw(np.random.default_rng(seed), SWARM.size).astype(float),
    )
    weights = optimiser.optimize(batched_loss(x, y, hidden), SWARM.steps, verbose=False)[1]
    return lambda: network.predict(weights, x)[:, 0]


def fit_with_clearwell(x, y, hidden, seed):
    model = BPRegressor(hidden=hidden, search=SWARM, descent=None, random_state=seed).fit(x, y)
    return lambda: model.predict(x)


def measure(fit, inputs, hidden, rows):
    """Return the median seconds, and each seed's final mean squared error."""
    seconds, losses = [], []
    time.sleep(0.5)  # let the other side's idle threads stop spinning
    for seed in range(SEEDS + 1):
        x, y = simulated_table(inputs, rows, seed)
        began = time.perf_counter()
        predict = fit(x, y, hidden, seed)
        seconds.append(time.perf_counter() - began)
        losses.append(np.mean(np.square(predict() - y)))
    return median(seconds[1:]), np.array(losses[1:])  # the first fit warms up


def main():
    speedups, loss_ratios = [], []
    print("inputs-hidden-rows  pyswarms ms  clearwell ms  speed-up  pyswarms loss  clearwell loss")
    for shape in SHAPES:
        their_time, their_loss = measure(fit_with_pyswarms, *shape)
        our_time, our_loss = measure(fit_with_clearwell, *shape)
        speedups.append(their_time / our_time)
        loss_ratios.append(our_loss / their_loss)
        print(
            f"{'-'.join(map(str, shape)):18}  {1000 * their_time:11.1f}  {1000 * our_time:12.1f}"
            f"  {speedups[-1]:8.1f}  {geometric_mean(their_loss):13.3g}  {geometric_mean(our_loss):14.3g}"
        )
    speedup, logs = geometric_mean(speedups), np.log(loss_ratios).mean(axis=0)
    low, ratio, high = np.exp(logs.mean() + np.array([-2, 0, 2]) * logs.std(ddof=1) / np.sqrt(SEEDS))
    print(f"geometric mean: {speedup:.1f} times as fast (goal {GOAL})")
    print(f"loss ratio: {ratio:.2f} (95% interval over seeds {low:.2f} to {high:.2f}; it must not lie above 1)")
    return 0 if speedup >= GOAL and low <= 1 else 1


if __name__ == "__main__":
    # pyswarms opens a log file in the working folder.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        status = main()
        logging.shutdown()
    sys.exit(status)

"""Does a swarm or a genetic search beat random restarts, at equal cost, once the network is regularised?

    python benchmarks/search_study.py ../shared/bench/data

Every method trains the network of the `auto` recipe on the same cases, and is scored on their test rows.
On weights, a search spends one descent's time and its best individual is descended; restarts descend twice and keep
the better. On structure, each method tries 24 choices of inputs, hidden size and penalty, judged on a quarter of the
training rows, and its best choice is trained on all of them.
"""

import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numba
import numpy as np
import pandas as pd
from scipy.stats import t

from clearwell.learning.auto import network_problem
from clearwell.learning.scaling import Scaler, Transform
from clearwell.neural import Genetic, LevenbergMarquardt, RandomSearch, SearchSpace, Swarm, train

TASKS = {"hk-cod-15": "cod", "hk-cod-160": "cod", "hk-polluted": "polluted"}
SEEDS, CASES_PER_SEED = 12, {"hk-cod-15": 10, "hk-cod-160": 4, "hk-polluted": 4}
DESCENT = LevenbergMarquardt(steps=40, tolerance=3e-4)


def searches(size, steps):
    swarms = {f"swarm, {rule}": Swarm(size, steps, rule) for rule in ("constant", "linear", "quadratic")}
    return swarms | {"genetic": Genetic(size, steps, elite=1)}


def on_weights(x, y, is_label, rng):
    objective, space = network_problem(x, y, is_label, hidden=3, decay=1.0)
    Swarm(20, 1).run(objective.fitness, space, rng)
    began = time.perf_counter()
    restarts = [train(objective, rng, None, DESCENT, space=space)[0] for _ in range(2)]
    budget = (time.perf_counter() - began) / 2
    found = {"random restarts": min(restarts, key=objective.value)}
    for name, probe in searches(20, 20).items():
        began = time.perf_counter()
        probe.run(objective.fitness, space, rng)
        steps = max(round(20 * budget / (time.perf_counter() - began)), 1)
        found[name] = train(objective, rng, searches(20, steps)[name], DESCENT, space=space)[0]
    return {name: lambda new, w=weights: objective.network.predict(w, new) for name, weights in found.items()}


def on_structure(x, y, is_label, rng):
    aside = rng.permutation(len(x)) % 4 == 0

    def trained(genes, rows, steps):
        used = genes[2:] >= min(-0.4, genes[2:].max())
        hidden, decay = int(np.clip(3.5 + 2.5 * genes[0], 1, 6)), float(3 * 10 ** np.clip(genes[1], -1.5, 1.5))
        objective, space = network_problem(x[rows][:, used], y[rows], is_label, hidden, decay)
        descent = LevenbergMarquardt(steps, evidence=False, tolerance=1e-3)
        weights = train(objective, np.random.default_rng(0), None, descent, space=space)[0]
        return lambda new: objective.network.predict(weights, new[:, used])

    def fitness(population):
        return [np.abs(trained(genes, ~aside, 6)(x[aside]) - y[aside]).mean() for genes in population]

    box = SearchSpace(np.zeros(x.shape[1] + 2), np.ones(x.shape[1] + 2))
    methods = {"random draws": RandomSearch(6, 3)} | searches(6, 3)
    for method in methods.values():
        if isinstance(method, Swarm):
            method.max_velocity = 1  # with three steps, it must be able to cross the box
    return {name: trained(method.run(fitness, box, rng).weights, slice(None), 40) for name, method in methods.items()}


def one_seed(folder, task, seed):
    numba.set_num_threads(1)
    rng, target, rows = np.random.default_rng(seed), TASKS[task], []
    table, is_label = pd.read_csv(Path(folder, f"{task}.csv")), TASKS[task] == "polluted"
    for case in rng.choice(table["case"].unique(), CASES_PER_SEED[task], replace=False):
        data = table[table["case"] == case].drop(columns="case")
        training, observed = (data.pop("role") == "train").to_numpy(), data.pop(target).to_numpy(float)
        x = np.column_stack([Transform.suited_to(column[training]).apply(column) for column in data.to_numpy(float).T])
        x = Scaler.standard(x[training], clip=3).apply(x)
        transform = Transform() if is_label else Transform.suited_to(observed[training])
        y = transform.apply(observed[training])[:, None]
        scaler = Scaler.standard(y, clip=None)
        for searched, study in (("weights", on_weights), ("structure", on_structure)):
            for method, predict in study(x[training], y if is_label else scaler.apply(y), is_label, rng).items():
                outputs, truth = predict(x[~training])[:, 0], observed[~training]
                if is_label:
                    error = np.mean((outputs > 0.5) != truth)
                else:
                    error = np.abs(transform.undo(scaler.undo(outputs)) - truth).mean() / truth.mean()
                rows.append({"task": task, "seed": seed, "method": f"{searched}: {method}", "error": error})
    return pd.DataFrame(rows)


def main(folder):
    jobs = [(folder, task, seed) for task in TASKS for seed in range(SEEDS)]
    with ProcessPoolExecutor(2) as pool:
        results = pd.concat(pool.map(one_seed, *zip(*jobs, strict=True)))
    errors = results.groupby(["task", "seed", "method"], sort=False)["error"].mean().unstack(sort=False)
    gaps = errors.sub(errors["weights: random restarts"], axis=0).groupby("task", sort=False)
    margin = t.ppf(0.975, SEEDS - 1) * gaps.sem()
    print("Test error, and its gap to random restarts with a 95% paired interval over seeds")
    cells = errors.groupby("task", sort=False).mean().map("{:.3f}".format)
    print((cells + gaps.mean().map(" ({:+.3f}".format) + margin.map(" ± {:.3f})".format)).T.to_string())


if __name__ == "__main__":
    main(sys.argv[1])

"""Time Clearwell beside Chronos-2, MetaPerceptron and EvoRBF, which run in an environment of their own.

    python -m venv peers && peers/bin/pip install torch chronos-forecasting metaperceptron evorbf
    python benchmarks/peer_speed.py BENCH_FOLDER peers/bin/python [forecast] [recipes]

Imports, compiling and loading Chronos-2's weights are not timed.
"""

import json
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd

SIZE, STEPS, HIDDEN, CASES = 40, 50, 8, 4
EVERY = 10  # Chronos-2 costs the same at each origin, so time one in ten and multiply


def forecast_tasks(bench):
    origins = pd.read_csv(bench / "data/origins.csv", parse_dates=["origin"])
    for name, task in tomllib.loads((bench / "suite.toml").read_text("utf-8"))["forecast"]["tasks"].items():
        frame = pd.read_csv(bench / "data" / task["file"], parse_dates=["time"])
        yield frame, task["target"], task["horizon"], origins["origin"][origins["task"] == name]


def our_forecasts(bench):
    """Fit, and forecast from every origin of the last quarter, which includes the 200 that Chronos-2 is given."""
    import clearwell

    tasks = list(forecast_tasks(bench))
    clearwell.backtest(tasks[0][0][:800], tasks[0][1], 2)
    began = time.process_time()
    for frame, target, horizon, _origins in tasks:
        clearwell.backtest(frame, target, horizon, start=frame["time"][int(len(frame) * 0.75)])
    return {"processor_seconds": time.process_time() - began}


def chronos_forecasts(bench):
    """1,024 past steps of the target and of one related column, as in the accuracy table."""
    from chronos import Chronos2Pipeline

    pipeline, seconds = Chronos2Pipeline.from_pretrained("amazon/chronos-2", device_map="cpu"), 0
    for frame, target, horizon, origins in forecast_tasks(bench):
        related = frame.drop(columns=["time", target]).corrwith(frame[target]).abs().idxmax()
        pasts = [frame[: row + 1][-1024:] for row in pd.Index(frame["time"]).get_indexer(origins[::EVERY])]
        inputs = [
            {"target": past[target].to_numpy("f"), "past_covariates": {related: past[related].to_numpy("f")}}
            for past in pasts
        ]
        if not seconds:
            pipeline.predict_quantiles(inputs[:1], prediction_length=horizon)
        began = time.process_time()
        pipeline.predict_quantiles(inputs, prediction_length=horizon, quantile_levels=[0.05, 0.5, 0.95], batch_size=32)
        seconds += (time.process_time() - began) * len(origins) / len(inputs)
    return {"processor_seconds": seconds}


def timed_fits(bench, fit):
    """The median seconds of a fit, and its errors, on standardised logs of 160 + 60 real samples."""
    scores = []
    for _, case in list(pd.read_csv(bench / "data/hk-cod-160.csv").groupby("case"))[:CASES]:
        is_train, values = (case["role"] == "train").to_numpy(), case.select_dtypes("number").drop(columns="case")
        logs = np.log(values.clip(lower=1e-3))
        logs = ((logs - logs[is_train].mean()) / logs[is_train].std()).replace([np.inf, -np.inf], np.nan).fillna(0)
        y, x = logs.pop("cod").to_numpy(), logs.to_numpy()
        if not scores:
            fit(x[is_train], y[is_train])
        began = time.perf_counter()
        predict = fit(x[is_train], y[is_train])
        seconds, errors = time.perf_counter() - began, (np.ravel(predict(x)) - y) ** 2
        scores.append([seconds, errors[is_train].mean() ** 0.5, errors[~is_train].mean() ** 0.5])
    return dict(zip(["seconds", "train_rmse", "test_rmse"], np.median(scores, axis=0), strict=True))


def our_recipe(bench, name):
    from clearwell.learning.published import Published
    from clearwell.learning.recipes import recipe_named

    settings = {"hidden": HIDDEN, "size": SIZE, "search_steps": STEPS, "descent": "none", "search_loss": "squared"}
    recipe = recipe_named(name, settings)
    return timed_fits(bench, lambda x, y: Published.fit(recipe, x, y[:, None], False, 0).predict)


def metaperceptron(bench):
    from metaperceptron import MhaMlpRegressor

    shared = {"optim": "OriginalPSO", "optim_params": {"epoch": STEPS, "pop_size": SIZE}, "obj_name": "MSE"}
    layers = {"hidden_layers": (HIDDEN,), "act_names": "Tanh", "dropout_rates": None}
    return timed_fits(bench, lambda x, y: MhaMlpRegressor(**layers, **shared, seed=0, verbose=False).fit(x, y).predict)


def evorbf(bench):
    from evorbf import NiaRbfRegressor
    from mealpy import PSO

    def fit(x, y):
        swarm = PSO.OriginalPSO(epoch=STEPS, pop_size=SIZE)
        return NiaRbfRegressor(HIDDEN, obj_name="MSE", optim=swarm, seed=0, verbose=False).fit(x, y).predict

    return timed_fits(bench, fit)


def main(bench, python, *parts):
    def peer(function):
        command = [sys.argv[2], __file__, bench, "--peer", function.__name__]
        return json.loads(subprocess.check_output(command, encoding="utf-8").splitlines()[-1])

    if python == "--peer":
        peers = {function.__name__: function for function in (chronos_forecasts, metaperceptron, evorbf)}
        print(json.dumps(peers[parts[0]](Path(bench))))
        return 0
    met = []
    if not parts or "recipes" in parts:
        for name, rival in (("pso-bp", metaperceptron), ("pso-rbf", evorbf)):
            table = pd.DataFrame({name: our_recipe(Path(bench), name), rival.__name__: peer(rival)}).T
            speedup = table["seconds"].iloc[1] / table["seconds"].iloc[0]
            print(f"{table.round(4)}\n{speedup:.0f} times as fast (goal 30)", flush=True)
            met.append(speedup >= 30)
    if not parts or "forecast" in parts:
        ours, theirs = our_forecasts(Path(bench))["processor_seconds"], peer(chronos_forecasts)["processor_seconds"]
        print(f"processor time: {ours:.0f} s against Chronos-2's {theirs:.0f} s, {ours / theirs:.2f} (goal 0.20)")
        met.append(ours / theirs <= 0.2)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

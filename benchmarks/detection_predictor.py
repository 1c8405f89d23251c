"""Whether the project's networks predict better for `detect` than its own level and daily shape.

    python benchmarks/detection_predictor.py ../shared/events

After the first week and then every second one, a network for each sensor is trained on the four weeks before,
without the rows that `detect` had set apart.
It sees the hour, and every sensor's running medians up to a few readings earlier. What it expects beyond the sensor's
own running median is taken off the readings, and `detect` judges the rest, so that all else is the same. Each predictor
gets its best of several sensitivities, one for all records, and the networks the mean of three seeds.
"""

import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd

import clearwell
from clearwell.neural import LBFGS, BPRegressor, RBFRegressor, Swarm

NETWORKS = {
    "BP": lambda seed: BPRegressor(8, loss="huber", descent=LBFGS(steps=60), random_state=seed),
    "PSO-BP": lambda seed: BPRegressor(
        8, loss="huber", search=Swarm(size=20, steps=25), descent=LBFGS(steps=60), random_state=seed
    ),
    "RBF": lambda seed: RBFRegressor(8, loss="huber", descent=LBFGS(steps=60), random_state=seed),
}
SEEDS = 3
SETTINGS = (2, 3, 4, 6, 9)
WEEK, MOST_ROWS, LEAD, WINDOWS = pd.Timedelta("7D"), 1500, 4, (5, 25, 100)


def with_predictions_off(readings, network, seed):
    result = clearwell.detect(readings)
    is_normal = result.table["state"].isin(["normal", "unknown"]).to_numpy()
    values = readings.set_index("time")
    sound = values.where(np.broadcast_to(is_normal[:, None], values.shape)).ffill().bfill()
    near, *further = (sound.rolling(window, min_periods=1).median().shift(LEAD).bfill() for window in WINDOWS)
    hour = 2 * np.pi * (values.index.hour + values.index.minute / 60) / 24
    inputs = np.column_stack(
        [*(near - other for other in further), *(f(k * hour) for f in (np.sin, np.cos) for k in (1, 2))]
    )
    left = values.copy()
    for start in pd.date_range(values.index[0] + WEEK, values.index[-1], freq=2 * WEEK):
        past = np.flatnonzero((values.index < start) & (values.index >= start - 4 * WEEK) & is_normal)
        past, coming = past[:: len(past) // MOST_ROWS + 1], (values.index >= start) & (values.index < start + 2 * WEEK)
        scale = inputs[past].std(axis=0) + 1e-9
        for name in values:
            change = (sound[name] - near[name]).to_numpy()[past]
            if (size := change.std()) > 0:
                fitted = network(seed).fit((inputs[past] / scale).clip(-4, 4), (change / size).clip(-4, 4))
                expected = size * fitted.predict((inputs[coming] / scale).clip(-4, 4)).clip(-4, 4)
                # A reading in a fault stays as it was, so that it is still named.
                left.loc[coming, name] -= expected * result.table["state"].ne("fault").to_numpy()[coming]
    return left.reset_index()


def best_scores(records, measure, network=None, seed=0):
    scores = {}
    for task, table in records.items():
        readings = table.drop(columns=["event", "fault"])
        judged = with_predictions_off(readings, network, seed) if network else readings
        states = (clearwell.detect(judged, alarms_a_month=setting).table["state"] for setting in SETTINGS)
        scores[task] = [measure(table, state == "event")["f1"] for state in states]
    by_setting = pd.DataFrame(scores, SETTINGS).assign(mean=lambda frame: frame.mean(axis=1))
    return by_setting.loc[by_setting["mean"].idxmax()]


def main(suite):
    sys.path.insert(0, suite)
    measure = import_module("score").measure
    records = {path.stem: pd.read_parquet(path) for path in sorted(Path(suite, "data").glob("*.parquet"))}
    rows = {"level and daily shape": best_scores(records, measure)}
    for name, network in NETWORKS.items():
        seeds = pd.DataFrame([best_scores(records, measure, network, seed) for seed in range(SEEDS)])
        rows[name] = pd.concat([seeds.mean(), seeds["mean"].agg(["min", "max"])])
    print(pd.DataFrame(rows).T.round(3).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])

"""How often the 90% intervals hold on the real forecast tasks, and how large the errors are, in storms and over all.

    python benchmarks/interval_coverage.py BENCH_FOLDER

The roughest tenth of origins has the largest mean change over the 24 steps before it. The wettest tenth has the most
rain within its horizon, and "after rain" the most in as many steps before it. A task with rain is run again with the
rain known ahead. Errors are divided by those of repeating the last reading.
"""

import sys
from pathlib import Path

import pandas as pd
from peer_speed import forecast_tasks

import clearwell


def top_tenth(origins, measure):
    values = origins.map(measure)
    return values >= values.quantile(0.9)


def scores(frame, target, horizon, known_ahead):
    start, readings = frame["time"][int(len(frame) * 0.75)], frame.set_index("time")
    table = clearwell.backtest(frame, target, horizon, start=start, known_ahead=known_ahead).table
    table = table.dropna(subset="observed")
    held = table["observed"].between(table["lower"], table["upper"])
    error = (table["observed"] - table["forecast"]).abs()
    naive = (table["observed"] - table["origin"].map(readings[target])).abs()
    groups = {
        "all": held.notna(),
        "roughest": top_tenth(table["origin"], readings[target].diff().abs().rolling(24, min_periods=3).mean()),
    }
    if "rain" in readings:
        rain = readings["rain"].fillna(0).rolling(horizon).sum()
        groups["wettest"] = top_tenth(table["origin"], rain.shift(-horizon))
        groups["after rain"] = top_tenth(table["origin"], rain)
    row = {}
    for name, rows in groups.items():
        row |= {(name, "held"): held[rows].mean(), (name, "error"): error[rows].mean() / naive[rows].mean()}
    return row


def main(bench):
    rows = {}
    for number, (frame, target, horizon, _origins) in enumerate(forecast_tasks(Path(bench))):
        rows[f"{number} {target}"] = scores(frame, target, horizon, ())
        if "rain" in frame:
            rows[f"{number} {target}, rain known"] = scores(frame, target, horizon, "rain")
    print(pd.DataFrame(rows).T.round(2).to_string(na_rep=""))


if __name__ == "__main__":
    main(*sys.argv[1:])

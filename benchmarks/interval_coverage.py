"""How often the 90% intervals hold on the real forecast tasks: in calm and rough periods, and at each step.

    python benchmarks/interval_coverage.py BENCH_FOLDER

Calm and rough are the lowest and highest thirds of the mean absolute change over the 24 steps up to each origin.
"""

import sys
from pathlib import Path

import pandas as pd
from peer_speed import forecast_tasks

import clearwell


def main(bench):
    rows = {}
    for number, (frame, target, horizon, _origins) in enumerate(forecast_tasks(Path(bench))):
        table = clearwell.backtest(frame, target, horizon, start=frame["time"][int(len(frame) * 0.75)]).table
        table = table.dropna(subset="observed")
        held = table["observed"].between(table["lower"], table["upper"])
        change = frame.set_index("time")[target].diff().abs().rolling(24, min_periods=3).mean()
        period = pd.qcut(table["origin"].map(change), 3, ["calm", "middle", "rough"])
        steps = held.groupby(table["step"]).mean()
        rows[number, target] = {
            "all": held.mean(),
            **held.groupby(period).mean(),
            "worst step": steps.min(),
            "best step": steps.max(),
        }
    print(pd.DataFrame(rows).T.round(2))


if __name__ == "__main__":
    main(*sys.argv[1:])

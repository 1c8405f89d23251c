"""How time and memory grow with rows and stations, on simulated data. It needs psutil.

python benchmarks/scaling.py
"""

import sys
import threading
import time

import numpy as np
import pandas as pd
import psutil

import clearwell
from clearwell.examples.station import simulated_station


def seconds_of(call):
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


def peak_gigabytes(call):
    """The seconds, and the most resident memory of this process and its workers together."""
    peak, done, me = [0], threading.Event(), psutil.Process()

    def watch():
        while not done.wait(0.5):
            peak.append(sum(each.memory_info().rss for each in [me, *me.children(recursive=True)]))

    threading.Thread(target=watch, daemon=True).start()
    seconds = seconds_of(call)
    done.set()
    return seconds, max(peak) / 1e9


def station(days, seed):
    table = simulated_station(days, seed)
    return table.assign(Station=f"S{seed}")


def main():
    def forecast(table):
        return lambda: clearwell.forecast(table, "codmn", 3)

    def network(count):
        return forecast(pd.concat(station(200, seed) for seed in range(count)))

    x = np.random.default_rng(0).standard_normal((200, 28))
    table = pd.DataFrame(x).add_prefix("x").assign(y=np.tanh(x[:, :4].sum(axis=1)) + x[:, 5] * x[:, 6])
    clearwell.fit(table[:50], "y")
    fit_seconds = seconds_of(lambda: clearwell.fit(table, "y"))
    print(f"a default fit on 200 rows of 28 columns: {fit_seconds:.1f} s (goal 3)")

    forecast(station(800, 0))()
    few, many = (seconds_of(forecast(station(days, 0))) for days in (2_000, 20_000))
    print(f"2,000 rows {few:.1f} s, 20,000 rows {many:.1f} s: {many / few:.1f} times (goal 12)", flush=True)
    network(4)()
    some, (most, peak) = seconds_of(network(50)), peak_gigabytes(network(500))
    print(f"50 stations {some:.0f} s, 500 stations {most:.0f} s: {most / some:.1f} times (goal 12), {peak:.2f} GB")
    return 0 if fit_seconds < 3 and many / few <= 12 and most / some <= 12 and peak < 2 else 1


if __name__ == "__main__":
    sys.exit(main())

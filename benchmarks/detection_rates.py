"""How many events `detect` raises a month at each setting, on real records to which nothing has been added.

    python benchmarks/detection_rates.py FILE...

Storms and road salt are among the events, so these are alarms, and not all false ones.
"""

import sys

import pandas as pd

import clearwell

SETTINGS = (0.25, 1, 2, 4, 8, 16, 30)
MONTH, LONGEST_GAP = pd.Timedelta("30D"), pd.Timedelta("1D")


def rates(file):
    samples = clearwell.read(file)
    stations = samples.table["station"].unique() if "station" in samples.table else [None]
    for station in stations:
        results = [clearwell.detect(samples, station=station, alarms_a_month=setting) for setting in SETTINGS]
        judged = results[0].table.query("state != 'unknown'")["time"].sort_values()
        months = judged.diff().clip(upper=LONGEST_GAP).sum() / MONTH
        yield station or samples.source, [result.facts["events"] / months for result in results]


def main(files):
    table = pd.DataFrame({name: row for file in files for name, row in rates(file)}, SETTINGS).T
    print(pd.concat([table, table.agg(["mean", "min", "max"])]).round(1).to_string())


if __name__ == "__main__":
    main(sys.argv[1:])

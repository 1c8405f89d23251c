"""The time of `detect`, beside that of `pandas.read_csv`, and the size of its state.

    python benchmarks/detection_speed.py FILE

FILE is a Parquet record; its columns `event` and `fault` are left out. Each figure is the median of runs that take
turns, once compiled. `detect` is given a DataFrame, and its episodes are put into sentences.
"""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import pandas as pd

import clearwell

ROUNDS, GOAL = 9, 10


def seconds(*jobs):
    rounds = []
    for _round in range(ROUNDS + 1):
        own = []
        for job in jobs:
            began = time.perf_counter()
            job()
            own.append(time.perf_counter() - began)
        rounds.append(own)
    return [median(each) for each in zip(*rounds[1:], strict=True)]


def main(file):
    table = pd.read_parquet(file).drop(columns=["event", "fault"], errors="ignore")
    span = table["time"].iloc[-1] - table["time"].iloc[0] + table["time"].diff().median()
    longer = pd.concat([table.assign(time=table["time"] + turn * span) for turn in range(4)], ignore_index=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table.to_csv(folder / "record.csv", index=False, encoding="utf-8")
        result, model = clearwell.detect(table), clearwell.detect(table.iloc[:-1]).model
        reading, whole, fourfold, from_file, one_row, report = seconds(
            lambda: pd.read_csv(folder / "record.csv", encoding="utf-8"),
            lambda: clearwell.detect(table).episodes,
            lambda: clearwell.detect(longer).episodes,
            lambda: clearwell.detect(folder / "record.csv").episodes,
            lambda: model.predict(table.iloc[-1:]),
            lambda: clearwell.report(result, folder / "report.html"),
        )
        print(f"{len(table):,} rows of {table.shape[1] - 1} columns: read_csv {reading:.3f} s")
        print(f"detect: {whole:.3f} s, which is {whole / reading:.1f} times that (goal {GOAL})")
        print(f"from the CSV file, with Clearwell's own reading: {from_file:.3f} s, {from_file / reading:.1f} times")
        print(f"four times the rows: {fourfold / whole:.1f} times as long; one more row: {1000 * one_row:.0f} ms")
        print(f"the report: {report:.2f} s, {(folder / 'report.html').stat().st_size / 1e6:.1f} MB")
        for rows in (table.iloc[: len(table) // 10], table, longer):
            saved = clearwell.detect(rows, save=folder / "model.json").model.memories[0].snapshot
            state = sum(array.nbytes for array in (*saved.sensors.values(), *saved.station.values(), saved.together))
            print(f"{len(rows):,} rows: state {state:,} bytes, model file {(folder / 'model.json').stat().st_size:,}")
    return 0 if whole <= GOAL * reading else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

"""The monitor on a simulated national network: 9 indicators every four hours, and one rule a station.

    python benchmarks/monitor_load.py [--stations 2000] [--years 1] [--trained 20] [--folder DIR]

Stations lie in fours along rivers, and forecasts use those upstream. Only the first `--trained` get models of their
own, to time the training; the rest get copies, which cost a round just as much. Each round is `clearwell monitor
update` on a file in a watched folder. Its memory is that of all its processes together. It needs psutil.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from fastapi.testclient import TestClient
from scipy.signal import lfilter

import clearwell
from clearwell.monitoring.training import train_due
from clearwell.web.app import create_app

LEVELS = {
    "temp": 16,
    "ph": 7.6,
    "do": 8,
    "conductivity": 420,
    "turbidity": 22,
    "codmn": 3.2,
    "nh3n": 0.4,
    "tp": 0.1,
    "tn": 2,
}
A_RIVER, STEPS_A_YEAR, START = 4, 2190, pd.Timestamp("2020-01-01")
ROWS_BY_ROUND = (1, 5, 1, 1)  # the second catches up on a day, and the last two are ordinary


def name(station):
    return f"S{station:05}"


def river(number, steps):
    rng = np.random.default_rng(number)
    wander = lfilter([0.05], [1, -0.93], rng.normal(size=(len(LEVELS), steps + A_RIVER)))
    times = pd.date_range(START, periods=steps, freq="4h")
    for at in range(A_RIVER):
        own = wander[:, A_RIVER - at : A_RIVER - at + steps] + rng.normal(0, 0.015, (len(LEVELS), steps))
        own[:3] *= [[0.5], [0.1], [0.4]]
        values = {key: (level * np.exp(row)).round(3) for (key, level), row in zip(LEVELS.items(), own, strict=True)}
        yield pd.DataFrame({"time": times, "station": name(A_RIVER * number + at), **values})


def register(stations):
    rng, numbers = np.random.default_rng(0), np.arange(stations)
    east, north = (rng.uniform(*span, stations // A_RIVER).repeat(A_RIVER) for span in ((100, 122), (22, 45)))
    upstream = [name(number - 1) if number % A_RIVER else "" for number in numbers]
    table = {"station": list(map(name, numbers)), "upstream": upstream}
    return pd.DataFrame(table | {"longitude": east + 0.2 * (numbers % A_RIVER), "latitude": north})


def timed(title, work):
    began = time.perf_counter()
    result = work()
    print(f"{title}: {time.perf_counter() - began:.2f} s", flush=True)
    return result


def copy_models(database, trained):
    with database.writing() as db:
        for (watch,) in db.execute("SELECT id FROM watches WHERE id > ?", (trained,)).fetchall():
            like = (watch - 1) % trained + 1
            query = "SELECT model, neighbours FROM models JOIN watches ON id = watch WHERE id = ?"
            model, neighbours = db.execute(query, (like,)).fetchone()
            shift = watch - like
            for place, station, _type in json.loads(neighbours):
                model = model.replace(f'"{station}"', f'"{name(place + shift - 1)}"')
            moved = [[place + shift, name(place + shift - 1), ""] for place, *_names in json.loads(neighbours)]
            db.execute("INSERT INTO models VALUES (?, ?)", (watch, model))
            db.execute("UPDATE watches SET neighbours = ? WHERE id = ?", (json.dumps(moved), watch))


def one_round(folder, now):
    command = [
        sys.executable,
        "-m",
        "clearwell",
        "monitor",
        "update",
        "--data",
        folder,
        "--now",
        str(now),
        "--no-train",
    ]
    began, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, encoding="utf-8")
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
        time.sleep(0.25)
    return f"{time.perf_counter() - began:.1f} s, {peak / 1e9:.2f} GB. {process.stdout.readline().strip()}"


def main(folder, stations, years, trained):
    monitor, history, coming = clearwell.Monitor(folder / "data"), years * STEPS_A_YEAR, []
    last = START + pd.Timedelta(hours=4 * (history - 1))

    def load():
        for first in range(0, stations // A_RIVER, 25):
            rivers = range(first, min(first + 25, stations // A_RIVER))
            table = pd.concat([each for number in rivers for each in river(number, history + sum(ROWS_BY_ROUND))])
            monitor.add(table[table["time"] <= last])
            coming.append(table[table["time"] > last])

    timed(f"loading {stations * history * len(LEVELS):,} readings", load)
    monitor.register(register(stations))
    monitor.watch("nh3n", "24h", limit=1.0)
    timed("the first round, with no models", lambda: monitor.update(train=False))
    with monitor.database.writing() as db:
        db.execute("UPDATE watches SET is_due = id <= ?", (trained,))
    timed(f"training {trained} models", lambda: train_due(monitor.database, None, None, waits=True))
    copy_models(monitor.database, trained)

    (inbox := folder / "inbox").mkdir()
    monitor.add_source("folder", "network", folder=inbox)
    new = pd.concat(coming)
    for number, rows in enumerate(ROWS_BY_ROUND):
        now = last + pd.Timedelta(hours=4 * rows)
        new[(new["time"] > last) & (new["time"] <= now)].to_csv(inbox / f"{number}.csv", index=False, encoding="utf-8")
        print(f"a round of {rows} new rows a station: {one_round(folder / 'data', now)}", flush=True)
        last = now
    print(f"a round with nothing new: {one_round(folder / 'data', last)}")
    client = TestClient(create_app(folder / "data"), "http://127.0.0.1")
    for path in ("/", "/", "/site/stations/2", "/site/stations/3", "/site/alerts", "/site/scorecard", "/site/rules"):
        timed(f"the page {path}", lambda path=path: client.get(path).raise_for_status())
    print(f"the database: {(folder / 'data/monitor.sqlite').stat().st_size / 1e9:.2f} GB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    for option, default in (("--stations", 2000), ("--years", 1), ("--trained", 20)):
        parser.add_argument(option, type=int, default=default)
    parser.add_argument("--folder", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(given.folder or Path(scratch), given.stations, given.years, given.trained)

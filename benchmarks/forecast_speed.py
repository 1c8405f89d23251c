"""The time of a forecast, beside that of another revision: the whole command, and a saved model in a running program.

    python benchmarks/forecast_speed.py REVISION FILE TARGET

The two take turns, and each figure is a median. A saved model is opened and used each time, on a table that has
been read already. Bytecode and Numba's kernels are compiled first, as they are after a first run.
"""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path
from statistics import median

PROJECT = Path(__file__).resolve().parents[1]
ROUNDS = 5
GOALS = {"command": 0.5, "saved model": 0.25}
REUSE = """
import statistics, sys, time, clearwell
samples, seconds = clearwell.read(sys.argv[1]), []
for _ in range(20):
    began = time.perf_counter()
    clearwell.forecast(samples, model=sys.argv[2], limit="III").facts
    seconds.append(time.perf_counter() - began)
print(statistics.median(seconds))
"""


def timed(source, scratch, file, target):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    environment |= {"PYTHONPATH": str(source), "PYTHONPYCACHEPREFIX": str(scratch / "bytecode")}

    def run(*arguments):
        return subprocess.run([sys.executable, *arguments], env=environment, check=True, capture_output=True).stdout

    model = scratch / f"{source.parent.name}.json"
    command = ["-m", "clearwell", "forecast", file, "--target", target, "--horizon", "7", "--limit", "III"]
    if not model.exists():
        run(*command, "--save", model)
    began = time.perf_counter()
    run(*command)
    return {"command": time.perf_counter() - began, "saved model": float(run("-c", REUSE, file, model))}


def main(revision, file, target):
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        archive = subprocess.run(["git", "archive", revision, "src"], cwd=PROJECT, check=True, capture_output=True)
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(scratch / "before", filter="data")
        sources = (scratch / "before/src", PROJECT / "src")
        rounds = [[timed(source, scratch, file, target) for source in sources] for _round in range(ROUNDS)]
    is_met = True
    for name, goal in GOALS.items():
        before, now = (median(each[side][name] for each in rounds) for side in (0, 1))
        print(f"{name}: {now:.3f} s against {before:.3f} s, which is {now / before:.2f} of it (goal {goal})")
        is_met &= now / before <= goal
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

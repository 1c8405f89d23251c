"""Control on the simulated plant: 30 seeds that nothing was tuned on, for both plant variants.

    python benchmarks/dosing_control.py [SEEDS [FIRST_SEED]]

The PID baselines are tuned for each scenario and variant, on 450 other seeds.
"""

import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pandas as pd

from clearwell import dosing
from clearwell.dosing.simulation.comparing import Contest, dose_models
from clearwell.dosing.simulation.plant import Plant
from clearwell.dosing.simulation.water import SCENARIOS, scenario_water, simulated_records


def contest(exponent, scenario, seeds):
    prepared = Contest.prepare(Plant(exponent=exponent), scenario, seed=0, tuning_runs=450)
    loops = ("alum", "ozone") if exponent == 1 else ("alum",)  # the exponent does not touch ozone
    waters = (scenario_water(prepared.plant, scenario, seed, 48, 60) for seed in seeds)
    runs = pd.concat(prepared.measures(prepared.traces(water, loops)) for water in waters)
    means = runs.drop(columns="share_error_cut").groupby(["loop", "scheme"], sort=False).mean()
    feedback = means.groupby("loop").transform("first")
    means["cut"], means["chemical"] = 1 - means["iae"] / feedback["iae"], means["mean_dose"] / feedback["mean_dose"] - 1
    return means.drop(columns="mean_dose")


def main(count=30, first=5000):
    cases = [(exponent, scenario) for scenario in SCENARIOS for exponent in (1, 0.5)]
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        jobs = {case: pool.submit(contest, *case, range(first, first + count)) for case in cases}
        table = pd.concat({case: job.result() for case, job in jobs.items()}, names=["exponent", "scenario"])
    print("Simulated plant\n" + table.round(3).to_string())

    controller = dosing.Controller(dose_models(simulated_records(Plant()), 0)["alum"], **Plant().loop_settings("alum"))
    began = time.perf_counter()
    for step in range(5000):
        controller.step(10 * step, {"turbidity": 30 + step % 7, "temp": 18.0}, 1.5 + step % 3 / 50, 1000)
    step_ms, began = (time.perf_counter() - began) / 5, time.perf_counter()
    dosing.simulate()
    comparison = time.perf_counter() - began
    print(f"a controller step takes {step_ms:.2f} ms; a 48 h comparison, with training and tuning, {comparison:.1f} s")

    ours = table.xs("clearwell", level="scheme").swaplevel(0, 2).sort_index()
    storms = ours.loc["alum", "storm"]
    goals = {
        "storms: alum's error cut by 60%": storms["cut"].min() >= 0.6,
        "storms: above 2 NTU at most 3% of the time": storms["share_above_2_ntu"].max() <= 0.03,
        "storms: at most 2% more alum": storms["chemical"].max() <= 0.02,
        "calm: alum's error at most 10% worse": ours.loc["alum", "calm"]["cut"].min() >= -0.1,
        "ozone's error cut by 25%": ours.loc["ozone"].loc[["calm", "storm"], "cut"].min() >= 0.25,
        "false reading: mean peak under 5 NTU": ours.loc["alum", "false-reading"]["peak"].max() < 5,
        "speed": step_ms < 1 and comparison < 10,
    }
    for goal, met in goals.items():
        print("met   " if met else "MISSED", goal)
    return 0 if all(goals.values()) else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))

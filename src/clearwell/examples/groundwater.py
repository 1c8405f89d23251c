"""Feng and Guo: five wells graded by a GA alone, and by a GA that starts back-propagation."""

import time

import pandas as pd

from clearwell.examples.findings import Findings, OwnData
from clearwell.learning.fitting import fit_task
from clearwell.messages import _
from clearwell.reports.drawing import training_figure

# The labels come from the paper's fuzzy evaluation, and differ from the legal grades.
WELLS = pd.DataFrame(
    [
        [0.125, 5.65, 4.5, 76, 0.0016, 0.04, "I"],
        [0.25, 4.2, 8, 23, 0.0032, 0.04, "II"],
        [0.25, 8.45, 30, 66, 0.018, 0.16, "III"],
        [0.25, 0.35, 12, 12, 0.04, 0.5, "IV"],
        [0.3, 4.7, 80, 80, 0.071, 0.092, "V"],
    ],
    columns=["nh3n", "no3n", "chloride", "hardness", "cr6", "fe", "grade"],
)
_REPORTED = {"ga": ("1000", "25.1 s"), "ga-bp": ("45 + 81", "4.3 s"), "ga-abpm": ("", "")}


def run(own: OwnData | None, seed: int) -> Findings:
    """As in the paper, the five wells are both the training and the test samples."""
    found = Findings(own is not None)
    task = found.task(own or OwnData(WELLS, "grade"), "label")
    fit_task(task, "ga", {"search_steps": 1}, 0, seed)  # so that loading the kernels is not timed
    for name, (steps, seconds) in _REPORTED.items():
        began = time.perf_counter()
        model = fit_task(task, name, None, 0.25 if own else 0, seed)
        took, test, curves = f"{time.perf_counter() - began:.2f} s", model.held_out, model.learner.curves
        right = f"{(test.observed == test.predicted).sum()} / {len(test.observed)}"
        for measure, paper, ours, comparable in (
            (_("{name}: samples in their class", name=name), "5 / 5" if steps else "", right, bool(steps)),
            (
                _("{name}: generations + descent steps", name=name),
                steps,
                " + ".join(str(len(curve.best) - 1) for curve in curves),
                bool(steps),
            ),
            (_("{name}: time", name=name), seconds, took, False),
        ):
            if own:
                found.other(measure, paper, ours)
            else:
                found.printed(measure, paper, ours, comparable=comparable)
        found.draw(training_figure(curves, name), source=None if own else _("printed"))
    return found

"""Wang, Li and Zhou: a raw-water score by PSO-RBF, and 9 hours of control with it at 10 s."""

import numpy as np

from clearwell.dosing import simulate
from clearwell.dosing.simulation.headings import outlet_headings, scheme_titles
from clearwell.dosing.simulation.plant import Plant
from clearwell.dosing.simulation.schemes import SharedScore
from clearwell.dosing.simulation.water import SENSORS, simulated_records
from clearwell.examples.findings import Findings, OwnData
from clearwell.learning.fitting import fit_task
from clearwell.messages import _
from clearwell.reports import figures
from clearwell.reports.drawing import add_line, new_figure


def run(own: OwnData | None, seed: int) -> Findings:
    found, records = Findings(own is not None), simulated_records(Plant(), rows=2000, seed=seed)
    scored = records[list(SENSORS)].assign(score=SharedScore.levels_of(records))
    task = found.task(own or OwnData(scored, "score"), "number")
    curves = new_figure(_("Training error"), _("Step"), _("RMSE, on a scale of -1 to 1"))
    for name, paper, steps in (("pso-rbf", _("lower"), "230"), ("rbf", _("higher"), "")):
        model = fit_task(task, name, None, 0.5, seed)
        best = np.sqrt(model.learner.curves[0].best)
        found.other(_("{name}: test RMSE", name=name), paper, f"{model.measures['rmse'][0]:.4f}")
        found.other(
            _("{name}: steps to settle within 1%", name=name),
            steps,
            str(np.argmax(best <= 1.01 * best[-1])),
        )
        add_line(curves, range(len(best)), best, name, mode="lines")
    found.draw(curves)

    control = simulate(hours=9, period=10, seed=seed)
    outlets, schemes = outlet_headings(), scheme_titles()
    for row in control.table[control.table["scheme"] != "feedback"].to_dict("records"):
        loop, scheme = outlets[row["loop"]].title, schemes[row["scheme"]]
        measure = _("{loop}, {scheme}: error against feedback alone", loop=loop, scheme=scheme)
        paper = _("lower") if row["scheme"] == "paper" else ""
        found.other(measure, paper, f"{-row['share_error_cut']:+.0%}", _("simulated"))
    found.figures += figures(control)
    return found

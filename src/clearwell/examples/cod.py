"""Zhang and Gong: raw-water COD from 28 other indicators, by BP and by PSO-BP."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from clearwell.examples.findings import Findings, OwnData
from clearwell.learning.fitting import fit_task
from clearwell.learning.measures import number_measures
from clearwell.learning.recipes import recipe_title, setting_choices
from clearwell.listings import Heading
from clearwell.messages import _
from clearwell.neural import Swarm
from clearwell.reports.drawing import INK, add_line, new_figure, training_figure

OBSERVED = np.array([2.56, 1.85, 2.00, 2.12, 2.18])
PREDICTED = {
    "bp": np.array([2.2003, 2.1753, 1.8025, 2.3100, 1.7333]),
    "pso-bp": np.array([2.4580, 1.7250, 1.8540, 2.2246, 2.2662]),
}
_REPORTED = {"bp": "14.19%", "pso-bp": "5.39%"}


def simulated_samples(seed: int = 0, rows: int = 20) -> pd.DataFrame:
    """Half-monthly samples in which COD and 28 indicators share three hidden causes."""
    rng = np.random.default_rng(seed)
    causes = np.column_stack([np.sin(np.arange(rows) * np.pi / 12), rng.standard_normal((rows, 2))])
    logs = causes @ rng.normal(0, 0.2, (3, 28)) + rng.normal(0, 0.1, (rows, 28))
    table = pd.DataFrame(np.exp(logs + rng.normal(1, 1, 28)), columns=[f"x{n}" for n in range(1, 29)]).round(3)
    table.insert(0, "time", pd.date_range("2016-01-01", periods=rows, freq="SMS"))
    return table.assign(codmn=(2.1 * np.exp(causes @ [0.12, 0.08, 0.03] + rng.normal(0, 0.03, rows))).round(2))


def run(own: OwnData | None, seed: int) -> Findings:
    found = Findings(own is not None)
    for name, printed in PREDICTED.items():
        found.printed(
            _("{name}: mean relative error", name=name),
            _REPORTED[name],
            f"{number_measures(OBSERVED, printed)['mape']:.2%}",
        )
    found.draw(*_test_figures(OBSERVED, PREDICTED, Heading(_("Oxygen demand"), "mg/L").text), source=_("printed"))

    task = found.task(own or OwnData(simulated_samples(seed), "codmn"), "number")
    models = {name: fit_task(task, name, None, 0.25, seed) for name in ("bp", "pso-bp", "auto")}
    for name, model in models.items():
        found.other(
            _("{name}: mean relative error", name=recipe_title(name)),
            _REPORTED.get(name, ""),
            f"{model.measures['mape'][0]:.2%}",
        )
    predicted = {name: model.held_out.predicted for name, model in models.items()}
    found.draw(
        *_test_figures(models["bp"].held_out.observed, predicted, task.label),
        training_figure(models["pso-bp"].learner.curves),
    )
    inertia = new_figure(_("Inertia of the swarm"), _("Step"), height=300)
    for rule, title in setting_choices()["inertia"].items():
        add_line(inertia, range(51), [Swarm(inertia=rule).inertia_at(step) for step in range(51)], title, mode="lines")
    found.figures.append(inertia)
    return found


def _test_figures(observed: np.ndarray, predicted: dict[str, np.ndarray], label: str) -> list[go.Figure]:
    values, errors = (
        new_figure(_("Test samples"), _("Sample"), label, height=320),
        new_figure(_("Relative error"), _("Sample"), height=300),
    )
    numbers = range(1, len(observed) + 1)
    for name, guess in predicted.items():
        add_line(values, numbers, guess, recipe_title(name))
        add_line(
            errors, numbers, np.abs(guess - observed) / np.where(observed, np.abs(observed), np.nan), recipe_title(name)
        )
    add_line(values, numbers, observed, _("Observed"), INK)
    return [values, errors.update_yaxes(tickformat=".0%")]

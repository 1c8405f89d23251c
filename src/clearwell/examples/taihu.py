"""The Lake Taihu thesis: polluted or not, from principal components of 23 indicators."""

from importlib.resources import files

import numpy as np
import pandas as pd

from clearwell.examples.findings import Findings, OwnData
from clearwell.learning.fitting import fit_task
from clearwell.learning.pca import Components
from clearwell.learning.recipes import AUTO, recipe_title
from clearwell.messages import _, listed
from clearwell.reports.drawing import training_figure
from clearwell.reports.fit import confusion_figure, scree_figure


def printed_correlations() -> pd.DataFrame:
    with files("clearwell.examples").joinpath("data", "taihu-correlations.csv").open(encoding="utf-8") as file:
        return pd.read_csv(file, index_col=0)


def simulated_samples(seed: int = 0) -> pd.DataFrame:
    """268 samples with the printed correlations: 50 of each class to train on, then 124 clean and 44 polluted."""
    rng, correlations = np.random.default_rng(seed), printed_correlations()
    components = Components.of_correlations(correlations.to_numpy())
    scores = rng.standard_normal((268, 23))
    logs = scores @ (components.vectors * np.sqrt(components.eigenvalues)).T
    table = pd.DataFrame(np.exp(0.3 * logs), columns=[f"x{n}" for n in range(1, 24)]).round(4)
    table["polluted"] = pd.Series(scores[:, 0] + 0.4 * scores[:, 2] + 0.5 * rng.standard_normal(268)).rank() > 174
    return table.iloc[np.argsort(table.groupby("polluted").cumcount() >= 50, kind="stable")].reset_index(drop=True)


def run(own: OwnData | None, seed: int) -> Findings:
    found, correlations = Findings(own is not None), printed_correlations()
    found.tables = Components.of_correlations(correlations.to_numpy()).tables(list(correlations))
    eigenvalues, first = found.tables["eigenvalues"], found.tables["loadings"].set_index("input")["PC1"]
    found.printed(
        _("First three eigenvalues"),
        "3.90, 2.26, 1.92",
        ", ".join(f"{value:.2f}" for value in eigenvalues["eigenvalue"][:3]),
    )
    found.printed(
        _("Variance in 14 and 15 components"),
        "84.9%, 87.4%",
        ", ".join(f"{share:.1%}" for share in eigenvalues["share_cumulative"][13:15]),
    )
    found.printed(_("First loadings of COD and ammonia"), "0.55, 0.76", f"{first['cod']:.2f}, {first['nh3n']:.2f}")
    found.draw(scree_figure(eigenvalues), source=_("printed"))

    task = found.task(own or OwnData(simulated_samples(seed), "polluted"), "label")
    for name, (right, recalls) in {"pca-ga-bp": ("83.9%", "80.6%, 93.2%"), AUTO: ("", "")}.items():
        model, title = fit_task(task, name, None, 0.25 if own else 100, seed), recipe_title(name)
        found.other(_("{name}: test samples right", name=title), right, f"{1 - model.measures['share_wrong'][0]:.1%}")
        found.other(
            _("{name}: recall of each class", name=title),
            recalls,
            listed("-" if np.isnan(share) else f"{share:.1%}" for share in model.details["confusion"]["recall"]),
        )
        if name != AUTO:
            found.draw(confusion_figure(model), training_figure(model.learner.curves))
    return found

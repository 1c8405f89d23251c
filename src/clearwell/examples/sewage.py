"""Rao and Ming: a city's sewage from eight yearly drivers."""

import numpy as np
import pandas as pd

from clearwell.examples.findings import Findings, OwnData
from clearwell.learning.headings import SEPARATOR, column_heading, series_names
from clearwell.learning.measures import number_measures
from clearwell.learning.recipes import AUTO, recipe_title
from clearwell.messages import _
from clearwell.planning import plan
from clearwell.reports.drawing import INK, add_line, new_figure, training_figure
from clearwell.tables import as_samples

TOTAL, PEAK = "Sewage (万m3/a)", "Peak day sewage (万m3/d)"


def simulated_city(seed: int = 0, years: int = 29, first: int = 1979) -> pd.DataFrame:
    """A city whose growth levels off."""
    rng = np.random.default_rng(seed)
    middle, pace = rng.uniform(8, 16), rng.uniform(0.12, 0.22)

    def rising(low: float, high: float, noise: float) -> np.ndarray:
        curve = 1 / (1 + np.exp(-pace * (np.arange(years) - middle - rng.uniform(-3, 3))))
        return (low + (high - low) * curve) * np.exp(rng.normal(0, noise, years))

    people, litres, industry, coverage = (
        rising(40, 95, 0.003),
        rising(120, 190, 0.01),
        rising(1500, 2800, 0.02),
        rising(60, 94, 0.004),
    )
    total = (0.85 * people * litres * 0.365 + 0.6 * industry) * coverage / 100 * np.exp(rng.normal(0, 0.015, years))
    columns = {
        "year": first + np.arange(years),
        "Population (万)": people,
        "Use per head (L/d)": litres,
        "Industrial use (万m3/a)": industry,
        "Sewer coverage (%)": coverage,
        "Separate to combined sewers": rising(0.2, 1.6, 0.02),
        "Trunk length (km)": rising(60, 320, 0.01),
        "First-flush interception (%)": rising(5, 40, 0.02),
        "Green area (ha)": rising(400, 1900, 0.01),
        TOTAL: total,
        PEAK: total / 365 * 1.3 * np.exp(rng.normal(0, 0.015, years)),
    }
    return pd.DataFrame(columns).round(2)


def target_title(name: str) -> str:
    titles = {TOTAL: _("Sewage (10⁴ m³ a year)"), PEAK: _("Peak day's sewage (10⁴ m³ a day)")}
    return titles.get(name) or column_heading(name).text


def run(own: OwnData | None, seed: int) -> Findings:
    """Train on the first 16 years of 29, and forecast the other 13 from their true drivers."""
    found, samples = Findings(own is not None), as_samples(own.data if own else simulated_city(seed))
    samples.require_time()
    reported = {samples.column(own.target).name: ""} if own else {TOTAL: "2.16%", PEAK: "1.96%"}
    table = samples.table.dropna(subset=list(reported)).sort_values("time")
    early, later = table.iloc[: round(len(table) * 16 / 29)], table.iloc[round(len(table) * 16 / 29) :]
    plans = {name: plan(early, list(reported), scenario=later, recipe=name, seed=seed) for name in ("ga-ann", AUTO)}
    rows = []
    for target, paper in reported.items():
        title = target_title(target)
        if own:
            found.note_own(samples.source, SEPARATOR.join([title, *series_names(table)]), samples.provenance)
        figure = new_figure(title, height=340)
        for name, result in plans.items():
            path = result.paths[result.paths["target"] == target].set_index("year")["forecast"][later["time"].dt.year]
            measures = number_measures(later[target].to_numpy(), path.to_numpy())
            found.other(
                _("{name}: MAPE of {target}", name=recipe_title(name), target=title),
                "" if name == AUTO else paper,
                f"{measures['mape']:.2%}",
            )
            rows.append({"recipe": name, "target": target, **measures})
            add_line(figure, path.index, path, recipe_title(name))
        add_line(figure, table["time"].dt.year, table[target], _("Observed"), INK)
        found.draw(figure)
    found.tables["measures"] = pd.DataFrame(rows)
    found.draw(training_figure(plans["ga-ann"].curves))
    return found

"""What a plan says about itself: how its backtest went, where its history breaks, and what it assumed."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from clearwell.learning.measures import number_measures
from clearwell.learning.recipes import Recipe
from clearwell.messages import _, listed
from clearwell.planning.growth import PHASE_IN_YEARS, sudden_steps, yearly_growth


def about_history(sewage: pd.Series, tested: pd.DataFrame, label: str) -> list[str]:
    ours, line = (
        number_measures(tested["observed"].to_numpy(), tested[name].to_numpy())
        for name in ("forecast", "straight_line")
    )
    texts = [
        _(
            "Backtest of {name} with the true drivers, up to {reach} years ahead: mean error {ours:.1%} (largest "
            "{worst:.1%}), against {line:.1%} for a straight line.",
            name=label,
            reach=tested["lead"].max(),
            ours=ours["mape"],
            worst=ours["largest_relative_error"],
            line=line["mape"],
        )
    ]
    growth = yearly_growth(sewage)
    apart = (growth - growth.median()).abs()
    for year in growth.index[apart > max(0.12, 4.5 * apart.median())]:
        texts.append(
            _(
                "{name} breaks in {year} ({change:+.0%}). If the way of counting changed, check that the years "
                "since are comparable.",
                name=label,
                year=year,
                change=np.expm1(growth[year]),
            )
        )
    return texts


def about_steps(futures: list[pd.DataFrame], past: pd.DataFrame, labels: Mapping[str, str]) -> list[str]:
    steps = [(labels[name], sudden_steps(future[name], past[name])) for future in futures for name in future.columns]
    found = dict.fromkeys(f"{name} {year}" for name, step in steps for year in step.index[step != 0])
    text = _(
        "A sudden step in reported water use is often a change of counting, so it is phased in over {n} years: "
        "{steps}.",
        n=PHASE_IN_YEARS,
        steps=listed(found),
    )
    return [text] if found else []


def about_assumptions(
    table: pd.DataFrame,
    scenarios: dict[str, pd.DataFrame],
    drivers: pd.DataFrame,
    coefficient: float,
    recipe: Recipe | None,
    labels: Mapping[str, str],
) -> list[str]:
    texts, end = [], table["year"].max()
    if table["untested"].any():
        texts.append(
            _(
                "Years from {year} on lie further out than the backtest reaches.",
                year=table["year"][table["untested"]].min(),
            )
        )
    if trending := [
        labels[name] for name in drivers.columns if not all(_states(given, name, end) for given in scenarios.values())
    ]:
        texts.append(
            _("Taken from their own fading trends, as the table of drivers shows: {names}.", names=listed(trending))
        )
    if {"usual", "usual_m3_per_day"} & set(table):
        texts.append(
            _("The usual figure is population x litres per head and day x {coefficient:g}.", coefficient=coefficient)
        )
    if "design_flow" in table:
        texts.append(_("The design flow is per day, in the same unit of volume as the forecast."))
    if recipe:
        texts.append(
            _("The recipe {name} learns levels, so it cannot follow growth far beyond its history.", name=recipe.name)
        )
    return texts


def _states(scenario: pd.DataFrame, driver: str, year: int) -> bool:
    """Whether a scenario gives a driver as far as `year`."""
    return driver in scenario and bool(scenario[driver].loc[year:].notna().any())

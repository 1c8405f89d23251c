"""`plan`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from clearwell import progress
from clearwell.errors import InputError
from clearwell.learning.members import Curve
from clearwell.learning.recipes import AUTO, recipe_named
from clearwell.messages import _
from clearwell.planning import usual
from clearwell.planning.findings import about_assumptions, about_history, about_steps
from clearwell.planning.fitting import backtest, fit
from clearwell.planning.growth import Growth
from clearwell.planning.history import past_years, place_of, usable_drivers
from clearwell.planning.results import Plan
from clearwell.planning.scenarios import MAX_YEARS_AHEAD, Years, driver_paths, read_scenarios, years_in
from clearwell.tables import Data, as_samples
from clearwell.tables.selection import numeric_column


def plan(
    history: Data,
    target: str | Sequence[str],
    *,
    scenario: Any = None,
    years: Years | None = None,
    drivers: Sequence[str] | None = None,
    coefficient: float = 0.8,
    peaking: float | None = None,
    recipe: str = AUTO,
    settings: Mapping[str, Any] | None = None,
    station: str | None = None,
    seed: int = 0,
) -> Plan:
    """Forecast yearly sewage to `years`: by default the scenario's, or else the next ten.

    `scenario` is a table of future drivers, or a list or dict of them; a driver that it lacks follows its trend.
    `years` may be text, such as "2030-2035". `station` chooses among stations, or among a yearbook's provinces.
    `coefficient` is the share of water used that is discharged, and `peaking` turns a mean day into a design flow.
    """
    if not 0 < coefficient <= 1.5:
        raise InputError(_("`coefficient` is a share such as 0.8."))
    if peaking is not None and not 1 <= peaking <= 10:
        raise InputError(_("`peaking` is a factor from 1 to 10, such as 1.3."))
    samples, chosen = as_samples(history), recipe_named(recipe, settings)
    notes = samples.provenance
    targets = [numeric_column(samples, name).name for name in ([target] if isinstance(target, str) else target)]
    past = past_years(samples, targets, station)
    inputs = usable_drivers(samples, past, targets, drivers, notes)
    known = np.exp(np.log(past[[item.name for item in inputs]]).interpolate("index", limit_direction="both"))
    columns = {name: samples.column(name) for name in [*targets, *known.columns]}
    labels = {name: column.label for name, column in columns.items()}
    scenarios = read_scenarios(scenario, inputs, known, place_of(past), notes)
    wanted = _planning_years(years, scenarios, past.index[-1])
    futures = {name: driver_paths(known, given, wanted[-1]) for name, given in scenarios.items()}

    paths, tests, findings, elasticities, curves = [], [], [], {}, list[Curve]()
    for name in targets:
        progress.report(_("Training {name}", name=labels[name]))
        tested = backtest(past[name], known, chosen, seed)
        model = fit(past[name], known, chosen, seed, tested)
        if isinstance(model, Growth):
            elasticities[name] = model.coefficients.iloc[1:]
        else:
            curves = model.network.network.curves
        for label, (future, doubt) in futures.items():
            path = model.project(past[name].iloc[-1], future, doubt)
            path["untested"] = path.index - past.index[-1] > max(tested["lead"], default=0)
            path = usual.with_planning_figures(path, name, future, coefficient, peaking)
            paths.append(path.reset_index().assign(scenario=label, target=name))
        tests.append(tested.assign(target=name))
        findings += about_history(past[name], tested, labels[name])
    every_year = pd.concat(paths, ignore_index=True)
    keys = [key for key, several in (("scenario", len(futures) > 1), ("target", len(targets) > 1)) if several]
    table = every_year.loc[every_year["year"].isin(wanted), [*keys, *every_year.columns.drop(["scenario", "target"])]]
    if chosen is None:
        findings += about_steps([future for future, _doubt in futures.values()], known, labels)
    findings += about_assumptions(table, scenarios, known, coefficient, chosen, labels)
    assumed = pd.concat(
        future.iloc[1:].reset_index().assign(scenario=label) for label, (future, _doubt) in futures.items()
    )
    tables = {
        "drivers": assumed if "scenario" in keys else assumed.drop(columns="scenario"),
        "backtest": pd.concat(tests),
    }
    if elasticities and inputs:
        tables["elasticities"] = pd.DataFrame(elasticities).rename_axis("input").reset_index()
    return Plan(
        table=table.reset_index(drop=True),
        paths=every_year,
        history=past[[*targets, *known]],
        tables=tables,
        curves=curves,
        findings=findings,
        notes=notes,
        station=place_of(past),
        columns=columns,
    )


def _planning_years(years: Years | None, scenarios: dict[str, pd.DataFrame], last: int) -> list[int]:
    stated = {int(year) for given in scenarios.values() for year in given.index}
    if years is not None:
        wanted = years_in(years)
    elif stated:
        wanted = sorted(stated)
    else:
        wanted = list(range(last + 1, last + 11))
    if not wanted or wanted[0] <= last or wanted[-1] > last + MAX_YEARS_AHEAD:
        raise InputError(_("`years` must be from {first} to {last}.", first=last + 1, last=last + MAX_YEARS_AHEAD))
    return wanted

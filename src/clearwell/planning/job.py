"""`plan`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clearwell import progress
from clearwell.errors import InputError
from clearwell.learning.inputs import Input
from clearwell.learning.measures import number_measures
from clearwell.learning.members import Curve
from clearwell.learning.published import Published
from clearwell.learning.recipes import AUTO, Recipe, recipe_named
from clearwell.messages import _, listed
from clearwell.planning import usual
from clearwell.planning.growth import PHASE_IN_YEARS, Growth, sudden_steps, with_interval, yearly_growth
from clearwell.planning.results import Plan
from clearwell.planning.scenarios import MAX_YEARS_AHEAD, Years, by_year, driver_paths, read_scenarios, years_in
from clearwell.tables import Data, Samples, as_samples
from clearwell.tables.selection import numeric_column, one_series

LEAST_YEARS = 4
_MOST_DRIVERS = 30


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
    `coefficient` is the share of water used that is discharged, and `peaking` turns a mean day into a design flow.
    """
    if not 0 < coefficient <= 1.5 or not (peaking is None or 1 <= peaking <= 10):
        raise InputError(_("`coefficient` is a share such as 0.8, and `peaking` a factor from 1 up, such as 1.3."))
    samples, chosen = as_samples(history), recipe_named(recipe, settings)
    notes = samples.provenance
    targets = [numeric_column(samples, name).name for name in ([target] if isinstance(target, str) else target)]
    past = _history(samples, targets, station)
    inputs = _drivers(samples, past, targets, drivers, notes)
    known = np.exp(np.log(past[[item.name for item in inputs]]).interpolate("index", limit_direction="both"))
    scenarios = {"": pd.DataFrame()} if scenario is None else read_scenarios(scenario, inputs, known, notes)
    wanted = _planning_years(years, scenarios, past.index[-1])
    futures = {name: driver_paths(known, given, wanted[-1]) for name, given in scenarios.items()}

    paths, tests, findings, elasticities, curves = [], [], [], {}, list[Curve]()
    for name in targets:
        progress.report(_("Training {name}", name=name))
        tested = _backtest(past[name], known, chosen, seed)
        model = _fit(past[name], known, chosen, seed, tested)
        if isinstance(model, Growth):
            elasticities[name] = model.coefficients.iloc[1:]
        else:
            curves = model.network.network.curves
        for label, (future, doubt) in futures.items():
            path = model.project(past[name].iloc[-1], future, doubt)
            path["untested"] = path.index - past.index[-1] > max(tested["lead"], default=0)
            paths.append(
                _with_planning_figures(path, name, future, coefficient, peaking)
                .reset_index()
                .assign(scenario=label, target=name)
            )
        tests.append(tested.assign(target=name))
        findings += _findings(past[name], tested)
    every_year = pd.concat(paths, ignore_index=True)
    keys = [key for key, several in (("scenario", len(futures) > 1), ("target", len(targets) > 1)) if several]
    table = every_year.loc[every_year["year"].isin(wanted), [*keys, *every_year.columns.drop(["scenario", "target"])]]
    findings += [] if chosen else _steps_in_drivers([future for future, _doubt in futures.values()], known)
    findings += _assumptions(table, scenarios, known, coefficient, chosen)
    tables = {
        "drivers": pd.concat(
            future.iloc[1:].reset_index().assign(**({"scenario": label} if "scenario" in keys else {}))
            for label, (future, _doubt) in futures.items()
        ),
        "backtest": pd.concat(tests),
    }
    if elasticities and inputs:
        tables["elasticities"] = pd.DataFrame(elasticities).rename_axis("input").reset_index()
    return Plan(table.reset_index(drop=True), every_year, past[[*targets, *known]], tables, curves, findings, notes)


def _history(samples: Samples, targets: list[str], station: str | None) -> pd.DataFrame:
    if not targets:
        raise InputError(_("Say what to plan with `target`."))
    table = one_series(samples, targets[0], station, None).table
    past = by_year(samples, table.dropna(subset=targets))
    if len(past) < LEAST_YEARS or (past[targets] <= 0).any().any():
        raise InputError(
            _(
                "{file} needs at least {least} years of {names}, all above zero.",
                file=samples.source,
                least=LEAST_YEARS,
                names=listed(targets),
            )
        )
    return past


def _drivers(
    samples: Samples, past: pd.DataFrame, targets: list[str], wanted: Sequence[str] | None, notes: list[str]
) -> list[Input]:
    names = [numeric_column(samples, name).name for name in wanted] if wanted else samples.readings
    names = [name for name in names if name not in targets]
    usable = [name for name in names if past[name].count() >= 2 and past[name].min() > 0]
    if not wanted:  # another measure of the same sewage is an outcome, not a cause
        usable = [name for name in usable if not usual.is_sewage(name)]
    if unused := [name for name in names if name not in usable]:
        notes.append(
            _(
                "Not used as drivers, since they are sewage themselves, or empty, or not above zero: {names}.",
                names=listed(unused),
            )
        )
    if len(usable) > _MOST_DRIVERS:
        raise InputError(
            _("{file} has over {most} drivers. Choose some with `drivers`.", file=samples.source, most=_MOST_DRIVERS)
        )
    return [Input.of(samples.column(name), past[name]) for name in usable]


def _planning_years(years: Years | None, scenarios: dict[str, pd.DataFrame], last: int) -> list[int]:
    stated = {int(year) for given in scenarios.values() for year in given.index}
    wanted = sorted(stated or range(last + 1, last + 11)) if years is None else years_in(years)
    if not wanted or wanted[0] <= last or wanted[-1] > last + MAX_YEARS_AHEAD:
        raise InputError(
            _("Planning years must be from {first} to {last}.", first=last + 1, last=last + MAX_YEARS_AHEAD)
        )
    return wanted


@dataclass(frozen=True)
class _OnLevels:
    """A published recipe: a network from a year's drivers to that year's sewage."""

    network: Published
    deviation: float
    tests: int

    def project(self, last: float, drivers: pd.DataFrame, doubt: pd.DataFrame) -> pd.DataFrame:
        levels = np.maximum(self.network.predict(_network_inputs(drivers))[:, 0], 0.01 * last)
        lead = (drivers.index - drivers.index[0]).to_numpy()
        return with_interval(np.log(levels), self.deviation * np.sqrt(1 + lead / self.tests), self.tests, drivers.index)


def _network_inputs(drivers: pd.DataFrame) -> np.ndarray:
    return drivers.to_numpy(float) if len(drivers.columns) else drivers.index.to_numpy(float)[:, None]


def _fit(
    sewage: pd.Series, drivers: pd.DataFrame, recipe: Recipe | None, seed: int, tested: pd.DataFrame | None = None
) -> Growth | _OnLevels:
    if recipe is None:
        return Growth.fit(sewage, drivers.loc[sewage.index])
    network = Published.fit(
        recipe, _network_inputs(drivers.loc[sewage.index]), sewage.to_numpy(float)[:, None], False, seed
    )
    errors = np.zeros(1) if tested is None else np.log(tested["forecast"] / tested["observed"])
    return _OnLevels(network, float(np.sqrt(np.mean(errors**2))), len(errors))


def _backtest(sewage: pd.Series, drivers: pd.DataFrame, recipe: Recipe | None, seed: int) -> pd.DataFrame:
    """Forecast the later years from earlier ones, with the true drivers. A network is tested from one origin only."""
    count = len(sewage)
    cuts = range(max(3, count // 3), count) if recipe is None else [max(3, 2 * count // 3)]
    pieces = []
    for cut in cuts:
        early, later = sewage.iloc[:cut], drivers.iloc[cut - 1 :]
        path = _fit(early, drivers, recipe, seed).project(early.iloc[-1], later, 0 * later)
        lead = path.index - early.index[-1]
        line = early.iloc[-1] + lead * (early.iloc[-1] - early.iloc[0]) / (early.index[-1] - early.index[0])
        path = path.assign(origin=early.index[-1], lead=lead, observed=sewage.iloc[cut:], straight_line=line)
        pieces.append(path.reset_index()[["origin", "year", "lead", "observed", "forecast", "straight_line"]])
    return pd.concat(pieces, ignore_index=True)


def _with_planning_figures(
    path: pd.DataFrame, name: str, drivers: pd.DataFrame, coefficient: float, peaking: float | None
) -> pd.DataFrame:
    days = 1 if usual.is_daily(name) else 365
    if (daily := usual.usual_daily_flow(drivers, coefficient)) is not None and not usual.is_peak(name):
        if usual.names_volume_unit(name):
            path["usual"] = daily * days / usual.multiple_in(name)
        else:
            path["usual_m3_per_day"] = daily
    if peaking:
        path["design_flow"] = path["forecast"] / days * (1 if usual.is_peak(name) else peaking)
    return path


def _findings(sewage: pd.Series, tested: pd.DataFrame) -> list[str]:
    ours, line = (
        number_measures(tested["observed"].to_numpy(), tested[name].to_numpy())
        for name in ("forecast", "straight_line")
    )
    texts = [
        _(
            "Backtest of {name} with the true drivers, up to {reach} years ahead: mean error {ours:.1%} (largest "
            "{worst:.1%}), against {line:.1%} for a straight line.",
            name=sewage.name,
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
                name=sewage.name,
                year=year,
                change=np.expm1(growth[year]),
            )
        )
    return texts


def _steps_in_drivers(futures: list[pd.DataFrame], past: pd.DataFrame) -> list[str]:
    steps = [(name, sudden_steps(path, past[name])) for future in futures for name, path in future.items()]
    found = dict.fromkeys(f"{name} {year}" for name, step in steps for year in step.index[step != 0])
    text = _(
        "A sudden step in reported water use is often a change of counting, so it is phased in over {n} years: "
        "{steps}.",
        n=PHASE_IN_YEARS,
        steps=listed(found),
    )
    return [text] if found else []


def _assumptions(
    table: pd.DataFrame,
    scenarios: dict[str, pd.DataFrame],
    drivers: pd.DataFrame,
    coefficient: float,
    recipe: Recipe | None,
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
        name
        for name in drivers
        if any(name not in given or not given[name].dropna().index.max() >= end for given in scenarios.values())
    ]:
        texts.append(
            _("Taken from their own fading trends, as the table of drivers shows: {names}.", names=listed(trending))
        )
    if {"usual", "usual_m3_per_day"} & set(table):
        texts.append(
            _("The usual figure is population x litres per head and day x {coefficient:g}.", coefficient=coefficient)
        )
    if "design_flow" in table:
        texts.append(_("The design flow is per day, in the target's own unit of volume."))
    if recipe:
        texts.append(
            _("The recipe {name} learns levels, so it cannot follow growth far beyond its history.", name=recipe.name)
        )
    return texts

"""What `plan` returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from clearwell.learning.members import Curve
from clearwell.listings import Listing, number_text
from clearwell.messages import _
from clearwell.planning.headings import driver_headings, forecast_headings, input_headings
from clearwell.results import Result
from clearwell.tables.described import Column


@dataclass(repr=False)
class Plan(Result):
    """`table` has the planning years. `paths` has every year, and always the columns `scenario` and `target`."""

    kind = "plan"

    table: pd.DataFrame
    paths: pd.DataFrame
    history: pd.DataFrame
    tables: dict[str, pd.DataFrame]
    curves: list[Curve]
    findings: list[str]
    notes: list[str]
    station: str | None  # or the province or city
    columns: Mapping[str, Column]  # the targets and drivers

    @property
    def headline(self) -> str:
        first = self.paths.iloc[0]
        end = self.paths[self.paths["year"] == self.table["year"].max()].iloc[0]
        past = self.history[first["target"]].dropna()
        text = _(
            "{name} is forecast at {value} in {year} (90% range {lower} to {upper}); it was {last} in {then}.",
            name=self.columns[end["target"]].label,
            value=number_text(end["forecast"]),
            year=end["year"],
            lower=number_text(end["lower"]),
            upper=number_text(end["upper"]),
            last=number_text(past.iloc[-1]),
            then=past.index[-1],
        )
        if "scenario" in self.table:
            text = _("Scenario {name}: {text}", name=end["scenario"], text=text)
        return _("{place}: {text}", place=self.station, text=text) if self.station else text

    @property
    def facts(self) -> Mapping[str, Any]:
        return {"station": self.station}

    @property
    def remarks(self) -> list[str]:
        return self.findings

    @property
    def details(self) -> Mapping[str, pd.DataFrame]:
        return self.tables

    @property
    def listings(self) -> list[Listing]:
        targets = [self.columns[name] for name in self.paths["target"].unique()]
        headings = forecast_headings(targets)
        assumed, tested = self.tables["drivers"], self.tables["backtest"]
        made = [Listing(_("Forecast for the planning years"), self.table, headings)]
        if drivers := [column for column in self.columns.values() if column not in targets]:
            shown = assumed.filter(["scenario", "year", *(column.name for column in drivers)])
            made.append(Listing(_("Drivers"), shown, driver_headings(drivers)))
        if len(targets) > 1:
            tested = tested[["target", *tested.columns.drop("target")]]
        else:
            tested = tested.drop(columns="target")
        made.append(Listing(_("Backtest"), tested, headings))
        if "elasticities" in self.tables:
            title = _("Growth of sewage for 1% of each driver")
            made.append(Listing(title, self.tables["elasticities"], input_headings(drivers, targets)))
        return made

    @property
    def on_screen(self) -> Listing:
        return self.listings[0]

"""What `plan` returns."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from clearwell.learning.members import Curve
from clearwell.listings import number_text
from clearwell.messages import _
from clearwell.results import Result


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

    @property
    def headline(self) -> str:
        first = self.paths.iloc[0]
        end = self.paths[self.paths["year"] == self.table["year"].max()].iloc[0]
        past = self.history[first["target"]].dropna()
        text = _(
            "{name} is forecast at {value} in {year} (90% range {lower} to {upper}); it was {last} in {then}.",
            name=end["target"],
            value=number_text(end["forecast"]),
            year=end["year"],
            lower=number_text(end["lower"]),
            upper=number_text(end["upper"]),
            last=number_text(past.iloc[-1]),
            then=past.index[-1],
        )
        return _("Scenario {name}: {text}", name=end["scenario"], text=text) if "scenario" in self.table else text

    @property
    def remarks(self) -> list[str]:
        return self.findings

    @property
    def details(self) -> Mapping[str, pd.DataFrame]:
        return self.tables

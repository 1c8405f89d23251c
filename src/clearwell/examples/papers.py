"""`clearwell reproduce`: the papers' experiments, with their figures beside ours."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import pandas as pd
import plotly.graph_objects as go

from clearwell import progress
from clearwell.errors import InputError
from clearwell.examples import cod, dosing_paper, groundwater, sewage, taihu
from clearwell.examples.findings import Findings, OwnData
from clearwell.learning.choices import require_choice
from clearwell.learning.headings import component_listings, measure_headings
from clearwell.listings import Heading, Listing
from clearwell.messages import _, listed
from clearwell.results import Result
from clearwell.tables import Data

EXPERIMENTS: dict[str, Callable[[OwnData | None, int], Findings]] = {
    "pso-bp": cod.run,
    "ga-bp": groundwater.run,
    "pca-ga-bp": taihu.run,
    "ga-ann": sewage.run,
    "pso-rbf": dosing_paper.run,
}
_SAME_PAPER = {"bp": "pso-bp", "ga": "ga-bp", "ga-abpm": "ga-bp", "rbf": "pso-rbf"}


@dataclass(repr=False)
class Reproduction(Result):
    kind = "drawn"

    table: pd.DataFrame
    figures: list[go.Figure]
    tables: dict[str, pd.DataFrame]
    notes: list[str]

    @property
    def headline(self) -> str:
        return _(
            "{names}: {same} of {all} figures rest on the papers' printed data and can be compared.",
            names=listed(self.table["experiment"].unique()),
            same=self.table["comparable"].sum(),
            all=len(self.table),
        )

    @property
    def remarks(self) -> list[str]:
        if self.table["comparable"].all():
            return []
        return [
            _(
                "The others cannot: the papers do not print that data, and timings depend on the machine. Ours come "
                "from the data named."
            )
        ]

    @property
    def details(self) -> Mapping[str, pd.DataFrame]:
        return self.tables

    @property
    def listings(self) -> list[Listing]:
        titles = {
            "experiment": _("Experiment"),
            "measure": _("Measure"),
            "paper": _("Paper"),
            "ours": _("Ours"),
            "data": _("Data"),
            "comparable": _("Comparable"),
        }
        headings = {name: Heading(title) for name, title in titles.items()}
        listings = [Listing(_("The papers' figures and ours"), self.table, headings)]
        if "eigenvalues" in self.tables:
            listings += component_listings(self.tables)
        if "measures" in self.tables:
            errors = measure_headings(_("the target's unit"))
            errors["target"] = Heading(_("Target"), words=sewage.target_title)
            listings.append(Listing(_("Errors on the later years"), self.tables["measures"], errors))
        return listings


def reproduce(
    name: str | None = None, *, data: Data | None = None, target: str | None = None, seed: int = 0
) -> Reproduction:
    """Run one paper's experiment, or all five. With `data` and `target`, your own table replaces the simulated one."""
    names = list(EXPERIMENTS) if name is None else [_SAME_PAPER.get(name, name)]
    require_choice("name", names[0], EXPERIMENTS)
    if (data is None) != (target is None) or (data is not None and name is None):
        raise InputError(_("To run on your own file, give `name`, `data` and `target`."))
    found = {}
    for done, each in enumerate(names):
        with progress.share(done / len(names), (done + 1) / len(names)):
            found[each] = EXPERIMENTS[each](None if data is None or target is None else OwnData(data, target), seed)
    table = pd.DataFrame({"experiment": each, **row} for each, findings in found.items() for row in findings.rows)
    for each, findings in found.items():
        for figure in findings.figures:
            figure.layout.title.text = f"{each}: {figure.layout.title.text}"
    tables = {name: table for findings in found.values() for name, table in findings.tables.items()}
    figures = [figure for findings in found.values() for figure in findings.figures]
    return Reproduction(table, figures, tables, [note for findings in found.values() for note in findings.notes])

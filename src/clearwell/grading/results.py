"""What `grade` returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from clearwell.grading.classes import NONE
from clearwell.grading.indices import ccme_index
from clearwell.grading.periods import Assessed, summarise
from clearwell.grading.verdicts import grade_text
from clearwell.messages import _, listed, ngettext
from clearwell.results import Result
from clearwell.water.standards import Standard


@dataclass(repr=False)
class Grades(Result):
    """`table` has a row per sample. `details` adds `periods`, `ccme`, and with a register `basins` and `cities`."""

    kind = "grades"

    table: pd.DataFrame
    notes: list[str]
    cautions: list[str]
    assessed: Assessed
    period: str | None
    register: pd.DataFrame | None

    @property
    def standard(self) -> Standard:
        return self.assessed.rules.river

    @cached_property
    def counts(self) -> dict[str, int]:
        found = self.table["grade"].value_counts()
        return {label: int(found[label]) for label in self.standard.labels if label in found}

    @cached_property
    def _items_measured(self) -> np.ndarray:
        counts = np.sum(
            [np.zeros(len(self.table), int), *(item.rank != NONE for item in self.assessed.classed.values())], axis=0
        )
        return counts[counts > 0]

    @property
    def headline(self) -> str:
        title, graded = self.standard.title, self.table.loc[self.table["grade"] != "", ["verdict", "flagged"]]
        if graded.empty:
            return _("No sample has a reading that {standard} grades.", standard=title)
        if len(graded) == 1:
            return _("By {standard}: {verdict}.", standard=title, verdict=graded["verdict"].iloc[0])
        fewest, most = self._items_measured.min(), self._items_measured.max()
        text = _(
            "{count:,} samples by {standard}, on {items} of {total} items: {grades}",
            count=len(graded),
            standard=title,
            items=most if fewest == most else _("{first} to {last}", first=fewest, last=most),
            total=len(self.standard.items),
            grades=listed(_("{n:,} {grade}", n=n, grade=grade_text(label)) for label, n in self.counts.items()),
        )
        if flagged := int(graded["flagged"].ne("").sum()):
            text += ngettext("; {n} rests on a flagged reading", "; {n} rest on flagged readings", flagged)
        return text + _(".")

    @property
    def remarks(self) -> list[str]:
        texts, lakes = [], self.assessed.rules.is_lake
        if self.standard.water and lakes.all():
            texts.append(_("Every station was graded as a lake or reservoir."))
        elif self.standard.water and lakes.any():
            names = listed(self.table["station"][lakes].unique())
            texts.append(_("Graded as lakes or reservoirs: {names}. The others were graded as rivers.", names=names))
        elif self.standard.water:
            texts.append(_("Every station was graded as a river. Name lakes and reservoirs with `lake`."))
        if unconfirmed := int(self.table["uncertain"].ne("").sum()):
            texts.append(_("Grades that could be worse than shown (see the column uncertain): {n:,}.", n=unconfirmed))
        if ungraded := int(self.table["grade"].eq("").sum()):
            texts.append(_("Samples with nothing to grade: {n:,}.", n=ungraded))
        measured = {key for key, item in self.assessed.classed.items() if (item.rank != NONE).any()}
        if never := [key for key in self.standard.items if key not in measured]:
            texts.append(_("Not measured in any sample: {names}.", names=listed(never, 50)))
        return texts + self.cautions

    @property
    def facts(self) -> Mapping[str, Any]:
        return {"standard": self.standard.key, "counts": self.counts}

    @cached_property
    def details(self) -> Mapping[str, pd.DataFrame]:
        keys, classed = self.assessed.keys, self.assessed.classed
        tables = summarise(self.assessed, self.period or "month", self.register) if "time" in keys else {}
        if classed:
            reference = self.standard.labels.index(self.standard.reference)
            tables["ccme"] = ccme_index(keys.filter(["station", "sample_type"]), classed, reference)
        return tables

    @property
    def shown(self) -> pd.DataFrame:
        table = self.details.get("periods", self.table) if self.period else self.table
        names = ["station", "sample_type", "time", "period", "samples", "provisional", "grade", "limiting"]
        shown = table.filter([*names, "meets_target", "network_grade", "uncertain", "flagged"])
        return shown.loc[:, shown.ne("").any()]

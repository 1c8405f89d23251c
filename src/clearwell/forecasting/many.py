"""The result of forecasting or backtesting several stations or targets."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clearwell.errors import InputError
from clearwell.forecasting.pieces import Work
from clearwell.messages import _, listed
from clearwell.results import Result
from clearwell.tables import Samples
from clearwell.tables.settings_files import find_standard


@dataclass(repr=False)
class Many(Result):
    """`table` has every series' rows. `overview` has one row for each, the riskiest first; `failed` lists the rest."""

    kind = "many"

    table: pd.DataFrame
    overview: pd.DataFrame
    failed: pd.DataFrame
    grades: pd.DataFrame
    work: Work
    notes: list[str]

    @property
    def _warned(self) -> pd.DataFrame:
        return (
            self.overview[self.overview["first_crossing"].notna()]
            if "first_crossing" in self.overview
            else self.overview[:0]
        )

    def names(self, rows: pd.DataFrame) -> list[str]:
        return [
            " ".join(row)
            for row in rows.filter(
                ["station", "target"][: 1 + (len(self.work.targets) > 1 or "station" not in rows)]
            ).to_numpy()
        ]

    @property
    def headline(self) -> str:
        count = len(self.overview)
        if self.work.job == "backtest":
            return _(
                "Backtest of {n:,} series: the median error is {ratio:.2f} of that of repeating the last reading.",
                n=count,
                ratio=self.overview["ratio"].median(),
            )
        if len(self._warned):
            text = _(
                "Warning for {warned:,} of {n:,} series: {names}.",
                warned=len(self._warned),
                n=count,
                names=listed(self.names(self._warned), 5),
            )
            return f"{text} {self.work.request.action}".strip()
        if "p_exceed" in self.overview:
            return _(
                "No warning for any of {n:,} series; the highest chance of crossing is {chance:.0%}.",
                n=count,
                chance=self.overview["p_exceed"].max(),
            )
        return _(
            "{n:,} series were forecast. Those heading furthest toward the bad end of their own history come first.",
            n=count,
        )

    @property
    def remarks(self) -> list[str]:
        texts = [
            _("Left out: {name}. {reason}", name=name, reason=reason)
            for name, reason in zip(self.names(self.failed[:10]), self.failed["reason"], strict=False)
        ]
        if len(self.failed) > len(texts):
            texts.append(_("In all, {n:,} series were left out; the export lists them.", n=len(self.failed)))
        if cautioned := int(self.overview["cautions"].ne("").sum()):
            texts.append(_("Series with a caution, which the overview in the export gives: {n:,}.", n=cautioned))
        if len(self.grades):
            standard = find_standard(self.work.request.standard)
            worst = max(self.grades["grade"], key=standard.labels.index)
            texts.append(
                _(
                    "The worst forecast grade by {standard}, on the forecast items alone, is {grade}.",
                    standard=standard.title,
                    grade=worst,
                )
            )
        return texts

    @property
    def facts(self) -> Mapping[str, Any]:
        return {
            "job": self.work.job,
            "warned": len(self._warned) > 0,
            "series": len(self.overview),
            "left_out": len(self.failed),
        }

    @property
    def shown(self) -> pd.DataFrame:
        return self.overview.drop(columns="cautions")

    @property
    def details(self) -> Mapping[str, pd.DataFrame]:
        return {"overview": self.overview, "grades": self.grades, "failed": self.failed}


def gather(samples: Samples, work: Work, pieces: list[pd.DataFrame]) -> Many:
    good = [piece for piece in pieces if "reason" not in piece.attrs]
    failed = pd.DataFrame(
        [piece.attrs for piece in pieces if "reason" in piece.attrs], columns=["station", "target", "reason"]
    )
    if not good:
        raise InputError(failed["reason"].iloc[0])
    overview = pd.DataFrame([piece.attrs for piece in good]).dropna(axis=1, how="all")
    risk = [name for name in ("p_exceed", "share_better_before", "ratio") if name in overview]
    overview = overview.sort_values(risk, ascending=False, kind="stable", ignore_index=True)
    table = pd.concat([piece.assign(target=piece.attrs["target"]) for piece in good], ignore_index=True)
    table.attrs = {}
    keys = [name for name in ("station", "target") if name in table and (name == "station" or len(work.targets) > 1)]
    table = table[[*keys, *table.columns.drop(["station", "target"], errors="ignore")]]
    grades = _forecast_grades(table, work) if work.job == "forecast" and "target" in keys else pd.DataFrame()
    if len(grades):
        table = table.merge(grades.drop(columns="limiting"), how="left")
    return Many(
        table,
        overview,
        failed.dropna(axis=1, how="all") if len(failed) else failed,
        grades,
        work,
        samples.provenance,
    )


def _forecast_grades(table: pd.DataFrame, work: Work) -> pd.DataFrame:
    """The worst class among the targets' forecasts, at each time for which all of them have one."""
    standard = find_standard(work.request.standard)
    graded = [name for name in work.targets if "" in standard.limits.get(name, ())]
    wide = table.pivot(
        index=[name for name in ("station", "time") if name in table], columns="target", values="forecast"
    )
    if not graded or (wide := wide.reindex(columns=graded).dropna()).empty:
        return pd.DataFrame()
    ranks = np.column_stack([standard.limits[name][""].rank(wide[name].to_numpy()) for name in graded])
    worst = ranks.max(axis=1, keepdims=True)
    limiting = [", ".join(np.array(graded)[row]) for row in (ranks == worst) & (worst > 0)]
    return wide.index.to_frame(index=False).assign(grade=np.array(standard.labels)[worst[:, 0]], limiting=limiting)

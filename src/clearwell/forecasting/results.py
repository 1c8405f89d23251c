"""What `forecast` and `backtest` return."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Generic, Self

import numpy as np
import pandas as pd

from clearwell.forecasting import simple
from clearwell.forecasting.forecaster import LEAST_TO_TRAIN, Fitted
from clearwell.forecasting.headings import headings, subject_text
from clearwell.forecasting.limits import Alert, WarningLimit, reliability
from clearwell.listings import Listing, number_text, time_text
from clearwell.messages import _
from clearwell.results import Result
from clearwell.water.headings import indicator_name
from clearwell.water.indicators import LOW_IS_BAD


@dataclass(frozen=True)
class Skill:
    """How forecasts fared on readings that they had not seen."""

    forecasts: int
    mae: float
    mae_last_reading: float
    ratio: float
    coverage: float

    @classmethod
    def of(cls, table: pd.DataFrame, last: np.ndarray) -> Self:
        scored = table["observed"].notna().to_numpy()
        rows = table[scored]
        error, naive = (float((rows["observed"] - guess).abs().mean()) for guess in (rows["forecast"], last[scored]))
        inside = rows["observed"].between(rows["lower"], rows["upper"])[rows["lower"].notna()]
        return cls(len(rows), error, naive, error / naive if naive else np.nan, float(inside.mean()))

    @property
    def text(self) -> str:
        if not self.forecasts:
            return _("There are no later readings to test it on.")
        text = _(
            "On {count:,} held-out forecasts its mean error was {error}, against {naive} for repeating the last "
            "reading",
            count=self.forecasts,
            error=number_text(self.mae),
            naive=number_text(self.mae_last_reading),
        )
        if self.ratio < 0.995:
            text += _(" ({gain:.0%} less)", gain=1 - self.ratio)
        elif self.ratio > 1.005:
            text += _(" ({loss:.0%} more)", loss=self.ratio - 1)
        if np.isnan(self.coverage):
            return text + _(".")
        return text + _("; the 90% range held {share:.0%} of the readings.", share=self.coverage)


@dataclass(repr=False)
class _OfSeries(Result, Generic[Fitted]):
    table: pd.DataFrame
    label: str
    station: str | None
    sample_type: str | None
    limit: WarningLimit | None
    model: Fitted
    history: pd.Series
    skill: Skill
    notes: list[str]
    cautions: list[str]

    @property
    def subject(self) -> str:
        return subject_text(self.label, self.station, self.sample_type)

    @property
    def _limit_remarks(self) -> list[str]:
        return [self.limit.remark(indicator_name(self.model.target))] if self.limit else []

    def _listing(self, title: str, table: pd.DataFrame) -> Listing:
        return Listing(title, table, headings(self.model.unit))

    @property
    def facts(self) -> Mapping[str, Any]:
        return {
            "target": self.model.target,
            "unit": self.model.unit,
            "station": self.station,
            "sample_type": self.sample_type,
            "limit": asdict(self.limit) if self.limit else None,
            "skill": asdict(self.skill),
        }


@dataclass(repr=False)
class Forecast(_OfSeries[Fitted]):
    """`method` is "blend", or the simple answer that it fell back to.

    `held_out` is the recent record behind `skill`.
    """

    kind = "forecast"

    method: str
    weights: dict[str, float]
    held_out: pd.DataFrame
    alert: Alert | None

    @property
    def headline(self) -> str:
        return _("{subject}: {warning}", subject=self.subject, warning=self.alert.text) if self.alert else self._outlook

    @property
    def _outlook(self) -> str:
        end = self.table.iloc[-1]
        return _(
            "{subject} is forecast at {value} on {time} (90% range {lower} to {upper}); it was {last} on {then}.",
            subject=self.subject,
            value=number_text(end["forecast"]),
            time=time_text(end["time"]),
            lower=number_text(end["lower"]),
            upper=number_text(end["upper"]),
            last=number_text(self.history.iloc[-1]),
            then=time_text(self.history.index[-1]),
        )

    @property
    def remarks(self) -> list[str]:
        if self.method == "blend":
            method = _("Method: a blend of swarm-started networks, trees, a linear model and simple answers.")
        elif self.method not in simple.NAMES:
            method = _("Method: the published recipe {name}, with no fallback.", name=self.method)
        elif self.model.members is not None:
            method = _(
                "The trained models did not beat the simple answers on held-out readings, so this falls back to "
                "{answer}.",
                answer=simple.described(self.method),
            )
        elif self.model.readings < LEAST_TO_TRAIN:
            method = _(
                "The history is short ({count} readings; training needs {least}), so this falls back to {answer}.",
                count=self.model.readings,
                least=LEAST_TO_TRAIN,
                answer=simple.described(self.method),
            )
        else:
            method = _(
                "The history has too little to learn from for this horizon, so this falls back to {answer}.",
                answer=simple.described(self.method),
            )
        outlook = [self._outlook] if self.alert else []  # without a limit it is the headline
        return [*outlook, *self._limit_remarks, method, self.skill.text, *self.cautions]

    @property
    def facts(self) -> Mapping[str, Any]:
        facts = {**super().facts, "method": self.method, "weights": self.weights}
        if alert := self.alert:
            first = alert.first and alert.first.isoformat()
            facts["warned"] = alert.first is not None
            facts["warning"] = {
                "verdict": alert.verdict,
                "p_exceed": alert.highest,
                "first": first,
                **asdict(alert.limit),
            }
        return facts

    @property
    def overview_row(self) -> dict[str, Any]:
        """This forecast in one row of plain values, for the overview of many."""
        falls = self.limit.high == np.inf if self.limit else self.model.target in LOW_IS_BAD
        worst = float(self.table["forecast"].min() if falls else self.table["forecast"].max())
        row: dict[str, Any] = {}
        if alert := self.alert:
            row = {
                "warning": alert.verdict,
                "p_exceed": alert.highest,
                "first_crossing": alert.first and time_text(alert.first),
            }
        return row | {
            "last_time": time_text(self.history.index[-1]),
            "last_reading": float(self.history.iloc[-1]),
            "worst_forecast": worst,
            "share_better_before": float((self.history > worst if falls else self.history < worst).mean()),
            "method": self.method,
            "ratio": self.skill.ratio,
            "cautions": " ".join(self.cautions),
        }

    @property
    def listings(self) -> list[Listing]:
        return [self._listing(_("Forecast"), self.table)]

    @property
    def on_screen(self) -> Listing:
        """The headline has just named the station."""
        return replace(self.listings[0], table=self.table.drop(columns=["station", "sample_type"], errors="ignore"))


@dataclass(repr=False)
class Backtest(_OfSeries[Fitted]):
    """`last` is the reading at each row's origin."""

    kind = "backtest"

    last: np.ndarray
    warning_scores: dict[str, float] = field(default_factory=dict)

    @property
    def headline(self) -> str:
        return _(
            "Backtest of {subject} from {start}, {horizon} ahead. {skill}",
            subject=self.subject,
            start=time_text(self.table["origin"].iloc[0]),
            horizon=self.model.step.text(self.model.horizon),
            skill=self.skill.text,
        )

    @property
    def remarks(self) -> list[str]:
        if self.limit is None or not self.skill.forecasts:
            return self._limit_remarks + self.cautions
        scores = self.warning_scores
        texts = [
            _(
                "Warnings of going {range}: Brier score {brier:.3f}, against {brier_past_frequency:.3f} for the past "
                "frequency and {brier_no_change:.3f} for no change (lower is better). Hits: {hits:,}. Misses: "
                "{misses:,}. "
                "False alarms: {false_alarms:,}. New crossings warned of: {new_crossings_warned:,} of "
                "{new_crossings:,}.",
                range=self.limit.text,
                **scores,
            )
        ]
        if scores["new_crossings_warned"]:
            texts.append(
                _(
                    "Their mean lead was {lead:.1f} steps of {step}.",
                    lead=scores["mean_lead_steps"],
                    step=self.model.step.text(),
                )
            )
        return self._limit_remarks + texts + self.cautions

    @property
    def facts(self) -> Mapping[str, Any]:
        facts = dict(super().facts)
        if self.limit:
            facts["warnings"] = self.warning_scores
        return facts

    @property
    def overview_row(self) -> dict[str, Any]:
        return asdict(self.skill) | self.warning_scores | {"cautions": " ".join(self.cautions)}

    @property
    def details(self) -> Mapping[str, pd.DataFrame]:
        steps = self.table.groupby("step").indices
        skills = [{"step": step, **asdict(Skill.of(self.table.iloc[at], self.last[at]))} for step, at in steps.items()]
        details = {"by_step": pd.DataFrame(skills)}
        if self.limit:
            details["reliability"] = reliability(self.limit, self.table)
        return details

    @property
    def listings(self) -> list[Listing]:
        titles = {"by_step": _("Errors by step"), "reliability": _("How often warnings came true")}
        summaries = [self._listing(titles[name], table) for name, table in self.details.items()]
        return [*summaries, self._listing(_("Every forecast"), self.table)]

    @property
    def on_screen(self) -> Listing:
        return self.listings[0]

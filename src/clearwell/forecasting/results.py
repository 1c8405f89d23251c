"""What `forecast` and `backtest` return."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Generic, Self

import numpy as np
import pandas as pd

from clearwell.durations import HOUR
from clearwell.forecasting import simple
from clearwell.forecasting.alerts import Alert
from clearwell.forecasting.forecaster import Fitted
from clearwell.forecasting.headings import headings, subject_text
from clearwell.forecasting.limits import WarningLimit
from clearwell.forecasting.pooled import Pooled
from clearwell.forecasting.scores import reliability
from clearwell.forecasting.states import State
from clearwell.forecasting.track_record import TrackRecord
from clearwell.forecasting.training import LEAST_TO_TRAIN
from clearwell.listings import Listing, number_text, time_text
from clearwell.messages import _
from clearwell.results import Result
from clearwell.series.freshness import Newest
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
    def of(
        cls, observed: np.ndarray, forecast: np.ndarray, lower: np.ndarray, upper: np.ndarray, last: np.ndarray
    ) -> Self:
        scored = ~np.isnan(observed)
        if not scored.any():
            return cls(0, np.nan, np.nan, np.nan, np.nan)
        error, naive = (float(np.abs(observed - guess)[scored].mean()) for guess in (forecast, last))
        inside = ((lower <= observed) & (observed <= upper))[scored & ~np.isnan(lower)]
        coverage = float(inside.mean()) if len(inside) else np.nan
        return cls(int(scored.sum()), error, naive, error / naive if naive else np.nan, coverage)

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

    @property
    def _neighbours_text(self) -> str:
        """Such as "Main Street, 3 hours earlier"."""
        step = self.model.step
        texts = [
            _("{station}, {lag} earlier", station=each.station, lag=step.text(each.steps))
            if each.steps
            else _("{station}, at the same time", station=each.station)
            for each in self.model.design.neighbours
        ]
        return _("; ").join(texts)

    @property
    def _network_remarks(self) -> list[str]:
        if isinstance(pooled := self.model.members, Pooled):
            text = _(
                "One model was fitted across {n:,} stations; on their latest readings its error was {gain:.0%} less "
                "than their own medians'.",
                n=pooled.stations,
                gain=1 - pooled.ratio,
            )
            return [text]
        if self.model.design.neighbours:
            return [_("It also uses: {stations}.", stations=self._neighbours_text)]
        return []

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
            "neighbours": [
                {"station": each.station, "steps": each.steps, "hours": each.steps * self.model.step.length / HOUR}
                for each in self.model.design.neighbours
            ],
        }


@dataclass(repr=False)
class Forecast(_OfSeries[Fitted]):
    """`method` is "blend", "pooled", a recipe, or the simple answer that it fell back to."""

    kind = "forecast"

    method: str
    weights: dict[str, float]
    newest: Newest
    set_aside: pd.Series
    alert: Alert | None
    make_held_out: Callable[[], pd.DataFrame]

    @cached_property
    def held_out(self) -> pd.DataFrame:
        """The recent record behind `skill`."""
        return self.make_held_out()

    @property
    def state(self) -> State:
        """Without a limit, nothing can be called clear."""
        return self.alert.state if self.alert else "unknown"

    @property
    def headline(self) -> str:
        if self.alert is None:
            return f"{self._outlook} {self.newest.text}"
        texts = [_("{subject}: {warning}", subject=self.subject, warning=self.alert.text), self.newest.text]
        if self.state == "warning":
            texts.append(self.alert.limit.action)
        return " ".join(texts).strip()

    @property
    def _outlook(self) -> str:
        end = self.table.iloc[-1]
        return _(
            "{subject} is forecast at {value} on {time} (90% range {lower} to {upper}).",
            subject=self.subject,
            value=number_text(end["forecast"]),
            time=time_text(end["time"]),
            lower=number_text(end["lower"]),
            upper=number_text(end["upper"]),
        )

    @property
    def remarks(self) -> list[str]:
        texts = [self._method_text, *self._network_remarks, self.skill.text]
        if self.alert:  # without a limit, the outlook is the headline
            outlook = [self._outlook] if self.alert.has_chance else []
            texts = [*outlook, *self._limit_remarks, *texts, self.alert.track_record.text(self.model.step)]
        return texts + self.cautions

    @property
    def _method_text(self) -> str:
        if self.method == "blend":
            method = _("Method: a blend of swarm-started networks, trees, a linear model and simple answers.")
        elif self.method == "pooled":
            method = _("Method: simple answers, weighted as they have fared across the network.")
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
        return method

    @property
    def facts(self) -> Mapping[str, Any]:
        facts = {
            **super().facts,
            "method": self.method,
            "weights": self.weights,
            "state": self.state,
            "last_time": self.newest.sound_time.isoformat(),
            "stale": self.newest.is_old,
        }
        if alert := self.alert:
            facts["reason"] = alert.reason.name.lower()
            facts["warned"] = alert.state == "warning"
            facts["warning"] = {
                "verdict": alert.verdict,
                "p_any": alert.p_any if alert.has_chance else None,
                "p_exceed": alert.highest,
                "watch_level": alert.watch_level,
                "first": alert.first and alert.first.isoformat(),
                **asdict(alert.limit),
            }
            facts["track_record"] = asdict(alert.track_record)
        return facts

    @property
    def overview_row(self) -> dict[str, Any]:
        """This forecast in one row of plain values, for the overview of many."""
        falls = self.limit.is_minimum if self.limit else self.model.target in LOW_IS_BAD
        worst = float(self.table["forecast"].min() if falls else self.table["forecast"].max())
        row: dict[str, Any] = {}
        if alert := self.alert:
            row = {
                "state": alert.state,
                "why": alert.reason.name.lower(),
                "p_any": alert.p_any if alert.has_chance else np.nan,
                "warning": alert.verdict,
                "p_exceed": alert.highest if alert.has_chance else np.nan,
                "first_crossing": alert.first and time_text(alert.first),
                "crossings": alert.track_record.crossings,
                "told": alert.track_record.told,
                "mean_lead_steps": alert.track_record.mean_lead_steps,
                "quiet_origins": alert.track_record.quiet_origins,
                "false_watches": alert.track_record.false_alarms,
            }
        is_suspect = self.newest.is_doubted or self.newest.is_old or self.newest.is_alone
        return row | {
            "last_time": time_text(self.newest.shown[0]),
            "last_reading": self.newest.shown[1],
            "worst_forecast": worst,
            "share_better_before": float((self.history > worst if falls else self.history < worst).mean()),
            "method": self.method,
            "ratio": self.skill.ratio,
            "uses": self._neighbours_text or None,
            "cautions": " ".join([self.newest.text, *self.cautions] if is_suspect else self.cautions),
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
    track_record: TrackRecord | None = None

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
        texts = self._limit_remarks + self._network_remarks
        if self.track_record and self.skill.forecasts:
            scores = _(
                "The chances at single steps have a Brier score of {brier:.3f}, against {brier_past_frequency:.3f} for "
                "the past frequency and {brier_no_change:.3f} for no change (lower is better).",
                **self.warning_scores,
            )
            texts += [self.track_record.text(self.model.step), scores]
        return texts + self.cautions

    @property
    def facts(self) -> Mapping[str, Any]:
        facts = dict(super().facts)
        if self.track_record:
            facts |= {"warnings": self.warning_scores, "track_record": asdict(self.track_record)}
        return facts

    @property
    def overview_row(self) -> dict[str, Any]:
        row = asdict(self.skill) | self.warning_scores
        if record := self.track_record:
            row |= {"crossings": record.crossings, "told": record.told, "quiet_origins": record.quiet_origins}
            row["false_watches"] = record.false_alarms
        return row | {"uses": self._neighbours_text or None, "cautions": " ".join(self.cautions)}

    @property
    def details(self) -> Mapping[str, pd.DataFrame]:
        columns = [self.table[name].to_numpy() for name in ("observed", "forecast", "lower", "upper")] + [self.last]
        steps = self.table.groupby("step").indices
        skills = [{"step": step, **asdict(Skill.of(*(column[at] for column in columns)))} for step, at in steps.items()]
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

"""Early warning: the limit to watch, the warning in words, and how past warnings fared."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from clearwell.errors import InputError
from clearwell.listings import time_text
from clearwell.messages import _, listed
from clearwell.tables.samples import Column
from clearwell.tables.settings_files import find_standard

LOW_IS_BAD = ("do", "do_sat", "secchi")
LEAST_ERRORS = 15  # with fewer past errors at a step, its chance is little more than a guess
Verdict = Literal["likely", "unlikely", "too little data"]


@dataclass(frozen=True)
class Watch:
    """The range that the target should stay in, and the chance of leaving it that calls for action."""

    low: float
    high: float
    threshold: float
    action: str

    @classmethod
    def of(
        cls, target: Column, limit: float | str, standard: Any, below: bool | None, threshold: float, action: str
    ) -> Self:
        if not 0 < threshold < 1:
            raise InputError(_("`threshold` is a chance between 0 and 1, such as 0.3."))
        try:
            value = float(limit)
        except ValueError:
            return cls(*_class_range(target, str(limit), standard), threshold, action)
        if not np.isfinite(value):
            raise InputError(_("`limit` takes a number or a class, such as 6 or III."))
        if below is None:
            below = target.key in LOW_IS_BAD or (target.key == "ph" and value < 7)
        return cls(value, np.inf, threshold, action) if below else cls(-np.inf, value, threshold, action)

    def crossed(self, values: Any) -> Any:
        return (values < self.low) | (values > self.high)

    @property
    def text(self) -> str:
        if np.isfinite([self.low, self.high]).all():
            return _("outside {low:g} to {high:g}", low=self.low, high=self.high)
        return _("above {high:g}", high=self.high) if self.high < np.inf else _("below {low:g}", low=self.low)


def _class_range(target: Column, label: str, standard: Any) -> tuple[float, float]:
    rules = find_standard(standard)
    rank = rules.rank_of(label)
    if rank is None or rank == len(rules.classes):
        raise InputError(
            _(
                "`limit` takes a number, or a class of {standard}: {classes}.",
                standard=rules.title,
                classes=listed(rules.classes),
            )
        )
    limits = {**rules.limits, **rules.beside}.get(target.name)
    if limits is None:
        raise InputError(
            _(
                "{standard} has no limit for {name}. Give `limit` as a number, or name the indicator with `columns`.",
                standard=rules.title,
                name=target.name,
            )
        )
    return max(limit.low[rank] for limit in limits.values()), min(limit.high[rank] for limit in limits.values())


@dataclass(frozen=True)
class Alert:
    watch: Watch
    verdict: Verdict
    highest: float
    first: pd.Timestamp | None  # when the chance first reaches the threshold

    @classmethod
    def of(cls, watch: Watch, table: pd.DataFrame, errors_seen: np.ndarray) -> Self:
        reached = table["time"][table["p_exceed"] >= watch.threshold]
        first = reached.iloc[0] if len(reached) else None
        sure = errors_seen >= LEAST_ERRORS
        warned = (table["p_exceed"][sure] >= watch.threshold).any()
        verdict: Verdict = "likely" if warned else "unlikely" if sure.all() else "too little data"
        return cls(watch, verdict, float(table["p_exceed"].max()), first)

    @property
    def text(self) -> str:
        blanks = {"range": self.watch.text, "chance": f"{min(max(self.highest, 0.01), 0.99):.0%}"}
        if self.verdict == "unlikely":
            return _("Going {range} is unlikely: the chance at any one step is at most {chance}.", **blanks)
        if self.verdict == "likely" and self.first is not None:
            text = _(
                "Going {range} is likely from {time}: the chance reaches {chance}.",
                time=time_text(self.first),
                **blanks,
            )
        else:
            text = _(
                "There is too little data to say whether it will go {range}; a rough chance is {chance}.", **blanks
            )
        return f"{text} {self.watch.action}".strip() if self.first is not None else text


def warning_scores(watch: Watch, table: pd.DataFrame, last: np.ndarray, past_share: np.ndarray) -> dict[str, float]:
    """Score a backtest's rows. `last` and `past_share` are each row's reading and crossing rate as of its origin."""
    scored = table["observed"].notna().to_numpy()
    rows, was_out, past_share = table[scored], watch.crossed(last[scored]), past_share[scored]
    out, warned = watch.crossed(rows["observed"]), rows["p_exceed"] >= watch.threshold
    # A new crossing is one whose latest earlier reading was inside. Its lead is the earliest warning from inside.
    nearest = rows.assign(was_out=was_out).sort_values("step").groupby("time").first()
    onsets = nearest.index[watch.crossed(nearest["observed"]) & ~nearest["was_out"]]
    leads = rows[warned & ~was_out & rows["time"].isin(onsets)].groupby("time")["step"].max()
    return {
        "brier": float(np.square(rows["p_exceed"] - out).mean()),
        "brier_past_frequency": float(np.square(past_share - out).mean()),
        "brier_no_change": float((was_out != out).mean()),
        "hits": int((warned & out).sum()),
        "misses": int((~warned & out).sum()),
        "false_alarms": int((warned & ~out).sum()),
        "new_crossings": len(onsets),
        "new_crossings_warned": len(leads),
        "mean_lead_steps": float(leads.mean()),
    }


def reliability(watch: Watch, table: pd.DataFrame) -> pd.DataFrame:
    """For each tenth of forecast chance, how often the limit was then crossed."""
    rows = table[table["observed"].notna()]
    tenths = rows.assign(crossed=watch.crossed(rows["observed"])).groupby((rows["p_exceed"] * 10).astype(int))
    summary = tenths.agg(p_exceed=("p_exceed", "mean"), crossed=("crossed", "mean"), forecasts=("step", "size"))
    return summary.reset_index(drop=True)

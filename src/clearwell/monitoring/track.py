"""The forecasts that were issued, beside the readings that then came."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from clearwell.durations import HOUR
from clearwell.errors import InputError
from clearwell.forecasting.results import Skill
from clearwell.messages import _
from clearwell.monitoring.archive.extracts import Archive, Place
from clearwell.monitoring.clock import FOREVER, as_seconds, as_times
from clearwell.monitoring.database import one
from clearwell.monitoring.issues import STEP, VALUES, Issue
from clearwell.monitoring.standing import TOLD
from clearwell.series.grid import Series, on_grid
from clearwell.series.observations import Observations
from clearwell.series.steps import Step
from clearwell.series.traces import Status

MOST_ISSUES = 1_000_000
SCORED_DAYS = 90  # a scorecard's usual period
_STEPS_BEFORE = 1000  # a reading is judged by those before it


@dataclass(frozen=True)
class Track:
    """One watch's issues at one step, oldest first."""

    archive: Archive
    place: Place
    target: str
    issues: list[Issue]

    @cached_property
    def step(self) -> Step:
        return Step.model_validate_json(self.issues[0].step)

    @cached_property
    def _series(self) -> Series | None:
        """A faulty reading is no outcome, here as in a backtest. A leap is one."""
        first = round(min(issue.origin for issue in self.issues) - _STEPS_BEFORE * self.step.length)
        last = round(max(issue.table["time"][-1] for issue in self.issues) + 10 * self.step.length)
        samples = self.archive.read([self.place], first, last, [self.target])
        if self.target not in samples.table:
            return None
        try:
            own = Observations.of(samples, self.archive.columns[self.target], self.archive.clock.standard_time)
            return on_grid(own.checked(), self.step, waits=bool(self.issues[0].waits))
        except InputError:  # its readings have been taken back
            return None

    def _observed_at(self, seconds: np.ndarray) -> np.ndarray:
        if (series := self._series) is None:
            return np.full(len(seconds), np.nan)
        values = np.r_[np.where(series.status == Status.FILLED, np.nan, series.with_leaps), np.nan]
        at = self.step.slots(as_times(seconds)) - series.first_slot
        return values[np.where((at >= 0) & (at < len(values)), at, -1)]

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each issue and step, with times as seconds."""
        steps = np.frombuffer(b"".join(issue.steps for issue in self.issues), STEP)
        sizes = [len(issue.table) for issue in self.issues]
        of_issue = pd.DataFrame(self.issues, columns=Issue._fields)[
            ["issued", "origin", "state", "last", "low", "high"]
        ]
        table = of_issue.iloc[np.repeat(np.arange(len(sizes)), sizes)].rename_axis("issue").reset_index()
        return table.assign(
            time=steps["time"],
            step=table.groupby("issue").cumcount() + 1,
            **{name: steps[name] for name in VALUES},
            observed=self._observed_at(steps["time"]),
        )

    def scores(self) -> dict[str, float]:
        """Of the first forecast for each stretch, at the times that were still to come. A later one has hindsight."""
        table = self.table
        start = table.groupby("issue")["time"].transform("min")
        table = table[table["issue"] == table.groupby(start)["issue"].transform("min")]
        ahead = table[table["time"] > table["issued"]]
        skill = Skill.of(*(ahead[name].to_numpy(float) for name in ("observed", "forecast", "lower", "upper", "last")))
        return vars(skill) | self._warning_scores(table[table["low"].notna()].astype({"low": float, "high": float}))

    def _warning_scores(self, table: pd.DataFrame) -> dict[str, float]:
        """A crossing is a reading beyond the limit after one inside it, at a time that some forecast covered."""
        series = self._series
        if table.empty or series is None:
            return {}

        def is_beyond(values: pd.Series) -> pd.Series:
            return (values < table["low"]) | (values > table["high"])

        known = np.flatnonzero(~np.isnan(series.with_leaps))
        slots = self.step.slots(as_times(table["time"].to_numpy())) - series.first_slot
        before = pd.Series(series.with_leaps[known[np.maximum(np.searchsorted(known, slots) - 1, 0)]], table.index)
        table = table.assign(slot=slots, crossed=is_beyond(table["observed"]), was_beyond=is_beyond(table["last"]))
        onsets = table[table["crossed"] & ~is_beyond(before)]
        told = onsets[onsets["state"].isin(TOLD) & (onsets["issued"] < onsets["time"])]
        leads = (told["time"] - told["issued"]).groupby(told["slot"]).max()
        issues = table.groupby("issue").agg(
            crossed=("crossed", "any"),
            was_beyond=("was_beyond", "first"),
            state=("state", "first"),
            end=("time", "max"),
            scored=("observed", "count"),
        )
        has_passed = issues["end"] <= as_seconds(series.read_at[series.read_slots[-1]]) + self.step.length / 2
        quiet = issues[has_passed & (issues["scored"] > 0) & ~issues["crossed"] & ~issues["was_beyond"]]
        return {
            "crossings": onsets["slot"].nunique(),
            "told": len(leads),
            "lead_hours": leads.mean() / HOUR,
            "quiet_origins": len(quiet),
            "false_alarms": int(quiet["state"].isin(TOLD).sum()),
        }


def tracks(
    archive: Archive, places: Sequence[Place], target: str | None, first: int, last: int = FOREVER
) -> Iterator[Track]:
    chosen = "place IN (SELECT value FROM json_each(?)) AND coalesce(?, target) = target"
    values, by_id = (json.dumps([place.id for place in places]), target), {place.id: place for place in places}
    count = f"SELECT count(*) FROM watches JOIN forecasts ON watch = id WHERE {chosen} AND issued BETWEEN ? AND ?"
    if one(archive.db, count, *values, first, last) > MOST_ISSUES:
        raise InputError(
            _("That is over {most:,} forecasts. Choose fewer stations or a shorter period.", most=MOST_ISSUES)
        )
    for watch in archive.db.execute(f"SELECT * FROM watches WHERE {chosen} ORDER BY place, id", values).fetchall():
        query = "SELECT * FROM forecasts WHERE watch = ? AND issued BETWEEN ? AND ? ORDER BY issued, origin"
        by_step: dict[tuple[str, bool], list[Issue]] = {}
        for issue in (Issue(*row) for row in archive.db.execute(query, (watch["id"], first, last))):
            by_step.setdefault((issue.step, issue.waits), []).append(issue)
        for issues in by_step.values():
            yield Track(archive, by_id[watch["place"]], watch["target"], issues)

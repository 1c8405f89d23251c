"""The result of forecasting or backtesting several stations or targets."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from clearwell.errors import InputError
from clearwell.forecasting.alerts import chance_text
from clearwell.forecasting.folders import SeriesKey
from clearwell.forecasting.forecast_grades import by_target, forecast_grades, graded
from clearwell.forecasting.headings import headings, subject_text
from clearwell.forecasting.limits import WarningLimit, standard_title
from clearwell.forecasting.states import STATES, State, worst
from clearwell.forecasting.tasks import Batch, Outcome
from clearwell.forecasting.track_record import TrackRecord
from clearwell.listings import Heading, Listing
from clearwell.messages import _, listed, ngettext
from clearwell.results import Result
from clearwell.tables import Samples
from clearwell.tables.described import Column
from clearwell.tables.settings_files import find_standard
from clearwell.water.headings import grade_heading, indicator_name
from clearwell.water.standards import Standard

_MOST_LEFT_OUT_NAMED = 10
_FOR_PROGRAMS = ["warning", "p_exceed"]  # of the overview; the state and `p_any` say it better
_OFF_SCREEN = ["limit", "cautions", "crossings", "told", "mean_lead_steps", "quiet_origins", "false_watches"]


@dataclass(repr=False)
class Many(Result):
    """`table` has every series' rows. `overview` has one row for each, the riskiest first; `failed` lists the rest."""

    kind = "many"

    table: pd.DataFrame
    overview: pd.DataFrame
    failed: pd.DataFrame
    grades: pd.DataFrame
    batch: Batch
    targets: dict[str, Column]
    limits: dict[SeriesKey, WarningLimit]
    standard: Standard
    notes: list[str]

    def _in_state(self, state: State) -> pd.DataFrame:
        if "state" not in self.overview:
            return self.overview.head(0)
        return self.overview[self.overview["state"] == state]

    @property
    def state(self) -> State:
        """The worst of the series that have a limit. One that was left out is unknown."""
        states = [state for state in STATES if len(self._in_state(state))]
        return worst([*states, "unknown"] if len(self.failed) else states)

    def limits_of(self, rows: pd.DataFrame) -> list[WarningLimit | None]:
        """Of each series among `rows` of the overview."""
        return [self.limits.get(SeriesKey(row.get("station"), row["target"])) for row in rows.to_dict("records")]

    @property
    def _limits_by_target(self) -> dict[str, list[WarningLimit]]:
        """Saved models may each have their own."""
        found: dict[str, dict[WarningLimit, None]] = {}
        for key, limit in self.limits.items():
            found.setdefault(key.target, {})[limit] = None
        return {target: list(limits) for target, limits in found.items()}

    def names(self, rows: pd.DataFrame) -> list[str]:
        """What people call each series among `rows` of the overview, or of those left out."""
        return [_name(len(self.targets), row.get("station"), row["target"]) for row in rows.to_dict("records")]

    def _shared(self, key: str) -> str | None:
        """The station or the sample type, where every series has the same."""
        if key in self.overview and self.overview[key].nunique(dropna=False) == 1:
            return self.overview[key].iloc[0]
        return None

    @property
    def subject(self) -> str:
        place = self._shared("station")
        if place is None and "station" in self.overview:
            place = ngettext("{n} station", "{n} stations", self.overview["station"].nunique())
        return subject_text(
            listed(column.label for column in self.targets.values()), place, self._shared("sample_type")
        )

    @property
    def headline(self) -> str:
        count = len(self.overview)
        if self.batch.job == "backtest":
            if self.overview["ratio"].isna().all():
                return _("Backtest of {n:,} series: none has later readings that changed, to test it on.", n=count)
            return _(
                "Backtest of {n:,} series: the median error is {ratio:.2f} of that of repeating the last reading.",
                n=count,
                ratio=self.overview["ratio"].median(),
            )
        if not self.limits:
            text = _(
                "{n:,} series were forecast. Those heading furthest toward the bad end of their own history "
                "come first.",
                n=count,
            )
            return f"{text} {self._last_time_text}"
        return " ".join([*self._state_texts, self._last_time_text, *self._actions])

    @property
    def _state_texts(self) -> list[str]:
        count = len(self.limits) + len(self.failed)
        if self.state == "clear":
            highest = chance_text(self.overview["p_any"].max())
            return [
                _(
                    "Clear for every series ({n:,}); the highest chance of crossing is {chance}.",
                    n=count,
                    chance=highest,
                )
            ]
        names = {state: self.names(self._in_state(state)) for state in STATES}
        names["unknown"] += self.names(self.failed)
        counted = {state: {"count": len(each), "n": count, "names": listed(each, 5)} for state, each in names.items()}
        texts: dict[State, str] = {
            "warning": _("Warning for {count:,} of {n:,} series: {names}.", **counted["warning"]),
            "watch": _("Watch for {count:,} of {n:,} series: {names}.", **counted["watch"]),
            "unknown": _("Cannot tell for {count:,} of {n:,} series: {names}.", **counted["unknown"]),
        }
        return [texts[state] for state in texts if names[state]]

    @property
    def _last_time_text(self) -> str:
        first, last = self.overview["last_time"].agg(["min", "max"])
        if first == last:
            return _("The last readings are of {time}.", time=last)
        return _("The last readings are of {first} to {last}.", first=first, last=last)

    @property
    def _actions(self) -> list[str]:
        warned = self.limits_of(self._in_state("warning"))
        return list(dict.fromkeys(limit.action for limit in warned if limit and limit.action))

    @property
    def _track_record_text(self) -> str:
        """Of all the series together. Their steps may differ, so the overview alone gives the leads."""
        sums = self.overview[["crossings", "told", "quiet_origins", "false_watches"]].sum().astype(int).to_dict()
        record = TrackRecord(sums["crossings"], sums["told"], np.nan, sums["quiet_origins"], sums["false_watches"])
        return record.text(None)

    @property
    def remarks(self) -> list[str]:
        texts = [_("Series: {subject}.", subject=self.subject)]
        for target, limits in self._limits_by_target.items():
            if len(limits) == 1:
                texts.append(limits[0].remark(indicator_name(target)))
            else:
                texts.append(
                    _("The limits of {name} differ by station; the overview gives each.", name=indicator_name(target))
                )
        if self.limits:
            texts.append(self._track_record_text)
            unlimited = self.overview[[limit is None for limit in self.limits_of(self.overview)]]
            is_partial = unlimited["target"].isin(self._limits_by_target)
            names = [
                *map(indicator_name, unlimited["target"][~is_partial].unique()),
                *self.names(unlimited[is_partial]),
            ]
            if names:
                texts.append(_("Without a limit, and so never warned of: {names}.", names=listed(names)))
        named = self.failed.head(_MOST_LEFT_OUT_NAMED)
        texts += [
            _("Left out: {name}. {reason}", name=name, reason=reason)
            for name, reason in zip(self.names(named), named["reason"], strict=True)
        ]
        if len(self.failed) > len(named):
            texts.append(_("In all, {n:,} series were left out; the export lists them.", n=len(self.failed)))
        if cautioned := int(self.overview["cautions"].ne("").sum()):
            texts.append(_("Series with a caution, which the overview in the export gives: {n:,}.", n=cautioned))
        if len(self.grades):
            lowest = max(self.grades["grade"], key=self.standard.labels.index)
            words = grade_heading("").words or str
            texts.append(
                _(
                    "The worst forecast grade by {standard}, on the forecast items alone, is {grade}.",
                    standard=standard_title(self.standard.title, self.standard.water),
                    grade=words(lowest),
                )
            )
        return texts

    @property
    def facts(self) -> Mapping[str, Any]:
        facts: dict[str, Any] = {
            "job": self.batch.job,
            "warned": self.state == "warning",
            "series": len(self.overview),
            "left_out": len(self.failed),
            "station": self._shared("station"),
            "sample_type": self._shared("sample_type"),
            "units": {name: column.unit for name, column in self.targets.items()},
            "limits": {name: asdict(limits[0]) for name, limits in self._limits_by_target.items() if len(limits) == 1},
        }
        if self.batch.job == "forecast":
            facts |= {"state": self.state, "states": {state: len(self._in_state(state)) for state in STATES}}
        return facts

    @property
    def details(self) -> Mapping[str, pd.DataFrame]:
        return {"overview": self.overview, "grades": self.grades, "failed": self.failed}

    @property
    def listings(self) -> list[Listing]:
        first, *others = self.targets.values()
        titles = headings("" if others else first.unit)
        highest = {"p_any": Heading(_("Chance of crossing"), format="share")}
        # A grade is of all the targets together, so beside one target's forecast it would mislead.
        forecasts = self.table.drop(columns="grade", errors="ignore")
        return [
            Listing(_("Overview, the riskiest first"), self._listed_overview(), titles | highest),
            self._listed_grades(),
            Listing(_("Every forecast"), self._with_units(forecasts), titles),
            Listing(_("Left out"), self.failed, titles),
        ]

    @property
    def on_screen(self) -> Listing:
        overview = self.listings[0]
        return replace(overview, table=overview.table.drop(columns=_OFF_SCREEN, errors="ignore"))

    def _with_units(self, table: pd.DataFrame) -> pd.DataFrame:
        table = table.copy(deep=False)
        if len(self.targets) > 1:
            units = {name: column.unit for name, column in self.targets.items()}
            table.insert(list(table).index("target") + 1, "unit", table["target"].map(units))
        return table

    def _listed_overview(self) -> pd.DataFrame:
        table = self._with_units(self.overview).drop(columns=_FOR_PROGRAMS, errors="ignore")
        if self.limits:
            limits = [limit.description if limit else None for limit in self.limits_of(table)]
            table.insert(list(table).index("cautions"), "limit", limits)
        if table["cautions"].eq("").all():
            table = table.drop(columns="cautions")
        return table.dropna(axis=1, how="all")

    def _listed_grades(self) -> Listing:
        """Each grade beside the forecasts that gave it."""
        table, titles = self.grades, headings("")
        if len(table):
            names = list(graded(self.targets, self.standard))
            values = by_target(self.table)[names].add_suffix("_forecast")
            table = table.join(values, on=values.index.names)
            titles |= {f"{name}_forecast": Heading(self.targets[name].label) for name in names}
        return Listing(_("Forecast grades"), table, titles)


def _name(targets: int, station: str | None, target: str) -> str:
    if not station:
        return indicator_name(target)
    if targets == 1:
        return station
    return _("{label} at {station}", label=indicator_name(target), station=station)


def gather(samples: Samples, batch: Batch, outcomes: list[Outcome]) -> Many:
    names = list(dict.fromkeys(outcome.key.target for outcome in outcomes))
    good = [outcome for outcome in outcomes if outcome.reason is None]
    if not good:
        raise InputError(
            _(
                "No series could be forecast. {name}: {reason}",
                name=_name(len(names), *outcomes[0].key),
                reason=outcomes[0].reason,
            )
        )
    failed = pd.DataFrame(
        [(*outcome.key, outcome.reason) for outcome in outcomes if outcome.reason is not None],
        columns=["station", "target", "reason"],
    )
    if len(failed):
        failed = failed.dropna(axis=1, how="all")
    targets = {name: samples.find(name) or Column(name, name) for name in names}
    limits = {SeriesKey(each.overview_row["station"], each.key.target): each.limit for each in good if each.limit}
    table, overview, grades = _joined(good), _overview(good), pd.DataFrame()
    standard = find_standard(batch.limit_options.standard)
    # A saved model's class may be of another standard than the one in use.
    is_one_standard = {(limit.standard, limit.water or "") for limit in limits.values() if limit.standard} <= {
        (standard.title, standard.water or "")
    }
    if len(targets) == 1:
        table = table.drop(columns="target")
    elif batch.job == "forecast" and is_one_standard:
        grades = forecast_grades(table, targets, standard)
    if len(grades):
        table = table.merge(grades.drop(columns="limiting"), how="left")
    notes = samples.provenance + _notes(len(targets), good)
    return Many(table, overview, failed, grades, batch, targets, limits, standard, notes)


def _joined(outcomes: list[Outcome]) -> pd.DataFrame:
    table = pd.concat([outcome.table.assign(target=outcome.key.target) for outcome in outcomes], ignore_index=True)
    keys = [name for name in ("station", "sample_type", "target") if name in table]
    return table[[*keys, *table.columns.drop(keys)]]


def _overview(outcomes: list[Outcome]) -> pd.DataFrame:
    overview = pd.DataFrame([outcome.overview_row for outcome in outcomes])
    empty = [name for name in overview if name != "ratio" and overview[name].isna().all()]
    # A series with no limit has fewer columns, and must not settle their order.
    fullest = max((outcome.overview_row for outcome in outcomes), key=len)
    overview = overview[[name for name in fullest if name not in empty]]
    risk = [name for name in ("p_any", "share_better_before", "ratio") if name in overview]
    overview = overview.sort_values(risk, ascending=False, kind="stable", ignore_index=True)
    if "state" not in overview:
        return overview
    ranks = {state: rank for rank, state in enumerate(STATES)}
    return overview.sort_values("state", key=lambda states: states.map(ranks), kind="stable", ignore_index=True)


def _notes(targets: int, outcomes: list[Outcome]) -> list[str]:
    """Each of the series' notes once, with their names unless it holds for all."""
    names: dict[str, list[str]] = {}
    for outcome in outcomes:
        for note in outcome.notes:
            names.setdefault(note, []).append(_name(targets, *outcome.key))
    return [
        note if len(series) == len(outcomes) else _("{names}: {note}", names=listed(series, 5), note=note)
        for note, series in names.items()
    ]

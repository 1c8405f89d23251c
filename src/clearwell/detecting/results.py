"""The result of `detect`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd

from clearwell.detecting.episodes import Episode
from clearwell.detecting.expecting import LEAST_DAYS, LEAST_READINGS
from clearwell.detecting.headings import headings
from clearwell.detecting.memory import Detector, Place
from clearwell.detecting.records import Record
from clearwell.detecting.river import River
from clearwell.detecting.sentences import amount_text, sentence
from clearwell.detecting.spills import SIZES, Trial
from clearwell.detecting.standing import Standing, Why, conditions, shifts
from clearwell.detecting.state import Kind, State
from clearwell.detecting.tabulating import Tables
from clearwell.listings import Listing, terminal_text
from clearwell.messages import _, listed, ngettext
from clearwell.results import Result
from clearwell.tables.wording import sample_type_name
from clearwell.water.headings import indicator_name

Model = TypeVar("Model", bound=Detector)
_EVENT_KINDS = ["event", "unsettled", "routine"]
_MOSTLY = 0.75
_MOST_TOLD, _MOST_ON_SCREEN = 5, 15


@dataclass(repr=False)
class Detection(Result, Generic[Model]):
    """`table` has a row for each reading, and `episodes` one for each event or fault. `model` goes on from here."""

    kind = "detection"

    table: pd.DataFrame
    model: Model
    records: list[Record]
    standings: list[Standing]
    tables: Tables
    river: River | None
    unused: list[str]  # columns of numbers
    unread: list[str]  # columns with nothing in them
    trials: Mapping[Place, list[Trial]] | None = None
    cautions: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @cached_property
    def episodes(self) -> pd.DataFrame:
        return self.tables.episodes(self.records, self.river)

    @cached_property
    def gravest_first(self) -> list[tuple[Record, Standing]]:
        pairs = zip(self.records, self.standings, strict=True)
        return sorted(pairs, key=lambda pair: (-pair[1].state, -len(_events(pair[0]))))

    @property
    def state(self) -> str:
        return max(standing.state for standing in self.standings).name.lower()

    def name_of(self, place: Place) -> str:
        if place.station and place.sample_type:
            return place.station + _(" ({names})", names=sample_type_name(place.sample_type))
        return place.station or (sample_type_name(place.sample_type) if place.sample_type else "")

    def _standing_text(self, record: Record, standing: Standing) -> str:
        texts = []
        if standing.episodes:
            first, others = standing.episodes[0], standing.episodes[1:3]
            texts.append(_opened(first, sentence(first, self.tables.clock)))
            if not first.is_fault:
                texts.append(self.tables.context(record, first, self.river))
            texts += [sentence(other, self.tables.clock) for other in others]
        if standing.why or not texts:
            texts.append(self._why_text(standing))
        text = " ".join(filter(None, texts))
        return _("{title}: {value}", title=name, value=text) if (name := self.name_of(record.place)) else text

    def _why_text(self, standing: Standing) -> str:
        time = self.tables.clock(standing.time) if np.isfinite(standing.time) else ""
        match standing.why:
            case Why.LEARNING:
                return _(
                    "Cannot tell: the record is too short to learn from. That takes {days} days and {n} readings.",
                    days=LEAST_DAYS,
                    n=LEAST_READINGS,
                )
            case Why.OLD:
                return _("Cannot tell how it is now: nothing has been read since {time}.", time=time)
            case Why.ALONE:
                return _(
                    "Cannot tell how it is now: the last row, of {time}, may be misdated. Check its date.",
                    time=time,
                )
            case Why.EARLIER:
                return _(
                    "Cannot tell: these rows are before the model's last, of {time}, so none was judged. Check them.",
                    time=time,
                )
            case Why.REPEATED:
                return _(
                    "Cannot tell how it is now: the last rows all have the time {time}. Check the logger's clock.",
                    time=time,
                )
            case Why.NO_SENSOR:
                return _("Cannot tell: no sensor that has been learnt was read at {time}.", time=time)
        return _("No event or fault is going on at {time}.", time=time)

    @property
    def headline(self) -> str:
        text = self._standing_text(*self.gravest_first[0])
        if len(self.records) > 1 and self.state == "normal":
            text = _("No event or fault is going on at any of the {n:,} stations.", n=len(self.records))
        events, faults = self.facts["events"], self.facts["faults"]
        if self.table.empty and self.state == "normal":
            return _("There are no new readings.") + " " + text
        if not events and not faults:
            return text
        counts = {
            "events": ngettext("{n} event", "{n} events", events),
            "faults": ngettext("{n} sensor fault", "{n} sensor faults", faults),
        }
        return text + " " + _("These readings have {events} and {faults}.", **counts)

    @property
    def remarks(self) -> list[str]:
        others = [pair for pair in self.gravest_first[1:] if pair[1].state != State.NORMAL]
        texts = [self._standing_text(*pair) for pair in others[:_MOST_TOLD]]
        if len(others) > _MOST_TOLD:
            texts.append(
                _("{n:,} more stations are not normal; see the table of stations.", n=len(others) - _MOST_TOLD)
            )
        texts += self._latest_event_texts() + self._sensor_texts()
        if self.trials is not None and not any(self.trials.values()):
            texts.append(_("The record has no quiet stretch long enough for a simulated spill."))
        elif self.trials is not None:
            texts.append(
                _("The spills in the last table and its figures are simulated. They change no state or episode above.")
            )
        return [*texts, *self.cautions]

    def _latest_event_texts(self) -> list[str]:
        """One that is over must not pass unseen behind a headline that says all is quiet now."""
        events = self.episodes[self.episodes["kind"].isin(["event", "unsettled"]) & self.episodes["end"].notna()]
        if events.empty:
            return []
        last = events.iloc[-1]
        text = " ".join(filter(None, [last["sentence"], last["context"]]))
        if name := self.name_of(Place(*(last.get(key, "") for key in Place._fields))):
            text = _("{title}: {value}", title=name, value=text)
        return [_("The last event that ended: {sentence}", sentence=text)]

    def _sensor_texts(self) -> list[str]:
        by_condition: dict[str, dict[str, None]] = {}
        for record in self.records:
            for channel, condition in conditions(record).items():
                group = condition if condition in ("context", "learning", "constant", "retired") else "watched"
                name = channel.title
                if group in ("learning", "constant", "retired") and len(self.records) > 1:
                    name += _(" ({names})", names=self.name_of(record.place))
                by_condition.setdefault(group, {})[name] = None
        by_condition["unused"] = dict.fromkeys(map(indicator_name, self.unused))
        by_condition["unread"] = dict.fromkeys(map(indicator_name, self.unread))
        by_condition["shifted"] = dict.fromkeys(self._shift_texts())
        names = {group: listed(found, 20) for group, found in by_condition.items()}.get
        texts = {
            "shifted": _(
                "These have not come back, and are now judged from their new level: {names}.", names=names("shifted")
            ),
            "watched": _("Watched: {names}.", names=names("watched")),
            "learning": _("Not watched yet, for want of readings: {names}.", names=names("learning")),
            "constant": _(
                "Watched, though they have never changed and may be stuck: {names}.", names=names("constant")
            ),
            "retired": _("No longer watched, after a month without readings: {names}.", names=names("retired")),
            "unread": _("Not watched, since they have no readings: {names}.", names=names("unread")),
            "context": _("Taken as context only: {names}.", names=names("context")),
            "unused": _("Not used: {names}. `sensors` and `context` change that.", names=names("unused")),
        }
        return [text for group, text in texts.items() if names(group)]

    def _shift_texts(self) -> list[str]:
        return [
            _(
                "{name} (from {usual} to {value})",
                name=" ".join(filter(None, [self.name_of(record.place), channel.title])),
                usual=amount_text(former, channel.unit),
                value=amount_text(level, channel.unit),
            )
            for record in self.records
            for channel, (former, level) in shifts(record).items()
        ]

    @property
    def facts(self) -> Mapping[str, Any]:
        states = [standing.state for standing in self.standings]
        return {
            "state": self.state,
            "states": {state.name.lower(): states.count(state) for state in State},
            "events": sum(len(_events(record)) for record in self.records),
            "faults": sum(len(_faults(record)) for record in self.records),
            "readings": len(self.table),
            "alarms_a_month": self.model.alarms_a_month,
        }

    @cached_property
    def _stations(self) -> pd.DataFrame:
        rows = [
            (
                record.place,
                {
                    "state": standing.state.name.lower(),
                    "last_time": standing.time if np.isfinite(standing.time) else None,
                    "events": len(_events(record)),
                    "faults": len(_faults(record)),
                    "sentence": self._standing_text(record, standing).removeprefix(
                        _("{title}: {value}", title=self.name_of(record.place), value="")
                    ),
                },
            )
            for record, standing in self.gravest_first
        ]
        return self.tables.frame(rows, ["state", "last_time", "events", "faults", "sentence"])

    @cached_property
    def details(self) -> Mapping[str, pd.DataFrame]:
        found = {
            "episodes": self.episodes,
            "changes": self.tables.changes(self.records),
            "stations": self._stations,
            "sensors": self.tables.sensors(self.records),
        }
        return found if self.trials is None else found | {"simulated_spills": self.tables.spills(self.trials)}

    @property
    def listings(self) -> list[Listing]:
        latest_first = self.episodes[::-1]
        is_event = latest_first["kind"].isin(_EVENT_KINDS)
        columns = [*self.tables.keys, "start", "kind", "sentence", "announced", "end"]
        tables = {
            _("Stations"): self._stations if len(self.records) > 1 else None,
            _("Events"): latest_first[is_event].filter([*columns, "context"]),
            _("Sensor faults"): latest_first[~is_event].filter(columns),
            _("How far each sensor moved"): self.details["changes"][::-1],
            _("What was learnt of each sensor"): self.details["sensors"],
            _("Readings in an event or a fault"): self.table[self.table["kind"] != ""],
            _("Simulated spills"): self.details.get("simulated_spills"),
        }
        return [Listing(title, table, headings()) for title, table in tables.items() if table is not None]

    @property
    def on_screen(self) -> Listing:
        """The latest episodes; spikes only where there is room."""
        is_minor = self.episodes["kind"] == "spike"
        shown = self.episodes.loc[is_minor[::-1].sort_values(kind="stable").index[:_MOST_ON_SCREEN].sort_values()]
        return Listing(_("Episodes"), shown.loc[:, :"sensors"], headings())

    @property
    def _smallest_noticed(self) -> Listing:
        """Or the largest that was tried, where none was."""
        spills = self.details["simulated_spills"]
        shown = spills[(spills["noticed"] >= _MOSTLY) | (spills["size"] == max(SIZES))]
        return Listing(_("Simulated spills"), shown.drop_duplicates([*self.tables.keys, "sensors"]), headings())

    def __repr__(self) -> str:
        lines = [self.headline, terminal_text(self.on_screen)]
        if len(self.episodes) > _MOST_ON_SCREEN:
            lines.append(
                _("... and {n:,} more episodes; a saved report has them all.", n=len(self.episodes) - _MOST_ON_SCREEN)
            )
        if self.trials:
            lines += [
                _("The smallest simulated spills that were mostly noticed:"),
                terminal_text(self._smallest_noticed),
            ]
        return "\n".join(filter(None, [*lines, *self.remarks]))


def _events(record: Record) -> list[Episode]:
    return [episode for episode in record.episodes if record.name_of(episode) in ("event", "unsettled")]


def _faults(record: Record) -> list[Episode]:
    return [episode for episode in record.episodes if episode.is_fault]


def _opened(episode: Episode, text: str) -> str:
    if episode.kind == Kind.JUMP:
        return _("Unconfirmed: {sentence}", sentence=text)
    if episode.kind in (Kind.MAINTENANCE, Kind.CALIBRATION):
        return _("Set aside: {sentence}", sentence=text)
    if episode.is_fault:
        return _("Sensor fault: {sentence}", sentence=text)
    return _("An event is going on: {sentence}", sentence=text)

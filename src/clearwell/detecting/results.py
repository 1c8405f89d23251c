"""The result of `detect`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd

from clearwell.detecting.episodes import Episode
from clearwell.detecting.headings import headings
from clearwell.detecting.memory import Detector, Place
from clearwell.detecting.records import Record
from clearwell.detecting.river import River
from clearwell.detecting.spills import SIZES, Trial
from clearwell.detecting.standing import Standing
from clearwell.detecting.state import State
from clearwell.detecting.summary import sensor_texts, standing_text
from clearwell.detecting.tabulating import Tables
from clearwell.listings import Listing, terminal_text
from clearwell.messages import _, ngettext
from clearwell.results import Result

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

    def _standing_text(self, record: Record, standing: Standing) -> str:
        def context(event: Episode) -> str:
            return self.tables.context(event, self.river.course(record, event) if self.river else None)

        return standing_text(standing, self.tables.clock, context)

    @property
    def headline(self) -> str:
        record, standing = self.gravest_first[0]
        text = record.place.titled(self._standing_text(record, standing))
        if len(self.records) > 1 and self.state == "normal":
            text = _("No event or fault is going on at any of the {n:,} stations.", n=len(self.records))
        events, faults = self.facts["events"], self.facts["faults"]
        if self.table.empty:
            return _("There are no new readings.") + " " + text if self.state == "normal" else text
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
        texts = [record.place.titled(self._standing_text(record, standing)) for record, standing in others[:_MOST_TOLD]]
        if len(others) > _MOST_TOLD:
            texts.append(
                _("{n:,} more stations are not normal; see the table of stations.", n=len(others) - _MOST_TOLD)
            )
        texts += self._latest_event_texts() + sensor_texts(self.records, self.unused, self.unread)
        if self.river and self.facts["events"] and not all(link.is_registered for link in self.model.links):
            texts.append(_("Which station is upstream was inferred from the readings. `register` settles it."))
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
        place = Place(*(last.get(key, "") for key in Place._fields))
        return [_("The last event that ended: {sentence}", sentence=place.titled(text))]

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
                    "sentence": self._standing_text(record, standing),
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

"""A detection's tables."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clearwell.detecting.episodes import Episode
from clearwell.detecting.feeds import times_of
from clearwell.detecting.memory import Place
from clearwell.detecting.records import Record
from clearwell.detecting.river import Course, River
from clearwell.detecting.sentences import amount_text, context_text, course_text, sentence
from clearwell.detecting.spills import Trial
from clearwell.detecting.standing import conditions, is_ready
from clearwell.detecting.state import RANGE, Kind, State
from clearwell.messages import listed
from clearwell.series.standard_time import StandardTime
from clearwell.tables.grid import text_array

_STATES = [state.name.lower() for state in State]
_KINDS = ["", *(kind.name.lower() for kind in Kind if kind)]
_TIMES = ("time", "start", "announced", "end", "due_downstream", "last_time")


def readings_table(table: pd.DataFrame, records: Sequence[Record]) -> pd.DataFrame:
    """In the order and with the index of the rows as they came."""
    is_told, scores = np.zeros(len(table), bool), np.full(len(table), np.nan)
    states, kinds, named = (np.zeros(len(table), np.int32) for _column in range(3))
    texts = [""]
    for record in records:
        at, verdicts = record.feed.positions, record.verdicts
        is_told[at], states[at], kinds[at], scores[at] = (
            record.is_told,
            verdicts.states,
            verdicts.kinds,
            verdicts.scores,
        )
        is_told[record.feed.ahead], states[record.feed.ahead] = True, State.UNKNOWN
        rows = np.flatnonzero(verdicts.named)
        sets, codes = np.unique(verdicts.named[rows], return_inverse=True)
        named[at[rows]] = len(texts) + codes
        for bits in sets.tolist():
            texts.append(
                ", ".join(sorted(channel.name for bit, channel in enumerate(record.feed.channels) if bits >> bit & 1))
            )
    made = table.filter([*Place._fields, "time"]).assign(
        state=text_array(_STATES, states),
        kind=text_array(_KINDS, kinds),
        sensors=text_array(texts, named),
        score=scores.round(2),
    )
    return made if is_told.all() else made[is_told]


@dataclass(frozen=True)
class Tables:
    """`keys` are those of station and sample type that the places have."""

    standard_time: StandardTime
    keys: list[str]

    def clock(self, seconds: float) -> str:
        return f"{self.standard_time.timestamp(np.datetime64(round(seconds * 1e6), 'us')):%Y-%m-%d %H:%M}"

    def frame(self, rows: Iterable[tuple[Place, Mapping[str, Any]]], columns: Sequence[str]) -> pd.DataFrame:
        made = pd.DataFrame([place._asdict() | dict(row) for place, row in rows], columns=[*self.keys, *columns])
        return made.assign(
            **{name: self.standard_time.to_local(times_of(made[name].tolist())) for name in _TIMES if name in made}
        )

    def episodes(self, records: Sequence[Record], river: River | None) -> pd.DataFrame:
        rows = [
            (record.place, self._episode(record, episode, river)) for record in records for episode in record.episodes
        ]
        columns = ["kind", "start", "announced", "end", "sensors", "sentence", "context"]
        table = self.frame(rows, [*columns, "upstream", "downstream", "due_downstream"] if river else columns)
        return table.sort_values("start", kind="stable", ignore_index=True)

    def _episode(self, record: Record, episode: Episode, river: River | None) -> dict[str, Any]:
        course = river.course(record, episode) if river and not episode.is_fault else None
        row = {
            "kind": record.name_of(episode),
            "start": episode.start,
            "announced": episode.announced,
            "end": None if record.is_going_on(episode) else episode.end,
            "sensors": ", ".join(part.channel.name for part in (episode.parts if episode.is_fault else episode.moved)),
            "sentence": sentence(episode, self.clock),
            "context": "" if episode.is_fault else self.context(episode, course),
            "upstream": "",
            "downstream": "",
        }
        if course:
            row["upstream"] = ", ".join(seen.station for seen in course.upstream if seen.start is not None)
            if course.downstream:
                row |= {"downstream": course.downstream[0].station, "due_downstream": course.downstream[0].expected}
        return row

    def context(self, event: Episode, course: Course | None) -> str:
        on_river = course_text(event, course, self.clock) if course else ""
        return " ".join(filter(None, [context_text(event, self.clock), on_river]))

    def changes(self, records: Sequence[Record]) -> pd.DataFrame:
        """A row for each sensor that moved in each event."""
        rows = [
            (
                record.place,
                {"start": event.start, "sensor": part.channel.name, "unit": part.channel.unit, "time": part.at}
                | {"expected": part.expected, "reading": part.value, "change": part.change},
            )
            for record in records
            for event in record.episodes
            if not event.is_fault
            for part in event.moved
        ]
        return self.frame(rows, ["start", "sensor", "unit", "time", "expected", "reading", "change"])

    def sensors(self, records: Sequence[Record]) -> pd.DataFrame:
        """What has been learnt of each, as it stands after the last row."""
        rows = []
        for record in records:
            sensors, ready = record.memory.snapshot.sensors, is_ready(record)
            for at, (channel, condition) in enumerate(conditions(record).items()):
                row: dict[str, Any] = {"sensor": channel.name, "unit": channel.unit, "condition": condition}
                if ready[at] and not channel.is_context:
                    row["level"], row["departure"] = sensors["slow_level"][at], sensors["unit"][at]
                    row["daily_range"] = sensors["usual"][at, RANGE] * sensors["size"][at]
                    row["resolution"] = sensors["resolution"][at]
                rows.append((record.place, row))
        return self.frame(rows, ["sensor", "unit", "condition", "level", "daily_range", "departure", "resolution"])

    def spills(self, trials: Mapping[Place, list[Trial]]) -> pd.DataFrame:
        rows = [(place, _spill(trial)) for place, own in trials.items() for trial in own]
        return self.frame(rows, ["sensors", "size", "spill", "tried", "noticed", "delay_minutes"])


def _spill(trial: Trial) -> dict[str, Any]:
    delays = trial.delays[~np.isnan(trial.delays)]
    changes = zip(trial.channels, trial.changes, strict=True)
    return {
        "sensors": ", ".join(channel.name for channel in trial.channels),
        "size": trial.size,
        "spill": listed(
            ("+" if change > 0 else "") + amount_text(change, channel.unit, 2) for channel, change in changes
        ),
        "tried": len(trial.delays),
        "noticed": len(delays) / len(trial.delays),
        "delay_minutes": np.median(delays) / 60 if len(delays) else np.nan,
    }

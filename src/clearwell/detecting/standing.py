"""How a place stands after its last row. It is never normal for want of knowing better."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from clearwell.detecting.episodes import Episode
from clearwell.detecting.expecting import LEAST_DAYS, LEAST_READINGS
from clearwell.detecting.faults import RETIRED_AFTER
from clearwell.detecting.gaps import believed_time
from clearwell.detecting.records import Record
from clearwell.detecting.roles import Channel
from clearwell.detecting.state import Kind, State
from clearwell.durations import DAY
from clearwell.series.freshness import DELIVERY

_LATE_STEPS = 2.5
_LONG_REST = 2 * DAY
_SHIFT_UNITS, _SHIFT_SHARE = 2, 0.25


class Why(StrEnum):
    """Why a place's state is unknown."""

    LEARNING = "learning"
    OLD = "old"
    ALONE = "alone"  # its last row follows a long silence, or is later than now
    AHEAD = "ahead"  # some rows are dated after now
    UNDATED = "undated"
    TOO_LATE = "too_late"
    EARLIER = "earlier"  # the table ends well before the rows that a model has judged
    REPEATED = "repeated"  # its clock has stopped
    NO_SENSOR = "no_sensor"


@dataclass(frozen=True)
class Standing:
    state: State
    time: float
    episodes: list[Episode]  # that are going on, the gravest first
    why: Why | None = None


def is_ready(record: Record) -> np.ndarray:
    sensors = record.memory.snapshot.sensors
    return (sensors["days_seen"] >= LEAST_DAYS) & (sensors["readings"] >= LEAST_READINGS)


def conditions(record: Record) -> dict[Channel, str]:
    """Of each sensor: "learning", "retired", "constant", "watched" or the name of its fault."""
    snapshot, found = record.memory.snapshot, {}
    for at, (channel, is_learnt) in enumerate(zip(snapshot.channels, is_ready(record), strict=True)):
        if channel.is_context:
            found[channel] = "context"
        elif fault := snapshot.sensors["fault"][at]:
            found[channel] = Kind(fault).name.lower()
        elif snapshot.time - snapshot.sensors["read_at"][at] >= RETIRED_AFTER:
            found[channel] = "retired"
        elif not is_learnt:
            found[channel] = "learning"
        elif _has_stood_still(snapshot.sensors, at):
            found[channel] = "constant"
        else:
            found[channel] = "watched"
    return found


def _has_stood_still(sensors: Mapping[str, np.ndarray], at: int) -> bool:
    return bool(sensors["sound_at"][at] - sensors["changed_at"][at] > _LONG_REST)


def shifts(record: Record) -> dict[Channel, tuple[float, float]]:
    """The former and the present level of each sensor that has lately changed for good, and by much."""
    snapshot, sensors = record.memory.snapshot, record.memory.snapshot.sensors
    least = np.maximum(_SHIFT_UNITS * sensors["unit"], _SHIFT_SHARE * np.abs(sensors["former_level"]))
    has_shifted = (snapshot.time < sensors["former_until"]) & (
        np.abs(sensors["level"] - sensors["former_level"]) > least
    )
    return {
        snapshot.channels[at]: (sensors["former_level"][at], sensors["level"][at]) for at in np.flatnonzero(has_shifted)
    }


def standing(record: Record, now: float) -> Standing:
    snapshot, why = record.memory.snapshot, _doubt(record, now)
    going_on = [
        episode
        for episode in record.episodes
        if not episode.is_over and (episode.is_fault or snapshot.state == State.EVENT)
    ]
    going_on.sort(key=lambda episode: (episode.is_fault, -episode.kind))
    if snapshot.state == State.EVENT:
        return Standing(State.EVENT, snapshot.time, going_on, why)
    if going_on:
        return Standing(State.FAULT, snapshot.time, going_on, why)
    return Standing(State.UNKNOWN if why else State.NORMAL, snapshot.time, [], why)


def _doubt(record: Record, now: float) -> Why | None:
    snapshot, read = record.memory.snapshot, record.feed.times_read
    is_judged = is_ready(record) & np.array([not channel.is_context for channel in snapshot.channels], bool)
    if believed_time(record.memory) < snapshot.time or snapshot.time > now + DAY:
        return Why.ALONE
    if len(record.feed.ahead):
        return Why.AHEAD
    if record.feed.ends_undated:
        return Why.UNDATED
    if record.is_too_late:
        return Why.TOO_LATE
    if not is_judged.any():
        return Why.LEARNING
    patience = max(DELIVERY, _LATE_STEPS * snapshot.sensors["step"][is_judged].min())
    if len(read) and read[-1] < snapshot.time - patience and not record.verdicts.is_judged.any():
        return Why.EARLIER
    if now - snapshot.time > patience:
        return Why.OLD
    if record.is_repeat[record.feed.rows.times == snapshot.time].any():
        return Why.REPEATED
    return Why.NO_SENSOR if snapshot.state == State.UNKNOWN else None

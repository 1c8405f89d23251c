"""How a place stands after its last row. It is never normal for want of knowing better."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from clearwell.detecting.episodes import Episode
from clearwell.detecting.expecting import LEAST_DAYS, LEAST_READINGS
from clearwell.detecting.faults import RETIRED_AFTER
from clearwell.detecting.records import Record
from clearwell.detecting.roles import Channel
from clearwell.detecting.state import Kind, State
from clearwell.durations import DAY, HOUR

_DELIVERY, _LATE_STEPS = 3 * HOUR, 2.5  # readings taken every minute are seldom handed over as often
_CLOCK_ERROR = DAY


class Why(StrEnum):
    """A place's state is unknown."""

    LEARNING = "learning"
    OLD = "old"
    ALONE = "alone"  # its last row follows a long silence, or is later than now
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
        else:
            found[channel] = "watched" if snapshot.sensors["changes"][at] else "constant"
    return found


def believed_time(record: Record) -> float:
    """Of its last row, unless that stands alone after a long silence."""
    memory = record.memory
    if memory.leap and memory.leap.to == memory.snapshot.time:
        return memory.leap.before.time
    return memory.snapshot.time


def standing(record: Record, now: float, is_now_given: bool) -> Standing:
    snapshot = record.memory.snapshot
    going_on = [
        episode
        for episode in record.episodes
        if not episode.is_over and (episode.is_fault or snapshot.state == State.EVENT)
    ]
    going_on.sort(key=lambda episode: (episode.is_fault, -episode.kind))
    is_judged = is_ready(record) & [not channel.is_context for channel in snapshot.channels]
    patience = (
        max(_DELIVERY, _LATE_STEPS * snapshot.sensors["step"][is_judged].min(initial=np.inf))
        if is_judged.any()
        else np.inf
    )
    why = None
    if believed_time(record) < snapshot.time or (is_now_given and snapshot.time > now + _CLOCK_ERROR):
        why = Why.ALONE
    elif now - snapshot.time > patience:
        why = Why.OLD
    elif not is_judged.any():
        why = Why.LEARNING
    elif snapshot.state == State.UNKNOWN:
        why = Why.NO_SENSOR
    if snapshot.state == State.EVENT:
        return Standing(State.EVENT, snapshot.time, going_on, why)
    if going_on:
        return Standing(State.FAULT, snapshot.time, going_on, why)
    return Standing(State.UNKNOWN if why else State.NORMAL, snapshot.time, [], why)

"""Matching a table's places, and the user's marks, with those that a saved model knows."""

from collections.abc import Sequence

import numpy as np

from clearwell.detecting.expecting import LEAST_DAYS
from clearwell.detecting.faults import RETIRED_AFTER
from clearwell.detecting.feeds import Feeds
from clearwell.detecting.memory import Detector, Memory, Place
from clearwell.detecting.records import Record
from clearwell.detecting.routines import Mark
from clearwell.detecting.sentences import Clock
from clearwell.durations import DAY
from clearwell.errors import InputError
from clearwell.messages import _, listed, ngettext
from clearwell.parameters import parameter
from clearwell.tables import Samples
from clearwell.water.spelling import squash

_MOST_OFFERED = 3


def memories_for(
    model: Detector, feeds: Feeds, samples: Samples, is_narrowed: bool
) -> tuple[dict[Place, Memory], list[Memory], list[str]]:
    """Each place's memory by its name in the table, the memories that are not asked about, and notes.

    A station that has dropped out of the table is still asked about, so that its silence is told.
    """
    if not model.memories:
        feeds.require_sensors()
        return {place: Memory(place=place) for place in feeds.positions}, [], []
    known = {memory.place.key: memory for memory in model.memories}
    if len(known) == len(feeds.positions) == 1:  # one of the two files may not name its station
        (place,), (memory,) = feeds.positions, model.memories
        if all(
            ours == theirs or not ours or not theirs for ours, theirs in zip(memory.place.key, place.key, strict=True)
        ):
            known = {place.key: memory}
    if not any(place.key in known for place in feeds.positions):
        raise InputError(
            _(
                "{file} has none of the model's stations: {names}. Change `model`, or begin without one.",
                file=samples.source,
                names=listed(memory.place.station or _("one with no name") for memory in model.memories),
            )
        )
    _require_known_sensor(model, samples)
    new = [place.station for place in feeds.positions if place.key not in known]
    notes = [_("New to the model, and so learning from the start: {names}.", names=listed(new))] if new else []
    memories = {place: known.pop(place.key) if place.key in known else Memory(place=place) for place in feeds.positions}
    if is_narrowed:
        return memories, list(known.values()), notes
    absent = {memory.place: memory for memory in known.values() if _is_missed(memory, feeds.newest)}
    closed = [memory for memory in known.values() if memory.place not in absent and _has_learnt(memory)]
    if closed:
        names = listed(memory.place.title for memory in closed)
        notes.append(_("No longer watched, after a month without readings: {names}.", names=names))
    return memories | absent, closed, notes


def _has_learnt(memory: Memory) -> bool:
    return bool((memory.snapshot.sensors["days_seen"] >= LEAST_DAYS).any())


def _is_missed(memory: Memory, now: float) -> bool:
    """One that came and went before it was learnt was most likely a mistyped name."""
    return now - memory.snapshot.time < (RETIRED_AFTER if _has_learnt(memory) else DAY)


def _require_known_sensor(model: Detector, samples: Samples) -> None:
    """A row of a long table may well hold only a flow."""
    ours = {squash(channel.name): channel for memory in model.memories for channel in memory.snapshot.channels}
    if ours and not any(squash(name) in ours for name in samples.table):
        raise InputError(
            _(
                "{file} has none of the model's sensors: {names}. Correct it with `columns`, or change `model`.",
                file=samples.source,
                names=listed(channel.title for channel in ours.values()),
            )
        )


def notes_on(records: Sequence[Record], clock: Clock) -> list[str]:
    seen = sum(int(np.count_nonzero(~record.is_told)) for record in records)
    repeated = sum(int(np.count_nonzero(record.is_repeat)) for record in records)
    notes = []
    if seen:
        last = clock(max(record.before.snapshot.time for record in records))
        notes.append(
            ngettext(
                "{n} row was passed over, since the model had already reached {time}.",
                "{n} rows were passed over, since the model had already reached {time}.",
                seen,
                time=last,
            )
        )
    if repeated:
        notes.append(
            ngettext(
                "{n} row repeats a time, and was not judged.", "{n} rows repeat a time, and were not judged.", repeated
            )
        )
    if any(record.is_marked_while_going_on for record in records):
        notes.append(_("The event that is going on counts as routine only once it has ended."))
    if any(record.has_gone_back for record in records):
        notes.append(_("The model's last rows were dated after these, beyond a gap. It has gone back to before them."))
    return notes


def require_marked(marks: Sequence[Mark], records: Sequence[Record], clock: Clock) -> None:
    """Each mark must lie in one event."""
    for mark in marks:
        events = [
            (record.place, event) for record in records for event in (*record.known_events, *record.memory.routines)
        ]
        stations = {place.station for place, event in events if mark.is_on(place, event)}
        if len(stations) > 1:
            raise InputError(
                _(
                    "`routine`: {names} each have an event at {time}. Name the station, as in {example}.",
                    names=listed(sorted(stations)),
                    time=mark.text,
                    example=parameter("routine", f"{min(stations)}={mark.text}"),
                )
            )
        if not stations:
            text = _("`routine`: there is no event at {time}.", time=mark.text)
            nearest = sorted(events, key=lambda found: abs(found[1].start - mark.time))[:_MOST_OFFERED]
            starts = dict.fromkeys(f"{place.station}={clock(event.start)}".lstrip("=") for place, event in nearest)
            raise InputError(text + " " + _("The nearest began at: {times}.", times=listed(starts)) if starts else text)

"""`detect`."""

import os
from collections.abc import Sequence
from datetime import timedelta
from numbers import Real
from typing import Any, Self

import pandas as pd

from clearwell import progress
from clearwell.detecting.deciding import threshold_for
from clearwell.detecting.feeds import Feeds, chosen_rows, seconds_at
from clearwell.detecting.gaps import believed_time
from clearwell.detecting.memory import LEAST_ALARMS, MOST_ALARMS, Detector
from clearwell.detecting.places import memories_for, notes_on, require_marked
from clearwell.detecting.records import Record, judged
from clearwell.detecting.results import Detection
from clearwell.detecting.river import River, links_among
from clearwell.detecting.routines import marks_from
from clearwell.detecting.spills import trials
from clearwell.detecting.standing import standing
from clearwell.detecting.tabulating import Tables, readings_table
from clearwell.errors import InputError
from clearwell.learning.rereading import KeptCorrections
from clearwell.learning.stored import require_model_path
from clearwell.messages import _
from clearwell.output import PathLike
from clearwell.series.network import Network
from clearwell.series.standard_time import StandardTime
from clearwell.series.upstream import read_upstream
from clearwell.tables import Data, as_samples
from clearwell.tables.selection import Names, given_time
from clearwell.water.spelling import squash


class DetectionModel(Detector):
    """What has been learnt of each station, from which new rows alone are judged."""

    def predict(self, data: Data, **keywords: Any) -> Detection[Self]:
        """The keywords are those of `clearwell.detect`."""
        return detect(data, model=self, **keywords)  # type: ignore[return-value]


def detect(
    data: Data,
    *,
    alarms_a_month: float | None = None,
    station: str | None = None,
    sample_type: str | None = None,
    sensors: Names | None = None,
    context: Names | None = None,
    routine: Any = None,
    register: PathLike | pd.DataFrame | None = None,
    spills: bool = False,
    now: Any = None,
    model: DetectionModel | PathLike | None = None,
    save: PathLike | None = None,
    seed: int = 0,
) -> Detection[DetectionModel]:
    """Give each reading a state, from itself and earlier ones: "normal", "event", "fault" or "unknown".

    `alarms_a_month` is about how many the station's ordinary ups and downs may raise; it is 4 unless a model has
    another. `sensors` names the columns to watch, and `context` those that only explain, such as flow. `routine` gives
    times within episodes whose like need no alarm. `register` says which stations are upstream. `spills` tries
    simulated ones, placed by `seed`. Readings are old against `now`, or else against the newest. `model` goes on from
    an earlier result's, and `save` writes this one's.
    """
    if save is not None:
        require_model_path(save, Detector.kind)
    earlier = opened(model)
    alarms = earlier.alarms_a_month if alarms_a_month is None else _checked_alarms(alarms_a_month)
    whole = as_samples(data, flags_doubts=False) if model is None else earlier.corrections.read(data)
    samples = chosen_rows(whole, station, sample_type)
    choice = earlier.choice.updated(samples, sensors, context)
    ahead = None if earlier.utc_offset is None else timedelta(seconds=earlier.utc_offset)
    standard_time = StandardTime.of(samples).continuing(ahead)
    marks = marks_from(routine, samples.table["time"], standard_time)
    upstream = None if register is None else read_upstream(register, whole)
    given_now = given_time(now, samples)

    feeds = Feeds(samples, choice, standard_time, given_now)
    memories, left_aside, notes = memories_for(earlier, feeds, samples, is_narrowed=bool(station or sample_type))
    threshold = threshold_for(alarms)
    records: list[Record] = []
    for place, memory in memories.items():
        progress.report(_("Judging the readings"), len(records) / len(memories))
        records.append(judged(memory, feeds.feed(place, memory), threshold, marks))
    keys = [key for key in ("station", "sample_type") if any(getattr(record.place, key) for record in records)]
    tables = Tables(standard_time, keys)
    require_marked(marks, records, tables.clock)

    links, river = earlier.links, None
    if len({record.place.station for record in records}) > 1:
        network = Network(samples)
        links = links_among(records, network, upstream, links)
        river = River(records, links, network)
    later = DetectionModel(
        alarms_a_month=alarms,
        choice=choice,
        corrections=earlier.corrections.updated(KeptCorrections.of(samples)),
        utc_offset=None if standard_time.ahead is None else standard_time.ahead.total_seconds(),
        memories=(*(record.memory for record in records), *left_aside),
        links=links,
    )
    moment = (
        seconds_at(given_now, standard_time) if given_now else _newest(records, samples.unread_until, standard_time)
    )
    used = {channel.name for channel in feeds.channels}
    read = {squash(channel.name) for record in records for channel in record.feed.channels}
    result = Detection(
        table=readings_table(samples.table, records),
        model=later,
        records=records,
        standings=[standing(record, moment) for record in records],
        tables=tables,
        river=river,
        unused=[name for name in samples.readings if name not in used],
        unread=[channel.name for channel in feeds.channels if squash(channel.name) not in read],
        notes=[*samples.provenance, *notes, *notes_on(records, tables.clock)],
    )
    if spills:
        progress.report(_("Trying simulated spills"))
        result.trials = {record.place: trials(record, threshold, seed) for record in records}
    if save is not None:
        later.save(save)
    return result


def opened(model: DetectionModel | PathLike | None) -> DetectionModel:
    if model is None:
        return DetectionModel()
    if isinstance(model, DetectionModel):
        return model
    if not isinstance(model, str | os.PathLike):
        raise InputError(_("`model` takes a detection model, or its file."))
    return DetectionModel.load(model)


def _checked_alarms(given: Any) -> float:
    if isinstance(given, bool) or not isinstance(given, Real) or not LEAST_ALARMS <= float(given) <= MOST_ALARMS:
        raise InputError(
            _("Give `alarms_a_month` between {least:g} and {most:g}.", least=LEAST_ALARMS, most=MOST_ALARMS)
        )
    return float(given)


def _newest(records: Sequence[Record], unread_until: pd.Timestamp | None, standard_time: StandardTime) -> float:
    """Rows with nothing in them show that time has passed. A mistyped date must not make the other stations old."""
    times = [believed_time(record.memory) for record in records]
    for record in records:
        if len(own := record.feed.rows.times) and own[-1] > record.memory.snapshot.time:
            times.append(own[-1])
    return max(times if unread_until is None else [*times, seconds_at(unread_until, standard_time)])

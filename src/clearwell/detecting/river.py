"""Which stations lie upstream of which, and what that says of an event."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from clearwell.detecting.episodes import Episode
from clearwell.detecting.memory import Link
from clearwell.detecting.records import Record
from clearwell.detecting.state import Nature, State
from clearwell.durations import DAY, HOUR
from clearwell.series.network import Network, all_above
from clearwell.series.travel import surprises, travel_between
from clearwell.water.spelling import squash

LONGEST_TRAVEL = 3 * DAY
_UNRELATED_TRAVEL = DAY  # within which a like change at a station of unknown place is worth a mention
_FINEST_STEP, _MOST_SLOTS, _LEAST_SLOTS = HOUR / 4, 8000, 100
_STRENGTH, _STRENGTH_WITH_REGISTER = 6.0, 4.0  # standard errors
_ONE_WAY = 1.5  # times the strength of the other way round
_SUREST_TRACER = "conductivity"  # water carries it unchanged
_MOST_TRACERS, _ENOUGH_ABOVE = 3, 10
_FOLLOWS_THE_SKY = (Nature.TEMPERATURE, Nature.OXYGEN, Nature.PH)  # so stations share it with no river between them


def links_among(
    records: Sequence[Record], network: Network, upstream: Mapping[str, list[str]] | None, known: Sequence[Link]
) -> tuple[Link, ...]:
    """A register settles the order, and the readings the time. What a model knew holds until they show otherwise."""
    by_name = {squash(record.place.station): record for record in records}
    is_registered = upstream is not None or any(link.is_registered for link in known)
    travels = {(squash(link.above), squash(link.below)): link.travel for link in known}
    if upstream is not None:
        registered = [
            (above, below)
            for below in by_name
            for above in all_above(below, upstream, _ENOUGH_ABOVE)
            if above in by_name
        ]
        travels = {pair: travels.get(pair) for pair in registered}
    tried = set(travels)
    if not is_registered:
        tried |= {
            (squash(other), name)
            for name, record in by_name.items()
            for other in network.candidates(record.place.station)
        }
    tracers = _Tracers(records)
    for above, below in sorted(pair for pair in tried if set(pair) <= set(by_name)):
        least = _STRENGTH_WITH_REGISTER if (above, below) in travels else _STRENGTH
        if (travel := tracers.travel(by_name[above].place.station, by_name[below].place.station, least)) is not None:
            travels[above, below] = travel
            travels.pop((below, above), None)
    names = {squash(name): name for link in known for name in (link.above, link.below)}
    names |= {name: record.place.station for name, record in by_name.items()}
    return tuple(
        Link(above=names[above], below=names[below], travel=travel, is_registered=is_registered)
        for (above, below), travel in travels.items()
    )


class _Tracers:
    """Each station's surprises on one grid, in the sensors that water carries downstream."""

    def __init__(self, records: Sequence[Record]) -> None:
        self._records = {
            record.place.station: record for record in records if len(record.feed.rows.times) >= _LEAST_SLOTS
        }
        times = [record.feed.rows.times for record in self._records.values()]
        self._step = max(float(np.median([np.median(np.diff(own)) for own in times])), _FINEST_STEP) if times else HOUR
        self._last = float(np.median([own[-2] for own in times])) if times else 0.0
        span = max((self._last - own[1] for own in times), default=0)
        self._slots = int(min(span / self._step + 1, _MOST_SLOTS))
        self._surprises = cache(self._surprises_at)

    def _surprises_at(self, station: str) -> dict[str, np.ndarray]:
        record = self._records[station]
        slots = np.round((record.feed.rows.times - self._last) / self._step).astype(int) + self._slots - 1
        cycle = round(DAY / self._step)
        found: dict[str, np.ndarray] = {}
        for at, channel in sorted(
            enumerate(record.feed.channels), key=lambda pair: pair[1].nature != Nature.CONDUCTIVITY
        ):
            if not channel.is_context and channel.nature not in _FOLLOWS_THE_SKY and len(found) < _MOST_TRACERS:
                values = record.feed.rows.values[at]
                is_faulty = (record.verdicts.states == State.FAULT) & record.verdicts.names(at)
                kept = (slots >= 0) & (slots < self._slots) & ~np.isnan(values) & ~is_faulty
                sums, counts = (np.bincount(slots[kept], weights, self._slots) for weights in (values[kept], None))
                found[channel.name] = surprises(sums / np.where(counts, counts, np.nan), cycle if cycle > 1 else None)
        return found

    def travel(self, above: str, below: str, least: float) -> float | None:
        if above not in self._records or below not in self._records or self._slots < _LEAST_SLOTS:
            return None
        early, late = self._surprises(above), self._surprises(below)
        longest = min(int(LONGEST_TRAVEL / self._step), self._slots // 4)
        found = {}
        for name in filter(late.__contains__, early):
            forward, backward = (
                travel_between(early[name], late[name], longest),
                travel_between(late[name], early[name], longest),
            )
            if forward.steps and forward.strength >= max(least, _ONE_WAY * backward.strength):
                found[name] = forward
            elif backward.strength >= least or name == _SUREST_TRACER:
                return None  # rain falls on both at about the same time, and then either seems to follow the other
        return next(iter(found.values())).steps * self._step if found else None


@dataclass(frozen=True)
class Sighting:
    """Another station, and when a like change began there, if one did."""

    station: str
    start: float | None = None
    expected: float | None = None
    was_watching: bool = True


@dataclass(frozen=True)
class Course:
    upstream: list[Sighting]
    downstream: list[Sighting]
    elsewhere: list[Sighting]  # at stations whose place on the river is not known


class River:
    def __init__(self, records: Sequence[Record], links: Sequence[Link], network: Network) -> None:
        self._records = {record.place.key: record for record in records}
        self._network = network
        self._above: dict[str, list[Link]] = defaultdict(list)
        self._below: dict[str, list[Link]] = defaultdict(list)
        for link in sorted(links, key=lambda link: link.travel or np.inf):
            self._above[link.below].append(link)
            self._below[link.above].append(link)

    def course(self, record: Record, event: Episode) -> Course:
        here, upstream, downstream, elsewhere = record.place.station, [], [], []
        for link in self._above[here]:
            if other := self._at(link.above, record):
                start = _like_start(event, other, -_latest_arrival(link), 0)
                upstream.append(Sighting(link.above, start, was_watching=_was_watching(other, event, link.travel or 0)))
        for link in self._below[here]:
            if other := self._at(link.below, record):
                travel = link.travel or _earlier_travel(record, other, event.start)
                start = _like_start(event, other, 0, _latest_arrival(link))
                downstream.append(Sighting(link.below, start, event.start + travel if travel else None))
        if not upstream and not downstream:
            for station in self._network.candidates(here):
                if (other := self._at(station, record)) and (start := _like_start(event, other, -_UNRELATED_TRAVEL, 0)):
                    elsewhere.append(Sighting(station, start))
        return Course(upstream, downstream, elsewhere)

    def _at(self, station: str, like: Record) -> Record | None:
        return self._records.get((squash(station), like.place.sample_type))


def _latest_arrival(link: Link) -> float:
    """Water may take three times as long at low flow."""
    return LONGEST_TRAVEL if link.travel is None else 3 * link.travel + 2 * HOUR


def _like_start(event: Episode, other: Record, least: float, most: float) -> float | None:
    """Of the nearest like event that began between so many seconds after this one."""
    starts = [
        found.start
        for found in other.known_events
        if least <= found.start - event.start <= most and found.is_like(event)
    ]
    return min(starts, key=lambda start: abs(start - event.start), default=None)


def _earlier_travel(above: Record, below: Record, before: float) -> float | None:
    """Where the readings give no travel time, earlier events that were seen at both may."""
    lags = [
        start - event.start
        for event in above.known_events[-20:]
        if (start := _like_start(event, below, 1, LONGEST_TRAVEL)) is not None and start < before
    ]
    return float(np.median(lags)) if lags else None


def _was_watching(record: Record, event: Episode, travel: float) -> bool:
    """Whether the sensor that led the event was being judged there, at about the time that its water passed."""
    names = [channel.name for channel in record.feed.channels]
    if event.parts[0].channel.name not in names:
        return False
    at, times, passed = names.index(event.parts[0].channel.name), record.feed.rows.times, event.start - travel
    sensors = record.memory.snapshot.sensors
    if passed <= record.before.snapshot.time:  # in rows that an earlier run judged
        return bool(sensors["sound_at"][at] >= passed and not sensors["fault"][at])
    reach = max(2 * sensors["step"][at], HOUR)
    near = slice(*np.searchsorted(times, [passed - reach, passed + reach]))
    is_judged = ~np.isnan(record.verdicts.expected[at, near]) & ~record.verdicts.names(at, near)
    return bool(is_judged.any())

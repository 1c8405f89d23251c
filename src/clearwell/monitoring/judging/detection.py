"""Events and sensor faults at one place.

The detector is saved as it stood some days ago, and judges the days since anew in each round. So a row that comes
late, or is corrected, gives what it would have given had it come in time.
"""

from dataclasses import dataclass, field, replace
from math import log

import numpy as np
from pydantic import ValidationError

from clearwell.detecting.deciding import threshold_for
from clearwell.detecting.episodes import Episode
from clearwell.detecting.feeds import Feeds
from clearwell.detecting.memory import Memory, Place
from clearwell.detecting.records import Record, judged
from clearwell.detecting.roles import Choice
from clearwell.detecting.sentences import Clock, context_text, sentence
from clearwell.detecting.standing import Standing, Why, conditions, standing
from clearwell.detecting.state import Kind, State
from clearwell.detecting.summary import standing_text
from clearwell.durations import DAY, HOUR
from clearwell.messages import _
from clearwell.monitoring import standing as kept
from clearwell.monitoring.archive.extracts import Extract
from clearwell.monitoring.clock import NEVER
from clearwell.monitoring.database import one
from clearwell.monitoring.findings import Calm, Finding, Near, Wrong
from clearwell.monitoring.judging.context import Case, unbroken_from
from clearwell.monitoring.judging.outlooks import FAULT_CALM
from clearwell.monitoring.words import Words, worded

_LEARNT_FROM = 90 * DAY  # the detector remembers a month, and takes some days to begin
_UNSETTLED, _SAVED_EVERY = 3 * DAY, DAY
_EVENT_CALM = 3 * HOUR
_WORSE = 4  # times the departure that was last told
_PASSING = (Kind.JUMP, Kind.SPIKE, Kind.MAINTENANCE)  # nobody need act on these


@dataclass
class Detected:
    """`state` is None where it has nothing to say, as while it is learning."""

    state: kept.State | None = None
    words: Words = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    faulty: dict[str, float] = field(default_factory=dict)  # since when, by sensor
    silent: dict[str, Words] = field(default_factory=dict)
    read: list[str] = field(default_factory=list)  # the sensors that are not silent
    is_afresh: bool = False  # the saved detector was of no use
    memory: str | None = None  # to be saved
    episodes: list[Episode] = field(default_factory=list)
    episodes_from: float | None = None  # they replace those kept that end from here on


class Detector:
    def __init__(self, case: Case) -> None:
        self._case, self._place = case, Place(case.place.station, case.place.sample_type)
        self._threshold = threshold_for(case.site.settings.alarms_a_month)
        self._saved = self._saved_memory()
        self.is_of_use = case.step <= DAY

    def _saved_memory(self) -> Memory | None:
        """None too where readings that it has taken in have changed since."""
        text = one(self._case.archive.db, "SELECT memory FROM detectors WHERE place = ?", self._case.place.id)
        try:
            memory = Memory.model_validate_json(text) if text else None
        except ValidationError:
            return None
        revised_from = self._case.changed_from
        if memory is None or (revised_from is not None and revised_from <= memory.snapshot.time):
            return None
        return memory if 0 < self._case.last - memory.snapshot.time < _LEARNT_FROM else None

    @property
    def needs_from(self) -> float:
        if not self.is_of_use:
            return self._case.last
        return self._saved.snapshot.time + 1 if self._saved else self._case.last - _LEARNT_FROM

    def detected(self, extract: Extract) -> Detected:
        if not self.is_of_use:
            return Detected(is_afresh=True)
        extract, memory = extract.between(self.needs_from), self._saved or Memory(place=self._place)
        found, settled = (
            Detected(is_afresh=self._saved is None, episodes_from=self.needs_from - 1),
            self._case.last - _UNSETTLED,
        )
        if extract.seconds[0] <= settled - _SAVED_EVERY:
            record = self._run(memory, extract.between(NEVER, settled))
            found.episodes = [episode for episode in record.episodes if episode.is_over]
            memory = record.memory.model_copy(update={"gaps": (), "events": ()})
            found.memory, extract = memory.model_dump_json(), extract.between(settled + 1)
        record = self._run(memory, extract)
        found.episodes += record.episodes
        if not all(channel.is_context for channel in record.feed.channels):
            self._judge(found, record, standing(record, self._case.last))
        return found

    def _run(self, memory: Memory, extract: Extract) -> Record:
        archive = self._case.archive
        feeds = Feeds(archive.samples([extract]), Choice(), archive.clock.standard_time, None)
        return judged(memory, feeds.feed(self._place, memory), self._threshold)

    def _judge(self, found: Detected, record: Record, stands: Standing) -> None:
        case, clock = self._case, self._case.archive.clock.minute_text
        found.words = worded(lambda: standing_text(stands, clock, lambda event: context_text(event, clock)))
        if stands.state == State.EVENT:
            found.state = "warning"
        elif stands.state == State.NORMAL:
            found.state = "clear"
        elif stands.why != Why.LEARNING or stands.episodes:
            found.state = "unknown"

        going_on = [] if case.is_old else stands.episodes
        calm = max(_EVENT_CALM, 2 * case.step)
        for event in (episode for episode in found.episodes if episode.kind == Kind.EVENT):
            if event in going_on or event.end >= case.news_from:
                size = log(max(abs(event.parts[0].peak), 1), _WORSE)
                wrong = Wrong("event", "", round(event.end), "warning", self._words(event), size, event not in going_on)
                found.findings.append(replace(wrong, apart_from=event.start - calm))
        if stands.state != State.EVENT and not stands.why:
            found.findings.append(self._after_events(record, found.episodes, stands, calm))

        for fault in (episode for episode in stands.episodes if episode.is_fault):
            for part in fault.parts:
                self._of_fault(found, fault.model_copy(update={"parts": (part,)}), is_news=fault in going_on)
        for channel, condition in conditions(record).items():
            if condition in ("watched", "learning", "constant"):
                found.findings.append(Calm("fault", channel.name, case.last, FAULT_CALM))
            if condition not in ("silent", "retired", "context"):
                found.read.append(channel.name)

    def _after_events(self, record: Record, episodes: list[Episode], stands: Standing, calm: float) -> Finding:
        """An event is not over because the sensor that showed it has died."""
        latest = max((each for each in episodes if each.kind == Kind.EVENT), key=lambda each: each.end, default=None)
        faults = [each for each in stands.episodes if each.kind not in (Kind.CALIBRATION, Kind.SPIKE)]
        faulty = {part.channel.name for fault in faults for part in fault.parts}
        if latest and latest.parts[0].channel.name in faulty:
            words = worded(lambda: _("Whether it goes on cannot be told, since its sensor gives no sound readings."))
            return Near("event", "", self._case.last, words)
        since = unbroken_from(self._case.times)
        for channel, values in zip(record.feed.channels, record.feed.rows.values, strict=True):
            if latest and channel.name == latest.parts[0].channel.name:
                since = max(since, unbroken_from(record.feed.rows.times[~np.isnan(values)]))
        time = self._case.time_text(self._case.last)
        words = worded(lambda: _("The sensors that work showed nothing unusual on {time}.", time=time))
        return Calm("event", "", self._case.last, calm, words, round(latest.end) if latest else NEVER, since)

    def _of_fault(self, found: Detected, fault: Episode, is_news: bool) -> None:
        name = fault.parts[0].channel.name
        if fault.kind == Kind.SILENT:
            found.silent[name] = self._words(fault)
            return
        if fault.kind not in (Kind.JUMP, Kind.CALIBRATION):
            found.faulty[name] = fault.start
        if is_news and fault.kind not in _PASSING:
            found.findings.append(Wrong("fault", name, self._case.last, "fault", self._words(fault)))

    def _words(self, episode: Episode) -> Words:
        return worded(lambda: episode_text(episode, self._case.archive.clock.minute_text))


def episode_text(episode: Episode, clock: Clock) -> str:
    return " ".join(filter(None, [sentence(episode, clock), "" if episode.is_fault else context_text(episode, clock)]))

"""Episodes that the user has marked as routine, by a time within each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clearwell.detecting.episodes import Episode
from clearwell.detecting.feeds import seconds_at
from clearwell.detecting.memory import Place
from clearwell.detecting.roles import Channel
from clearwell.detecting.state import Kind
from clearwell.detecting.watching import Routines
from clearwell.errors import InputError
from clearwell.messages import _
from clearwell.series.standard_time import StandardTime
from clearwell.tables.selection import as_names, parse_time
from clearwell.water.spelling import squash

MOST_ROUTINES = 50  # at one station
_SHOWN_TO = 60  # seconds; a start is shown without them


@dataclass(frozen=True)
class Mark:
    text: str
    station: str
    time: float

    def is_on(self, place: Place, episode: Episode) -> bool:
        is_here = not self.station or squash(self.station) == squash(place.station)
        return is_here and not episode.is_fault and episode.start - _SHOWN_TO < self.time <= episode.end


def marks_from(routine: Any, times: pd.Series, standard_time: StandardTime) -> list[Mark]:
    """Each is a time, or "station=time"."""
    marks = []
    for given in as_names(routine):
        station, when = "", given
        if isinstance(given, str):
            station, _equals, when = (part.strip() for part in given.replace("＝", "=").rpartition("="))
        marks.append(Mark(str(given), station, seconds_at(parse_time(when, times, "`routine`"), standard_time)))
    return marks


def with_marked(
    routines: Sequence[Episode], episodes: Sequence[Episode], place: Place, marks: Sequence[Mark]
) -> tuple[Episode, ...]:
    """One that is marked while it goes on is kept as it last stood."""
    by_start = {routine.start: routine for routine in routines}
    for episode in episodes:
        if episode.kind == Kind.EVENT and any(mark.is_on(place, episode) for mark in marks):
            by_start[episode.start] = episode
    if len(by_start) > MOST_ROUTINES:
        raise InputError(_("A station can have at most {n} routine episodes.", n=MOST_ROUTINES))
    return tuple(by_start.values())


def as_patterns(routines: Sequence[Episode], channels: Sequence[Channel]) -> Routines:
    changes = np.zeros((len(routines), len(channels)))
    for row, routine in enumerate(routines):
        by_name = {part.channel.name: part.change for part in routine.parts}
        changes[row] = [by_name.get(channel.name, 0.0) for channel in channels]
    return Routines(changes, np.array([routine.end - routine.start for routine in routines], float))

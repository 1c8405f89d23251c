"""The detector as a model file holds it: each station's state, its last events, and what the user has said."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from clearwell.detecting.deciding import USUAL_ALARMS
from clearwell.detecting.episodes import Episode
from clearwell.detecting.roles import Channel, Choice
from clearwell.detecting.state import SENSOR, STATION, State, new_sensors, new_station, new_together
from clearwell.detecting.watching import MOST_SENSORS
from clearwell.learning.rereading import KeptCorrections
from clearwell.learning.stored import ExactArray, Stored, StoredModel
from clearwell.messages import _
from clearwell.tables.wording import sample_type_name
from clearwell.water.spelling import squash

LEAST_ALARMS, MOST_ALARMS = 0.25, 30  # a month


class Place(NamedTuple):
    """Where readings are taken. Either is empty in a table without that column."""

    station: str = ""
    sample_type: str = ""

    @property
    def key(self) -> tuple[str, str]:
        return squash(self.station), self.sample_type

    @property
    def title(self) -> str:
        if not self.sample_type:
            return self.station
        kind = sample_type_name(self.sample_type)
        return self.station + _(" ({names})", names=kind) if self.station else kind

    def titled(self, text: str) -> str:
        return _("{title}: {value}", title=self.title, value=text) if self.title else text


class Arrays(NamedTuple):
    """A state as the kernel changes it."""

    station: np.ndarray
    sensors: np.ndarray
    together: np.ndarray


class Snapshot(Stored):
    """One station's state after some row."""

    channels: tuple[Channel, ...] = Field(max_length=MOST_SENSORS)
    station: dict[str, ExactArray]
    sensors: dict[str, ExactArray]
    together: ExactArray

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        """The kernel checks no bounds."""
        count = len(self.channels)
        for fields, dtype, rows in ((self.station, STATION, 1), (self.sensors, SENSOR, count)):
            shapes = {name: (rows, *dtype[name].shape) for name in dtype.names or ()}
            if {name: array.shape for name, array in fields.items()} != shapes:
                raise ValueError("not a detector's state")
        if self.together.shape != (count, count):
            raise ValueError("not a detector's state")
        return self

    @classmethod
    def of(cls, channels: Sequence[Channel], arrays: Arrays) -> Self:
        station, sensors, together = arrays
        return cls(
            channels=tuple(channels), station=_fields(station), sensors=_fields(sensors), together=together.copy()
        )

    @classmethod
    def empty(cls) -> Self:
        return cls.of([], Arrays(new_station(), new_sensors(0), new_together(0)))

    @property
    def time(self) -> float:
        return float(self.station["time"][0])

    @property
    def state(self) -> State:
        return State(self.station["state"][0])

    def arrays(self, channels: Sequence[Channel], older: "Snapshot | None" = None) -> Arrays:
        """For these channels. One that neither this nor an `older` state has begins to learn."""
        arrays = Arrays(new_station(), new_sensors(len(channels)), new_together(len(channels)))
        if older:
            older._fill(arrays, channels)
        self._fill(arrays, channels)
        stages = [channel.stage for channel in channels]
        arrays.sensors["nature"] = [channel.nature for channel in channels]
        arrays.sensors["stage"] = [stages.index(stage) for stage in stages]
        return arrays

    def _fill(self, arrays: Arrays, channels: Sequence[Channel]) -> None:
        known = {(channel.name, channel.nature): at for at, channel in enumerate(self.channels)}
        here = [at for at, channel in enumerate(channels) if (channel.name, channel.nature) in known]
        there = [known[channels[at].name, channels[at].nature] for at in here]
        for name, array in self.station.items():
            arrays.station[name] = array
        for name, array in self.sensors.items():
            arrays.sensors[name][here] = array[there]
        arrays.together[np.ix_(here, here)] = self.together[np.ix_(there, there)]


def _fields(records: np.ndarray) -> dict[str, np.ndarray]:
    names = records.dtype.names or ()
    return {
        name: records[name].astype(np.uint8 if records[name].dtype == bool else records[name].dtype) for name in names
    }


class Gap(Stored):
    before: Snapshot
    to: float

    @property
    def length(self) -> float:
        return self.to - self.before.time

    def holds(self, times: np.ndarray) -> np.ndarray:
        return (times > self.before.time) & (times < self.to)


class Memory(Stored):
    """All that is kept of one place."""

    place: Place
    snapshot: Snapshot = Field(default_factory=Snapshot.empty)
    unwatched: Snapshot | None = None  # from before some sensors were left out, in case they are chosen again
    last_times: tuple[float, ...] = ()
    gaps: tuple[Gap, ...] = ()
    events: tuple[Episode, ...] = ()  # the last few, to be marked as routine or found again downstream
    routines: tuple[Episode, ...] = ()


class Link(Stored):
    """One station lies upstream of another. `travel` is in seconds, where it is known."""

    above: str
    below: str
    travel: float | None = None
    is_registered: bool = False


class Detector(StoredModel):
    kind = "detection"

    alarms_a_month: float = Field(default=USUAL_ALARMS, ge=LEAST_ALARMS, le=MOST_ALARMS)
    choice: Choice = Choice()
    corrections: KeptCorrections = KeptCorrections()
    utc_offset: float | None = None  # seconds, of the standard time that its times are on
    memories: tuple[Memory, ...] = ()
    links: tuple[Link, ...] = ()

"""An episode: an event or a fault from its start to its end, with each sensor's part in it."""

from collections.abc import Sequence
from itertools import groupby
from math import isclose, isnan

import numpy as np

from clearwell.detecting.roles import Channel
from clearwell.detecting.state import Doubt, Kind, Nature
from clearwell.learning.stored import Stored

_CLEARLY_MOVED = 1.5  # units
_STANDARDS = {Nature.PH: (4.01, 9.18, 10.01), Nature.CONDUCTIVITY: (1413, 12880)}  # pH 7 is too like water
_NEAR_STANDARD = 0.004


class Part(Stored):
    """One column's furthest reading. `peak` is its departure in units, with its sign."""

    channel: Channel
    at: float
    value: float | None
    expected: float
    peak: float = 0.0
    bound: int = 0  # -1 under the detection limit, of which the value is half; 1 over the range
    doubt: Doubt = Doubt.NONE
    is_adopted: bool = False  # it did not come back, and its new level is now the usual one

    @property
    def is_at_standard(self) -> bool:
        """Whether it reads what a probe does in a solution for calibrating it."""
        standards = _STANDARDS.get(self.channel.nature, ())
        return any(isclose(self.value or 0.0, standard, rel_tol=_NEAR_STANDARD) for standard in standards)

    @property
    def change(self) -> float:
        return 0.0 if self.value is None else self.value - self.expected


class Episode(Stored):
    """Times are seconds of standard time. `end` is that of its last reading so far."""

    kind: Kind
    start: float
    announced: float | None
    end: float
    is_over: bool
    parts: tuple[Part, ...]  # the furthest first
    context: tuple[Part, ...] = ()

    @property
    def is_fault(self) -> bool:
        return self.kind >= Kind.JUMP

    @property
    def moved(self) -> list[Part]:
        """Of an event: the first sensor, and those that clearly went with it."""
        return [self.parts[0], *(part for part in self.parts[1:] if abs(part.peak) >= _CLEARLY_MOVED)]

    @property
    def is_unsettled(self) -> bool:
        """Whether the readings cannot tell an event from a fault."""
        if self.kind != Kind.EVENT:
            return False
        return all(part.doubt for part in self.moved) or any(part.is_at_standard for part in self.moved)

    @property
    def name(self) -> str:
        return "unsettled" if self.is_unsettled else self.kind.name.lower()

    def is_like(self, other: "Episode") -> bool:
        """Whether the sensor that led either went the same way in the other."""
        ours, theirs = ([(part.channel.name, part.peak > 0) for part in one.moved] for one in (self, other))
        return ours[0] in theirs or theirs[0] in ours


def episodes_from(entries: np.ndarray, channels: Sequence[Channel]) -> list[Episode]:
    """Sensors that have one fault from the same reading to the same reading share an episode."""
    fields = entries.dtype.names or ()
    rows = [dict(zip(fields, entry, strict=True)) for entry in entries.tolist()]
    rows.sort(key=lambda row: (_episode_key(row), -abs(row["peak"]), channels[row["sensor"]].name))
    found = []
    for (start, end, kind, is_over), group in groupby(rows, _episode_key):
        own = list(group)
        parts = [_part(row, channels[row["sensor"]]) for row in own]
        announced = min(row["announced"] for row in own)
        if sensors := tuple(part for part in parts if not part.channel.is_context):
            episode = Episode(
                kind=Kind(kind),
                start=start,
                announced=None if isnan(announced) else announced,
                end=end,
                is_over=is_over,
                parts=sensors,
                context=tuple(part for part in parts if part.channel.is_context),
            )
            found.append(episode)
    return found


def _episode_key(row: dict) -> tuple[float, float, int, bool]:
    return row["start"], row["end"], row["kind"], row["is_over"]


def _part(row: dict, channel: Channel) -> Part:
    value = None if isnan(row["value"]) else row["value"]
    same = {name: row[name] for name in ("at", "expected", "peak", "bound", "doubt", "is_adopted")}
    return Part(channel=channel, value=value, **same)

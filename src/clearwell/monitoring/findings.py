"""What a round finds, for the alerts to be raised and cleared by."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from clearwell.messages import _
from clearwell.monitoring.clock import FOREVER, NEVER
from clearwell.monitoring.words import Words

Kind = Literal["limit", "event", "grade", "fault", "silence", "clock", "rule", "source"]
Level = Literal["watch", "fault", "warning", "crossed"]
LEVELS: tuple[Level, ...] = ("watch", "fault", "warning", "crossed")  # the gravest last
OF_THE_WATER: tuple[Kind, ...] = ("limit", "event", "grade")


@dataclass(frozen=True)
class Wrong:
    """`at` is the time of the last reading that bears it out. One more in `size` makes the same level worse."""

    kind: Kind
    target: str
    at: int
    level: Level
    words: Words
    size: float = 0
    is_past: bool = False  # it came and went between two rounds
    apart_from: float = NEVER  # an alert that was last borne out before this is of an earlier episode
    again_from: float = NEVER  # the water was well back to normal then, so an alert from before is told again


@dataclass(frozen=True)
class Near:
    """Not enough to raise an alert, but enough to keep one open."""

    kind: Kind
    target: str
    at: int
    words: Words = field(default_factory=dict)


@dataclass(frozen=True)
class Calm:
    """An alert clears once its readings have been calm for `needed` seconds, or have been taken back."""

    kind: Kind
    target: str
    at: int
    needed: float = 0
    words: Words = field(default_factory=dict)
    last_wrong: int = FOREVER  # the time of the last reading that is still wrong
    since: int = NEVER  # it has been known to be calm for no longer
    is_dropped: bool = False  # nothing has got better, but it is no longer watched


# With no finding at all, nothing is known, and an alert stays as it is.
Finding = Wrong | Near | Calm


def kind_titles() -> Mapping[str, str]:
    return {
        "limit": _("Limit"),
        "event": _("Unusual water"),
        "grade": _("Grade"),
        "fault": _("Sensor fault"),
        "silence": _("No readings"),
        "clock": _("Readings dated ahead"),
        "rule": _("Cannot be judged"),
        "source": _("Source set aside"),
    }


def level_titles() -> Mapping[str, str]:
    return {"watch": _("Watch"), "fault": _("Fault"), "warning": _("Warning"), "crossed": _("Beyond the limit")}

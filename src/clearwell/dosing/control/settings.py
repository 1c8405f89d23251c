"""A control loop's settings, checked, with durations in seconds."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from numbers import Real
from typing import Any, Self

import numpy as np

from clearwell.durations import duration_seconds
from clearwell.errors import InputError
from clearwell.messages import _

_DURATIONS = ("dead_time", "lag", "delay", "mixing", "pump_lag", "flat_after", "oldest")
_WITH_DEFAULTS = ("rate_limit", "alarm_above", "alarm_below")


@dataclass(frozen=True)
class LoopSettings:
    setpoint: float
    limits: tuple[float, float]
    dead_time: float
    lag: float
    delay: float
    mixing: float
    pump_lag: float
    rate_limit: float
    trim: tuple[float, float]
    gain: float
    flat_after: float
    oldest: float
    alarm_above: float
    alarm_below: float

    @classmethod
    def of(cls, given: Mapping[str, Any], chemical: str) -> Self:
        _require_numbers(given)
        (low, high), setpoint = given["limits"], given["setpoint"]
        defaults = {
            "rate_limit": (high - low) / 30,
            "alarm_above": 2 * setpoint,
            "alarm_below": setpoint / 2 if chemical == "ozone" else 0,  # clear water is no cause for alarm
        }
        values = dict(given) | {name: value for name, value in defaults.items() if given[name] is None}
        values |= {name: duration_seconds(given[name], name) for name in _DURATIONS}
        settings = cls(**values)
        settings._require_sound()
        return settings

    def _require_sound(self) -> None:
        (low, high), (least, most) = self.limits, self.trim
        if not 0 <= low < high < inf:
            raise InputError(_("limits must be the lowest dose and then a higher one, neither below zero."))
        if not 0 < least <= 1 <= most < inf:
            raise InputError(_("trim must be a factor above 0 and at most 1, and then one of at least 1."))
        positives = {"setpoint": self.setpoint, "rate_limit": self.rate_limit, "gain": self.gain}
        for name, value in (positives | {"dead_time + lag": self.response_time}).items():
            if not 0 < value < inf:
                raise InputError(_("{name} must be a number above zero.", name=name))
        if not self.alarm_below < self.setpoint < self.alarm_above:
            raise InputError(_("The set-point must lie between alarm_below and alarm_above."))

    @property
    def response_time(self) -> float:
        """Until the outlet shows most of a change of dose."""
        return self.dead_time + self.lag

    @property
    def flushing_time(self) -> float:
        """Until wrongly dosed water has all but left."""
        return self.dead_time + 3 * self.lag


def _require_numbers(given: Mapping[str, Any]) -> None:
    for name in ("limits", "trim"):
        if np.shape(given[name]) != (2,) or not all(isinstance(bound, Real) for bound in given[name]):
            raise InputError(_("{name} must be a pair of numbers.", name=name))
    for name in ("setpoint", "gain", *_WITH_DEFAULTS):
        is_default = name in _WITH_DEFAULTS and given[name] is None
        if not is_default and not isinstance(given[name], Real):
            raise InputError(_("{name} must be a number.", name=name))

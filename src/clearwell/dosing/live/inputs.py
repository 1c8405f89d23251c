"""The shape of the inputs that a service logs.

A replay checks it first, so that it need not take an error in the deciding logic for a sign of a changed log.
"""

import json
from math import isfinite
from typing import Any

from pydantic import BaseModel, ValidationError

from clearwell.alarms.alarm_list import Alarm
from clearwell.dosing.live.config import Config
from clearwell.dosing.live.handshake import Handshake
from clearwell.dosing.live.log import Entry, Plain
from clearwell.dosing.live.steps import Steps


class _AlarmList(BaseModel):
    pending: dict[str, float]
    raised: dict[str, Alarm]


class _Condition(BaseModel):
    cause: str
    wait: float
    detail: str


class _Controller(BaseModel):
    alarms: _AlarmList  # it checks the rest of its state itself


class _State(BaseModel):
    modes: dict[str, str]
    alarms: _AlarmList
    latched: dict[str, _Condition]
    accepted: dict[str, float]
    anchors: dict[str, dict[str, float]]
    handshake: Handshake
    steps: Steps
    controllers: dict[str, _Controller]


class _Start(BaseModel):
    cause: str
    state: _State


class _Fault(BaseModel):
    cause: str
    detail: str = ""


class _Request(BaseModel):
    by: str
    action: str
    subject: str
    value: str | float | None


_SHAPES: dict[str, type[BaseModel]] = {"start": _Start, "fault": _Fault, "request": _Request}


class Inputs:
    """What a service with this plant file can have logged."""

    def __init__(self, config: Config) -> None:
        self._loops, self._tags = config.loops.keys(), config.tags

    def admit(self, entry: Entry) -> bool:
        if entry.kind == "stop":
            return True
        if entry.kind == "cycle":
            return self._admit_cycle(entry.input)
        if entry.kind not in _SHAPES:
            return False
        try:
            _SHAPES[entry.kind].model_validate_json(json.dumps(entry.input), strict=True)
        except ValidationError:
            return False
        return entry.kind != "start" or self._admit_start(entry.input)

    def _admit_start(self, given: Plain) -> bool:
        if given["state"]["controllers"].keys() != self._loops:
            return False
        # Only a restart can bring another plant file, and it sets the modes anew.
        return given["cause"] == "restart" or given["state"]["modes"].keys() == self._loops

    def _admit_cycle(self, given: Plain) -> bool:
        if given.keys() != self._tags.keys():
            return False
        for name, reading in given.items():
            value = reading
            if isinstance(reading, list):
                if len(reading) != 3 or not _is_number(reading[2]):
                    return False
                value = reading[0]
            may_be_blank = self._tags[name].role != "counter"  # a counter without a value is a fault of the link
            if not _is_number(value) and not (value is None and may_be_blank):
                return False
        return True


def _is_number(value: Any) -> bool:
    return isinstance(value, int) or (isinstance(value, float) and isfinite(value))

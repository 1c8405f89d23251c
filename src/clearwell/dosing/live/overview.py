"""A service's status as a person reads it, for the console and for `dose status`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from clearwell.dosing.decision import Decision, are_far
from clearwell.dosing.live import inbox, wording
from clearwell.listings import Heading, Listing, number_text
from clearwell.messages import _, listed
from clearwell.results import Result

_DECIDED = ("dose", "feed_forward", "trim", "score", "stand_in", "make_up")


@dataclass(frozen=True)
class Reading:
    """`mark` says in a word what is abnormal about it, and is empty if nothing is."""

    signal: str
    title: str
    value: float | None
    unit: str
    mark: str = ""

    @property
    def text(self) -> str:
        return quantity(self.value, self.unit)


@dataclass(frozen=True)
class LoopView:
    key: str
    title: str
    mode: str
    advice: float | None
    decision: Decision | None
    applied: Reading
    outlet: Reading
    setpoint: float
    limits: tuple[float, float]
    reason: str
    has_flow_stopped: bool
    is_flow_starting: bool
    accepted: float | None  # a dose that the PLC has yet to take

    @property
    def score(self) -> float | None:
        return self.decision.score if self.decision else None

    @property
    def mode_text(self) -> str:
        return wording.mode_text(self.mode)


def quantity(value: float | None, unit: str) -> str:
    """
    >>> quantity(1.5, "NTU"), quantity(None, "NTU")
    ('1.50 NTU', '–')
    """
    if value is None:
        return "–"
    return f"{number_text(value)} {unit}".strip()


@dataclass(repr=False)
class Overview(Result):
    kind = "drawn"

    status: dict[str, Any]

    @classmethod
    def of(cls, plant: Path) -> "Overview":
        return cls(inbox.status(plant))

    @cached_property
    def names(self) -> wording.Names:
        return wording.Names(self.status)

    @property
    def is_current(self) -> bool:
        return not self.status["is_stale"] and self.status["has_readings"]

    @property
    def is_well(self) -> bool:
        return self.is_current and self.status["can_log"] and not self.active_alarms

    @property
    def level(self) -> str:
        """One of "abnormal", "notable" and "normal"."""
        if not self.is_well:
            return "abnormal"
        if self.alarms or self._marked or self._without_flow:
            return "notable"
        return "normal"

    @property
    def headline(self) -> str:
        name = self.status["name"]
        if self.status["simulated"]:
            name = _("{name} (simulated)", name=name)
        if not self.is_current:
            return _("{name}: {trouble} These values are stale.", name=name, trouble=self._trouble)
        if not self.status["can_log"]:
            return _("{name}: {trouble}", name=name, trouble=self._trouble)
        modes = (_("{loop} in {mode}", loop=loop.title, mode=loop.mode_text) for loop in self.loops.values())
        return _("{name}: {state} {modes}.", name=name, state=self._state, modes=listed(modes))

    @property
    def _trouble(self) -> str:
        if self.status["state"] == "hung":
            return _("the service has stopped answering, and sets no dose.")
        if self.status["state"] == "crashed":
            return _("the service is not running after an error, and sets no dose.")
        if self.status["is_stale"]:
            return _("the service is not running, and sets no dose.")
        if not self.status["can_log"]:
            return _("the service cannot write its log, and sets no dose.")
        return _("the service has no fresh readings, and sets no dose.")

    @property
    def _state(self) -> str:
        if self._without_flow:
            others = [alarm for alarm in self.active_alarms if alarm["cause"] != "flow_stopped"]
            if others:
                return _("the flow has stopped. Other alarms: {n}.", n=len(others))
            if all(loop.is_flow_starting for loop in self._without_flow):
                return _("the flow is back, and dosing restarts if that lasts for two minutes.")
            return _("the flow has stopped.")
        if len(self.active_alarms) == 1:
            return _("1 alarm. {cause}", cause=self.active_alarms[0]["text"])
        if self.active_alarms:
            # An old alarm that people know of must not hide a new one.
            return _("{n} alarms. The last: {cause}", n=len(self.active_alarms), cause=self.active_alarms[-1]["text"])
        if self._marked:
            return _("no alarm yet, but look at {readings}.", readings=listed(item.title for item in self._marked))
        if self.alarms:
            return _("normal now, with a cleared alarm to acknowledge.")
        return _("all is normal.")

    @property
    def _without_flow(self) -> list[LoopView]:
        return [loop for loop in self.loops.values() if loop.has_flow_stopped]

    @property
    def _marked(self) -> list[Reading]:
        return [reading for reading in self.readings.values() if reading.mark]

    @property
    def readings(self) -> dict[str, Reading]:
        of_loops = [reading for loop in self.loops.values() for reading in (loop.applied, loop.outlet)]
        return {reading.signal: reading for reading in (*self.raw_water, *of_loops)}

    @cached_property
    def raw_water(self) -> list[Reading]:
        """Every signal that is not a loop's outlet or dose."""
        of_loops = {setup[role] for setup in self.status["setup"].values() for role in ("outlet", "applied")}
        return [self._reading(signal) for signal in self.status["units"] if signal not in of_loops]

    def _reading(self, signal: str) -> Reading:
        fault = self.status["faults"].get(signal)
        if signal in self.status["to_confirm"]:
            fault = "step"
        mark = f"✕ {wording.fault_text(fault)}" if fault and self.is_current else ""
        value = self.status["signals"].get(signal)
        return Reading(signal, self.names.signal(signal), value, self.status["units"][signal], mark)

    def _outlet(self, setup: Mapping[str, Any]) -> Reading:
        reading = self._reading(setup["outlet"])
        if reading.mark or reading.value is None or not self.is_current:
            return reading
        if setup["alarm_above"] is not None and reading.value > setup["alarm_above"]:
            return replace(reading, mark=_("▲ above {level:g}", level=setup["alarm_above"]))
        if setup["alarm_below"] is not None and reading.value < setup["alarm_below"]:
            return replace(reading, mark=_("▼ below {level:g}", level=setup["alarm_below"]))
        return reading

    def _applied(self, key: str, setup: Mapping[str, Any]) -> Reading:
        if not setup["applied"]:
            return Reading("", _("Applied"), None, "mg/L")
        reading = self._reading(setup["applied"])
        if reading.mark or not self.is_current:
            return reading
        decided = self.status["loops"][key]
        if decided.get("pump") in ("low", "dead"):
            return replace(reading, mark=_("▼ below its command"))
        if decided.get("pump") == "high":
            return replace(reading, mark=_("▲ above its command"))
        if decided["mode"] == "auto" or reading.value is None or "stopped" in decided.get("limits", ()):
            return reading
        if not are_far(reading.value, decided["dose"]):
            return reading
        if reading.value > decided["dose"]:
            return replace(reading, mark=_("▲ far above the advice"))
        return replace(reading, mark=_("▼ far below the advice"))

    @cached_property
    def loops(self) -> dict[str, LoopView]:
        return {key: self._loop(key, setup) for key, setup in self.status["setup"].items()}

    def _loop(self, key: str, setup: Mapping[str, Any]) -> LoopView:
        decided = self.status.get("loops", {}).get(key, {})
        is_decided = self.is_current and bool(decided)
        return LoopView(
            key=key,
            title=self.names.loop(key),
            mode=self.status["modes"][key],
            advice=decided.get("dose"),
            decision=Decision(**{name: decided[name] for name in _DECIDED if name in decided}) if decided else None,
            applied=self._applied(key, setup),
            outlet=self._outlet(setup),
            setpoint=setup["setpoint"],
            limits=tuple(setup["limits"]),
            reason=wording.reason_text(key, decided, self.names) if is_decided else "",
            has_flow_stopped=is_decided and "stopped" in decided.get("limits", ()),
            is_flow_starting=is_decided and "starting" in decided.get("limits", ()),
            accepted=self.status["accepted"].get(key),
        )

    @cached_property
    def alarms(self) -> list[dict[str, Any]]:
        """Oldest first, so that a new one moves no other from under the pointer."""
        worded = []
        for alarm in sorted(self.status["alarms"], key=lambda alarm: alarm["since"]):
            text, action = wording.alarm_text(alarm, self.names)
            if alarm["alarm"] in self.status["subsiding"]:
                text, action = _("{cause} Not at present.", cause=text), _("It clears in a few minutes if that lasts.")
            worded.append(alarm | {"text": text, "action": action})
        return worded

    @property
    def active_alarms(self) -> list[dict[str, Any]]:
        return [alarm for alarm in self.alarms if alarm["active"]]

    @property
    def table(self) -> pd.DataFrame:
        rows = [
            (key, loop.mode, loop.applied.value, loop.outlet.value, loop.setpoint, loop.advice, loop.score, loop.reason)
            for key, loop in self.loops.items()
        ]
        return pd.DataFrame(
            rows, columns=["loop", "mode", "applied", "outlet", "setpoint", "advice", "score", "reason"]
        )

    @property
    def listings(self) -> list[Listing]:
        return [self._loops_listing(), self._readings_listing(), self._alarms_listing()]

    def _loops_listing(self) -> Listing:
        """Outlets differ in their units, so each cell has its own."""
        headings = {
            "loop": Heading(_("Loop")),
            "mode": Heading(_("Mode")),
            "advice": Heading(_("Advised")),
            "applied": Heading(_("Applied")),
            "outlet": Heading(_("Outlet")),
            "setpoint": Heading(_("Set-point")),
        }
        rows = [
            {
                "loop": loop.title,
                "mode": loop.mode_text,
                "advice": _advice_text(loop),
                "applied": _marked_text(loop.applied),
                "outlet": _marked_text(loop.outlet),
                "setpoint": quantity(loop.setpoint, loop.outlet.unit),
            }
            for loop in self.loops.values()
        ]
        return Listing(_("Loops"), pd.DataFrame(rows), headings)

    def _readings_listing(self) -> Listing:
        headings = {
            "signal": Heading(_("Signal")),
            "value": Heading(_("Value")),
            "unit": Heading(_("Unit")),
            "problem": Heading(_("Problem")),
        }
        rows = [(item.title, item.value, item.unit, item.mark) for item in self.readings.values() if item.signal]
        table = pd.DataFrame(rows, columns=list(headings)).astype({"value": float})
        return Listing(_("Readings") if self.is_current else _("Stale readings"), table, headings)

    def _alarms_listing(self) -> Listing:
        headings = {
            "since": Heading(_("Since")),
            "text": Heading(_("Alarm")),
            "action": Heading(_("What to do")),
            "active": Heading(_("Still active")),
            "acknowledged_by": Heading(_("Acknowledged by")),
        }
        table = pd.DataFrame(self.alarms, columns=list(headings))
        table["since"] = [_local_time_text(alarm["since"]) for alarm in self.alarms]
        return Listing(_("Alarms"), table, headings)

    @property
    def notes(self) -> list[str]:
        return []

    @property
    def remarks(self) -> list[str]:
        lines = []
        if "read_at" in self.status:
            read_at = _local_time_text(self.status["read_at"])
            readings = listed(f"{reading.title} {_marked_text(reading)}" for reading in self.raw_water)
            lines.append(_("Read at {time}: {readings}", time=read_at, readings=readings))
        for loop in self.loops.values():
            if loop.reason:
                lines.append(_("{loop}: {reason}", loop=loop.title, reason=loop.reason))
        if self.status["failure"]:
            lines.append(_("The error: {error}", error=self.status["failure"]))
        return lines + [_alarm_line(alarm) for alarm in self.alarms]


def _local_time_text(time: float) -> str:
    return datetime.fromtimestamp(round(time)).astimezone().isoformat(" ")


def _advice_text(loop: LoopView) -> str:
    dose = quantity(loop.advice, "mg/L")
    return _("{dose} (commanded)", dose=dose) if loop.mode == "auto" else dose


def _marked_text(reading: Reading) -> str:
    return f"{reading.text} {reading.mark}".strip()


def _alarm_line(alarm: Mapping[str, Any]) -> str:
    line = _("Alarm: {cause} {action}", cause=alarm["text"], action=alarm["action"])
    if not alarm["active"]:
        line += _(" (cleared)")
    if alarm["acknowledged_by"]:
        line += _(" (acknowledged by {name})", name=alarm["acknowledged_by"])
    return line

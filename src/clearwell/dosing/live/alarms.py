"""Alarms: each has a cause, an action, a dead-band and an acknowledgement."""

from dataclasses import dataclass
from typing import Any

from clearwell.dosing.signals import fault_text
from clearwell.messages import _

CLEAR_AFTER = 60  # seconds without the condition, so that a flickering fault is one alarm


@dataclass
class Alarm:
    cause: str
    since: float
    last_seen: float
    raised: bool = False
    active: bool = True
    acknowledged_by: str = ""


class Alarms:
    """An alarm stays listed until it has both cleared and been acknowledged."""

    def __init__(self) -> None:
        self._alarms: dict[str, Alarm] = {}

    def update(
        self, now: float, conditions: dict[str, tuple[str, float]], *, is_complete: bool = True
    ) -> list[dict[str, str]]:
        """Take in the present conditions, as {name: (cause, seconds before it is raised)}, and return what changed.

        Unless `is_complete`, nothing is known of the other alarms, and they stay as they are.
        """
        events = []
        for name, (cause, wait) in conditions.items():
            if name in self._alarms and not self._alarms[name].active:
                del self._alarms[name]  # it had cleared, so this is a new alarm
            alarm = self._alarms.setdefault(name, Alarm(cause, now, now))
            alarm.cause, alarm.last_seen = cause, now
            if not alarm.raised and now - alarm.since >= wait:
                alarm.raised = True
                events.append({"alarm": name, "cause": cause, "event": "raised"})
        for name, alarm in list(self._alarms.items()) if is_complete else ():
            if name not in conditions and alarm.raised and alarm.active and abs(now - alarm.last_seen) >= CLEAR_AFTER:
                alarm.active = False
                events.append({"alarm": name, "cause": alarm.cause, "event": "cleared"})
            if name not in conditions and (not alarm.raised or (not alarm.active and alarm.acknowledged_by)):
                del self._alarms[name]
        return events

    def is_active(self, name: str) -> bool:
        return name in self._alarms and self._alarms[name].raised and self._alarms[name].active

    def acknowledge(self, name: str, person: str) -> bool:
        alarms = [alarm for key, alarm in self._alarms.items() if alarm.raised and name in (key, "all")]
        for alarm in alarms:
            alarm.acknowledged_by = alarm.acknowledged_by or person
        return bool(alarms)

    def listed(self) -> list[dict[str, Any]]:
        return [
            {
                "alarm": name,
                "cause": alarm.cause,
                "since": alarm.since,
                "active": alarm.active,
                "acknowledged_by": alarm.acknowledged_by,
            }
            for name, alarm in self._alarms.items()
            if alarm.raised
        ]


def explained(name: str, cause: str) -> tuple[str, str]:
    """An alarm's cause and its action, in words."""
    kind, _colon, subject = name.partition(":")
    if kind == "signal":
        return _("Bad signal: {name} ({fault}).", name=subject, fault=fault_text(cause)), _(
            "Check the instrument and its wiring."
        )
    back_to_auto = _("The PLC keeps the last good dose. Check the network and the PLC, then switch back to auto.")
    return {
        "unreachable": (_("The PLC does not answer."), back_to_auto),
        "write": (_("A command was not confirmed in time."), back_to_auto),
        "stale": (_("The PLC's clock has stopped, so its values are stale."), back_to_auto),
        "security": (
            _("The server refused our certificate or login, or is not the pinned one."),
            _("Check the certificates and the password."),
        ),
        "refused": (_("The PLC refused a register or tag."), _("Check the addresses in the plant file.")),
        "word_order": (_("The word order is wrong."), _("Change link.word_order in the plant file.")),
        "check": (
            _("The check value is wrong."),
            _("Check that the PLC's program runs, and the addresses in the plant file."),
        ),
        "readback": (
            _("The PLC did not accept the last command."),
            _("Check that it is in remote control, and that its limits match ours."),
        ),
        "writer": (_("Something else is writing commands to the PLC."), _("Stop the other writer.")),
        "log": (
            _("The log cannot be written, so control was handed back."),
            _("Free the disk or the file, then switch back to auto."),
        ),
        "jar_test": (
            _("{loop}: more chemical is not improving the water.", loop=subject),
            _("Do a jar test and enter its dose."),
        ),
        "trim": (_("{loop}: the trim is at its cap.", loop=subject), _("Do a jar test and enter its dose.")),
        "high": (
            _("{loop}: the dose is at its upper limit.", loop=subject),
            _("Check the raw water. Do not raise ozone's ceiling without testing for bromate."),
        ),
        "outlet": (_("{loop}: the outlet is high.", loop=subject), _("Check the dosing pump and the raw water.")),
    }[cause]

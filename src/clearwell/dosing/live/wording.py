"""The service in words: loops, signals, alarms, events and requests, of this version's logs and of earlier ones."""

import re

from clearwell import file_faults
from clearwell.dosing import signals
from clearwell.dosing.alarm_texts import loop_alarm, signal_alarm
from clearwell.dosing.decision import Decision
from clearwell.dosing.live import link_faults
from clearwell.dosing.live.actions import DOUBTS, MODES
from clearwell.dosing.live.log import Plain
from clearwell.dosing.live.names import Names, dose_text, mode_text
from clearwell.dosing.live.refusals import refusal_text
from clearwell.listings import number_text
from clearwell.messages import _

__all__ = [
    "Names",
    "alarm_name",
    "alarm_text",
    "event_text",
    "fault_text",
    "mode_text",
    "reason_text",
    "refusal_text",
    "request_text",
    "service_text",
    "typed_hints",
]

Words = tuple[str, str]
_RENAMED = {"trim": "trim_cap", "high": "dose_high", "outlet": "outlet_high"}  # as revision 1 logged them


def fault_text(fault: str) -> str:
    return signals.fault_text("step" if fault == "unconfirmed" else fault)


def reason_text(loop: str, logged: Plain, names: Names) -> str:
    """Why a loop advises what it does, from its part of a status or of a cycle's entry."""
    fields = {key: value for key, value in logged.items() if key not in ("mode", "handed_back")}
    decision = Decision(**fields, in_control="handed_back" not in logged)
    return decision.reason_naming({item: names.signal(key) for item, key in names.setup[loop]["sources"].items()})


def alarm_text(alarm: Plain, names: Names) -> Words:
    """The cause and the action of a listed alarm, or of an alarm's event."""
    kind, colon, key = alarm["alarm"].partition(":")
    cause, detail = alarm["cause"], alarm.get("detail", "")
    if kind == "signal" and cause == "unconfirmed":
        return (
            _(
                "{name} stepped before the restart, and is not confirmed. The advice now rests on it.",
                name=names.signal(key),
            ),
            _("Check it with a sample, and confirm it if it is true. Until then auto and accepting are refused."),
        )
    if kind == "signal":
        return signal_alarm(names.signal(key), cause)
    if colon:
        return _loop_alarm(kind, key, names)
    if cause not in (texts := _service_alarms()):
        return link_faults.explained(cause, detail)
    text, action = texts[cause]
    if cause == "log":
        detail = file_faults.detail_text(detail)
    if detail:
        text = _("{cause} [{detail}]", cause=text, detail=detail)
    return text, action


def _loop_alarm(kind: str, loop: str, names: Names) -> Words:
    if loop not in names.setup:
        return _("An alarm of the loop {name}, which the plant file no longer has.", name=loop), _("Acknowledge it.")
    text, action = loop_alarm(_RENAMED.get(kind, kind), names.setup[loop]["chemical"])
    return _("{loop}: {text}", loop=names.loop(loop), text=text), action


def _service_alarms() -> dict[str, Words]:
    back_to_auto = _("The PLC keeps the last good dose. Check the water and the advice, then switch back to auto.")
    return {
        "readback": (
            _("The PLC did not accept the last command."),
            _("Check that it is in remote control, that its limits match ours, and that nothing else writes its tags."),
        ),
        "writer": (_("Something else is writing commands to the PLC."), _("Stop the other writer.")),
        "log": (
            _("The log cannot be written, so control was handed back."),
            _("Free the disk or the file, then switch back to auto."),
        ),
        "restart": (_("The service stopped while it was dosing automatically."), back_to_auto),
        "late": (_("The service fell silent for so long that the PLC took control back."), back_to_auto),
        "crash": (
            _("The service stopped on an internal error."),
            _("The PLC keeps the last good dose. Report the error with the log, and watch any loop in auto."),
        ),
    }


def alarm_name(key: str, names: Names) -> str:
    """What an alarm is about, where only its key is known."""
    kind, colon, subject = key.partition(":")
    if kind == "signal":
        return _("{name} is not sound.", name=names.signal(subject))
    if colon:
        return _loop_alarm(kind, subject, names)[0]
    of_service = _service_alarms()
    return {
        "link": _("The link to the PLC failed."),
        "command": _("A command to the PLC failed."),
        "restart": _("The service was interrupted."),
        "writer": of_service["writer"][0],
        "log": of_service["log"][0],
    }[key]


def event_text(event: Plain, names: Names) -> str:
    if event["event"] == "raised":
        cause, action = alarm_text(event, names)
        return _("Alarm: {cause} {action}", cause=cause, action=action)
    if event["event"] == "cleared":
        return _("Cleared: {cause}", cause=alarm_text(event, names)[0])
    loop = names.loop(event["loop"])
    if event["event"] == "mode":
        return _("{loop} left auto and is in {mode}: {why}.", loop=loop, mode=mode_text(event["new"]), why=_why(event))
    blanks = {"loop": loop, "dose": dose_text(event["dose"])}
    if event["event"] == "taken":
        return _("{loop}: the PLC took the accepted {dose} mg/L.", **blanks)
    if event["event"] == "cancelled":
        return _("{loop}: the accepted {dose} mg/L was cancelled, and not dosed: {why}.", why=_why(event), **blanks)
    return _(
        "{loop}: the accepted {dose} mg/L may not have reached the PLC: {why}. Check the dose in use.",
        why=_why(event),
        **blanks,
    )


def _why(event: Plain) -> str:
    reasons = {
        "signals": _("the raw water and the outlet are both unreadable"),
        "model": _("the model is far from the dose that was in use"),
        "readback": _("the PLC did not accept a command"),
        "writer": _("something else wrote to the PLC"),
        "log": _("the log could not be written"),
        "stop": _("the service was stopped"),
        "restart": _("the service was restarted"),
        "late": _("the service fell silent"),
        "mode": _("the mode was changed"),
        "superseded": _("another dose was accepted"),
    }
    return reasons.get(event["cause"], _("the link to the PLC failed"))  # revision 1 named the link's own fault


def service_text(kind: str, given: Plain) -> str:
    """A start, stop or crash entry in words. It is empty for any other, and for a run that only carries on."""
    if kind == "stop":
        return _("The service was stopped.")
    if kind == "crash":
        return _("{cause} [{detail}]", cause=_service_alarms()["crash"][0], detail=given["detail"])
    if kind != "start":
        return ""
    return {
        "restart": _("The service started."),
        "log": _("The log can be written again."),
        "clock": _("The computer's clock was set back."),
        "roll": "",
    }[given.get("cause", "restart")]


def request_text(request: Plain, outcome: Plain, names: Names) -> str:
    action, subject, by = request["action"], request["subject"], request["by"]
    if outcome.get("refused") in DOUBTS:
        return _("{by} was asked to check a dose. {question}", by=by, question=refusal_text(request, outcome, names))
    if "refused" in outcome:
        reason = refusal_text(request, outcome, names)
        return _("{by} was refused ({request}). {reason}", by=by, request=_asked(request, names), reason=reason)
    if action == "ack" and subject == "all":
        return _("{by} acknowledged all alarms.", by=by)
    if action == "ack":
        return _("{by} acknowledged an alarm: {alarm}", by=by, alarm=alarm_name(subject, names))
    if action == "confirm":
        level = f"{number_text(outcome['new'])} {names.units.get(subject, '')}".rstrip()
        return _("{by} confirmed the new level of {name}, {level}.", by=by, name=names.signal(subject), level=level)
    blanks = {"by": by, "name": names.loop(subject)}
    if action == "mode":
        return _("{by} set {name} to {mode}.", mode=mode_text(outcome["new"]), **blanks)
    if action == "accept":
        return _("{by} accepted {new} mg/L for {name}.", new=dose_text(outcome["new"]), **blanks)
    return _("{by} entered a jar test of {new} mg/L for {name}.", new=dose_text(outcome["new"]), **blanks)


def _asked(request: Plain, names: Names) -> str:
    action, loop, value = request["action"], names.loop(request["subject"]), request["value"]
    if action == "ack":
        return _("acknowledging an alarm")
    if action == "confirm":
        return _("confirming {name}", name=names.signal(request["subject"]))
    if action == "mode":
        return _("setting {loop} to {mode}", loop=loop, mode=mode_text(value) if value in MODES else value)
    dose = dose_text(signals.as_number(value))
    if action == "accept":
        return _("accepting {dose} mg/L for {loop}", dose=dose, loop=loop)
    return _("a jar test of {dose} mg/L for {loop}", dose=dose, loop=loop)


def typed_hints(status: Plain, plant: str = "PLANT") -> list[str]:
    """What to type at the command line, which takes keys where sentences have names."""
    if status["is_stale"] or not status["can_log"]:
        return []
    names = Names(status)
    lines = [_("In commands, the loops are: {names}.", names=names.typed_loops)]
    for alarm in status["alarms"]:
        if not alarm["acknowledged_by"]:
            lines.append(_("To acknowledge: {alarm}", alarm=alarm_name(alarm["alarm"], names)))
            lines.append(f"  clearwell dose ack {_quoted(plant)} {_quoted(alarm['alarm'])} --by NAME")
    for signal in status["to_confirm"]:
        lines.append(_("To confirm {name}, once a sample agrees with it:", name=names.signal(signal)))
        lines.append(f"  clearwell dose confirm {_quoted(plant)} {_quoted(signal)} --by NAME")
    return lines


def _quoted(word: str) -> str:
    """Double quotes serve in every shell that a works has."""
    return word if re.fullmatch(r"[\w.:/\\-]+", word) else f'"{word}"'

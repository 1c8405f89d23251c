"""Why a request was refused or doubted, in words."""

from clearwell.dosing.live.log import Plain
from clearwell.dosing.live.names import Names, dose_text, mode_text
from clearwell.dosing.signals import as_number
from clearwell.listings import number_text
from clearwell.messages import _, listed


def refusal_text(request: Plain, outcome: Plain, names: Names) -> str:
    code, subject = outcome["refused"], request["subject"]
    if code in (plain := _plain_refusals()):
        return plain[code]
    if code == "no_inbox":
        return _(
            "The service's inbox cannot be used ({reason}). Check its status and your right to write in the log's "
            "folder, and try again.",
            reason=outcome["detail"],
        )
    if code == "no_alarm":
        return _("There is no alarm {name!r}. The service's status lists those that there are.", name=subject)
    if code == "no_loop":
        return _("There is no loop {name!r}. The loops are: {names}.", name=subject, names=names.typed_loops)
    if code == "no_signal":
        return _("There is no signal {name!r}. The signals are: {names}.", name=subject, names=names.typed_signals)
    if code == "no_step":
        return _("{name} has no step that waits to be confirmed.", name=names.signal(subject))
    if code == "unconfirmed":
        return _(
            "{name} stepped before the restart. Check it with a sample, and confirm it first.",
            name=names.signal(outcome["signal"]),
        )
    if request["action"] == "mode" or code == "mode_changed":
        return _mode_refusal(request, outcome, names)
    return _dose_refusal(request, outcome, names)


def _plain_refusals() -> dict[str, str]:
    return {
        "not_running": _("The dosing service is not running, so nothing was changed."),
        "no_answer": _("The dosing service did not answer. Check its status before you try again."),
        "log": _("The log cannot be written, so nothing was changed."),
        "no_mode": _("The modes are shadow, advisory and auto."),
        "auto_not_allowed": _("The plant file does not allow auto. Set allow_auto = true there, and restart."),
        "no_readings": _(
            "That needs a working link and good readings. Confirm any step first, and wait ten minutes after a stop."
        ),
        "flow_stopped": _("The flow has stopped. Try again when water flows."),
        "not_advisory": _("Advice can be accepted only in advisory mode."),
    }


def _mode_refusal(request: Plain, outcome: Plain, names: Names) -> str:
    loop = names.loop(request["subject"])
    if outcome["refused"] == "mode_changed":
        return _(
            "{loop} has changed from {seen} to {mode} since you looked, so nothing was done.",
            loop=loop,
            seen=mode_text(request["seen_mode"]),
            mode=mode_text(outcome["mode"]),
        )
    if outcome["refused"] == "no_handshake":
        return _(
            "The plant file has no handshake with the PLC, so only shadow is possible. It lacks: {missing}.",
            missing=listed(outcome["missing"]),
        )
    basis = names.setup[request["subject"]]["basis"]
    return _(
        "{loop} cannot go to auto: the model and its trim ask for {advice} mg/L, but {in_use} mg/L is in use. Check "
        "the pump, and that both are of the same product (the model's basis: {basis}). If so, enter a jar test, or "
        "close the gap in advisory.",
        loop=loop,
        advice=number_text(outcome["advice"]),
        in_use=number_text(outcome["in_use"]),
        basis=basis or _("not stated"),
    )


def _dose_refusal(request: Plain, outcome: Plain, names: Names) -> str:
    """Revision 1 logged no advice or model's dose with a refusal."""
    code, setup = outcome["refused"], names.setup.get(request["subject"], {})
    blanks = {"loop": names.loop(request["subject"]), "dose": dose_text(as_number(request["value"]))}
    blanks |= {key: number_text(outcome[key]) for key in ("advice", "in_use", "model") if key in outcome}
    if code == "limits":
        low, high = map(dose_text, setup["limits"])
        return _("{loop}: {dose} mg/L is outside the limits, {low} to {high} mg/L.", low=low, high=high, **blanks)
    if code == "advice_changed" and "advice" in blanks:
        return _("{loop}: {dose} mg/L is not within 5% of the present advice, {advice} mg/L.", **blanks)
    if code == "advice_changed":
        return _("That is not the present advice. Look at it again.")
    if code == "far_from_model" and "model" in blanks:
        return _(
            "{loop}: {dose} mg/L is over three times, or under a third of, the model's {model} mg/L. Check it; if it "
            "is right, fit the model again.",
            **blanks,
        )
    if code == "far_from_model":
        return _("That dose is over three times, or under a third of, the model's. Check it.")
    if code == "far_from_use":
        return _(
            "{loop}: {dose} mg/L is far from the {in_use} mg/L in use. The PLC would change to it at once.", **blanks
        )
    if code == "use_unknown":
        return _("{loop}: the dose in use cannot be read. The PLC would change to {dose} mg/L at once.", **blanks)
    if outcome["mode"] == "auto":
        return _(
            "{loop}: a jar test of {dose} mg/L is far from the advised {advice} mg/L. The loop is in auto, so the dose "
            "would move to it, and later doses would be scaled alike.",
            **blanks,
        )
    return _(
        "{loop}: a jar test of {dose} mg/L is far from the advised {advice} mg/L. The advice would move to it, and "
        "later advice would be scaled alike.",
        **blanks,
    )

"""What a controller decides, and why."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import inf

from clearwell.dosing.signals import fault_text
from clearwell.messages import _

FAR = 1.3  # operators and a sound model differ by less; a wrong basis or unit makes a factor of two or more
_NEARLY = 1.05  # a change of dose that the outlet hardly shows


def are_far(dose: float, other: float) -> bool:
    return not other / FAR <= dose <= other * FAR


@dataclass(frozen=True)
class Decision:
    """`dose` is `feed_forward x trim x stand_in x make_up`, unless `limits` names what held it back.

    `stand_in` is the outlet's correction beyond the trim's cap, while the raw water cannot be read. `make_up` is for
    a pump that does not give its command. `faults` maps a bad signal to its fault, and `alarms` names what a person
    must look at. Without `in_control`, the dose is only the last one, and the plant's own control should take over.
    """

    dose: float
    feed_forward: float
    trim: float
    score: float
    limits: tuple[str, ...] = ()
    faults: dict[str, str] = field(default_factory=dict)
    in_control: bool = True
    needs_jar_test: bool = False
    alarms: tuple[str, ...] = ()
    subsiding: tuple[str, ...] = ()  # of the alarms, those whose cause is absent now
    pump: str = ""  # "low", "high" or "dead" as soon as it is so, before any alarm
    make_up: float = 1
    stand_in: float = 1
    reach: tuple[float, float] = (0, inf)  # the doses that the trim could make of the feed-forward

    @property
    def needed(self) -> float:
        """The dose that the water is thought to need, before any limit, easing or make-up."""
        return self.feed_forward * self.trim * self.stand_in

    def is_far_from(self, dose: float) -> bool:
        """Whether it is unlike the advice, or could not be kept up after a change to automatic."""
        low, high = self.reach
        return not max(self.needed / FAR, low / _NEARLY) <= dose <= min(self.needed * FAR, high * _NEARLY)

    @property
    def reason(self) -> str:
        return self.reason_naming({})

    def reason_naming(self, titles: Mapping[str, str]) -> str:
        """The reason, with each signal called by its title where it has one."""
        parts = [_("feed-forward {dose:.3g} mg/L x trim {trim:.2f}", dose=self.feed_forward, trim=self.trim)]
        if self.stand_in != 1:
            parts.append(_("x {factor:.2f} by the outlet alone", factor=self.stand_in))
        if self.make_up != 1:
            parts.append(_("x {factor:.2f} for the pump", factor=self.make_up))
        parts += [limit_texts()[limit] for limit in self.limits]
        for name, fault in self.faults.items():
            parts.append(_("bad signal: {name} ({fault})", name=titles.get(name, name), fault=fault_text(fault)))
        if self.needs_jar_test:
            parts.append(_("more chemical is not helping: do a jar test"))
        if not self.in_control:
            parts.append(_("control handed back"))
        return _("; ").join(parts)


def limit_texts() -> dict[str, str]:
    return {
        "low": _("at the lower limit"),
        "high": _("at the upper limit"),
        "rate": _("at the rate limit"),
        "trim": _("trim at its cap"),
        "easing": _("easing in after a change"),
        "feed_forward_held": _("feed-forward held"),
        "trim_held": _("trim held"),
        "stopped": _("the flow has stopped, so the loop is frozen"),
        "starting": _("it flows again, and the loop restarts if that lasts for two minutes"),
        "clock": _("the clock did not advance, so the dose is held"),
    }

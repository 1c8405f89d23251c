"""What a controller decides, and why."""

from dataclasses import dataclass, field

from clearwell.dosing.signals import fault_text
from clearwell.messages import _


@dataclass(frozen=True)
class Decision:
    """`dose` is `feed_forward x trim`, unless `limits` names what held it back.

    `faults` maps a bad signal to its fault. Without `in_control`, the dose is only the last one, and the plant's own
    control should take over.
    """

    dose: float
    feed_forward: float
    trim: float
    score: float
    limits: tuple[str, ...] = ()
    faults: dict[str, str] = field(default_factory=dict)
    in_control: bool = True
    needs_jar_test: bool = False

    @property
    def reason(self) -> str:
        parts = [_("feed-forward {dose:.3g} mg/L x trim {trim:.2f}", dose=self.feed_forward, trim=self.trim)]
        parts += map(_limit_text, self.limits)
        parts += [
            _("bad signal: {name} ({fault})", name=name, fault=fault_text(fault)) for name, fault in self.faults.items()
        ]
        if self.needs_jar_test:
            parts.append(_("more chemical is not helping: do a jar test"))
        if not self.in_control:
            parts.append(_("control handed back"))
        return _("; ").join(parts)


def _limit_text(limit: str) -> str:
    return {
        "low": _("at the lower limit"),
        "high": _("at the upper limit"),
        "rate": _("at the rate limit"),
        "trim": _("trim at its cap"),
        "easing": _("easing in after a change"),
        "feed_forward_held": _("feed-forward held"),
        "trim_held": _("trim held"),
        "clock": _("the clock did not advance, so the dose is held"),
    }[limit]

"""One forecast's state, in words."""

from dataclasses import dataclass
from math import isnan
from typing import Literal

import pandas as pd

from clearwell.forecasting.limits import WarningLimit
from clearwell.forecasting.states import STATE_OF, Reason, State
from clearwell.forecasting.track_record import TrackRecord
from clearwell.listings import time_text
from clearwell.messages import _, listed
from clearwell.series.steps import Step

Verdict = Literal["likely", "possible", "unlikely", "too little data"]
_VERDICTS: dict[State, Verdict] = {
    "warning": "likely",
    "watch": "possible",
    "unknown": "too little data",
    "clear": "unlikely",
}


def state_names() -> dict[str, str]:
    return {"warning": _("Warning"), "watch": _("Watch"), "unknown": _("Cannot tell"), "clear": _("Clear")}


def reason_names() -> dict[str, str]:
    """By the names that programs see."""
    return {
        "silent": _("no recent reading"),
        "confirmed": _("beyond the limit now"),
        "faulty": _("faulty readings"),
        "implausible": _("an implausible reading"),
        "upstream": _("a large change upstream"),
        "likely": _("the chance reaches the threshold"),
        "alarming": _("an alarming reading, unconfirmed"),
        "unresolved": _("the method cannot resolve the limit"),
        "raised": _("the chance is well above the usual"),
        "recurring": _("leaps beyond the limit keep coming"),
        "doubted": _("a doubtful newest reading"),
        "too_few": _("too few readings"),
        "unchanging": _("every reading is the same"),
        "calm": "",
    }


def chance_text(chance: float) -> str:
    """
    >>> chance_text(0.002), chance_text(0.27), chance_text(0.998)
    ('under 1%', '27%', 'over 99%')
    """
    if isnan(chance):
        return _("not known")
    if chance < 0.01:
        return _("under 1%")
    if chance > 0.99:
        return _("over 99%")
    return f"{chance:.0%}"


@dataclass(frozen=True)
class Alert:
    limit: WarningLimit
    reason: Reason
    p_any: float
    highest: float  # the chance at any one step
    first: pd.Timestamp | None  # when `p_any` first reaches the threshold, in a warning
    step: Step
    horizon: int
    watch_level: float
    track_record: TrackRecord
    is_old: bool
    is_unmeasured: bool  # its last result is only "over the limit", such as a detection where none is allowed
    may_be_dead: bool  # the crossing is confirmed, but by readings that a dead sensor would give
    reads_beyond: bool  # its newest reading is set aside, but may be real, and is beyond the limit
    coming_from: list[str]  # the neighbours that have seen a crossing on its way

    @property
    def state(self) -> State:
        return STATE_OF[self.reason]

    @property
    def verdict(self) -> Verdict:
        return _VERDICTS[self.state]

    @property
    def voids_chances(self) -> bool:
        """The forecast rests on figures that do not show where the water is."""
        return self.is_unmeasured or self.reason in (Reason.UNRESOLVED, Reason.IMPLAUSIBLE)

    @property
    def has_chance(self) -> bool:
        """From old, faulty or unresolved readings, a chance can be worked out but means nothing."""
        return not (self.is_old or self.voids_chances or self.reason == Reason.UNCHANGING)

    @property
    def text(self) -> str:
        texts = [_("{state}. {why}", state=state_names()[self.state], why=self._why)]
        if self.coming_from and self.reason != Reason.UPSTREAM:
            texts.append(self._coming_text)
        if self.may_be_dead:
            texts.append(_("That is so far from its usual level that you should also check the instrument."))
        if self.reads_beyond and self.state == "unknown":
            texts.append(
                _("The instrument reads beyond the limit. If it is real, the water is {range}.", range=self.limit.text)
            )
        return " ".join(texts)

    @property
    def _coming_text(self) -> str:
        return _(
            "A change at {names} is large enough to take it {range}, and may be on its way.",
            names=listed(self.coming_from),
            range=self.limit.text,
        )

    @property
    def _why(self) -> str:
        blanks = {"range": self.limit.text, "reach": self.step.text(self.horizon), "chance": chance_text(self.p_any)}
        match self.reason:
            case Reason.CONFIRMED:
                return _("It is {range} now, at two readings running.", **blanks)
            case Reason.LIKELY if self.first is not None:
                return self._likely_text(self.first, blanks)
            case Reason.ALARMING:
                return _("One reading points {range}, and needs a second to confirm it.", **blanks)
            case Reason.UPSTREAM:
                return self._coming_text
            case Reason.IMPLAUSIBLE:
                return _("It reads so far from its usual level that the instrument should be checked.")
            case Reason.RAISED:
                return _(
                    "The chance of going {range} within {reach} is {chance}, which is high for this water.", **blanks
                )
            case Reason.RECURRING:
                return _(
                    "Lone readings have lately been {range} more than once. Check the water and the instrument.",
                    **blanks,
                )
            case Reason.SILENT:
                return _("There is no recent reading to show whether it is {range}.", **blanks)
            case Reason.FAULTY | Reason.DOUBTED:
                return _("There is no sound recent reading to show whether it is {range}.", **blanks)
            case Reason.UNRESOLVED:
                return _("Results such as “<” or “>” a figure leave open whether it is {range}.", **blanks)
            case Reason.TOO_FEW:
                return _(
                    "There is too little data to say whether it will go {range}; a rough chance is {chance}.", **blanks
                )
            case Reason.UNCHANGING:
                return _("Every reading is the same, so the sensor may not be measuring.")
        return _("The chance of going {range} within {reach} is {chance}.", **blanks)

    def _likely_text(self, first: pd.Timestamp, blanks: dict[str, str]) -> str:
        if self.p_any >= 0.5:
            text = _("Going {range} within {reach} is likely: the chance is {chance}.", **blanks)
        else:
            text = _("The chance of going {range} within {reach} is {chance}.", **blanks)
        threshold = f"{100 * self.limit.threshold:g}%"
        return f"{text} " + _("It reaches {threshold} by {time}.", threshold=threshold, time=time_text(first))

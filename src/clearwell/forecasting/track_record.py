"""How warnings have fared on a series, and from that the chance at which to call a watch."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from clearwell.forecasting.limits import WarningLimit
from clearwell.messages import _, ngettext
from clearwell.series.history import last_where, running_quantiles
from clearwell.series.steps import Step

_QUIET_SHARE = 0.91  # of the quiet origins lie under the watch level, so that about a tenth give a false watch
_QUIET_REMEMBERED, _LEAST_QUIET = 1500, 20
_FIRST_LEVEL = 0.2  # until the record has enough quiet origins
_LOWEST_LEVEL, _HIGHEST_LEVEL = 0.05, 0.4  # a smaller chance is no cause to act, and a larger one is never clear


@dataclass(frozen=True)
class Outcomes:
    """What followed each origin, within the horizon."""

    slots: np.ndarray
    horizon: int
    was_beyond: np.ndarray  # at the origin itself
    crossed: np.ndarray
    is_scored: np.ndarray

    @classmethod
    def of(cls, limit: WarningLimit, slots: np.ndarray, last: np.ndarray, observed: np.ndarray) -> Self:
        crossed, is_scored = limit.crossed(observed).any(axis=1), ~np.isnan(observed).all(axis=1)
        return cls(slots, observed.shape[1], limit.crossed(last), crossed, is_scored)

    @property
    def is_quiet(self) -> np.ndarray:
        return self.is_scored & ~self.was_beyond & ~self.crossed


def watch_levels(outcomes: Outcomes, p_any: np.ndarray) -> np.ndarray:
    """At each origin, the chance that is well above those given at the earlier origins that proved quiet."""
    quiet = np.flatnonzero(outcomes.is_quiet & ~np.isnan(p_any))
    (usual,) = running_quantiles(p_any[quiet], _QUIET_REMEMBERED, [_QUIET_SHARE], _LEAST_QUIET)
    known = np.searchsorted(outcomes.slots[quiet] + outcomes.horizon, outcomes.slots, side="right")
    # Just above the quantile, since a steady series gives the same chance again and again.
    levels = np.r_[np.nan, usual + 0.001][known].round(3)
    return np.clip(np.nan_to_num(levels, nan=_FIRST_LEVEL), _LOWEST_LEVEL, _HIGHEST_LEVEL)


@dataclass(frozen=True)
class TrackRecord:
    """A crossing is a reading beyond the limit after one inside it. It was told if a watch or a warning came first."""

    crossings: int
    told: int
    mean_lead_steps: float
    quiet_origins: int
    false_alarms: int

    @classmethod
    def of(cls, outcomes: Outcomes, is_told: np.ndarray, is_judged: np.ndarray) -> Self:
        slots, was_beyond = outcomes.slots, outcomes.was_beyond
        could_tell = is_judged[:-1] & (np.diff(slots) <= outcomes.horizon)
        onsets = np.flatnonzero(was_beyond[1:] & ~was_beyond[:-1] & could_tell) + 1
        since = np.maximum(slots[onsets] - outcomes.horizon, slots[last_where(was_beyond)[onsets - 1]])
        told_at = np.r_[slots[is_told & ~was_beyond], np.inf]
        leads = slots[onsets] - told_at[np.searchsorted(told_at, since)]
        leads = leads[leads > 0]
        is_quiet = outcomes.is_quiet & is_judged
        return cls(
            crossings=len(onsets),
            told=len(leads),
            mean_lead_steps=float(leads.mean()) if len(leads) else np.nan,
            quiet_origins=int(is_quiet.sum()),
            false_alarms=int((is_quiet & is_told).sum()),
        )

    def text(self, step: Step | None) -> str:
        """Without a `step`, it leaves out the lead."""
        if not self.crossings and not self.quiet_origins:
            return _("Such warnings are untested here: there are too few held-out readings inside the limit.")
        if not self.crossings:
            told = _("No crossing began in the held-out readings, so it is not known how early one would be told.")
        else:
            told = ngettext(
                "On held-out readings, a watch or a warning came before {told:,} of {n} crossing.",
                "On held-out readings, a watch or a warning came before {told:,} of {n} crossings.",
                self.crossings,
                told=self.told,
            )
        if self.told and step:
            told += " " + _("It came about {lead} ahead.", lead=step.text(round(self.mean_lead_steps)))
        false = _(
            "False alarms: {false:,} of the {quiet:,} times when no crossing followed.",
            false=self.false_alarms,
            quiet=self.quiet_origins,
        )
        return f"{told} {false}"

"""The dosing controller: pure logic, with no input, output or clock of its own."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from math import exp, inf, isfinite, log, nan
from types import EllipsisType
from typing import Any

import numpy as np
import pandas as pd
from pydantic import TypeAdapter, ValidationError

from clearwell.alarms import AlarmList
from clearwell.dosing.control import alarm_rules, delivery, feed_forward, sensing
from clearwell.dosing.control.arithmetic import clamp, filtered, log_ratio
from clearwell.dosing.control.loop import FAR_OFF, Loop
from clearwell.dosing.control.pump import Pump
from clearwell.dosing.control.settings import LoopSettings
from clearwell.dosing.control.state import State
from clearwell.dosing.control.trim import Trim, Tuning
from clearwell.dosing.decision import Decision
from clearwell.dosing.model import DoseModel, require_near
from clearwell.dosing.signals import as_number, good_value
from clearwell.durations import Duration
from clearwell.errors import InputError
from clearwell.messages import _

_EASING = 600  # seconds over which a bump fades
_ADVICE_LEAD = log(1.1)  # how far the integral may take advice beyond a dose that a person sets
_MISMATCH = log(2.5)  # between the model and a dose in use: more than water explains, and less than a wrong basis
_BEYOND_TRIM = log(1.15)  # a change of dose that the outlet would show clearly
_MOST_ALONE = log(2.5)  # enough for a storm, and short of the overdose at which calm water clouds again
_STATE = TypeAdapter(State)


class Controller:
    """`dose = feed-forward x exp(PI(log(outlet / set-point)))`, within `limits` and `rate_limit` (mg/L a minute).

    The feed-forward is the model's dose for the raw water of `delay` ago, smoothed over `mixing`, and the present
    flow. The PI is tuned by the SIMC rule from `dead_time`, `lag` and `gain`, the percentage by which the outlet moves
    for 1% more chemical. `trim` caps its factor. Durations are text such as "90min", timedeltas, or seconds.
    """

    def __init__(
        self,
        model: DoseModel,
        setpoint: float,
        limits: tuple[float, float],
        dead_time: Duration,
        lag: Duration,
        *,
        delay: Duration = 0,
        mixing: Duration = 0,
        pump_lag: Duration = "3min",
        rate_limit: float | None = None,
        trim: tuple[float, float] = (0.8, 1.5),
        gain: float = 2.5,
        flat_after: Duration = "2h",
        oldest: Duration = "2min",
        alarm_above: float | None = None,
        alarm_below: float | None = None,
    ) -> None:
        self.model = model
        self.settings: dict[str, Any] = {}
        self._state, self._alarms = State(), AlarmList(alarm_rules.CLEAR_AFTER)
        self.change(
            setpoint=setpoint,
            limits=limits,
            dead_time=dead_time,
            lag=lag,
            delay=delay,
            mixing=mixing,
            pump_lag=pump_lag,
            rate_limit=rate_limit,
            trim=trim,
            gain=gain,
            flat_after=flat_after,
            oldest=oldest,
            alarm_above=alarm_above,
            alarm_below=alarm_below,
        )

    def change(
        self,
        model: DoseModel | None = None,
        *,
        setpoint: float | EllipsisType = ...,
        limits: tuple[float, float] | EllipsisType = ...,
        dead_time: Duration | EllipsisType = ...,
        lag: Duration | EllipsisType = ...,
        delay: Duration | EllipsisType = ...,
        mixing: Duration | EllipsisType = ...,
        pump_lag: Duration | EllipsisType = ...,
        rate_limit: float | EllipsisType | None = ...,
        trim: tuple[float, float] | EllipsisType = ...,
        gain: float | EllipsisType = ...,
        flat_after: Duration | EllipsisType = ...,
        oldest: Duration | EllipsisType = ...,
        alarm_above: float | EllipsisType | None = ...,
        alarm_below: float | EllipsisType | None = ...,
    ) -> None:
        """Change the model or any setting, with no bump in the dose.

        A setting that is left out stays as it is. None gives the rate limit or an alarm's level its default again.
        """
        given = {
            "setpoint": setpoint,
            "limits": limits,
            "dead_time": dead_time,
            "lag": lag,
            "delay": delay,
            "mixing": mixing,
            "pump_lag": pump_lag,
            "rate_limit": rate_limit,
            "trim": trim,
            "gain": gain,
            "flat_after": flat_after,
            "oldest": oldest,
            "alarm_above": alarm_above,
            "alarm_below": alarm_below,
        }
        changes = {name: value for name, value in given.items() if value is not ...}
        model, state = model or self.model, self._state
        if (chemical := getattr(model, "chemical", None)) is None:
            raise InputError(_("The model does not say what it doses. Fit it again, with its chemical named."))
        settings = LoopSettings.of(self.settings | changes, chemical)
        if model is not self.model:
            state.anchor, state.usual_feed_forward, state.trim.needs_jar_test = 1, None, False
        self.model, self.settings, self._loop = model, self.settings | changes, Loop(model, settings)
        self.setpoint, self.limits, self.rate_limit = settings.setpoint, settings.limits, settings.rate_limit
        self.alarm_above, self.alarm_below = settings.alarm_above, settings.alarm_below
        state.sensors = {name: sensor for name, sensor in state.sensors.items() if name in self._loop.checks}
        state.transfer = "trim"

    @property
    def state(self) -> dict[str, Any]:
        """All that the controller remembers, as plain data that JSON can hold."""
        return asdict(self._state) | {"alarms": self._alarms.state, "chemical": self.model.chemical}

    def restore(self, state: Mapping[str, Any]) -> None:
        refusal = InputError(_("That is not a state of this version's controller. Start a new one instead."))
        if state.keys() != self.state.keys():
            raise refusal
        if state["chemical"] != self.model.chemical:
            raise InputError(_("That is the state of a loop that doses another chemical."))
        try:
            self._state = _STATE.validate_python(state)
        except ValidationError as error:
            raise refusal from error
        self._alarms.restore(state["alarms"])

    def take_over(self, applied: float) -> None:
        """Carry on from the dose that is being given, as on a change to automatic."""
        state = self._state
        if not isfinite(applied := as_number(applied)) or applied <= 0:
            return
        if not state.pump.explains(applied):
            state.pump = Pump()
        command = applied / state.pump.share  # a weak pump needs more than it gives
        state.dose, state.taken_over, state.transfer = clamp(command, *self.limits), applied, "trim"
        state.pump.commands.clear()  # a person may have changed the dose since

    def note_command(self, dose: float) -> None:
        """This dose was sent to the pump. Say so of advice that is accepted, and a weak pump stays known."""
        self._state.pump.command(self._state.now, dose, self._loop.settings.pump_lag)

    def jar_test(self, dose: float) -> None:
        """Re-anchor the feed-forward so that it gives `dose` for the present water, and clear the trim."""
        state, (low, high) = self._state, self.limits
        if state.feed_forward is None or not low <= as_number(dose) <= high or not dose > 0:
            raise InputError(
                _(
                    "A jar test needs a raw-water reading first, and a dose from {low:g} to {high:g} mg/L.",
                    low=low,
                    high=high,
                )
            )
        anchor = state.anchor * dose / state.feed_forward
        require_near(anchor, dose, state.feed_forward)
        state.anchor, state.feed_forward, state.usual_feed_forward = anchor, dose, dose
        state.trim, state.pump.withheld = Trim(error=state.trim.error), 0
        state.taken_over, state.beyond_trim_until = None, 0
        state.transfer = "nowhere" if self._is_held_back_from(dose) else "easing"
        if state.hold:
            state.hold.integral = 0

    def _is_held_back_from(self, dose: float) -> bool:
        """Whether the dose is already on its way there, as fast as the rate limit allows."""
        state = self._state
        if state.dose is None:
            return False
        return (state.blocked > 0 and dose > state.dose) or (state.blocked < 0 and dose < state.dose)

    def confirm(self, name: str) -> None:
        """Believe a signal that is held after a sudden step: a person has found its new level true."""
        sensor = self._state.sensors.get(name)
        if sensor is None or not sensor.step:
            raise InputError(_("{name} has no step that waits to be confirmed.", name=name))
        sensor.confirm_step()
        self._state.transfer = "nowhere"  # the water has waited for its dose long enough

    def step(
        self,
        time: Any,
        raw: Mapping[str, Any] | None,
        outlet: Any,
        flow: Any = None,
        applied: Any = None,
        *,
        advising: bool = False,
    ) -> Decision:
        """Decide the dose at `time`: a timestamp, or seconds. A reading is a number, None or a `Signal`.

        `applied` is the dose really given. With `advising`, a person sets that, so it says nothing of the pump,
        and the advice is neither eased in nor held to the rate limit.
        """
        state, loop, limits = self._state, self._loop, list[str]()
        elapsed, is_gap = self._advance(_seconds(time), limits)
        readings = {**({} if raw is None else raw), "outlet": outlet}
        if flow is not None:
            readings["flow"] = flow
        if state.dose is None and not advising:
            state.transfer = ""
            self.take_over(good_value(applied))
        elif applied is not None:
            readings["applied"] = applied
        if is_gap:
            state.ease_in()

        sensing.read(loop, state, readings, elapsed)
        delivery.watch_pump(loop, state, elapsed, advising=advising, is_gap=is_gap)
        model_dose = feed_forward.feed_forward(loop, state, elapsed)
        if feed_forward.is_held(loop, state):
            limits.append("feed_forward_held")
        tuning = self._tuning()
        is_dose_unknown = advising and elapsed > 0 and self._dose_in_use is None
        if not delivery.outlet_shows_our_dose(loop, state, elapsed) or is_dose_unknown:
            limits.append("trim_held")
        elif elapsed and not is_gap:
            self._follow_outlet(elapsed, tuning, advising)
        decision = self._decide(model_dose, tuning, elapsed, limits, advising)

        if not advising:
            self.note_command(decision.dose)
        elif state.pump.commands:  # the PLC holds it
            self.note_command(state.pump.last_command)
        conditions = alarm_rules.conditions(decision, state, loop.settings, self._alarms, advising)
        self._alarms.update(state.now, conditions)
        alarms = tuple(self._alarms.active)
        return replace(decision, alarms=alarms, subsiding=tuple(name for name in alarms if name not in conditions))

    def _advance(self, time: float, limits: list[str]) -> tuple[float, bool]:
        """Return the seconds since the last step, and whether that was a gap and not the usual period."""
        state, before = self._state, self._state.time
        if isfinite(time):
            state.time = time  # even if it ran backward, so that one wild timestamp cannot freeze the loop
        if before is None and isfinite(time):
            return 0, False
        if before is None or not before < time < inf:
            state.stalled_steps += 1
            limits.append("clock")
            return 0, False
        state.stalled_steps = 0
        elapsed, usual = min(time - before, 1e9), state.period or self._loop.settings.response_time
        state.now += elapsed
        state.period = elapsed
        return elapsed, elapsed > max(5 * usual, 300)

    @property
    def _dose_in_use(self) -> float | None:
        meter = self._state.sensors.get("applied")
        if meter is None or meter.reading is None or meter.reading <= 0 or self._state.flow.is_stopped:
            return None
        return meter.reading

    def _tuning(self) -> Tuning:
        """The feedback is tighter while an input or the pump is in doubt, and may pass the trim's cap in two cases."""
        state, settings = self._state, self._loop.settings
        low, high = map(log, settings.trim)
        is_alone = self._loop.main_input in state.in_doubt
        if is_alone:  # it has to meet storms alone
            low, high = min(low, -_MOST_ALONE), max(high, _MOST_ALONE)
        else:  # it may undo what the feed-forward has done today, since an input may have drifted
            low, high = low - max(state.feed_forward_move, 0), high - min(state.feed_forward_move, 0)
        is_tight = any(map(alarm_rules.leaves_more_to_feedback, self._alarms.active))
        tuning = Tuning.simc(settings, state.period, is_tight, low, high)
        if is_tight != state.is_tight:
            before = Tuning.simc(settings, state.period, state.is_tight, low, high)
            state.easing += state.trim.output(before) - state.trim.output(tuning)
            state.is_tight = is_tight
        if is_alone and self.model.chemical == "coagulant":
            # A storm outruns the integral, so give at once the dose that the plant's gain says is missing.
            return tuning._replace(storm_gain=1 / settings.gain)
        return tuning

    def _follow_outlet(self, elapsed: float, tuning: Tuning, advising: bool) -> None:
        """The integral term, with conditional integration: it stops in a direction in which the dose cannot help."""
        state, error = self._state, sensing.outlet_error(self._loop, self._state)
        state.trim.measure(error, elapsed, self._loop.settings)
        if self.model.chemical == "coagulant":
            state.trim.watch_for_overdose(error, elapsed, self._loop.settings)
        change = tuning.integral_rate * state.trim.error * elapsed

        lead = 0.0
        if advising and state.dose and self._dose_in_use:
            lead = log_ratio(state.dose, self._dose_in_use) - state.pump.make_up
        is_overdosing = state.trim.needs_jar_test and self._loop.main_input not in state.in_doubt
        may_rise = not (state.blocked > 0 or is_overdosing or lead > _ADVICE_LEAD)
        may_fall = not (state.blocked < 0 or lead < -_ADVICE_LEAD)
        if (change > 0 and may_rise) or (change < 0 and may_fall):
            state.trim.add(state.pump.take_first(change), tuning)

    def _decide(self, model_dose: float, tuning: Tuning, elapsed: float, limits: list[str], advising: bool) -> Decision:
        state = self._state
        if advising:
            state.transfer = "nowhere"
        self._ease(model_dose, tuning, elapsed)
        correction = state.trim.output(tuning)
        low, high = map(log, self._loop.settings.trim)
        trim = clamp(correction, low, high)
        if not low < correction < high:
            limits.append("trim")
        if abs(state.easing) > 0.005:
            limits.append("easing")
        if state.flow.is_stopped:
            limits.append("stopped")
        if state.flow.is_starting:
            limits.append("starting")

        is_mismatched = self._is_far_from_dose_in_use(model_dose, advising)
        is_blind = state.has_no_clock or sensing.is_blind(self._loop, state)
        in_control = not is_blind and (advising or not is_mismatched)
        wanted = model_dose * exp(correction + state.pump.make_up + state.easing)
        if not in_control and state.dose is not None:
            wanted, state.transfer = state.dose, "easing"
        state.dose = self._limited(wanted, inf if advising else elapsed, limits)
        return Decision(
            dose=state.dose,
            feed_forward=model_dose,
            trim=exp(trim),
            score=float(self.model.score(model_dose / state.anchor)),
            limits=tuple(limits),
            faults=sensing.faults(state),
            in_control=in_control,
            needs_jar_test=state.trim.needs_jar_test,
            pump=state.pump.fault,
            make_up=exp(state.pump.make_up),
            stand_in=exp(correction - trim),
            reach=(model_dose * exp(tuning.low), model_dose * exp(tuning.high)),
        )

    def _ease(self, model_dose: float, tuning: Tuning, elapsed: float) -> None:
        """After a change, start from the last dose. What the trim does not take of the difference, fades."""
        state = self._state
        if state.transfer == "nowhere":
            state.easing, state.transfer = 0, ""
        if state.dose is None or not state.transfer:
            state.easing = filtered(state.easing, 0, elapsed, _EASING)
            return
        wanted = log_ratio(state.dose, model_dose) - state.pump.make_up
        if state.transfer == "trim":
            state.trim.move_to(wanted, tuning)
            is_beyond = abs(wanted - state.trim.output(tuning)) > _BEYOND_TRIM
            state.beyond_trim_until = state.now + self._loop.settings.flushing_time if is_beyond else 0
        state.easing, state.transfer = wanted - state.trim.output(tuning), ""

    def _is_far_from_dose_in_use(self, model_dose: float, advising: bool) -> bool:
        """A dose in use that makes good water outweighs a model that is far from it."""
        state = self._state
        if advising and self._dose_in_use and sensing.outlet_error(self._loop, state) < FAR_OFF:
            state.taken_over = self._dose_in_use
        if state.taken_over is not None and abs(log_ratio(model_dose, state.taken_over)) < _MISMATCH:
            state.taken_over = None
        return state.taken_over is not None

    def _limited(self, wanted: float, elapsed: float, limits: list[str]) -> float:
        state, (low, high), dose = self._state, self.limits, wanted
        if state.dose is not None:
            room = self.rate_limit * elapsed / 60
            dose = clamp(wanted, state.dose - room, state.dose + room)
            if abs(dose - wanted) > 1e-9:
                limits.append("rate")
        if not low < dose < high:
            dose = clamp(dose, low, high)
            limits.append("low" if dose == low else "high")
        state.blocked = 0 if abs(wanted - dose) <= 1e-9 else int(np.sign(wanted - dose))
        return float(dose)


def _seconds(time: Any) -> float:
    if isinstance(time, int | float | np.integer | np.floating):
        return as_number(time)
    try:
        return pd.Timestamp(time).timestamp()
    except (ValueError, TypeError, OverflowError):  # no time: the dose is held, and the "clock" limit says why
        return nan

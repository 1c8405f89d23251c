"""One rule at one place: its forecast, its state, and what that means for its alerts."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from math import isfinite

import numpy as np

from clearwell.durations import DAY, HOUR
from clearwell.forecasting.alerts import Alert, state_names
from clearwell.forecasting.limits import WarningLimit
from clearwell.forecasting.memory import steps_remembered
from clearwell.forecasting.model import ForecastModel
from clearwell.forecasting.request import Request
from clearwell.forecasting.results import Forecast
from clearwell.forecasting.reuse import forecast_again
from clearwell.forecasting.states import STATE_OF, Reason
from clearwell.learning.recipes import AUTO
from clearwell.messages import _
from clearwell.monitoring.archive.extracts import Extract, Place
from clearwell.monitoring.clock import FOREVER, as_seconds
from clearwell.monitoring.database import Row
from clearwell.monitoring.findings import Calm, Finding, Level, Wrong
from clearwell.monitoring.issues import Issue
from clearwell.monitoring.judging.context import TIMES_FOR_RHYTHM, Case, patience_with
from clearwell.monitoring.judging.crossings import Crossings
from clearwell.monitoring.judging.limits import AtLimit, rule_words
from clearwell.monitoring.judging.observing import neighbour_traces, observations_of
from clearwell.monitoring.judging.schedule import has_another_step, has_outgrown, is_time_to_save, may_try_again
from clearwell.monitoring.models import model_of, model_text
from clearwell.monitoring.rules import learnt_from, limit_for
from clearwell.monitoring.standing import Outlook, State
from clearwell.monitoring.words import RefusedError, Words, contained, said
from clearwell.series.checks import checked
from clearwell.series.grid import LEAST_READINGS
from clearwell.series.observations import Observations
from clearwell.series.standard_time import StandardTime
from clearwell.series.traces import Status, Trace

FAULT_CALM = 12 * HOUR  # so that a sensor that comes and goes is one alert
_AS_TRAINED = Request(None, None, None, None, (), AUTO, None, 0)
_STEPS_WITHOUT_MODEL = 500
_NEAR = 0.4  # of the chance that makes a warning
_SLOWEST_HELD = DAY  # between readings; with monthly samples, a mere chance would keep an alert open for seasons
_LEVELS: dict[Reason, Level] = {
    Reason.CONFIRMED: "crossed",
    Reason.LIKELY: "warning",
    Reason.ALARMING: "watch",
    Reason.UPSTREAM: "watch",
    Reason.RECURRING: "watch",
}
_OF_THE_SENSOR = (Reason.FAULTY, Reason.IMPLAUSIBLE, Reason.UNCHANGING)


@dataclass
class Judged:
    outlook: Outlook
    findings: list[Finding] = field(default_factory=list)
    issue: Issue | None = None
    silent_since: int | None = None  # the time of its last reading, once that is old
    again_at: float = FOREVER
    model: str | None = None  # to be saved
    training: int = 0  # which of the watch's models that is
    is_due: bool = False


class Watch:
    def __init__(self, case: Case, row: Row) -> None:
        self._case, self._row, self._rule = case, row, case.site.rules[row["rule"]]
        self._target, self._model = row["target"], model_of(case.archive.db, row["id"])
        own = case.archive.last_times(case.place, case.now.until, LEAST_READINGS, [self._target])
        self._last = int(own[-1]) if len(own) else case.last
        self._first = min(learnt_from(self._rule, case.archive.clock), self._last)
        self._has_enough = len(own[own >= self._first]) >= LEAST_READINGS

    @property
    def needs_from(self) -> float:
        step = self._model.step if self._model else None
        span = steps_remembered(step) * step.length if step else _STEPS_WITHOUT_MODEL * self._case.step
        return max(self._last - span, self._first)

    def judged(self, extract: Extract) -> Judged:
        try:
            judged = contained(lambda: self._judged(extract.between(self.needs_from)))
        except RefusedError as refusal:
            judged = Judged(self._outlook("unknown", "refused", self._words(partial(said, refusal.words))))
            judged.findings = [Wrong("rule", self._target, self._case.last, "fault", judged.outlook.words)]
        judged.training = self._row["training"]
        judged.is_due = judged.is_due and may_try_again(self._case, self._model is not None, self._row["failed_at"])
        return judged

    def _judged(self, extract: Extract) -> Judged:
        case, model = self._case, self._model
        samples = case.archive.samples([extract])
        limit = limit_for(self._rule, samples, case.place, case.entry, case.site.settings.standard)
        inputs = [name for name in model.input_names if name in samples.table] if model else []
        observations = observations_of(case.archive, extract, samples, self._target, inputs, case.now.seconds)
        trace, trouble = checked(observations.own, observations.target), self._row["failure"]
        if model:
            try:
                result = contained(lambda: self._forecast(model, observations, limit))
            except RefusedError as refusal:
                trouble = refusal.words
            else:
                judged = self._by_forecast(model, result, trace)
                judged.findings.append(self._of_training(trouble))
                return judged
        judged = self._by_readings(trace, limit, trouble)
        judged.findings.append(self._of_training(trouble if self._has_enough else None))
        return judged

    def _forecast(self, model: ForecastModel, own: Observations, limit: WarningLimit | None) -> Forecast[ForecastModel]:
        case = self._case
        places = [Place(*entry) for entry in json.loads(self._row["neighbours"])]
        neighbours = neighbour_traces(case.archive, places, self._target, round(self.needs_from), case.now.until)
        return forecast_again(model, replace(own, neighbours=neighbours), _AS_TRAINED, limit, [])

    def _by_forecast(self, model: ForecastModel, result: Forecast[ForecastModel], trace: Trace) -> Judged:
        newest, standard_time = result.newest, self._case.archive.clock.standard_time
        read_at, sound_at = (int(as_seconds(standard_time.moment(time))) for time in (newest.time, newest.sound_time))
        if result.alert:
            judged = self._at_limit(result, result.alert, trace)
            if result.alert.reason in _OF_THE_SENSOR:
                judged.findings.append(Wrong("fault", self._target, read_at, "fault", judged.outlook.words))
            elif not newest.is_doubted:
                judged.findings.append(Calm("fault", self._target, sound_at, FAULT_CALM))
        else:
            words = self._words(lambda: _("Its rule has no limit, so it only forecasts.") + " " + newest.text)
            judged = Judged(self._outlook("unknown", "no_limit", words))

        if newest.is_silent:
            judged.silent_since = read_at
        elif newest.is_old:
            judged.again_at = read_at + newest.fresh_for
        else:
            issue = Issue.of(self._row["id"], self._case.now.seconds, sound_at, result, standard_time)
            judged.issue, judged.again_at = issue._replace(state=judged.outlook.state), sound_at + newest.fresh_for
        if is_time_to_save(self._row["id"], model, result.model):
            judged.model = model_text(result.model)
            judged.is_due = result.model.has_drifted() or has_another_step(model, trace.times)
        judged.is_due |= has_outgrown(self._case, model, len(result.history), sound_at)
        return judged

    def _at_limit(self, result: Forecast[ForecastModel], alert: Alert, trace: Trace) -> Judged:
        newest, limit, step = result.newest, alert.limit, result.model.step.length
        singly = at_limit = AtLimit(self._case, self._rule, Crossings.of(trace, limit), step)
        if result.model.waits:  # the limit is for the means
            means = _means_of(result, self._case.archive.clock.standard_time)
            at_limit = replace(singly, crossings=Crossings.of(means, limit), is_of_means=True)

        reason = alert.reason
        words = self._words(lambda: f"{alert.text} {newest.text}", _advice_level(alert))
        if reason == Reason.CONFIRMED and newest.is_alone and not singly.crossings.running:
            reason = Reason.DOUBTED  # that crossing was before the long silence
            words = self._words(lambda: _in_state("unknown", newest.text))
        elif result.model.waits and singly.crossings.running > 1 and not newest.is_old and alert.state != "warning":
            reason = Reason.CONFIRMED if at_limit.crossings.running else Reason.ALARMING  # the period is not over yet
            words = self._words(lambda: _in_state(STATE_OF[reason], singly.running_text()), _LEVELS[reason])
        outlook = self._outlook(STATE_OF[reason], reason.name.lower(), words, limit)
        outlook.p_any = alert.p_any if alert.has_chance and reason == alert.reason else None
        is_near = alert.has_chance and alert.p_any >= _NEAR * limit.threshold and step <= _SLOWEST_HELD
        return Judged(outlook, at_limit.findings(_LEVELS.get(reason), words, is_near=is_near, is_old=newest.is_old))

    def _by_readings(self, trace: Trace, limit: WarningLimit | None, trouble: Words | str | None) -> Judged:
        """Without a forecast it cannot be clear, but a crossing is a crossing."""

        def why() -> str:
            if not self._has_enough:
                return _("There are too few readings to forecast from.")
            return said(trouble) or _("Its forecast model has not been trained yet.")

        outlook = self._outlook(
            "unknown",
            "untrained" if self._has_enough else "too_few",
            self._words(lambda: _in_state("unknown", why())),
            limit,
        )
        judged = Judged(outlook, is_due=self._has_enough)
        if limit is None or not len((crossings := Crossings.of(trace, limit)).times):
            return judged
        times, level = crossings.times, None
        step = float(np.median(np.diff(times[-TIMES_FOR_RHYTHM:]))) if len(times) > 2 else self._case.step
        at_limit, old_from = (
            AtLimit(self._case, self._rule, crossings, step),
            times[-1] + patience_with(times),
        )
        is_old = self._case.now.seconds >= old_from
        if not is_old:
            judged.again_at = old_from
        if crossings.running and not is_old:
            reason = Reason.CONFIRMED if crossings.running > 1 else Reason.ALARMING
            state, level = STATE_OF[reason], _LEVELS[reason]
            words = self._words(lambda: _in_state(state, at_limit.running_text()), level)
            judged.outlook = self._outlook(state, reason.name.lower(), words, limit)
        judged.findings += at_limit.findings(level, judged.outlook.words, is_near=False, is_old=is_old)
        return judged

    def _of_training(self, trouble: Words | str | None) -> Finding:
        if not trouble:
            return Calm("rule", self._target, self._case.last)

        def text() -> str:
            if self._model and trouble == self._row["failure"]:
                return _("Training failed, so the earlier model stays in use. {reason}", reason=said(trouble))
            return _("There is no forecast, so only the readings are judged. {reason}", reason=said(trouble))

        return Wrong("rule", self._target, self._case.last, "fault", self._words(text))

    def _words(self, text: Callable[[], str], level: Level | None = None) -> Words:
        return rule_words(self._case, self._rule, text, level)

    def _outlook(self, state: State, reason: str, words: Words, limit: WarningLimit | None = None) -> Outlook:
        low, high = (edge if isfinite(edge) else None for edge in (limit.low, limit.high)) if limit else (None, None)
        return Outlook(
            watch=self._row["id"],
            rule=self._row["rule"],
            target=self._target,
            state=state,
            reason=reason,
            words=words,
            low=low,
            high=high,
        )


def _advice_level(alert: Alert) -> Level | None:
    if alert.state == "warning":
        return "warning"
    return "watch" if alert.reason == Reason.ALARMING or alert.reads_beyond else None


def _means_of(result: Forecast[ForecastModel], standard_time: StandardTime) -> Trace:
    means = result.history
    return Trace(standard_time.from_local(means.index), means.to_numpy(), np.full(len(means), Status.PLAIN, np.uint8))


def _in_state(state: State, why: str) -> str:
    return _("{state}. {why}", state=state_names()[state], why=why)

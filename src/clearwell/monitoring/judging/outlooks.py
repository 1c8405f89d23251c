"""One rule at one place: its forecast, its state, and what that means for its alerts."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from math import isfinite

import numpy as np
from pydantic import ValidationError

from clearwell.durations import DAY, HOUR, duration_seconds
from clearwell.forecasting.alerts import state_names
from clearwell.forecasting.limits import WarningLimit
from clearwell.forecasting.memory import Memory, steps_remembered
from clearwell.forecasting.model import ForecastModel
from clearwell.forecasting.request import Request
from clearwell.forecasting.results import Forecast
from clearwell.forecasting.reuse import forecast_again
from clearwell.forecasting.states import Reason
from clearwell.learning.recipes import AUTO
from clearwell.listings import number_text
from clearwell.messages import _
from clearwell.monitoring.archive.extracts import Extract, Place
from clearwell.monitoring.clock import FOREVER, as_seconds
from clearwell.monitoring.database import Db, Row, one
from clearwell.monitoring.findings import Calm, Finding, Level, Near, Wrong
from clearwell.monitoring.issues import Issue
from clearwell.monitoring.judging.context import Case
from clearwell.monitoring.judging.crossings import Crossings, Passed
from clearwell.monitoring.judging.observing import neighbour_traces, observations_of
from clearwell.monitoring.rules import limit_for
from clearwell.monitoring.standing import Outlook, State
from clearwell.monitoring.words import RefusedError, Words, contained, said, worded
from clearwell.series.checks import checked
from clearwell.series.grid import LEAST_READINGS
from clearwell.series.observations import Observations
from clearwell.series.traces import Status, Trace
from clearwell.water.headings import indicator_name

FAULT_CALM = 12 * HOUR  # so that a sensor that comes and goes is one alert
_NO_MEMORY = Memory(utc_offset=None, traces={}, neighbours={})  # the archive is the model's memory
_AS_TRAINED = Request(None, None, None, None, (), AUTO, None, 0)
_STEPS_BETWEEN_SAVES = 12  # a model catches up on these at once, for less than the cost of writing it each time
_STEPS_WITHOUT_MODEL = 500
_NEAR = 0.4  # of the chance that makes a warning
_GROWTH, _STEPS_REVISED = 1.5, 200
_LEVELS: dict[Reason, Level] = {
    Reason.CONFIRMED: "crossed",
    Reason.LIKELY: "warning",
    Reason.ALARMING: "watch",
    Reason.UPSTREAM: "watch",
    Reason.RECURRING: "watch",
}
_OF_THE_SENSOR = (Reason.FAULTY, Reason.IMPLAUSIBLE, Reason.UNCHANGING)


def limit_calm(step: float) -> float:
    """Water that crosses its limit each dawn, or at every other sample, is one episode."""
    return max(DAY, 2 * step)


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


def model_of(db: Db, watch: int) -> ForecastModel | None:
    """One that this version cannot read is trained again."""
    text = one(db, "SELECT model FROM models WHERE watch = ?", watch)
    try:
        return ForecastModel.model_validate_json(text).model_copy(update={"memory": _NO_MEMORY}) if text else None
    except ValidationError:
        return None


def model_text(model: ForecastModel) -> str:
    return model.model_dump_json(exclude={"memory"})


class Watch:
    def __init__(self, case: Case, row: Row) -> None:
        self._case, self._row, self._rule = case, row, case.site.rules[row["rule"]]
        self._target, self._model = row["target"], model_of(case.archive.db, row["id"])
        own = case.archive.last_times(case.place, case.now.until, LEAST_READINGS, [self._target])
        self._last = int(own[-1]) if len(own) else None
        self._has_enough = len(own) >= LEAST_READINGS

    @property
    def needs_from(self) -> float:
        if self._model is None:
            return (self._last or self._case.last) - _STEPS_WITHOUT_MODEL * self._case.step
        return (self._last or self._case.last) - steps_remembered(self._model.step) * self._model.step.length

    def judged(self, extract: Extract) -> Judged:
        try:
            judged = contained(lambda: self._judged(extract.between(self.needs_from)))
        except RefusedError as refusal:
            judged = Judged(self._outlook("unknown", "refused", self._titled(partial(said, refusal.words))))
            judged.findings = [Wrong("rule", self._target, self._case.last, "fault", judged.outlook.words)]
        judged.training = self._row["training"]
        judged.is_due = judged.is_due and self._may_try_again()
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
        alert, newest, limit = result.alert, result.newest, result.limit
        standard_time = self._case.archive.clock.standard_time
        read_at, sound_at = (int(as_seconds(standard_time.moment(time))) for time in (newest.time, newest.sound_time))
        if alert and limit:
            words = self._titled(lambda: f"{alert.text} {newest.text}", with_advice=alert.state == "warning")
            outlook = self._outlook(alert.state, alert.reason.name.lower(), words, limit)
            outlook.p_any = alert.p_any if alert.has_chance else None
        else:
            outlook = self._outlook("unknown", "no_limit", worded(lambda: result.headline))
        judged = Judged(outlook, silent_since=read_at if newest.is_silent else None)
        if not newest.is_old:
            judged.issue = Issue.of(self._row["id"], self._case.now.seconds, sound_at, result, standard_time)
            judged.again_at = sound_at + newest.fresh_for
        elif not newest.is_silent:
            judged.again_at = read_at + newest.fresh_for

        if alert and limit:
            if model.waits:  # the limit is for the means
                means = result.history
                plain = np.full(len(means), Status.PLAIN, np.uint8)
                trace = Trace(standard_time.from_local(means.index), means.to_numpy(), plain)
            crossings = Crossings.of(trace, limit)
            is_near = alert.has_chance and alert.p_any >= _NEAR * limit.threshold
            judged.findings += self._of_limit(
                crossings, _LEVELS.get(alert.reason), is_near, newest.is_silent, outlook.words, model.step.length
            )
            if alert.reason in _OF_THE_SENSOR:
                judged.findings.append(Wrong("fault", self._target, read_at, "fault", outlook.words))
            elif not newest.is_doubted:
                judged.findings.append(Calm("fault", self._target, sound_at, FAULT_CALM))

        if self._is_time_to_save(model, result.model):
            judged.model, judged.is_due = model_text(result.model), result.model.has_drifted()
        judged.is_due |= self._has_outgrown(model, len(result.history), sound_at)
        return judged

    def _by_readings(self, trace: Trace, limit: WarningLimit | None, trouble: Words | str | None) -> Judged:
        """Without a forecast it cannot be clear, but a crossing is a crossing."""

        def why() -> str:
            if not self._has_enough:
                return _("There are too few readings to forecast from.")
            return said(trouble) or _("Its forecast model has not been trained yet.")

        reason = "untrained" if self._has_enough else "too_few"
        outlook = self._outlook("unknown", reason, self._titled(lambda: _in_state("unknown", why())), limit)
        judged = Judged(outlook, is_due=self._has_enough)
        if limit is None or not len((crossings := Crossings.of(trace, limit)).times):
            return judged
        case, level = self._case, None
        own_step = float(np.median(np.diff(crossings.times[-50:]))) if len(crossings.times) > 2 else case.step
        judged.again_at = crossings.times[-1] + max(case.patience, 2.5 * own_step)
        is_old = case.now.seconds >= judged.again_at
        if is_old:
            judged.again_at = FOREVER
        elif crossings.running:
            level = _LEVELS[Reason.CONFIRMED if crossings.running > 1 else Reason.ALARMING]
            judged.outlook = self._beyond_now(crossings)
        judged.findings += self._of_limit(crossings, level, False, is_old, judged.outlook.words, own_step)
        return judged

    def _beyond_now(self, crossings: Crossings) -> Outlook:
        limit, is_confirmed = crossings.limit, crossings.running > 1
        state: State = "warning" if is_confirmed else "watch"

        def text() -> str:
            if is_confirmed:
                why = _("It is {range} now, at two readings running.", range=limit.text)
            else:
                why = _("One reading points {range}, and needs a second to confirm it.", range=limit.text)
            time = self._case.archive.clock.text(crossings.times[-1])
            last = _("The last reading was {value} on {time}.", value=number_text(crossings.values[-1]), time=time)
            return f"{_in_state(state, why)} {last}"

        return self._outlook(
            state, "confirmed" if is_confirmed else "alarming", self._titled(text, is_confirmed), limit
        )

    def _of_limit(
        self, crossings: Crossings, level: Level | None, is_near: bool, is_silent: bool, words: Words, step: float
    ) -> list[Finding]:
        if not len(crossings.times):
            return []
        found: list[Finding] = []
        at, target = int(crossings.times[-1]), self._target
        if level:
            size = crossings.size_of(crossings.values[-1]) if level == "crossed" else 0
            found.append(Wrong("limit", target, at, level, words, size))
        elif is_near or crossings.running:
            found.append(Near("limit", target, at))
        else:
            found.append(
                Calm("limit", target, at, limit_calm(step), self._back_inside(crossings), crossings.last_beyond)
            )
        if passed := crossings.passed_since(self._case.news_from, with_running=is_silent):
            found.append(self._of_passed(crossings, passed))
        return found

    def _back_inside(self, crossings: Crossings) -> Words:
        value, time = number_text(crossings.values[-1]), self._case.archive.clock.text(crossings.times[-1])
        return self._titled(
            lambda: (
                _("It is inside its limit.")
                + " "
                + _("The last reading was {value} on {time}.", value=value, time=time)
            )
        )

    def _of_passed(self, crossings: Crossings, passed: Passed) -> Wrong:
        clock, value = self._case.archive.clock, number_text(passed.furthest)

        def text() -> str:
            blanks = {"range": crossings.limit.text, "value": value, "first": clock.text(passed.first)}
            if passed.first == passed.last:
                was = _("It was {range} on {first}, at {value}.", **blanks)
            else:
                was = _(
                    "It was {range} between {first} and {last}, reaching {value}.",
                    last=clock.text(passed.last),
                    **blanks,
                )
            time = clock.text(crossings.times[-1])
            return (
                was
                + " "
                + _("The last reading was {value} on {time}.", value=number_text(crossings.values[-1]), time=time)
            )

        words = self._titled(text, with_advice=passed.is_confirmed)
        if passed.is_confirmed:
            return Wrong("limit", self._target, passed.last, "crossed", words, crossings.size_of(passed.furthest), True)
        return Wrong("limit", self._target, passed.last, "watch", words, is_past=True)

    def _of_training(self, trouble: Words | str | None) -> Finding:
        if not trouble:
            return Calm("rule", self._target, self._case.last)

        def text() -> str:
            if self._model and trouble == self._row["failure"]:
                return _("Training failed, so the earlier model stays in use. {reason}", reason=said(trouble))
            return _("There is no forecast, so only the readings are judged. {reason}", reason=said(trouble))

        return Wrong("rule", self._target, self._case.last, "fault", self._titled(text))

    def _is_time_to_save(self, saved: ForecastModel, later: ForecastModel) -> bool:
        """Each watch has its own turn, so that a network's are not all written in one round."""
        turns = [
            (model.ledger.slots.max(initial=model.trained_until) + self._row["id"]) // _STEPS_BETWEEN_SAVES
            for model in (saved, later)
        ]
        return turns[1] > turns[0] or saved.limit != later.limit

    def _has_outgrown(self, model: ForecastModel, readings: int, last: int) -> bool:
        trained_until = int(as_seconds(model.step.times(np.array([model.trained_until])))[0])
        revised_from = self._case.changed_from
        reach_back = min(_STEPS_REVISED, model.readings / 2) * model.step.length
        return (
            last - trained_until >= duration_seconds(self._case.site.settings.retrain, "`retrain`")
            or readings >= _GROWTH * model.readings
            or (revised_from is not None and revised_from < trained_until - reach_back)
        )

    def _may_try_again(self) -> bool:
        failed_at, revised_from = self._row["failed_at"], self._case.changed_from
        if failed_at is None:  # a model that is new, and yet of no use, would come out the same again
            return self._model is None or revised_from is not None or self._case.last != self._case.before.last
        if revised_from is not None and revised_from <= failed_at and self._model is None:
            return True
        return self._case.last - failed_at >= (DAY if self._model else HOUR)

    def _titled(self, text: Callable[[], str], with_advice: bool = False) -> Words:
        def titled() -> str:
            told = _("{title}: {value}", title=indicator_name(self._target), value=text())
            return f"{told} {self._rule.action}" if with_advice and self._rule.action else told

        return worded(titled)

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


def _in_state(state: State, why: str) -> str:
    return _("{state}. {why}", state=state_names()[state], why=why)

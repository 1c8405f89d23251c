"""What a rule's limit means for its alert, and the words for that."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from clearwell.durations import DAY
from clearwell.listings import number_text
from clearwell.messages import _
from clearwell.monitoring.description import Rule
from clearwell.monitoring.findings import Calm, Finding, Level, Near, Wrong
from clearwell.monitoring.judging.context import Case, unbroken_from
from clearwell.monitoring.judging.crossings import Crossings, Passed
from clearwell.monitoring.words import Words, worded
from clearwell.water.headings import indicator_name


def limit_calm(step: float) -> float:
    """Water that crosses its limit each dawn, or at every other sample, is one episode."""
    return max(DAY, 2 * step)


def rule_words(case: Case, rule: Rule, text: Callable[[], str], level: Level | None = None) -> Words:
    """With the rule's advice from a warning on. A reading that may yet prove real has it too, with that condition."""
    column = case.archive.columns[rule.target]

    def titled() -> str:
        unit = column.indicator.shown_unit if column.indicator else ""
        told = _("{title}: {value}", title=column.label if unit else indicator_name(column.name), value=text())
        if not rule.action or level is None:
            return told
        return f"{told} " + (_("If it is real: {advice}", advice=rule.action) if level == "watch" else rule.action)

    return worded(titled)


@dataclass(frozen=True)
class AtLimit:
    """`crossings` has at least one reading, and `step` is the time between them."""

    case: Case
    rule: Rule
    crossings: Crossings
    step: float
    is_of_means: bool = False

    def findings(self, level: Level | None, words: Words, *, is_near: bool, is_old: bool) -> list[Finding]:
        """`level` and `words` are those of the present state. Old readings have none, and are told as what was."""
        crossings, target = self.crossings, self.rule.target
        at, found = int(crossings.times[-1]), list[Finding]()
        if level:
            wrong = Wrong("limit", target, at, level, words)
            if level == "crossed":
                wrong = replace(wrong, size=crossings.size_of(crossings.values[-1]), again_from=crossings.normal_at(at))
            found.append(wrong)
        elif is_near or crossings.running:
            found.append(Near("limit", target, at, words))
        else:
            inside = rule_words(self.case, self.rule, lambda: _("It is inside its limit.") + " " + self.last_text())
            since = unbroken_from(crossings.times)
            found.append(Calm("limit", target, at, limit_calm(self.step), inside, crossings.last_beyond, since))
        if passed := crossings.passed_since(self.case.news_from, with_running=is_old):
            found.append(self._of_passed(passed))
        return found

    def _of_passed(self, passed: Passed) -> Wrong:
        words = rule_words(
            self.case, self.rule, lambda: self._passed_text(passed), "crossed" if passed.is_confirmed else "watch"
        )
        if not passed.is_confirmed:
            return Wrong("limit", self.rule.target, passed.last, "watch", words, is_past=True)
        size = self.crossings.size_of(passed.furthest)
        again_from = self.crossings.normal_at(passed.last)
        return Wrong("limit", self.rule.target, passed.last, "crossed", words, size, True, again_from=again_from)

    def _passed_text(self, passed: Passed) -> str:
        first, last = map(self.case.time_text, (passed.first, passed.last))
        blanks = {"range": self.crossings.limit.text, "value": number_text(passed.furthest), "first": first}
        if first == last:
            was = _("It was {range} on {first}, at {value}.", **blanks)
        else:
            was = _("It was {range} between {first} and {last}, reaching {value}.", last=last, **blanks)
        return f"{was} {self.last_text()}"

    def last_text(self) -> str:
        value, time = number_text(self.crossings.values[-1]), self.case.time_text(self.crossings.times[-1])
        if self.is_of_means:
            return _("The last whole period's mean was {value}.", value=value)
        return _("The last reading was {value} on {time}.", value=value, time=time)

    def running_text(self) -> str:
        if self.crossings.running > 1:
            why = _("It is {range} now, at two readings running.", range=self.crossings.limit.text)
        else:
            why = _("One reading points {range}, and needs a second to confirm it.", range=self.crossings.limit.text)
        return f"{why} {self.last_text()}"

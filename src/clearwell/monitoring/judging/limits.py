"""What a rule's limit means for its alert, and the words for that."""

from collections.abc import Callable
from dataclasses import dataclass

from clearwell.durations import DAY
from clearwell.listings import number_text
from clearwell.messages import _
from clearwell.monitoring.description import Rule
from clearwell.monitoring.findings import Calm, Finding, Level, Near, Wrong
from clearwell.monitoring.judging.context import Case
from clearwell.monitoring.judging.crossings import Crossings, Passed
from clearwell.monitoring.words import Words, worded
from clearwell.water.headings import indicator_name


def limit_calm(step: float) -> float:
    """Water that crosses its limit each dawn, or at every other sample, is one episode."""
    return max(DAY, 2 * step)


def rule_words(rule: Rule, text: Callable[[], str], *, with_advice: bool = False) -> Words:
    def titled() -> str:
        told = _("{title}: {value}", title=indicator_name(rule.target), value=text())
        return f"{told} {rule.action}" if with_advice and rule.action else told

    return worded(titled)


@dataclass(frozen=True)
class AtLimit:
    """`crossings` has at least one reading, and `step` is the time between them."""

    case: Case
    rule: Rule
    crossings: Crossings
    step: float

    def findings(self, level: Level | None, words: Words, *, is_near: bool, is_old: bool) -> list[Finding]:
        """`level` and `words` are those of the present state. Old readings have none, and are told as what was."""
        crossings, target = self.crossings, self.rule.target
        at, found = int(crossings.times[-1]), list[Finding]()
        if level:
            size = crossings.size_of(crossings.values[-1]) if level == "crossed" else 0
            found.append(Wrong("limit", target, at, level, words, size))
        elif is_near or crossings.running:
            found.append(Near("limit", target, at))
        else:
            inside = rule_words(self.rule, lambda: _("It is inside its limit.") + " " + self.last_text())
            found.append(Calm("limit", target, at, limit_calm(self.step), inside, crossings.last_beyond))
        if passed := crossings.passed_since(self.case.news_from, with_running=is_old):
            found.append(self._of_passed(passed))
        return found

    def _of_passed(self, passed: Passed) -> Wrong:
        words = rule_words(self.rule, lambda: self._passed_text(passed), with_advice=passed.is_confirmed)
        if not passed.is_confirmed:
            return Wrong("limit", self.rule.target, passed.last, "watch", words, is_past=True)
        size = self.crossings.size_of(passed.furthest)
        return Wrong("limit", self.rule.target, passed.last, "crossed", words, size, is_past=True)

    def _passed_text(self, passed: Passed) -> str:
        first, last = map(self.case.archive.clock.text, (passed.first, passed.last))
        blanks = {"range": self.crossings.limit.text, "value": number_text(passed.furthest), "first": first}
        if first == last:
            was = _("It was {range} on {first}, at {value}.", **blanks)
        else:
            was = _("It was {range} between {first} and {last}, reaching {value}.", last=last, **blanks)
        return f"{was} {self.last_text()}"

    def last_text(self) -> str:
        value, time = number_text(self.crossings.values[-1]), self.case.archive.clock.text(self.crossings.times[-1])
        return _("The last reading was {value} on {time}.", value=value, time=time)

    def running_text(self) -> str:
        if self.crossings.running > 1:
            why = _("It is {range} now, at two readings running.", range=self.crossings.limit.text)
        else:
            why = _("One reading points {range}, and needs a second to confirm it.", range=self.crossings.limit.text)
        return f"{why} {self.last_text()}"

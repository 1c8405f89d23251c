"""The grades of the newest samples. Like places are graded together, since a call costs more than its rows."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from clearwell.grading import grade
from clearwell.messages import _
from clearwell.monitoring.archive.extracts import Extract
from clearwell.monitoring.clock import FOREVER, NEVER, as_seconds
from clearwell.monitoring.findings import Calm, Finding, Wrong
from clearwell.monitoring.judging.context import Case
from clearwell.monitoring.judging.targets import Item, Target
from clearwell.monitoring.settings import standard_for
from clearwell.monitoring.standing import Outlook
from clearwell.monitoring.words import RefusedError, Words, contained, said, worded
from clearwell.tables.stages import stage_named
from clearwell.water.standards import standard_named


@dataclass(frozen=True)
class ToGrade:
    case: Case
    extract: Extract
    outlooks: Sequence[Outlook]
    alerted: Collection[str]  # the indicators that have an open alert of their grade

    @property
    def standard(self) -> str:
        return standard_for(self.case.site.settings.standard, self.case.entry, *self.case.place[1:])


@dataclass
class Graded:
    grade: str = ""
    limiting: str = ""
    time: int | None = None
    missed: Words = field(default_factory=dict)  # what the newest samples miss their target in
    findings: list[Finding] = field(default_factory=list)


def without_faults(extract: Extract, faulty: dict[str, float]) -> Extract:
    """A sensor that is dead at zero must not make the water worse than class V."""
    sound = {name: np.where(extract.seconds >= since, np.nan, extract.cells[name]) for name, since in faulty.items()}
    return replace(extract, cells=extract.cells | sound)


def graded(wanted: Sequence[ToGrade]) -> dict[int, Graded]:
    groups: dict[tuple[object, ...], list[ToGrade]] = defaultdict(list)
    for each in wanted:
        place, columns = each.case.place, each.case.archive.columns
        names = frozenset(each.extract.cells.keys() & columns.keys())
        groups[each.standard, place.sample_type, stage_named(place.station), bool(place.station), names].append(each)
    found: dict[int, Graded] = {}
    for group in groups.values():
        try:
            found |= contained(lambda group=group: _of_group(group))  # type: ignore[misc]
        except RefusedError as refusal:
            found |= {each.case.place.id: _refused(each, refusal.words) for each in group}
    return found


def _refused(each: ToGrade, why: Words) -> Graded:
    """Much that is monitored has no grade. It matters only where a target is to be met."""
    if not each.case.entry.target:
        return Graded()
    words = worded(lambda: _("Its samples cannot be graded. {reason}", reason=said(why)))
    return Graded(findings=[Wrong("rule", "grade", each.case.last, "fault", words)])


def _of_group(group: list[ToGrade]) -> dict[int, Graded]:
    archive, standard = group[0].case.archive, standard_named(group[0].standard)
    grades = grade(archive.samples([each.extract for each in group]), standard)
    table, assessed = grades.table, grades.assessed
    seconds = as_seconds(archive.clock.standard_time.from_local(table["time"]))
    rows = table.groupby("station").indices if "station" in table else {"": np.arange(len(table))}
    overall = pd.Index(standard.labels).get_indexer(table["grade"].astype("str"))
    limiting, found = table["limiting"].to_numpy(object), {}
    for each in group:
        own, result = rows.get(each.case.place.station, np.zeros(0, int)), Graded()
        if len(have_grade := own[overall[own] >= 0]):
            newest = have_grade[np.lexsort((overall[have_grade], seconds[have_grade]))[-1]]
            result = Graded(standard.labels[overall[newest]], limiting[newest], int(seconds[newest]))
        target = "pass" if list(standard.classes) == ["pass"] else each.case.entry.target
        if target in standard.classes:
            for key, classed in assessed.classed.items():
                at = own[classed.rank[own] >= 0]
                at = at[np.lexsort((classed.rank[at], seconds[at]))]
                item = Item(
                    key, seconds[at], assessed.measured[key].values[at], classed.rank[at], classed.excursion[at]
                )
                findings, missed = Target(each.case, standard, target, each.outlooks).held_to(item)
                result.findings += findings
                result.missed = result.missed or missed
        result.findings += _of_unseen(each, result.findings, has_target=target in standard.classes)
        result.findings.append(Calm("rule", "grade", each.case.last))
        found[each.case.place.id] = result
    return found


def _of_unseen(each: ToGrade, findings: list[Finding], *, has_target: bool) -> list[Finding]:
    """An alert whose indicator has no sample any more clears only because that was taken back."""
    unseen = set(each.alerted) - {finding.target for finding in findings}
    why = {} if has_target else worded(lambda: _("It is no longer watched. That does not mean that it is over."))
    return [Calm("grade", key, each.case.last, FOREVER, why, NEVER, is_dropped=not has_target) for key in unseen]

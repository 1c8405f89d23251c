"""The grades of the newest samples. Like places are graded together, since a call costs more than its rows."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from clearwell.grading import grade
from clearwell.grading.wording import grade_text
from clearwell.messages import _
from clearwell.monitoring.archive.extracts import Extract
from clearwell.monitoring.clock import NEVER, as_seconds
from clearwell.monitoring.findings import Calm, Finding, Wrong
from clearwell.monitoring.judging.context import Case
from clearwell.monitoring.judging.limits import limit_calm
from clearwell.monitoring.settings import standard_for
from clearwell.monitoring.words import RefusedError, Words, contained, said, worded
from clearwell.tables.stages import stage_named
from clearwell.water.headings import indicator_name
from clearwell.water.standards import Standard, standard_named


@dataclass(frozen=True)
class ToGrade:
    case: Case
    extract: Extract
    ruled: Collection[str]  # the indicators that a rule warns of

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
    table = grade(archive.samples([each.extract for each in group]), standard).table
    seconds = as_seconds(archive.clock.standard_time.from_local(table["time"]))
    rows = table.groupby("station").indices if "station" in table else {"": np.arange(len(table))}
    items = [key for key in standard.limits if f"{key}_class" in table]
    ranks = {key: _ranks(table[f"{key}_class"], standard) for key in items}
    overall, limiting = _ranks(table["grade"], standard), table["limiting"].to_numpy(object)
    found = {}
    for each in group:
        own, result = rows.get(each.case.place.station, np.zeros(0, int)), Graded()
        if len(have_grade := own[overall[own] >= 0]):
            newest = have_grade[np.lexsort((overall[have_grade], seconds[have_grade]))[-1]]
            result = Graded(standard.labels[overall[newest]], limiting[newest], int(seconds[newest]))
        for key in items:
            _hold_to_target(result, each, standard, key, seconds[own], ranks[key][own])
        result.findings.append(Calm("rule", "grade", each.case.last))
        found[each.case.place.id] = result
    return found


def _ranks(labels: pd.Series, standard: Standard) -> np.ndarray:
    return pd.Index(standard.labels).get_indexer(labels.astype("str"))


def _hold_to_target(
    result: Graded, each: ToGrade, standard: Standard, key: str, seconds: np.ndarray, ranks: np.ndarray
) -> None:
    case = each.case
    target = "pass" if list(standard.classes) == ["pass"] else case.entry.target
    order = np.lexsort((ranks, seconds))
    seconds, ranks = seconds[order][ranks[order] >= 0], ranks[order][ranks[order] >= 0]
    if not len(ranks):
        return
    if key in each.ruled or target not in standard.classes:
        result.findings.append(Calm("grade", key, int(seconds[-1])))
        return
    misses = np.flatnonzero(ranks > standard.labels.index(target))
    is_missed_now = len(ranks) - 1 in misses
    if not is_missed_now:
        last_wrong = int(seconds[misses].max(initial=NEVER))
        result.findings.append(Calm("grade", key, int(seconds[-1]), limit_calm(0), last_wrong=last_wrong))
    if not len(misses):
        return
    at, label = int(seconds[misses[-1]]), standard.labels[ranks[misses[-1]]]

    def text() -> str:
        blanks = {"name": indicator_name(key), "time": case.archive.clock.text(at), "standard": standard.title}
        if target == "pass":
            return _("{name} fails {standard} in the sample of {time}.", **blanks)
        return _(
            "{name} is {grade} by {standard} in the sample of {time}; the target is {target}.",
            grade=grade_text(label),
            target=grade_text(target),
            **blanks,
        )

    if is_missed_now and not case.is_old and case.last - at < case.patience:
        result.missed = result.missed or worded(text)
    if at >= case.news_from:
        result.findings.append(Wrong("grade", key, at, "crossed", worded(text), int(ranks[misses[-1]]), True))

"""Judging places: their rules, their sensors, their grades and their silence, joined in one standing each."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from clearwell import progress
from clearwell.detecting.sentences import span_text
from clearwell.durations import DAY, HOUR
from clearwell.forecasting.states import worst
from clearwell.messages import _
from clearwell.monitoring.archive.extracts import Archive, Extract, Place
from clearwell.monitoring.clock import FOREVER
from clearwell.monitoring.database import Database, Row, one
from clearwell.monitoring.findings import Calm, Finding, Wrong
from clearwell.monitoring.judging import silence
from clearwell.monitoring.judging.context import MOST_ROWS, TIMES_FOR_RHYTHM, Case, Site
from clearwell.monitoring.judging.detection import Detected, Detector
from clearwell.monitoring.judging.grades import CURRENT_FOR, Graded, ToGrade, graded, without_faults
from clearwell.monitoring.judging.outlooks import FAULT_CALM, Judged, Watch
from clearwell.monitoring.settings import Entry
from clearwell.monitoring.standing import Now, Outlook, Standing, State
from clearwell.monitoring.words import RefusedError, Words, contained, said, worded
from clearwell.series.traces import MOST_MISDATED
from clearwell.water.headings import indicator_name

_PLACE = "SELECT places.*, standing FROM places LEFT JOIN standings ON place = id WHERE id = ?"
_TREND_POINTS = 30
_YEAR = 366 * DAY
_LEAST_BETWEEN = HOUR  # between two judgements of the same readings


@dataclass
class Verdict:
    """All that a round writes of one place."""

    place: Place
    revision: int
    changed_from: int | None
    standing: Standing
    again_at: float = FOREVER
    findings: list[Finding] = field(default_factory=list)
    watches: list[Judged] = field(default_factory=list)
    detected: Detected = field(default_factory=Detected)
    names: list[str] = field(default_factory=list)  # of the columns that it has
    is_put_off: bool = False  # its changes are still to be judged


def judge_places(folder: Path, now: Now, numbers: Sequence[int]) -> list[Verdict]:
    with progress.muted(), Database(folder).reading() as db:
        archive, site = Archive(db), Site.of(db)
        newest_anywhere = one(db, "SELECT max(newest) FROM places WHERE newest <= ?", now.until) or now.seconds
        verdicts, to_grade = [], []
        for number in numbers:
            row = db.execute(_PLACE, (number,)).fetchone()
            place, before = Place.of(row), _standing_in(row)
            times = archive.last_times(place, now.until, TIMES_FOR_RHYTHM)
            entry = site.register.get(row["key"], Entry())
            case = Case(archive, site, now, place, entry, before, row["changed_from"], times)
            verdicts.append(verdict := Verdict(place, row["revision"], row["changed_from"], before))
            if _is_set_back(case, row) or not len(times):
                _put_off(verdict, case, row)
            else:
                to_grade.append((verdict, row, _judge_readings(verdict, case)))
        grades = graded([each for _verdict, _row, each in to_grade])
        for verdict, row, each in to_grade:
            _conclude(verdict, each, grades[verdict.place.id], newest_anywhere)
            _look_ahead(verdict, each.case, row)
    return verdicts


def unjudged(database: Database, now: Now, number: int) -> Verdict:
    """For a place whose readings kill the process that judges them."""
    with database.reading() as db:
        row = db.execute(_PLACE, (number,)).fetchone()
    words = worded(lambda: _("The process that was judging it died."))
    verdict = Verdict(
        Place.of(row), row["revision"], None, _standing_in(row).doubted(words, "refused"), is_put_off=True
    )
    verdict.again_at, verdict.findings = now.seconds + _LEAST_BETWEEN, [Wrong("rule", "", now.seconds, "fault", words)]
    return verdict


def _standing_in(row: Row) -> Standing:
    return Standing.model_validate_json(row["standing"]) if row["standing"] else Standing()


def _is_set_back(case: Case, row: Row) -> bool:
    """Judging it as of an earlier time would tell old news, and clear what is still going on."""
    if case.before.last is None or row["newest"] is None:
        return False
    if case.before.last <= case.now.until:
        return False
    return case.archive.last_times(case.place, case.before.last, 1).max(initial=case.now.until) > case.now.until


def _put_off(verdict: Verdict, case: Case, row: Row) -> None:
    if row["newest"] is None:  # its imports were all undone
        verdict.standing = Standing()
        return
    verdict.is_put_off, verdict.again_at = True, case.now.seconds + _LEAST_BETWEEN
    verdict.again_at = min(verdict.again_at, case.archive.first_times(case.place, case.now.until, 1)[0])
    words = _ahead_words(case, row["newest"])
    verdict.standing = case.before.doubted(words, "ahead")
    if case.now.basis != "given":
        verdict.findings.append(Wrong("clock", "", case.now.seconds, "fault", words))


def _judge_readings(verdict: Verdict, case: Case) -> ToGrade:
    query = "SELECT * FROM watches WHERE place = ? AND rule IS NOT NULL ORDER BY rule"
    watches = [Watch(case, row) for row in case.archive.db.execute(query, (case.place.id,)).fetchall()]
    detector = Detector(case)
    query = "SELECT target, began FROM alerts WHERE place = ? AND kind = 'grade' AND cleared IS NULL"
    alerted = dict(case.archive.db.execute(query, (case.place.id,)).fetchall())
    current = [time for time in case.archive.newest_by_column(case.place, case.last) if time >= case.last - CURRENT_FOR]
    to_grade_from = min(
        case.times[0], case.news_from, *current, *(max(began, case.last - _YEAR) for began in alerted.values())
    )
    first = min(to_grade_from, detector.needs_from, *(watch.needs_from for watch in watches))
    extract = case.archive.extract(case.place, round(max(first, case.last - MOST_ROWS * case.step)), case.now.until)
    verdict.names = list(extract.cells)
    verdict.watches = [watch.judged(extract) for watch in watches]
    try:
        verdict.detected = contained(lambda: detector.detected(extract))
        verdict.findings.append(Calm("rule", "", case.last))
    except RefusedError as refusal:
        why = refusal.words
        words = worded(lambda: _("Events cannot be looked for. {reason}", reason=said(why)))
        verdict.detected = Detected("unknown", words, [Wrong("rule", "", case.last, "fault", words)])
    outlooks = [judged.outlook for judged in verdict.watches]
    return ToGrade(case, without_faults(extract.between(to_grade_from), verdict.detected.faulty), outlooks, alerted)


def _conclude(verdict: Verdict, each: ToGrade, grade: Graded, newest_anywhere: int) -> None:
    case, detected = each.case, verdict.detected
    outlooks = [_with_sensor(judged.outlook, detected) for judged in verdict.watches]
    is_old, waits = case.is_old, silence.waits_after(case, each.extract.seconds)
    told_from = silence.alert_at(case, waits)
    quiet = worded(lambda: _silence_text(case))

    reasons: list[tuple[State, Words]] = [(own.state, own.words) for own in outlooks if own.reason != "no_limit"]
    if detected.state and not case.is_old:
        reasons.append((detected.state, detected.words))
    if grade.missed:
        reasons.append(("warning", grade.missed))
    if is_old:
        reasons.insert(0, ("unknown", quiet))
    if not reasons:
        reasons.append(("unknown", worded(lambda: _("No rule has a limit for it, and events cannot be told yet."))))
    state = worst(own for own, _words in reasons)
    trend_of, trend = _trend(each.extract, case, sorted(outlooks, key=lambda own: own.state != state))
    verdict.standing = Standing(
        state=state,
        words=next(words for own, words in reasons if own == state),
        outlooks=outlooks,
        detection=detected.words,
        grade=grade.grade,
        limiting=grade.limiting,
        graded=grade.time,
        trend_of=trend_of,
        trend=trend,
        last=case.last,
        watched_from=case.last if case.before.watched_from is None else min(case.before.watched_from, case.last),
        told_until=case.told_until,
        is_old=is_old,
        waits=waits,
    )

    verdict.findings += [*detected.findings, *grade.findings, *(one for own in verdict.watches for one in own.findings)]
    if case.now.seconds < told_from:
        # A round with no time of its own cannot call off a silence that the clock has shown. A new reading can.
        needed = 1 if case.now.basis == "newest" else 0
        heard = {} if case.last == case.before.last else worded(lambda: _heard_text(case))
        verdict.findings.append(Calm("silence", "", case.last, needed, heard))
    elif not silence.had_closed(case, newest_anywhere):
        verdict.findings.append(Wrong("silence", "", case.last, "fault", quiet))
    if not is_old:
        verdict.findings += _silent_sensors(verdict, case)
    coming = [own.again_at for own in verdict.watches if own.again_at < FOREVER]
    soonest = case.now.seconds + min(_LEAST_BETWEEN, case.step / 4)
    exact = [time for time in (told_from, case.last + case.patience) if time > case.now.seconds]
    verdict.again_at = min([*(max(time, soonest) for time in coming), *exact], default=FOREVER)


def _with_sensor(outlook: Outlook, detected: Detected) -> Outlook:
    """The detector knows faults that a forecast does not, such as a sonde out of the water."""
    if outlook.state != "clear" or outlook.target not in detected.faulty:
        return outlook
    return outlook.model_copy(update={"state": "unknown", "reason": "faulty", "words": detected.words, "p_any": None})


def _silent_sensors(verdict: Verdict, case: Case) -> list[Finding]:
    """While the rest of the station goes on."""
    silent, read = dict(verdict.detected.silent), set(verdict.detected.read)
    for judged in verdict.watches:
        target, since = judged.outlook.target, judged.silent_since
        if since in (None, case.last):  # a short horizon may have passed with nothing amiss
            read.add(target)
        else:
            silent[target] = worded(lambda target=target, since=since: _sensor_text(case, target, since))  # type: ignore[misc]
    return [
        *(Wrong("silence", name, case.last, "fault", words) for name, words in silent.items()),
        *(Calm("silence", name, case.last, FAULT_CALM) for name in read),
    ]


def _look_ahead(verdict: Verdict, case: Case, row: Row) -> None:
    """Readings dated after now are judged when their time comes. Until then, what they say is not known."""
    later = case.archive.first_times(case.place, case.now.until, MOST_MISDATED + 1) if row["newest"] > case.last else []
    if later:
        verdict.again_at = min(verdict.again_at, later[0] - (case.now.until - case.now.seconds))
    is_replay = case.now.basis == "given" and len(later) > MOST_MISDATED
    if later and not is_replay and (row["brought"] or 0) > case.now.until:
        words = _ahead_words(case, row["brought"])
        verdict.standing = verdict.standing.doubted(words, "ahead")
        verdict.findings.append(Wrong("clock", "", case.last, "fault", words))
    else:
        verdict.findings.append(Calm("clock", "", case.last))


def _trend(extract: Extract, case: Case, outlooks: list[Outlook]) -> tuple[str, list[float]]:
    columns = case.archive.columns
    names = [*(own.target for own in outlooks), *(name for name in columns if columns[name].holds != "temp"), *columns]
    for name in names:
        if name in extract.cells and columns[name].is_reading:
            values = extract.cells[name][~np.isnan(extract.cells[name])]
            if len(values):
                return name, values[-_TREND_POINTS:].tolist()
    return "", []


def _silence_text(case: Case) -> str:
    text = _("Nothing has been read since {time}.", time=case.time_text(case.last))
    if len(case.times) <= 2:
        return text
    return text + " " + _("It is usually read every {span}.", span=span_text(case.step))


def _heard_text(case: Case) -> str:
    return _("Readings have come again, up to {time}.", time=case.time_text(case.last))


def _sensor_text(case: Case, target: str, since: int) -> str:
    return _("No reading of {names} after {start}.", names=indicator_name(target), start=case.time_text(since))


def _ahead_words(case: Case, newest: int) -> Words:
    clock = case.archive.clock
    return worded(
        lambda: _(
            "Readings are dated up to {time}, and it is now {now}, so they have not been judged. Check their dates, "
            "the time zone and the computer's clock.",
            time=clock.text(newest),
            now=clock.text(case.now.seconds),
        )
    )

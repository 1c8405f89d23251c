"""One round: judge the places that call for it, and write what follows. Each write leaves the database whole."""

import json
import time
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

from clearwell import progress
from clearwell.detecting.river import LONGEST_TRAVEL
from clearwell.durations import DAY
from clearwell.messages import _, listed
from clearwell.monitoring import workers
from clearwell.monitoring.archive.catalogue import station_key
from clearwell.monitoring.archive.extracts import Archive, Place
from clearwell.monitoring.clock import FOREVER, SiteClock, as_times
from clearwell.monitoring.database import Database, Db, Row, keep, kept, one
from clearwell.monitoring.digests import queue_digests
from clearwell.monitoring.findings import Calm, Finding, Wrong
from clearwell.monitoring.issues import keep_issue
from clearwell.monitoring.judging.places import Verdict, judge_places, unjudged
from clearwell.monitoring.rules import match_watches
from clearwell.monitoring.settings import Entry, register_of
from clearwell.monitoring.sources.polling import finding_of
from clearwell.monitoring.standing import Now
from clearwell.monitoring.telling.alerts import Alerts
from clearwell.monitoring.telling.notices import queue_changes
from clearwell.monitoring.words import said, worded
from clearwell.series.traces import ends_alone

_PLACES_A_TASK = 25
_FEW_PLACES = 100  # starting processes would cost more than judging these
_CLOCK = ("now", "现在")
_PAUSES_KEPT = 5


def now_from(db: Db, given: Any) -> Now:
    """A time, or "now" for the clock. With none, the newest reading's."""
    clock = SiteClock.of(db)
    wall = clock.at_wall(time.time())
    if isinstance(given, str) and given.strip().lower() in _CLOCK:
        return Now(wall, "clock")
    if given is not None:
        return Now(clock.moment(given, "`now`"), "given")
    newest = _newest_reading(db, wall)
    return Now(wall if newest is None else newest, "newest")


def _newest_reading(db: Db, wall: int) -> int | None:
    """One mistyped date must not make every other station old."""
    archive, newest = Archive(db), None
    for row in db.execute("SELECT * FROM places WHERE newest IS NOT NULL AND is_water ORDER BY newest DESC").fetchall():
        if newest is not None and row["newest"] <= newest:
            break
        times = archive.last_times(Place.of(row), FOREVER, 400)
        if times[-1] > wall + DAY and times[0] <= wall:
            times = times[times <= wall + DAY]
        has_company = one(db, "SELECT count(*) > 1 FROM places WHERE newest >= ?", int(times[-1]) - DAY)
        is_alone = not has_company and ends_alone(as_times(times))
        newest = max(int(times[-2 if is_alone else -1]), newest or -FOREVER)
    return newest


def judge_due(database: Database, now: Now, count: int | None) -> int:
    """Return how many places were judged. The caller holds the lock of rounds."""
    with database.writing() as db:
        match_watches(db)
        _wake_downstream(db)
        due = [
            row[0]
            for row in db.execute(
                "SELECT id FROM places LEFT JOIN standings ON place = id WHERE is_water AND (place IS NULL "
                "OR standings.revision != places.revision OR again_at <= :now OR judged_at > :now)",
                {"now": now.seconds},
            )
        ]
        register = register_of(db)
    done = 0
    for verdicts in _verdicts(database, now, due, count):
        with database.writing() as db:
            for verdict in verdicts:
                _keep(db, verdict, now, register)
        done += len(verdicts)
        progress.report(_("Judging the readings"), done / len(due))
    return done


def _wake_downstream(db: Db) -> None:
    """A forecast that leans on a neighbour is made again when that has new readings."""
    db.execute(
        """
        UPDATE places SET revision = revision + 1 WHERE id IN (
            SELECT watches.place FROM watches, json_each(neighbours) AS neighbour
            JOIN places AS other ON other.id = json_extract(neighbour.value, '$[0]')
            JOIN standings ON standings.place = other.id
            WHERE rule IS NOT NULL AND other.changed_from IS NOT NULL AND other.revision != standings.revision
        )
        """
    )


def _verdicts(database: Database, now: Now, due: list[int], count: int | None) -> Iterator[list[Verdict]]:
    work = partial(judge_places, database.folder, now)
    tasks = [due[first : first + _PLACES_A_TASK] for first in range(0, len(due), _PLACES_A_TASK)]
    with workers.processes(count) if len(due) > _FEW_PLACES and count != 1 else nullcontext(workers.HERE) as pool:
        for task, outcome in workers.each_done(work, tasks, pool):
            if not isinstance(outcome, workers.WorkerDiedError):
                yield outcome
                continue
            for alone, own in workers.each_done(work, [[number] for number in task], pool):
                yield [unjudged(database, now, alone[0])] if isinstance(own, workers.WorkerDiedError) else own


def _keep(db: Db, verdict: Verdict, now: Now, register: dict[str, Entry]) -> None:
    place = verdict.place.id
    db.execute(
        "REPLACE INTO standings VALUES (?, ?, ?, ?, ?)",
        (place, verdict.revision, now.seconds, round(verdict.again_at), verdict.standing.model_dump_json()),
    )
    if not verdict.is_put_off:  # unless more has arrived since it was read
        db.execute("UPDATE places SET changed_from = NULL WHERE id = ? AND revision = ?", (place, verdict.revision))
    for judged in verdict.watches:
        is_same_model = (judged.outlook.watch, judged.training)
        if judged.issue:
            keep_issue(db, judged.issue)
        if judged.model:
            statement = "REPLACE INTO models SELECT id, ? FROM watches WHERE id = ? AND training = ?"
            db.execute(statement, (judged.model, *is_same_model))
        if judged.is_due:
            db.execute("UPDATE watches SET is_due = 1 WHERE id = ? AND training = ?", is_same_model)
    _keep_detection(db, verdict)

    alerts = Alerts(db, now.seconds, place, revised_from=verdict.changed_from)
    alerts.take_in(_on_the_river(db, finding, verdict.place, register) for finding in verdict.findings)
    for alert in [] if verdict.is_put_off else alerts.open():
        if _is_unwatched(verdict, alert):
            alerts.drop(alert)
        elif _was_the_sensor(verdict, alert):
            alerts.clear(alert, worded(lambda: _("The sensor is taken to be faulty; see its own alert.")), "dropped")


def _keep_detection(db: Db, verdict: Verdict) -> None:
    place, detected = verdict.place.id, verdict.detected
    if verdict.standing.last is None:
        db.execute("DELETE FROM episodes WHERE place = ?", (place,))
    if detected.is_afresh or verdict.standing.last is None:
        db.execute("DELETE FROM detectors WHERE place = ?", (place,))
    if detected.memory:
        db.execute("REPLACE INTO detectors VALUES (?, ?)", (place, detected.memory))
    if detected.episodes_from is not None:
        db.execute("DELETE FROM episodes WHERE place = ? AND end > ?", (place, detected.episodes_from))
        rows = [
            (place, round(each.start), round(each.end) if each.is_over else FOREVER, each.model_dump_json())
            for each in detected.episodes
        ]
        db.executemany("INSERT OR IGNORE INTO episodes VALUES (?, ?, ?, ?)", rows)


def _was_the_sensor(verdict: Verdict, alert: Row) -> bool:
    """A first zero may be the water. A watch on it ends only once the detector too is sure of a fault."""
    if alert["kind"] != "limit" or alert["level"] != "watch" or alert["target"] not in verdict.detected.faulty:
        return False
    told = [each for each in verdict.findings if not isinstance(each, Calm)]
    return not any(each.kind == "event" or (each.kind, each.target) == ("limit", alert["target"]) for each in told)


def _is_unwatched(verdict: Verdict, alert: Row) -> bool:
    kind, target = alert["kind"], alert["target"]
    outlooks = [outlook for outlook in verdict.standing.outlooks if outlook.target == target]
    if verdict.standing.last is None:
        return True
    if kind == "limit":
        return all(outlook.reason == "no_limit" for outlook in outlooks)
    if kind == "rule":
        return target not in ("", "grade") and not outlooks
    return kind in ("fault", "silence") and target not in ("", *verdict.names)


def _on_the_river(db: Db, finding: Finding, place: Place, register: dict[str, Entry]) -> Finding:
    """An event is told with what the register and the other stations say of where it came from and is going."""
    key = station_key(place.station)
    if not isinstance(finding, Wrong) or finding.kind != "event" or key not in register:
        return finding
    below = [entry.station for entry in register.values() if key in entry.upstream]
    above = db.execute(
        "SELECT DISTINCT station FROM places JOIN alerts ON place = places.id AND kind = 'event' "
        "WHERE key IN (SELECT value FROM json_each(?)) AND seen >= ? AND began <= ?",
        (json.dumps(register[key].upstream), finding.at - LONGEST_TRAVEL, finding.at),
    ).fetchall()
    told = finding.words

    def text() -> str:
        texts = [said(told)]
        if above:
            texts.append(_("Upstream, {names} has had an event too.", names=listed(row[0] for row in above)))
        if below:
            texts.append(_("Next downstream: {names}.", names=listed(below)))
        return " ".join(texts)

    return replace(finding, words=worded(text))


def close_round(db: Db, now: Now, is_second: bool) -> None:
    """The sources' alerts, the notices, and the sign of life."""
    names = [row[0] for row in db.execute("SELECT name FROM sources").fetchall()]
    for name in names:
        Alerts(db, now.seconds, source=name).take_in([finding_of(db, name, now.seconds)])
    for alert in db.execute("SELECT * FROM alerts WHERE cleared IS NULL AND place IS NULL").fetchall():
        if alert["source"] not in names:
            Alerts(db, now.seconds).drop(alert)
    last, wall = kept(db, "round", {}), time.time()
    pauses = last.get("pauses", [])
    if last and wall > last["wall"] and not is_second:
        pauses = [*pauses, wall - last["wall"]][-_PAUSES_KEPT:]
    keep(db, "round", {"now": now.seconds, "basis": now.basis, "wall": wall, "pauses": pauses})
    queue_changes(db, now.seconds)
    queue_digests(db, now.seconds)

"""Training the models that are due, apart from the rounds. A training that fails keeps the earlier model."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from clearwell import progress
from clearwell.durations import DAY
from clearwell.errors import InputError
from clearwell.forecasting.limits import WarningLimit
from clearwell.forecasting.one_series import forecast_series
from clearwell.forecasting.request import Request
from clearwell.learning.recipes import AUTO
from clearwell.messages import _
from clearwell.monitoring import workers
from clearwell.monitoring.archive.extracts import Archive, Place
from clearwell.monitoring.clock import as_times
from clearwell.monitoring.database import Database, Db, Row, call_for_round, one
from clearwell.monitoring.description import Rule
from clearwell.monitoring.judging.context import MOST_ROWS, Site
from clearwell.monitoring.judging.observing import neighbour_traces, observations_of
from clearwell.monitoring.models import model_text
from clearwell.monitoring.rules import learnt_from, limit_for
from clearwell.monitoring.settings import Entry
from clearwell.monitoring.words import RefusedError, Words, contained, stored, worded
from clearwell.series.grid import LEAST_READINGS
from clearwell.series.network import MOST_CANDIDATES, all_above
from clearwell.series.observations import Observations
from clearwell.series.steps import Step

_FEW = 3  # starting processes would cost more than these trainings
_ANOTHER_RECORD = 730 * DAY  # what lies before such a gap is a mistyped year, or other water
_MOST_STEPS = 200  # ahead; finer readings are averaged
_COARSER = ("5min", "15min", "1h", "6h", "1d", "1w")
# The readings that a round has judged, and no later ones: those may be misdated.
_DUE = (
    "SELECT watches.*, key, station, sample_type, json_extract(standing, '$.last') AS last FROM watches "
    "JOIN places ON places.id = watches.place JOIN standings USING (place) "
    "WHERE is_due AND rule IS NOT NULL AND json_extract(standing, '$.last') IS NOT NULL"
)


@dataclass(frozen=True)
class Task:
    watch: int
    training: int
    last: int
    after_import: int
    read_wall: float
    observations: Observations | None = None
    request: Request | None = None
    limit: WarningLimit | None = None
    candidates: tuple[Place, ...] = ()
    failure: Words | None = None


@dataclass(frozen=True)
class Trained:
    model: str | None = None
    neighbours: tuple[str, ...] = ()
    failure: Words | None = None


def due_watches(db: Db) -> list[int]:
    """Those that have no model come first."""
    rows = db.execute(f"{_DUE} ORDER BY watches.id IN (SELECT watch FROM models), watches.id")
    return [row["id"] for row in rows]


def train_due(database: Database, count: int | None, scheduler: str | None, *, waits: bool) -> tuple[int, int]:
    """Return how many were trained and how many failed. Unless it `waits`, it leaves them to a training under way."""
    with database.lock("training", waits=waits) as is_held:
        with database.reading() as db:
            due = due_watches(db) if is_held else []
        if not due:
            return 0, 0
        trained = 0
        with _workers_for(len(due), count, scheduler) as pool:
            for done, (task, outcome) in enumerate(workers.each_done(train, _tasks(database, due), pool), start=1):
                if isinstance(outcome, workers.WorkerDiedError):
                    outcome = Trained(failure=worded(lambda: _("The process that was training it died.")))
                with database.writing() as db:
                    _keep(db, task, outcome)
                trained += outcome.model is not None
                progress.report(_("Training the forecast models"), done / len(due))
        return trained, len(due) - trained


def _workers_for(tasks: int, count: int | None, scheduler: str | None) -> AbstractContextManager[workers.Workers]:
    if scheduler:
        return workers.cluster(scheduler)
    if count is None and tasks <= _FEW:
        return nullcontext(workers.HERE)
    return workers.processes(count)


def train(task: Task) -> Trained:
    observations, request = task.observations, task.request
    if observations is None or request is None:
        return Trained(failure=task.failure)
    try:
        with progress.muted():
            model = contained(lambda: forecast_series(observations, request, task.limit, [])).model
    except RefusedError as refusal:
        return Trained(failure=refusal.words)
    return Trained(model_text(model), tuple(model.neighbour_names))


def _tasks(database: Database, due: list[int]) -> Iterator[Task]:
    """Each is read when its turn comes, in a short transaction."""
    with database.reading() as db:
        site = Site.of(db)

    @cache
    def network(target: str, sample_type: str) -> dict[str, Place]:
        with database.reading() as db:
            return _measuring(db, site, target, sample_type)

    for number in due:
        with database.reading() as db:
            row = db.execute(f"{_DUE} AND watches.id = ?", (number,)).fetchone()
            if row is None:
                continue
            task = Task(number, row["training"], row["last"], one(db, "SELECT max(id) FROM imports"), time.time())
            rule = Rule.model_validate_json(one(db, "SELECT options FROM rules WHERE id = ?", row["rule"]))
            candidates = _candidates(site, row["key"], network(row["target"], row["sample_type"]))
            try:
                task = contained(partial(_with_readings, task, Archive(db), site, rule, row, candidates))
            except RefusedError as refusal:
                task = replace(task, failure=refusal.words)
        yield task


def _with_readings(task: Task, archive: Archive, site: Site, rule: Rule, row: Row, candidates: list[Place]) -> Task:
    place, target = Place(row["place"], row["station"], row["sample_type"]), row["target"]
    times = archive.last_times(place, task.last, MOST_ROWS, [target])
    times = times[times >= learnt_from(rule, archive.clock)]
    times = times[np.flatnonzero(np.diff(times) > _ANOTHER_RECORD).max(initial=-1) + 1 :]
    if len(times) < LEAST_READINGS:
        raise InputError(_("There are too few readings to forecast from."))
    extract = archive.extract(place, int(times[0]), task.last)
    samples = archive.samples([extract])
    own = observations_of(archive, extract, samples, target, None, task.last)
    neighbours = neighbour_traces(archive, candidates, target, int(times[0]), task.last)
    return replace(
        task,
        observations=replace(own, neighbours=neighbours),
        request=Request(rule.horizon, None, None, rule.step or _coarser_step(rule, times), (), AUTO, None, rule.seed),
        limit=limit_for(rule, samples, place, site.register.get(row["key"], Entry()), site.settings.standard),
        candidates=tuple(candidates),
    )


def _coarser_step(rule: Rule, times: np.ndarray) -> str | None:
    """Readings every minute cannot be forecast a day ahead step by step."""
    if rule.horizon is None or str(rule.horizon).strip().isdigit():
        return None
    if Step.found_in(as_times(times)).count(rule.horizon) <= _MOST_STEPS:
        return None
    return next((step for step in _COARSER if Step.named(step).count(rule.horizon) <= _MOST_STEPS), None)


def _measuring(db: Db, site: Site, target: str, sample_type: str) -> dict[str, Place]:
    """By key, in the order of basin and name, since codes such as W1 and W2 follow the river."""
    rows = db.execute(
        "SELECT places.* FROM places JOIN series ON place = places.id "
        "WHERE name = ? AND sample_type = ? AND is_water AND newest IS NOT NULL",
        (target, sample_type),
    )

    def order(row: Row) -> tuple[str, str]:
        return site.register.get(row["key"], Entry()).basin, re.sub(r"\d+", lambda n: n[0].zfill(12), row["key"])

    return {row["key"]: Place.of(row) for row in sorted(rows, key=order)}


def _candidates(site: Site, key: str, network: dict[str, Place]) -> list[Place]:
    """Those above it in the register; without any, the nearest by name."""
    upstream = {name: list(entry.upstream) for name, entry in site.register.items() if entry.upstream}
    if key in upstream:
        keys = all_above(key, upstream, MOST_CANDIDATES)
    else:
        keys = list(network)
        first = max(keys.index(key) - MOST_CANDIDATES // 2, 0) if key in network else 0
        keys = keys[first : first + MOST_CANDIDATES + 1]
    return [network[other] for other in keys if other != key and other in network][:MOST_CANDIDATES]


def _keep(db: Db, task: Task, outcome: Trained) -> None:
    """Unless its rule has changed, or an import been undone, since the readings were taken."""
    watch = db.execute("SELECT * FROM watches WHERE id = ? AND training = ?", (task.watch, task.training)).fetchone()
    undone = "SELECT 1 FROM imports WHERE id <= ? AND undone_wall >= ?"
    if watch is None or one(db, undone, task.after_import, task.read_wall):
        return
    had_model = one(db, "SELECT 1 FROM models WHERE watch = ?", task.watch)
    if outcome.model is None:
        statement = "UPDATE watches SET is_due = 0, failed_at = ?, failure = ? WHERE id = ?"
        db.execute(statement, (task.last, stored(outcome.failure), task.watch))
    else:
        neighbours = [place for place in task.candidates if place.station in outcome.neighbours]
        db.execute("REPLACE INTO models VALUES (?, ?)", (task.watch, outcome.model))
        db.execute(
            "UPDATE watches SET is_due = 0, failed_at = NULL, failure = NULL, training = training + 1, "
            "trained_after = ?, neighbours = ? WHERE id = ?",
            (task.after_import, json.dumps(neighbours), task.watch),
        )
    has_alert = one(db, "SELECT 1 FROM alerts WHERE place = ? AND kind = 'rule' AND cleared IS NULL", watch["place"])
    if outcome.model is None or not had_model or has_alert:  # otherwise the new model starts with the next reading
        db.execute("UPDATE places SET revision = revision + 1 WHERE id = ?", (watch["place"],))
        call_for_round(db)

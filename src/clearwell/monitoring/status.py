"""The site as the last round left it. Nothing is shown as clear on the word of a monitor that has stopped."""

import time
from dataclasses import dataclass
from statistics import median
from typing import Self

from clearwell.forecasting.states import STATES, worst
from clearwell.messages import _, listed
from clearwell.monitoring.archive.catalogue import station_key
from clearwell.monitoring.archive.extracts import Place
from clearwell.monitoring.clock import SiteClock
from clearwell.monitoring.database import Db, Row, kept
from clearwell.monitoring.description import BY_REGISTER, Rule
from clearwell.monitoring.rules import rules_in
from clearwell.monitoring.settings import Entry, register_of
from clearwell.monitoring.sources.taking import held_back
from clearwell.monitoring.standing import Outlook, Standing, State
from clearwell.monitoring.telling.alerts import open_alerts
from clearwell.monitoring.telling.maintenance import silences_at
from clearwell.monitoring.words import place_title, worded

_LEAST_OVERDUE, _PAUSES_MISSED = 900, 2.5


@dataclass(frozen=True)
class Station:
    place: Place
    key: str
    standing: Standing
    entry: Entry

    @property
    def title(self) -> str:
        return place_title(self.place.station, self.place.sample_type)


@dataclass(frozen=True)
class Status:
    """`now` is the clock's time, unless the last round was given another."""

    clock: SiteClock
    now: int
    judged_at: int | None
    is_overdue: bool
    stations: list[Station]  # the worst first
    alerts: list[Row]
    silences: list[Row]
    undelivered: list[Row]
    rules: dict[int, Rule]

    @classmethod
    def of(cls, db: Db, place: int | None = None) -> Self:
        clock, last, register = SiteClock.of(db), kept(db, "round"), register_of(db)
        is_live = last is None or last["basis"] == "clock"
        now = present(db)
        is_overdue = bool(last) and is_live and abs(time.time() - last["wall"]) > _patience(last["pauses"])
        stopped = worded(lambda: _("It has not been judged lately, since the monitor has not run."))
        unjudged = Standing(words=worded(lambda: _("Its readings have not been judged yet.")))
        rows = db.execute(
            "SELECT places.*, standing, again_at FROM places LEFT JOIN standings ON place = id "
            "WHERE is_water AND newest IS NOT NULL AND (:place IS NULL OR id = :place)",
            {"place": place},
        )
        alerts, stations = open_alerts(db), []
        held = held_back(db)
        aside = worded(lambda: _("Its source is in trouble, so its newest readings may not have been judged."))
        events = {alert["key"]: alert["station"] for alert in alerts if alert["kind"] == "event"}
        for row in rows:
            standing = Standing.model_validate_json(row["standing"]) if row["standing"] else unjudged
            if row["standing"] and (is_overdue or now > row["again_at"] + _LEAST_OVERDUE):
                standing = standing.doubted(stopped, "not_run")
            elif row["key"] in held:
                standing = standing.doubted(aside, "set_aside")
            elif row["changed_from"] is not None and standing.state == "clear":
                standing = standing.doubted(unjudged.words, "not_run")
            entry = register.get(row["key"], Entry())
            standing = _below(standing, [events[key] for key in entry.upstream if key in events])
            stations.append(Station(Place.of(row), row["key"], standing, entry))
        first_alert = {alert["place"]: rank for rank, alert in reversed(list(enumerate(alerts)))}
        stations.sort(
            key=lambda own: (STATES.index(own.standing.state), first_alert.get(own.place.id, len(alerts)), own.place.id)
        )
        undelivered = db.execute(
            "SELECT recipient, count(*) AS count, min(created) AS since, max(trouble) AS trouble FROM outbox "
            "WHERE sent_wall IS NULL AND tries GROUP BY recipient"
        ).fetchall()
        alerts = [alert for alert in alerts if place in (None, alert["place"])]
        return cls(
            clock,
            now,
            last and last["now"],
            is_overdue,
            stations,
            alerts,
            silences_at(db, now),
            undelivered,
            rules_in(db),
        )

    @property
    def counts(self) -> dict[str, int]:
        states = [station.standing.state for station in self.stations]
        return {state: states.count(state) for state in STATES}

    @property
    def state(self) -> State:
        states = [station.standing.state for station in self.stations]
        if self.idle_rules or any(alert["kind"] == "source" for alert in self.alerts):
            states.append("unknown")
        return worst(states)

    @property
    def idle_rules(self) -> list[tuple[int, str]]:
        """Each rule, with the station that it names, for which nothing has been judged."""
        judged = {(own.target, station.key) for station in self.stations for own in station.standing.outlooks}
        targets = {target for target, _key in judged}
        idle = []
        for number, rule in self.rules.items():
            idle += [(number, name) for name in rule.station if (rule.target, station_key(name)) not in judged]
            if not rule.station and rule.limit != BY_REGISTER and rule.target not in targets:
                idle.append((number, ""))
        return idle

    @property
    def outlooks(self) -> list[tuple[Station, Outlook]]:
        pairs = [(station, outlook) for station in self.stations for outlook in station.standing.outlooks]
        return sorted(pairs, key=lambda pair: (STATES.index(pair[1].state), pair[0].place.id, pair[1].rule))


def _below(standing: Standing, events_above: list[str]) -> Standing:
    """No forecast need have learnt the way for a spill to come down it."""
    if not events_above or standing.state != "clear":
        return standing
    words = worded(lambda: _("The water is unusual at {names}, just upstream.", names=listed(events_above)))
    return standing.model_copy(update={"state": "watch", "words": words})


def present(db: Db) -> int:
    """The clock's time, unless the rounds are being run at times of their own."""
    last = kept(db, "round")
    return SiteClock.of(db).at_wall(time.time()) if last is None or last["basis"] == "clock" else last["now"]


def _patience(pauses: list[float]) -> float:
    """A scheduler may run it only every few hours."""
    return max(_LEAST_OVERDUE, _PAUSES_MISSED * median(pauses) if pauses else 0)

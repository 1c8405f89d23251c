"""How the site stands, as a table by station or by rule."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from clearwell.forecasting.alerts import reason_names, state_names
from clearwell.forecasting.states import STATES
from clearwell.listings import Heading, coded
from clearwell.messages import _, listed
from clearwell.monitoring.clock import SiteClock
from clearwell.monitoring.database import Db, Row
from clearwell.monitoring.results import Summary, table_of
from clearwell.monitoring.status import Station, Status
from clearwell.monitoring.tabulating import alert_lines
from clearwell.monitoring.telling.recipients import has_recipients
from clearwell.monitoring.words import said
from clearwell.water.headings import indicator_name


def counts_text(stations: Sequence[Station]) -> str:
    counts = Counter(station.standing.state for station in stations)
    texts = [_("{state} ({n:,})", state=state_names()[state], n=counts[state]) for state in STATES if counts[state]]
    return listed(texts) or _("no stations")


def silence_text(silence: Row, clock: SiteClock) -> str:
    name = silence["station"] or _("Every station")
    if silence["target"]:
        name += _(" ({names})", names=indicator_name(silence["target"]))
    return _("Silenced until {time}: {name}.", time=clock.minute_text(silence["until"]), name=name)


def status_text(status: Status) -> str:
    if status.judged_at is None:
        return _("The monitor has not run yet.")
    return _(
        "Stations at {time}: {states}. Open alerts: {n:,}.",
        time=status.clock.minute_text(status.judged_at),
        states=counts_text(status.stations),
        n=len(status.alerts),
    )


def cautions(db: Db, status: Status) -> list[str]:
    """What stands between an alert and the person who should hear of it."""
    texts = []
    if status.is_overdue and status.judged_at is not None:
        texts.append(_("The monitor has not run since {time}.", time=status.clock.minute_text(status.judged_at)))
    for row in status.undelivered:
        blanks = {"n": row["count"], "name": row["recipient"], "time": status.clock.minute_text(row["since"])}
        texts.append(_("Notices not delivered to {name} since {time}: {n:,}.", **blanks) + " " + said(row["trouble"]))
    if status.stations and not has_recipients(db):
        texts.append(_("No recipient has been set, so nobody is told of an alert."))
    if aside := [alert["source"] for alert in status.alerts if alert["kind"] == "source"]:
        texts.append(_("Readings from {names} are set aside, so the newest may be missing here.", names=listed(aside)))
    return texts + [silence_text(silence, status.clock) for silence in status.silences]


def _of_site(db: Db, status: Status, title: str, table: pd.DataFrame, brief: list[str]) -> Summary:
    facts = {"state": status.state, "states": status.counts, "open_alerts": len(status.alerts)}
    facts["undelivered"] = sum(row["count"] for row in status.undelivered)
    lines = [*alert_lines(status.alerts), *cautions(db, status)]
    return Summary(title, status_text(status), table, facts, lines, brief=brief)


def stations(db: Db) -> Summary:
    status = Status.of(db)
    rows = [
        each.place._asdict()
        | {"state": each.standing.state, "grade": each.standing.grade, "limiting": each.standing.limiting}
        | {"last_time": each.standing.last, "text": said(each.standing.words)}
        for each in status.stations
    ]
    columns = ["station", "sample_type", "state", "grade", "limiting", "last_time"]
    return _of_site(db, status, _("Stations"), table_of(rows, [*columns, "text"], status.clock), columns)


def outlooks(db: Db) -> Summary:
    status = Status.of(db)
    rows = [
        station.place._asdict()
        | outlook.model_dump()
        | {"last_time": station.standing.last, "text": said(outlook.words)}
        for station, outlook in status.outlooks
    ]
    none_yet = {
        "state": "unknown",
        "reason": "no_readings",
        "text": _("It has no readings to judge."),
        "sample_type": "",
    }
    rows += [
        none_yet | {"station": station, "target": status.rules[number].target, "rule": number}
        for number, station in status.idle_rules
    ]
    columns = ["station", "sample_type", "target", "state", "reason", "p_any", "last_time", "rule"]
    table = table_of(rows, [*columns, "text"], status.clock).astype({"p_any": float})
    result = _of_site(db, status, _("Rules at each station"), table, columns)
    result.own_headings = {"reason": Heading(_("Why"), words=coded(_reason_titles()))}
    return result


def _reason_titles() -> dict[str, str]:
    return reason_names() | {
        "untrained": _("no model yet"),
        "no_limit": _("no limit"),
        "no_readings": _("no readings"),
        "refused": _("the rule cannot be applied"),
        "ahead": _("readings are dated ahead"),
        "set_aside": _("its newest readings are set aside"),
        "not_run": _("not judged lately"),
    }

"""The monitored site as people watch it: the overview, a station, the alerts and the scorecard."""

import json
from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import Field

from clearwell.detecting.sentences import span_text
from clearwell.durations import DAY
from clearwell.forecasting.alerts import state_names
from clearwell.listings import Listing
from clearwell.messages import _
from clearwell.monitoring import tabulating
from clearwell.monitoring.archive.catalogue import station_key
from clearwell.monitoring.archive.extracts import Archive
from clearwell.monitoring.clock import FOREVER
from clearwell.monitoring.database import Db, Row, kept, one
from clearwell.monitoring.description import DESCRIBED
from clearwell.monitoring.judging.detection import episode_text
from clearwell.monitoring.overview import cautions, silence_text
from clearwell.monitoring.status import Station, Status, present
from clearwell.monitoring.telling import alerts
from clearwell.monitoring.telling.alerts import ALERTS
from clearwell.monitoring.telling.wording import subject_of, what_of, words_of
from clearwell.monitoring.timeline import Timeline
from clearwell.monitoring.track import SCORED_DAYS
from clearwell.monitoring.words import said
from clearwell.reports.wording import in_titles
from clearwell.water.headings import GRADE_COLOURS, grade_heading, indicator_name, indicator_names
from clearwell.web.rights import Visitor
from clearwell.web.site import Text, TheSite, TheVisitor, go_to, render
from clearwell.web.sketches import map_of, trend_points
from clearwell.web.store import MissingError

routes = APIRouter(prefix="/site")
Page = Annotated[int, Query(ge=1, le=10**6)]
_STATIONS_A_PAGE, _ALERTS_A_PAGE, _SCORES_A_PAGE, _ALERTS_ON_TOP = 100, 50, 20, 5
_PERIODS = (2, 7, 30, 365, 3650)  # days
_LEAST_READINGS, _CORRECTIONS_SHOWN = 24, 20


def render_site(request: Request, db: Db, template: str, code: int = 200, **values: Any) -> Response:
    """With what all the monitor's pages word things by."""
    words = {"said": lambda text: in_titles(said(text), *DESCRIBED), "states": state_names(), "span": span_text}
    words |= {"indicator": indicator_name, "indicators": indicator_names, "subject_of": subject_of, "what_of": what_of}
    words |= {"grade_words": grade_heading("").words, "grade_colours": GRADE_COLOURS, "rows_of": _rows_of}
    words |= {"words_of": words_of, "silence_text": silence_text}
    facts = {"clock": Archive(db).clock, "is_simulated": bool(kept(db, "is_simulated"))}
    return render(request, template, code, **words, **facts, logged=one(db, "SELECT max(id) FROM alert_log"), **values)


def _rows_of(listing: Listing) -> list[tuple[str, ...]]:
    return list(zip(*listing.texts(), strict=True))


def _matching(stations: list[Station], query: str, state: str) -> list[Station]:
    wanted = station_key(query)
    return [
        each
        for each in stations
        if state in ("", each.standing.state)
        and (not wanted or wanted in station_key(f"{each.title}|{each.entry.city}|{each.entry.basin}"))
    ]


def _page_of(items: list[Any], page: int, size: int) -> dict[str, Any]:
    pages = max(-(-len(items) // size), 1)
    page = min(page, pages)
    return {"shown": items[(page - 1) * size : page * size], "page": page, "pages": pages}


@routes.get("")
def overview(request: Request, site: TheSite, q: str = "", state: str = "", page: Page = 1) -> Response:
    with site.monitor.database.reading() as db:
        status = Status.of(db)
        matching = _matching(status.stations, q, state)
        waiting = sorted(status.alerts, key=lambda alert: alert["acknowledged"] is not None)
        open_at: dict[int, list[Row]] = {}
        for alert in status.alerts:
            open_at.setdefault(alert["place"], []).append(alert)
        return render_site(
            request,
            db,
            "site.html",
            open_at=open_at,
            status=status,
            cautions=cautions(db, status),
            alerts=waiting[:_ALERTS_ON_TOP],
            map=map_of(matching),
            trend_points=trend_points,
            query={"q": q, "state": state},
            **_page_of(matching, page, _STATIONS_A_PAGE),
        )


@routes.get("/stations/{number}")
def station_page(
    request: Request, site: TheSite, number: str, days: Annotated[int, Query(ge=0, le=3650)] = 0
) -> Response:
    with site.monitor.database.reading() as db:
        status = Status.of(db, int(number) if number.isdecimal() and len(number) < 10 else 0)
        if not status.stations:
            raise MissingError(_("There is no such page."))
        archive, (station,) = Archive(db), status.stations
        times = archive.last_times(station.place, station.standing.last or FOREVER, _LEAST_READINGS)
        days = days or next((each for each in _PERIODS[1:] if each * DAY >= times[-1] - times[0]), _PERIODS[-1])
        timeline = Timeline.of(archive, station, days * DAY, status.now)
        scored_from = status.now - max(days, SCORED_DAYS) * DAY
        corrected = tabulating.history(archive, [station.place], None, int(times[-1]) - days * DAY, FOREVER)
        return render_site(
            request,
            db,
            "station.html",
            status=status,
            station=station,
            cautions=cautions(db, status),
            timeline=timeline,
            figure=timeline.figure().to_json(),
            episode_text=episode_text,
            scorecard=tabulating.scorecard(archive, [station.place], None, scored_from, FOREVER),
            corrected=corrected.listings[0].head(_CORRECTIONS_SHOWN),
            days=days,
            periods=_PERIODS,
            has_charts=True,
        )


@routes.get("/alerts")
def alerts_page(request: Request, site: TheSite, page: Page = 1) -> Response:
    with site.monitor.database.reading() as db:
        status = Status.of(db)
        numbers = [alert["id"] for alert in status.alerts]
        numbers += [row[0] for row in db.execute("SELECT id FROM alerts WHERE cleared IS NOT NULL ORDER BY id DESC")]
        paged = _page_of(numbers, page, _ALERTS_A_PAGE)
        chosen = (json.dumps(paged["shown"]),)
        rows = {
            row["id"]: row
            for row in db.execute(f"{ALERTS} WHERE alerts.id IN (SELECT value FROM json_each(?))", chosen)
        }
        log = db.execute("SELECT * FROM alert_log WHERE alert IN (SELECT value FROM json_each(?)) ORDER BY id", chosen)
        paged["shown"] = [rows[number] for number in paged["shown"]]
        return render_site(
            request,
            db,
            "alerts.html",
            status=status,
            cautions=cautions(db, status),
            log=log.fetchall(),
            query={},
            **paged,
        )


def name_of(visitor: Visitor, typed: str) -> str:
    """Without accounts, people give their own."""
    return visitor.name or typed


@routes.post("/alerts/acknowledge")
def acknowledge(
    site: TheSite,
    visitor: TheVisitor,
    alert: Annotated[list[Annotated[int, Field(lt=2**62)]], Form()],
    logged: Annotated[int, Form(lt=2**62)] = 0,
    by: Text = "",
    comment: Text = "",
    back: Text = "/site",
) -> Response:
    with site.monitor.database.writing() as db:
        alerts.acknowledge(db, alert, name_of(visitor, by), comment, present(db), logged)
    return go_to(back)


@routes.post("/silences")
def silence(
    site: TheSite,
    visitor: TheVisitor,
    duration: Text = "",
    station: Text = "",
    target: Text = "",
    by: Text = "",
    comment: Text = "",
    back: Text = "/site",
) -> Response:
    site.monitor.silence(
        duration, by=name_of(visitor, by), station=station or None, target=target or None, comment=comment
    )
    return go_to(back)


@routes.post("/silences/end")
def end_silence(site: TheSite, number: Annotated[int, Form(lt=2**62)], back: Text = "/site") -> Response:
    site.monitor.end_silence(number)
    return go_to(back)


@routes.get("/scorecard")
def scorecard_page(request: Request, site: TheSite, q: str = "", page: Page = 1) -> Response:
    with site.monitor.database.reading() as db:
        status = Status.of(db)
        watched = sorted((each for each in status.stations if each.standing.outlooks), key=lambda each: each.place.id)
        paged = _page_of(_matching(watched, q, ""), page, _SCORES_A_PAGE)
        places = [each.place for each in paged["shown"]]
        scorecard = tabulating.scorecard(Archive(db), places, None, status.now - SCORED_DAYS * DAY, FOREVER)
        return render_site(request, db, "scorecard.html", scorecard=scorecard, query={"q": q}, **paged)

"""The dosing console: a window on a running service, and its operator's actions."""

from typing import Any

from fastapi import APIRouter, Request, Response

from clearwell.errors import InputError
from clearwell.messages import _
from clearwell.web.guard import ForbiddenError
from clearwell.web.pages import Text
from clearwell.web.site import Site, TheSite, go_to, render

routes = APIRouter(prefix="/console")
_CYCLES_SHOWN = 1440


def _live(site: Site) -> dict[str, Any]:
    from clearwell.dosing.live import history, inbox
    from clearwell.dosing.live.overview import Overview
    from clearwell.reports.trends import trend_figures

    if site.plant is None:
        return {}
    try:
        overview, log = Overview.of(site.plant), inbox.log_path(site.plant)
        figures = trend_figures(history.recent_cycles(log, _CYCLES_SHOWN), overview.status["setup"])
        return {
            "overview": overview,
            "events": history.recent_events(log, 12),
            "figures": [figure.to_json() for figure in figures],
        }
    except InputError as error:
        return {"unreachable": str(error)}


@routes.get("")
def console(request: Request, site: TheSite) -> Response:
    return render(request, "console.html", **_live(site))


@routes.get("/live")
def live(request: Request, site: TheSite) -> Response:
    return render(request, "console_live.html", **_live(site))


@routes.post("")
def act(request: Request, site: TheSite, action: Text, subject: Text, value: Text = "") -> Response:
    from clearwell.dosing.live import inbox
    from clearwell.dosing.signals import as_number

    if not request.state.user or site.plant is None:
        raise ForbiddenError(_("Sign in first."))
    try:
        inbox.ask(
            site.plant,
            request.state.user,
            action,
            subject,
            as_number(value) if action in ("accept", "jar_test") else value,
        )
    except InputError as error:
        return render(request, "console.html", 400, error=str(error), **_live(site))
    return go_to("/console")

"""The dosing console: a window on a running service, and its operator's commands."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import APIRouter, Form, Request, Response

from clearwell.errors import InputError
from clearwell.messages import _
from clearwell.web.rights import ForbiddenError
from clearwell.web.site import Text, TheSite, TheVisitor, go_to, render
from clearwell.web.zones import zone_of, zone_text

if TYPE_CHECKING:
    from clearwell.web.commands import Commands

routes = APIRouter(prefix="/console")
_RECENT_HOURS, _RECENT_EVENTS = 4, 10


def _now(plant: Path) -> dict[str, Any]:
    from clearwell.dosing.live.overview import Overview
    from clearwell.web.questions import state_of

    try:
        return {"overview": Overview.of(plant), "state_of": state_of, "shown_at": time.time()}
    except InputError as error:
        return {"unreachable": str(error)}


def _recent(plant: Path) -> dict[str, Any]:
    from clearwell.dosing.live.review import Review, kind_titles

    try:
        events = Review.of_last(plant, _RECENT_HOURS).events()
    except InputError as error:
        return {"log_trouble": str(error)}
    return {"events": events[:_RECENT_EVENTS], "kinds": kind_titles()}


@routes.get("")
def console(request: Request, site: TheSite, visitor: TheVisitor, command: str = "") -> Response:
    if site.plant is None:
        return render(request, "console.html")
    commands: Commands = request.app.state.commands
    return render(
        request,
        "console.html",
        command=commands.to_show(command, visitor.name),
        zone_text=zone_text(zone_of(request), time.time()),
        **_now(site.plant),
        **_recent(site.plant),
    )


@routes.post("")
def act(
    request: Request,
    site: TheSite,
    visitor: TheVisitor,
    action: Text = "",
    subject: Text = "",
    value: Text = "",
    seen: Text = "",
    shown_at: Annotated[float, Form()] = 0,
    command: Text = "",
    answer: Text = "",
) -> Response:
    """Give a command or answer its question. The outcome is on a page of its own, so no reload sends it again."""
    from clearwell.web.commands import order_from

    if not (visitor.name and visitor.may_command) or site.plant is None:
        raise ForbiddenError(_("Only an operator who is signed in can command the plant."))
    commands: Commands = request.app.state.commands
    if command:
        commands.answer(command, visitor.name, answer)
    else:
        command = commands.give(visitor.name, order_from(action, subject, value), seen, shown_at)
    return go_to(f"/console?command={command}")

"""What every page and API call shares: the app's parts, and rendering."""

from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import jinja2
from fastapi import Depends, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from clearwell.messages import _, language
from clearwell.results import number_text
from clearwell.web.accounts import Accounts
from clearwell.web.jobs import job_titles
from clearwell.web.runner import Runner
from clearwell.web.store import Store

MAX_UPLOAD_BYTES = 100_000_000


@dataclass(frozen=True)
class Site:
    """With `is_shared`, other machines can reach the app, so everything needs an account."""

    store: Store
    runner: Runner
    accounts: Accounts
    plant: Path | None
    is_shared: bool
    host_names: frozenset[str]


def _site(request: Request) -> Site:
    return request.app.state.site


TheSite = Annotated[Site, Depends(_site)]


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(loader=jinja2.PackageLoader("clearwell.web"), autoescape=True, trim_blocks=True)
    environment.globals |= {"_": _, "job_titles": job_titles, "most_mb": MAX_UPLOAD_BYTES // 10**6}
    environment.filters["when"] = lambda seconds: f"{datetime.fromtimestamp(seconds):%Y-%m-%d %H:%M}"
    environment.filters["number"] = lambda value: number_text(value) if isinstance(value, int | float) else "–"
    return environment


def render(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    common = {"site": _site(request), "language": language(), "user": request.state.user, "token": request.state.token}
    return HTMLResponse(_templates().get_template(template).render(common | values, here=request.url.path), status)


def go_to(path: str) -> RedirectResponse:
    """Only ever to a page of this app."""
    is_ours = path.startswith("/") and path[1:2] not in ("/", "\\") and path.isprintable()
    return RedirectResponse(path if is_ours else "/", 303)

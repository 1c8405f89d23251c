"""What every page and API call shares: the app's parts, and rendering."""

from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import jinja2
from fastapi import Depends, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from clearwell.listings import number_text
from clearwell.messages import _, language
from clearwell.reports.page import chart_words
from clearwell.web.accounts import Accounts
from clearwell.web.jobs import job_titles
from clearwell.web.runner import Runner
from clearwell.web.store import Store
from clearwell.web.zones import zone_of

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


@jinja2.pass_context
def _when(page: jinja2.runtime.Context, seconds: float, layout: str = "%Y-%m-%d %H:%M") -> str:
    return datetime.fromtimestamp(seconds, page["zone"]).strftime(layout)


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(loader=jinja2.PackageLoader("clearwell.web"), autoescape=True, trim_blocks=True)
    environment.globals |= {"_": _, "job_titles": job_titles, "most_mb": MAX_UPLOAD_BYTES // 10**6}
    environment.globals["chart_words"] = chart_words
    environment.filters["when"] = _when
    environment.filters["number"] = lambda value: number_text(value) if isinstance(value, int | float) else "–"
    return environment


def render(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    common = {"site": _site(request), "language": language(), "user": request.state.user, "token": request.state.token}
    common |= {"zone": zone_of(request), "here": address_of_page(request), "has_expired": request.state.has_expired}
    return HTMLResponse(_templates().get_template(template).render(common | values), status)


def address_of_page(request: Request) -> str:
    """Where to come back to, after signing in or choosing a language."""
    query = request.url.remove_query_params("lang").query
    return f"{request.url.path}?{query}" if query else request.url.path


def go_to(path: str) -> RedirectResponse:
    """Only ever to a page of this app."""
    is_ours = path.startswith("/") and path[1:2] not in ("/", "\\") and path.isprintable()
    return RedirectResponse(path if is_ours else "/", 303)

"""What stands before every request: the host, its origin and size, the language, and who is asking."""

import base64
import hmac
import ipaddress
import secrets
from collections.abc import Awaitable, Callable
from urllib.parse import quote, urlsplit

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from clearwell.errors import InputError
from clearwell.messages import LANGUAGES, _, language, speaking
from clearwell.monitoring.database import StorageError
from clearwell.monitoring.sources.registry import source_with_token
from clearwell.web.rights import AT_THE_KEYBOARD, STRANGER, ForbiddenError, Visitor
from clearwell.web.site import MAX_UPLOAD_BYTES, Site, address_of_page, go_to, render

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; frame-ancestors 'none'; "
        "form-action 'self'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}
_OPEN_TO_ALL = ("/login", "/logout", "/language", "/static/")
_FOR_PROGRAMS = ("/api/", "/openapi")
READINGS = "/api/readings"
_MAX_FORM_BYTES, _MAX_READINGS_BYTES = 1_000_000, 10_000_000


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _is_our_host(site: Site, header: str) -> bool:
    """Another site's name that resolves to this machine must not pass. A bare address cannot be such a name."""
    try:
        host = urlsplit(f"//{header}").hostname or ""
        return is_loopback(host) or host in site.host_names or (site.is_shared and bool(ipaddress.ip_address(host)))
    except ValueError:
        return False


def refusal(request: Request, status: int, message: str) -> Response:
    if request.url.path.startswith(_FOR_PROGRAMS):
        return JSONResponse(
            {"detail": message}, status, {"WWW-Authenticate": 'Basic realm="Clearwell"'} if status == 401 else None
        )
    return render(request, "message.html", status, error=message)


async def guard(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
    if not _is_our_host(request.app.state.site, request.headers.get("host", "")):
        return Response("Unknown host. Start the server with --allow-host NAME.", 400, _HEADERS, "text/plain")
    request.state.token = request.cookies.get("clearwell_token") or secrets.token_urlsafe(24)
    request.state.visitor, request.state.has_expired = STRANGER, False
    with speaking(_language_of(request)):
        response = await run_in_threadpool(_objection, request) or await proceed(request)
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    if "clearwell_token" not in request.cookies:
        response.set_cookie("clearwell_token", request.state.token, httponly=True, samesite="strict")
    return response


def _language_of(request: Request) -> str:
    wishes = (
        request.query_params.get("lang"),
        request.cookies.get("clearwell_language"),
        request.headers.get("accept-language", "")[:2],
    )
    return next((wish for wish in wishes if wish in LANGUAGES), None) or language()


def _objection(request: Request) -> Response | None:
    site, headers, path = request.app.state.site, request.headers, request.url.path
    if path == READINGS:
        return _objection_to_readings(request, site)
    try:
        visitor = request.state.visitor = _visitor(request, site)
    except InputError as error:
        return refusal(request, 401, str(error))
    request.state.has_expired = "clearwell_session" in request.cookies and not visitor.name
    is_change = request.method not in ("GET", "HEAD")
    if is_change:
        origin = headers.get("origin")
        if headers.get("sec-fetch-site", "none") not in ("same-origin", "none") or (
            origin and origin.partition("//")[2] != headers["host"]
        ):
            return refusal(request, 403, _("That request came from another site, and was refused."))
        if too_large := _size_refusal(
            request, MAX_UPLOAD_BYTES if path in ("/files", "/api/files") else _MAX_FORM_BYTES
        ):
            return too_large
    if path.startswith(_OPEN_TO_ALL):
        return None
    if visitor is STRANGER:
        return _asking_to_sign_in(request, is_change)
    if is_change and not visitor.may_analyse:
        return refusal(request, 403, _("Your account can look, but cannot change anything."))
    return None


def _size_refusal(request: Request, most: int) -> Response | None:
    if "transfer-encoding" in request.headers or int(request.headers.get("content-length", 0)) > most:
        return refusal(request, 413, _("An upload must state its size, and may be {mb} MB at most.", mb=most // 10**6))
    return None


def _objection_to_readings(request: Request, site: Site) -> Response | None:
    """A source's token opens this one call, and nothing else does."""
    scheme, _space, token = request.headers.get("authorization", "").partition(" ")
    try:
        with site.monitor.database.reading() as db:
            request.state.source = source_with_token(db, token.strip()) if scheme.lower() == "bearer" else None
    except StorageError as error:
        return refusal(request, 503, str(error))
    if request.state.source is None:
        return JSONResponse({"detail": _("The token is missing or wrong.")}, 401, {"WWW-Authenticate": "Bearer"})
    return _size_refusal(request, _MAX_READINGS_BYTES)


def _asking_to_sign_in(request: Request, is_change: bool) -> Response:
    if request.url.path.startswith(_FOR_PROGRAMS):
        return refusal(request, 401, _("Sign in first."))
    if not is_change:
        return go_to(f"/login?back={quote(address_of_page(request))}")
    if request.state.has_expired:
        return refusal(request, 403, _("Your sign-in has expired, so nothing was changed."))
    return refusal(request, 403, _("Sign in first."))


def _visitor(request: Request, site: Site) -> Visitor:
    if name := _user_of(request, site):
        return Visitor(name, site.accounts.roles(name))
    return STRANGER if site.is_shared or site.accounts.names() else AT_THE_KEYBOARD


def _user_of(request: Request, site: Site) -> str | None:
    scheme, _space, encoded = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return site.accounts.signed_in(request.cookies.get("clearwell_session", ""))
    try:
        name, _colon, password = base64.b64decode(encoded).decode("utf-8").partition(":")
    except ValueError:
        name = password = ""
    site.accounts.verify(name, password, address_of(request))
    return name


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


async def require_token(request: Request) -> None:
    """Every form carries the token of its own browser's cookie, which another site cannot read."""
    if request.method == "POST":
        sent = str((await request.form()).get("token", ""))
        if not hmac.compare_digest(sent.encode(), request.state.token.encode()):
            raise ForbiddenError(_("This form has expired. Go back, reload the page and try again."))
